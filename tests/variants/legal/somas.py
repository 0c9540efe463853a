"""Legal planners that differ from the oracle. The first two share no code with it."""

from functools import reduce
from itertools import combinations
from operator import or_

from msgspec.structs import replace

from anfcheck.oracle.data import Refusal
from anfcheck.oracle.somas import order, planner
from anfcheck.oracle.somas.blocks import blocks
from anfcheck.oracle.somas.model import DOES_NOT_FIT, Ancestors, Bytes, Event, MayShare, Plan, Problem, StreamSummary
from anfcheck.oracle.somas.planner import round_up
from anfcheck.strategies.operation import Support
from anfcheck.strategies.somas.bounds import fits
from anfcheck.strategies.somas.operations import ANCESTORS, MAY_SHARE, PLAN, STREAM_SUMMARY
from anfcheck.strategies.somas.sharing import Sharing

from ..placing import place
from ..variant import Variant, add, legal

ARENA = 1 << 16

MICROCONTROLLER = Support(
    features=("alignment", "odd-sizes", "capacity"),
    limits={
        "min_alignment": 16,
        "max_alignment": 16,
        "max_size": (1 << 32) - 1,
        "min_capacity": ARENA,
        "max_capacity": ARENA,
    },
)


@legal("somas-microcontroller", PLAN, MICROCONTROLLER)
def microcontroller(problem: Problem) -> Plan:
    """Knows one time line, 16-byte alignment and a 64 KiB arena, which it fills from the top. It reads nothing else."""
    offsets: list[Bytes] = []
    for tensor in problem.tensors:
        live = [
            (offset, offset + other.size)
            for offset, other in zip(offsets, problem.tensors, strict=False)
            if other.producer <= tensor.users[-1] and tensor.producer <= other.users[-1]
        ]
        offset = (ARENA - tensor.size) // 16 * 16
        for low, high in sorted(live, reverse=True):
            if offset < high and low < offset + tensor.size:
                offset = (low - tensor.size) // 16 * 16
        if offset < 0:
            raise Refusal(DOES_NOT_FIT, "arena exhausted")
        offsets.append(offset)
    return Plan(tuple(offsets), ARENA)


@legal("somas-hole-filler", PLAN, Support(features=("holes", "zero-sizes")))
def hole_filler(problem: Problem) -> Plan:
    """Looks at one time line node by node, and puts tensors into the holes of others."""
    held: list[list[tuple[Bytes, Bytes]]] = [[] for _ in problem.nodes]
    offsets = []
    for tensor in problem.tensors:
        needs = dict.fromkeys(range(tensor.producer, tensor.users[-1] + 1), (0, tensor.size))
        needs |= {node: (hole.low, hole.high) for hole in tensor.holes for node in range(hole.first, hole.last + 1)}
        needs = {node: (low, high) for node, (low, high) in needs.items() if low < high}
        offset = 0
        barred = ((start - high, end - low) for node, (low, high) in needs.items() for start, end in held[node])
        for after, free in sorted(barred):
            offset = free if after < offset < free else offset
        for node, (low, high) in needs.items():
            held[node].append((offset + low, offset + high))
        offsets.append(offset)
    ends = (offset + tensor.size for offset, tensor in zip(offsets, problem.tensors, strict=True))
    return Plan(tuple(offsets), max(ends, default=0))


@legal("somas-thrifty", PLAN)
def thrifty(problem: Problem) -> Plan:
    """Works in place, fills holes, lets arms share bytes, and adds only the waits that no chain of others implies."""
    plan = place(Sharing(problem), blocks(problem))
    if not fits(problem, plan.heights):
        return planner.plan(problem)
    direct = order.predecessors(replace(problem, tensors=()))
    before: list[order.NodeSet] = []
    events = []
    for node, earlier in enumerate(direct):
        before.append(reduce(or_, (before[each] | 1 << each for each in earlier), 0))
        for send in sorted((event.send for event in plan.events if event.recv == node), reverse=True):
            if not before[node] >> send & 1:
                events.append(Event(send, node))
                before[node] |= before[send] | 1 << send
    return replace(plan, events=tuple(events))


@legal("somas-serialising", PLAN, Support(features=("streams", "explicit-waits", "lifelong", "unions")))
def serialising(problem: Problem) -> Plan:
    """Where waits are explicit, makes each node wait for the one before it, and then plans for one time line."""
    if not problem.explicit_waits:
        return planner.plan(problem)
    events = tuple(Event(node - 1, node) for node in range(1, len(problem.nodes)))
    return replace(planner.plan(replace(problem, events=events)), events=events)


def _no_reuse(problem: Problem) -> Plan:
    offsets: list[Bytes | None] = [-1] * len(problem.tensors)
    tops = [0] * len(problem.capacities)
    for block in sorted(blocks(problem), key=lambda block: (block.pin is None, block.high - block.low)):
        base = round_up(tops[block.arena] - block.low, block.alignment) if block.pin is None else block.pin
        tops[block.arena] = max(tops[block.arena], base + block.high)
        for member in block.members:
            offsets[member.tensor] = base + member.offset
    if not fits(problem, tops):
        raise Refusal(DOES_NOT_FIT, "out of memory")
    footprint, *footprints = (
        top + 100 if most is None else most for top, most in zip(tops, problem.capacities, strict=True)
    )
    return Plan(tuple(offsets), footprint, tuple(footprints), planner.waits(problem))


@legal("somas-summary-from-ancestors", STREAM_SUMMARY)
def summary_from_ancestors(problem: Problem) -> StreamSummary:
    """Keeps no clocks, but picks the latest node of each stream from the full list of ancestors."""
    streams = range(max(order.streams(problem), default=-1) + 1)
    rows = ({problem.nodes[node].stream: node for node in row} for row in order.ancestors(problem).ancestors)
    return StreamSummary(tuple(tuple(map(row.get, streams)) for row in rows))


def _ancestors_backwards(problem: Problem) -> Ancestors:
    return Ancestors(tuple(row[::-1] for row in order.ancestors(problem).ancestors))


def _careful_may_share(problem: Problem) -> MayShare:
    """As on MindSpore's CPU, stream order is not trusted (SOM-26). A tensor of size 0 shares with anything."""
    nodes = tuple(replace(node, stream=id) for id, node in enumerate(problem.nodes))
    pairs = order.may_share(replace(problem, nodes=nodes, groups=(), events=())).pairs
    sizes = [tensor.size for tensor in problem.tensors]
    empty = ((one, other) for one, other in combinations(range(len(sizes)), 2) if not sizes[one] * sizes[other])
    return MayShare((*(pair[::-1] for pair in pairs), *empty))


add(
    Variant(
        name="legal/somas-careful",
        summary="Reuses nothing, leaves slack at the top, lists ancestors backwards, and shares by data edges only.",
        handlers={PLAN: _no_reuse, ANCESTORS: _ancestors_backwards, MAY_SHARE: _careful_may_share},
    )
)
