"""A minimal correct planner (SOM-24), and the lower bound on any planner's footprint (SOM-22)."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..operation import Refusal
from .aliases import classes, guards, planned
from .blocks import Block, Member, blocks
from .model import DOES_NOT_FIT, Bytes, NodeId, Plan, Problem, Tensor, TensorId
from .order import NodeSet, ancestor_sets, conflict

Range = tuple[Bytes, Bytes]
"""Half-open."""


def plan(problem: Problem) -> Plan:
    """Pinned blocks first, then the largest first."""
    return place(problem, sorted(blocks(problem), key=lambda block: (block.pin is None, block.low - block.high)))


def place(problem: Problem, order: Iterable[Block]) -> Plan:
    """Put each block in turn at its lowest base. Pinned blocks must come first. Holes go unused, which is legal."""
    anc = ancestor_sets(problem)
    offsets: list[Bytes | None] = [None] * len(problem.tensors)
    placed: list[tuple[Tensor, Bytes, Bytes]] = []
    for block in order:
        base = block.pin
        if base is None:
            barred = [span for member in block.members for span in barred_bases(problem, member, placed, anc)]
            base = lowest_base(block, barred)
        for member in block.members:
            offsets[member.tensor] = base + member.offset
            placed.append((problem.tensors[member.tensor], base + member.low, base + member.high))
    footprint = max((high for _, _, high in placed), default=0)
    if problem.capacity is not None and footprint > problem.capacity:
        raise Refusal(DOES_NOT_FIT, f"the plan takes {footprint} bytes, and the capacity is {problem.capacity}")
    return Plan(tuple(offsets), footprint)


def barred_bases(
    problem: Problem, member: Member, placed: Iterable[tuple[Tensor, Bytes, Bytes]], anc: Sequence[NodeSet]
) -> Iterator[Range]:
    """SOM-18: the bases at which the member would overlap a placed tensor that it conflicts with."""
    tensor = problem.tensors[member.tensor]
    for other, low, high in placed:
        if conflict(tensor, other, anc):
            yield low - member.high + 1, high - member.low


def lowest_base(block: Block, barred: Iterable[Range]) -> Bytes:
    """SOM-17, SOM-21: the lowest aligned base that is not barred, and leaves room for the guard gap below."""
    base = round_up(-block.low, block.alignment)
    for low, high in sorted(barred):
        if low <= base < high:
            base = round_up(high, block.alignment)
    return base


def round_up(value: Bytes, multiple: Bytes) -> Bytes:
    return value + -value % multiple


def lower_bound(problem: Problem) -> Bytes:
    """SOM-22: run the nodes in id order, and at each add up what every class's largest live member holds."""
    leaders, (below, above) = classes(problem), guards(problem)
    changes: list[list[tuple[TensorId, Bytes, int]]] = [[] for _ in range(len(problem.nodes) + 1)]
    for id, needed in enumerate(planned(problem)):
        if needed:
            for first, stop, held in _stretches(problem.tensors[id], len(problem.nodes)):
                changes[first].append((leaders[id], below[id] + held + above[id], +1))
                changes[stop].append((leaders[id], below[id] + held + above[id], -1))
    live: dict[TensorId, Counter[Bytes]] = {}
    total = bound = 0
    for at_node in changes:
        for leader, held, change in at_node:
            sizes = live.setdefault(leader, Counter())
            total -= max(sizes, default=0)
            sizes[held] += change
            if not sizes[held]:
                del sizes[held]
            total += max(sizes, default=0)
        bound = max(bound, total)
    return bound


def _stretches(tensor: Tensor, node_count: int) -> Iterator[tuple[NodeId, NodeId, Bytes]]:
    """The tensor's life as half-open stretches of node ids, each with the number of bytes that it holds."""
    first = 0 if tensor.from_start else tensor.producer
    for hole in tensor.holes:
        yield first, hole.first, tensor.size
        yield hole.first, hole.last + 1, hole.high - hole.low
        first = hole.last + 1
    yield first, node_count if tensor.to_end else tensor.users[-1] + 1, tensor.size
