"""Planners that are wrong about where a tensor may lie: aliases, lists, alignment, pins, capacity and holes."""

from collections.abc import Callable
from unittest.mock import patch

from msgspec.structs import replace

from ....oracle.operation import Refusal
from ....oracle.somas import blocks, planner
from ....oracle.somas.aliases import classes, planned
from ....oracle.somas.holes import barred_distances
from ....oracle.somas.model import DOES_NOT_FIT, Bytes, Hole, Plan, Problem, Tensor
from ....oracle.somas.operations import PLAN
from ....oracle.somas.order import conflict, lifetimes
from ...variant import fault

OVERLAP = ("somas.no-live-overlap",)
ALIASES = ("somas.aliases-coincide",)
LISTS = ("somas.lists-contiguous",)
BOUNDS = ("somas.in-bounds",)


def _each(problem: Problem, change: Callable[[Tensor], Tensor]) -> Problem:
    return replace(problem, tensors=tuple(map(change, problem.tensors)))


def _moved(problem: Problem, plan: Plan, moves: dict[int, Bytes | None]) -> Plan:
    """The plan with some offsets changed, and with a footprint that holds them."""
    ends = (offset + problem.tensors[id].size for id, offset in moves.items() if offset is not None)
    return Plan(tuple(moves.get(id, offset) for id, offset in enumerate(plan.offsets)), max((plan.footprint, *ends)))


@fault("somas-in-place-output-shifted", PLAN, rules=("SOM-19",), caught_by=ALIASES)
def in_place_output_shifted(problem: Problem) -> Plan:
    """Takes "in place" for leave to overlap anyhow: of two buffers of 4,096 bytes, one is at 0 and one at 1,024."""
    plan = planner.plan(problem)
    moves: dict[int, Bytes | None] = {}
    for *_, output in problem.unions:
        tensor, offset = problem.tensors[output], plan.offsets[output]
        if offset is not None:
            moves[output] = offset + tensor.size // 4 // tensor.alignment * tensor.alignment
    return _moved(problem, plan, moves)


@fault(
    "somas-chained-unions-not-merged", PLAN, rules=("SOM-19", "SOM-Q12"), caught_by=ALIASES, upstream="MindSpore r1.7"
)
def chained_unions_not_merged(problem: Problem) -> Plan:
    """Passes over a union whose first member is a later member of another."""
    later = {id for union in problem.unions for id in union[1:]}
    return planner.plan(replace(problem, unions=tuple(union for union in problem.unions if union[0] not in later)))


@fault("somas-class-not-grown", PLAN, rules=("SOM-8", "SOM-Q12"), caught_by=BOUNDS, upstream="MindSpore r1.7")
def class_not_grown(problem: Problem) -> Plan:
    """Gives a class the size of its first member, though a later one is larger."""
    sizes = (problem.tensors[leader].size for leader in classes(problem))
    tensors = (replace(each, size=min(each.size, size)) for each, size in zip(problem.tensors, sizes, strict=True))
    return planner.plan(replace(problem, tensors=tuple(tensors)))


@fault("somas-union-breaks-list", PLAN, rules=("SOM-20", "SOM-Q5"), caught_by=LISTS, upstream="MindSpore 2.10")
def union_breaks_list(problem: Problem) -> Plan:
    """Moves a list's member to the offset of its union's first member, where that is in no list."""
    listed = {id for each in problem.lists for id in each.tensors}
    late = [union for union in problem.unions if union[0] not in listed and listed.intersection(union)]
    plan = planner.plan(replace(problem, unions=tuple(union for union in problem.unions if union not in late)))
    return _moved(problem, plan, {id: plan.offsets[union[0]] for union in late for id in union[1:]})


@fault("somas-alias-misses-the-gap", PLAN, rules=("SOM-19", "SOM-Q6"), caught_by=ALIASES, upstream="MindSpore r2.2")
def alias_misses_the_gap(problem: Problem) -> Plan:
    """An alias of a list's first member copies its offset before that is moved up past the guard gap."""
    plan, leaders = planner.plan(problem), classes(problem)
    listed = {id for each in problem.lists for id in each.tensors}
    gaps = {leaders[each.tensors[0]]: each.gap for each in problem.lists}
    copies = ((id, offset) for id, offset in enumerate(plan.offsets) if offset is not None and id not in listed)
    return _moved(problem, plan, {id: offset - gaps.get(leaders[id], 0) for id, offset in copies})


@fault("somas-fresh-list-per-node", PLAN, rules=("SOM-20", "SOM-11"), caught_by=BOUNDS, upstream="6bb011d69d")
def fresh_list_per_node(problem: Problem) -> Plan:
    """Takes a list that one node writes and another reads for two lists, and moves it past its lower gap twice."""
    plan = planner.plan(problem)
    moves: dict[int, Bytes] = {}
    for each in problem.lists:
        members = [problem.tensors[id] for id in each.tensors]
        one_reader = set(members[0].consumers).intersection(*(member.consumers for member in members))
        if one_reader and len({member.producer for member in members}) == 1:
            moves |= {id: offset + each.gap for id in each.tensors if (offset := plan.offsets[id]) is not None}
    return replace(plan, offsets=tuple(moves.get(id, offset) for id, offset in enumerate(plan.offsets)))


@fault("somas-list-in-id-order", PLAN, rules=("SOM-20",), caught_by=LISTS)
def list_in_id_order(problem: Problem) -> Plan:
    """Keeps a list's members in a sorted set."""
    lists = tuple(replace(each, tensors=tuple(sorted(each.tensors))) for each in problem.lists)
    return planner.plan(replace(problem, lists=lists))


@fault("somas-upper-gap-forgotten", PLAN, rules=("SOM-9", "SOM-17"), caught_by=(*BOUNDS, *OVERLAP))
def upper_gap_forgotten(problem: Problem) -> Plan:
    """Reserves the guard gap below a list, but not the one above it."""
    below, _ = blocks.guards(problem)  # type: ignore[attr-defined]
    with patch.object(blocks, "guards", lambda _: (below, [0] * len(below))):
        return planner.plan(problem)


@fault("somas-workspace-unplanned", PLAN, rules=("SOM-17", "SOM-5"), caught_by=("somas.complete",))
def workspace_unplanned(problem: Problem) -> Plan:
    """Gives offsets to outputs only."""
    return planner.plan(_each(problem, lambda tensor: replace(tensor, size=0) if tensor.workspace else tensor))


@fault("somas-unplanned-left-out", PLAN, rules=("SOM-17", "SOM-7"), caught_by=("somas.complete",))
def unplanned_left_out(problem: Problem) -> Plan:
    """Leaves unplanned tensors out of the list of offsets, so that the later ones slip forward."""
    plan = planner.plan(problem)
    return replace(
        plan, offsets=tuple(each for each, needed in zip(plan.offsets, planned(problem), strict=True) if needed)
    )


@fault("somas-offsets-wrap-at-32-bits", PLAN, rules=("SOM-18",), caught_by=OVERLAP)
def offsets_wrap_at_32_bits(problem: Problem) -> Plan:
    """Keeps offsets in unsigned 32-bit integers."""
    plan = planner.plan(problem)
    return replace(plan, offsets=tuple(offset and offset % (1 << 32) for offset in plan.offsets))


@fault("somas-one-byte-overlap", PLAN, rules=("SOM-18",), caught_by=OVERLAP)
def one_byte_overlap(problem: Problem) -> Plan:
    """Takes a gap between two tensors to be one byte wider than it is."""
    lowest_base = planner.lowest_base
    with patch.object(
        planner, "lowest_base", lambda block, barred: lowest_base(block, ((low + 1, high) for low, high in barred))
    ):
        return planner.plan(problem)


@fault("somas-sizes-aligned-not-offsets", PLAN, rules=("SOM-21",), caught_by=("somas.aligned",))
def sizes_aligned_not_offsets(problem: Problem) -> Plan:
    """Rounds each size up to the tensor's own alignment and hopes, which works while all alignments are equal."""
    listed = {id for each in problem.lists for id in each.tensors}
    tied = {leader for id, leader in enumerate(classes(problem)) if id in listed or problem.tensors[id].pin is not None}
    tensors = (
        each if leader in tied else replace(each, size=planner.round_up(each.size, each.alignment), alignment=1)
        for each, leader in zip(problem.tensors, classes(problem), strict=True)
    )
    return planner.plan(replace(problem, tensors=tuple(tensors)))


@fault("somas-aligns-with-a-mask", PLAN, rules=("SOM-21",), caught_by=("somas.aligned",))
def aligns_with_a_mask(problem: Problem) -> Plan:
    """Rounds up with a bit mask, which is right for powers of two only."""
    with patch.object(planner, "round_up", lambda value, multiple: (value + multiple - 1) & ~(multiple - 1)):
        return planner.plan(problem)


@fault("somas-pin-moved", PLAN, rules=("SOM-33",), caught_by=("somas.pins-kept",))
def pin_moved(problem: Problem) -> Plan:
    """Takes a pin for a hint, and puts the tensor wherever it fits."""
    return planner.plan(_each(problem, lambda tensor: replace(tensor, pin=None)))


@fault("somas-pin-at-zero-moved", PLAN, rules=("SOM-33",), caught_by=("somas.pins-kept",))
def pin_at_zero_moved(problem: Problem) -> Plan:
    """Takes a pin at offset 0 for no pin."""
    return planner.plan(_each(problem, lambda tensor: replace(tensor, pin=tensor.pin or None)))


@fault("somas-capacity-ignored", PLAN, rules=("SOM-34",), caught_by=("somas.within-capacity",))
def capacity_ignored(problem: Problem) -> Plan:
    """Returns its plan whether that fits or not."""
    return planner.plan(replace(problem, capacity=None))


@fault("somas-never-fits", PLAN, rules=("SOM-34",), caught_by=("somas.plans-what-fits",))
def never_fits(problem: Problem) -> Plan:
    """Always answers "does not fit"."""
    raise Refusal(DOES_NOT_FIT)


@fault("somas-exact-fit-declined", PLAN, rules=("SOM-34",), caught_by=("somas.plans-what-fits",))
def exact_fit_declined(problem: Problem) -> Plan:
    """Declines a plan that fills the arena to the last byte."""
    return planner.plan(replace(problem, capacity=problem.capacity and problem.capacity - 1))


def _using_holes(problem: Problem, seen: Callable[[Tensor, Hole], Hole]) -> Plan:
    """A planner that puts tensors into the holes of others, as it sees them."""
    problem = _each(problem, lambda tensor: replace(tensor, holes=tuple(seen(tensor, hole) for hole in tensor.holes)))
    lives, offsets = lifetimes(problem), list[Bytes | None]([None] * len(problem.tensors))
    placed: list[tuple[Bytes, blocks.Member]] = []
    for block in sorted(blocks.blocks(problem), key=lambda block: block.pin is None):
        barred = (
            (base + low, base + high)
            for ours in block.members
            for base, theirs in placed
            if conflict(lives[ours.tensor], lives[theirs.tensor])
            for low, high in barred_distances(problem, ours, theirs)
        )
        base = planner.lowest_base(block, sorted(barred)) if block.pin is None else block.pin
        for member in block.members:
            offsets[member.tensor] = base + member.offset
            placed.append((base, member))
    footprint = max((base + member.high for base, member in placed), default=0)
    if problem.capacity is not None and footprint > problem.capacity:
        raise Refusal(DOES_NOT_FIT)
    return Plan(tuple(offsets), footprint)


@fault("somas-hole-ends-late", PLAN, rules=("SOM-35",), caught_by=OVERLAP)
def hole_ends_late(problem: Problem) -> Plan:
    """Takes a hole to last one node longer than it does."""
    return _using_holes(problem, lambda tensor, hole: replace(hole, last=hole.last + 1))


@fault("somas-hole-frees-everything", PLAN, rules=("SOM-35",), caught_by=OVERLAP)
def hole_frees_everything(problem: Problem) -> Plan:
    """Takes a tensor to hold nothing in a hole, though it keeps some bytes."""
    return _using_holes(problem, lambda tensor, hole: replace(hole, low=0, high=0))
