"""Planners that put a tensor where it may not lie, whatever else is live."""

from collections.abc import Callable
from unittest.mock import patch

from msgspec.structs import replace

from anfcheck.oracle.data import Refusal
from anfcheck.oracle.somas import planner
from anfcheck.oracle.somas.aliases import classes, guards, planned
from anfcheck.oracle.somas.blocks import Block, blocks
from anfcheck.oracle.somas.model import DOES_NOT_FIT, Bytes, Plan, Problem, TensorId, View
from anfcheck.strategies.somas.bounds import fits, lower_bounds, unbounded, with_capacities
from anfcheck.strategies.somas.operations import PLAN

from ...variant import fault
from .misreading import moved, with_tensors

ALIASES = ("somas.aliases-coincide",)
LISTS = ("somas.lists-contiguous",)
BOUNDS = ("somas.in-bounds",)
VIEWS = ("somas.views-in-place",)


def _plan_blocks(problem: Problem, change: Callable[[Block], Block]) -> Plan:
    """The reference's plan, with each block changed before it is placed."""
    with patch.object(planner, "blocks", lambda _: map(change, blocks(problem))):
        return planner.plan(problem)


# SOM-17: complete, and in bounds


@fault("somas-workspace-unplanned", PLAN, rules=("SOM-17", "SOM-5"), caught_by=("somas.complete",))
def workspace_unplanned(problem: Problem) -> Plan:
    """Gives offsets to outputs only."""
    return planner.plan(with_tensors(problem, lambda tensor: replace(tensor, size=0) if tensor.workspace else tensor))


@fault("somas-unplanned-left-out", PLAN, rules=("SOM-17", "SOM-7"), caught_by=("somas.complete",))
def unplanned_left_out(problem: Problem) -> Plan:
    """Leaves unplanned tensors out of the list of offsets, so that the later ones slip forward."""
    plan = planner.plan(problem)
    return replace(
        plan, offsets=tuple(each for each, needed in zip(plan.offsets, planned(problem), strict=True) if needed)
    )


@fault("somas-footprint-ends-with-highest-offset", PLAN, rules=("SOM-17",), caught_by=BOUNDS, blind=True)
def footprint_ends_with_highest_offset(problem: Problem) -> Plan:
    """The footprint is the end of the tensor that starts highest, although a lower one may end above it."""
    found = planner.plan(problem)
    members = [
        (found.offsets[each.tensor] or 0, each)
        for block in blocks(problem)
        if not block.arena
        for each in block.members
    ]
    _, end = max(((offset, offset + each.high - each.offset) for offset, each in members), default=(0, 0))
    return replace(found, footprint=end)


@fault("somas-class-not-grown", PLAN, rules=("SOM-8", "SOM-Q12"), caught_by=BOUNDS, upstream="MindSpore r1.7")
def class_not_grown(problem: Problem) -> Plan:
    """Gives a class the size of its first member, though a later one is larger."""
    sizes = (problem.tensors[leader].size for leader in classes(problem))
    tensors = (replace(each, size=min(each.size, size)) for each, size in zip(problem.tensors, sizes, strict=True))
    return planner.plan(replace(problem, tensors=tuple(tensors)))


@fault("somas-upper-gap-forgotten", PLAN, rules=("SOM-9", "SOM-17"), caught_by=(*BOUNDS, "somas.no-live-overlap"))
def upper_gap_forgotten(problem: Problem) -> Plan:
    """Reserves the guard gap below a list, but not the one above it."""
    below, _ = guards(problem)
    with patch(f"{blocks.__module__}.guards", lambda _: (below, [0] * len(below))):
        return planner.plan(problem)


@fault("somas-single-member-gets-one-gap", PLAN, rules=("SOM-9", "SOM-17", "SOM-18"), caught_by=BOUNDS, blind=True)
def single_member_gets_one_gap(problem: Problem) -> Plan:
    """The only member of a list is its first and so not its last: it gets no gap above it."""
    alone = {each.tensors[0]: each.gap for each in problem.lists if len(each.tensors) == 1}

    def change(block: Block) -> Block:
        members = (replace(member, high=member.high - alone.get(member.tensor, 0)) for member in block.members)
        return replace(block, members=tuple(members))

    return _plan_blocks(problem, change)


@fault("somas-gap-may-lie-below-zero", PLAN, rules=("SOM-9", "SOM-17"), caught_by=BOUNDS, blind=True)
def gap_may_lie_below_zero(problem: Problem) -> Plan:
    """The search for a list's place starts at offset 0, with no room for the gap below."""
    return _plan_blocks(problem, lambda block: replace(block, low=0))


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


@fault("somas-no-nodes-no-footprint", PLAN, rules=("SOM-17",), caught_by=BOUNDS)
def no_nodes_no_footprint(problem: Problem) -> Plan:
    """The footprint starts as -1, and each node raises it."""
    plan = planner.plan(problem)
    return plan if problem.nodes else replace(plan, footprint=-1)


@fault("somas-gap-wraps-below-zero", PLAN, rules=("SOM-17",), caught_by=BOUNDS)
def gap_wraps_below_zero(problem: Problem) -> Plan:
    """Takes the gap off a list's offset twice, without a sign, so that the lowest list lands just below 2^64."""
    plan = planner.plan(problem)
    alone = (each for each in problem.lists if len(each.tensors) == 1 and plan.offsets[each.tensors[0]] == each.gap > 0)
    return moved(problem, plan, {each.tensors[0]: 2**64 - each.gap for each in alone})


# SOM-19: aliases


@fault("somas-in-place-output-shifted", PLAN, rules=("SOM-19",), caught_by=ALIASES)
def in_place_output_shifted(problem: Problem) -> Plan:
    """Takes "in place" for leave to overlap anyhow: of two buffers of 4,096 bytes, one is at 0 and one at 1,024."""
    plan = planner.plan(problem)
    moves: dict[int, Bytes | None] = {}
    for *_, output in problem.unions:
        tensor, offset = problem.tensors[output], plan.offsets[output]
        if offset is not None:
            moves[output] = offset + tensor.size // 4 // tensor.alignment * tensor.alignment
    return moved(problem, plan, moves)


@fault("somas-union-is-a-pair", PLAN, rules=("SOM-8", "SOM-19"), caught_by=ALIASES, blind=True)
def union_is_a_pair(problem: Problem) -> Plan:
    """Only the first two members of a union are made one buffer."""
    return planner.plan(replace(problem, unions=tuple(union[:2] for union in problem.unions)))


@fault(
    "somas-chained-unions-not-merged", PLAN, rules=("SOM-19", "SOM-Q12"), caught_by=ALIASES, upstream="MindSpore r1.7"
)
def chained_unions_not_merged(problem: Problem) -> Plan:
    """Passes over a union whose first member is a later member of another."""
    later = {id for union in problem.unions for id in union[1:]}
    return planner.plan(replace(problem, unions=tuple(union for union in problem.unions if union[0] not in later)))


@fault("somas-one-union-per-output", PLAN, rules=("SOM-8", "SOM-19"), caught_by=ALIASES)
def one_union_per_output(problem: Problem) -> Plan:
    """Remembers one input for each output, so an output that overwrites two does not join their classes."""
    overwritten: dict[TensorId, TensorId] = {output: first for first, *outputs in problem.unions for output in outputs}
    return planner.plan(replace(problem, unions=tuple((first, output) for output, first in overwritten.items())))


@fault("somas-alias-misses-the-gap", PLAN, rules=("SOM-19", "SOM-Q6"), caught_by=ALIASES, upstream="MindSpore r2.2")
def alias_misses_the_gap(problem: Problem) -> Plan:
    """An alias of a list's first member copies its offset before that is moved up past the guard gap."""
    plan, leaders = planner.plan(problem), classes(problem)
    listed = {id for each in problem.lists for id in each.tensors}
    gaps = {leaders[each.tensors[0]]: each.gap for each in problem.lists}
    copies = ((id, offset) for id, offset in enumerate(plan.offsets) if offset is not None and id not in listed)
    return moved(problem, plan, {id: offset - gaps.get(leaders[id], 0) for id, offset in copies})


# SOM-20: lists


@fault("somas-union-breaks-list", PLAN, rules=("SOM-20", "SOM-Q5"), caught_by=LISTS, upstream="MindSpore 2.10")
def union_breaks_list(problem: Problem) -> Plan:
    """Moves a list's member to the offset of its union's first member, where that is in no list."""
    listed = {id for each in problem.lists for id in each.tensors}
    late = [union for union in problem.unions if union[0] not in listed and listed.intersection(union)]
    plan = planner.plan(replace(problem, unions=tuple(union for union in problem.unions if union not in late)))
    return moved(problem, plan, {id: plan.offsets[union[0]] for union in late for id in union[1:]})


@fault("somas-list-laid-out-by-id", PLAN, rules=("SOM-9", "SOM-20"), caught_by=LISTS, blind=True)
def list_laid_out_by_id(problem: Problem) -> Plan:
    """A list's members lie in the order of their ids."""
    by_id = (replace(each, tensors=tuple(sorted(each.tensors))) for each in problem.lists)
    return planner.plan(replace(problem, lists=tuple(by_id)))


# SOM-21: alignment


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


@fault("somas-rounds-up-with-a-mask", PLAN, rules=("SOM-21",), caught_by=("somas.aligned",), blind=True)
def rounds_up_with_a_mask(problem: Problem) -> Plan:
    """Offsets are rounded up with a bit mask, which works only for a power of two."""
    with patch.object(planner, "round_up", lambda value, multiple: (value + multiple - 1) & ~(multiple - 1)):
        return planner.plan(problem)


@fault("somas-block-aligned-as-first-tensor", PLAN, rules=("SOM-21",), caught_by=("somas.aligned",), blind=True)
def block_aligned_as_first_tensor(problem: Problem) -> Plan:
    """A class or a list takes the alignment of its tensor with the lowest id, not the largest."""
    return _plan_blocks(
        problem, lambda each: replace(each, alignment=problem.tensors[each.members[0].tensor].alignment)
    )


# SOM-33: pins


@fault("somas-pin-moved", PLAN, rules=("SOM-33",), caught_by=("somas.pins-kept",))
def pin_moved(problem: Problem) -> Plan:
    """Takes a pin for a hint, and puts the tensor wherever it fits."""
    return planner.plan(with_tensors(problem, lambda tensor: replace(tensor, pin=None)))


@fault("somas-pin-zero-means-none", PLAN, rules=("SOM-33",), caught_by=("somas.pins-kept",), blind=True)
def pin_zero_means_none(problem: Problem) -> Plan:
    """A pin at offset 0 is taken for no pin."""
    return planner.plan(with_tensors(problem, lambda tensor: replace(tensor, pin=tensor.pin or None)))


@fault("somas-pin-moves-start-of-list", PLAN, rules=("SOM-33",), caught_by=("somas.pins-kept",), blind=True)
def pin_moves_start_of_list(problem: Problem) -> Plan:
    """A list starts at the pin of its member, even if that is not the first."""

    def change(block: Block) -> Block:
        pins = (problem.tensors[member.tensor].pin for member in block.members)
        return replace(block, pin=min((pin for pin in pins if pin is not None), default=None))

    return _plan_blocks(problem, change)


# SOM-34: capacity


@fault("somas-never-fits", PLAN, rules=("SOM-34",), caught_by=("somas.plans-what-fits",))
def never_fits(problem: Problem) -> Plan:
    """Always answers "does not fit"."""
    raise Refusal(DOES_NOT_FIT)


@fault("somas-exact-fit-declined", PLAN, rules=("SOM-34",), caught_by=("somas.plans-what-fits",), blind=True)
def exact_fit_declined(problem: Problem) -> Plan:
    """A footprint equal to the capacity counts as too large."""
    return planner.plan(replace(problem, capacity=problem.capacity and problem.capacity - 1))


@fault(
    "somas-capacity-tested-on-lower-bound", PLAN, rules=("SOM-34",), caught_by=("somas.within-capacity",), blind=True
)
def capacity_tested_on_lower_bound(problem: Problem) -> Plan:
    """The capacity is compared with the lower bound beforehand, and never with the footprint."""
    if not fits(problem, lower_bounds(problem)):
        raise Refusal(DOES_NOT_FIT)
    return planner.plan(unbounded(problem))


@fault("somas-unplanned-class-placed", PLAN, rules=("SOM-8", "SOM-34"), caught_by=("somas.plans-what-fits",))
def unplanned_class_placed(problem: Problem) -> Plan:
    """Finds room for a class although one of its members has size 0."""
    with patch(f"{blocks.__module__}.planned", lambda _: [tensor.size > 0 for tensor in problem.tensors]):
        return planner.plan(problem)


# SOM-37: views


@fault("somas-view-at-start-of-base", PLAN, rules=("SOM-37",), caught_by=VIEWS)
def view_at_start_of_base(problem: Problem) -> Plan:
    """Takes a view for an ordinary alias, and gives it the offset of its base."""
    return planner.plan(replace(problem, views=tuple(replace(view, offset=0) for view in problem.views)))


@fault("somas-view-of-view-from-root", PLAN, rules=("SOM-37",), caught_by=VIEWS)
def view_of_view_from_root(problem: Problem) -> Plan:
    """Counts the offset of a view of a view from the start of the outermost base."""
    roots: dict[TensorId, TensorId] = {}
    for view in problem.views:
        roots[view.tensor] = roots.get(view.base, view.base)
    views = (View(view.tensor, roots[view.tensor], view.offset) for view in problem.views)
    return planner.plan(replace(problem, views=tuple(views)))


# SOM-38: arenas


@fault("somas-only-first-capacity-tested", PLAN, rules=("SOM-34", "SOM-38"), caught_by=("somas.within-capacity",))
def only_first_capacity_tested(problem: Problem) -> Plan:
    """Lets every arena but arena 0 grow as it likes."""
    return planner.plan(replace(unbounded(problem), capacity=problem.capacity))


@fault("somas-capacity-for-all-arenas", PLAN, rules=("SOM-34", "SOM-38"), caught_by=("somas.plans-what-fits",))
def capacity_for_all_arenas(problem: Problem) -> Plan:
    """Holds an arena that has no capacity to that of arena 0."""
    return planner.plan(
        with_capacities(problem, (problem.capacity if own is None else own for own in problem.capacities))
    )


@fault("somas-empty-arena-left-out", PLAN, rules=("SOM-38",), caught_by=("somas.complete",))
def empty_arena_left_out(problem: Problem) -> Plan:
    """Gives footprints only for the arenas that hold something, so that the later ones slip forward."""
    plan = planner.plan(problem)
    return replace(plan, footprints=tuple(filter(None, plan.footprints)))


@fault("somas-offsets-run-on-across-arenas", PLAN, rules=("SOM-17", "SOM-38"), caught_by=BOUNDS)
def offsets_run_on_across_arenas(problem: Problem) -> Plan:
    """The offsets of arena 1 start where arena 0 ends, and not at 0."""
    plan = planner.plan(problem)
    second = {id for arena in problem.arenas[:1] for id in arena.tensors}
    offsets = (
        offset + plan.footprint if id in second and offset is not None else offset
        for id, offset in enumerate(plan.offsets)
    )
    return replace(plan, offsets=tuple(offsets))
