"""What the oracle answers if it misreads a problem."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar
from unittest.mock import patch

from msgspec.structs import replace

from anfcheck.oracle.somas import order, planner
from anfcheck.oracle.somas.aliases import arena_numbers
from anfcheck.oracle.somas.blocks import blocks
from anfcheck.oracle.somas.model import (
    Bytes,
    NodeId,
    Plan,
    Problem,
    Tensor,
    TensorId,
)
from anfcheck.oracle.somas.order import Lifetime
from anfcheck.strategies.somas.bounds import fits
from anfcheck.strategies.somas.sharing import Sharing

from ...placing import place

Result = TypeVar("Result")


def with_tensors(problem: Problem, change: Callable[[Tensor], Tensor]) -> Problem:
    return replace(problem, tensors=tuple(map(change, problem.tensors)))


def seeing(reference: Callable[[Problem], Result], problem: Problem, seen: Callable[[Tensor], Tensor]) -> Result:
    """The result, were each tensor's lifetime that of another. The order of the nodes stays right."""
    lifetime = order.lifetime
    with patch.object(order, "lifetime", lambda problem, tensor, *sets: lifetime(problem, seen(tensor), *sets)):
        return reference(problem)


def believing(
    reference: Callable[[Problem], Result], problem: Problem, edges: Iterable[tuple[NodeId, NodeId]]
) -> Result:
    """The result, were there these further edges. Any that leads backwards is left out."""
    every = [*order.edges(problem), *((earlier, later) for earlier, later in edges if earlier < later)]
    with patch.object(order, "edges", lambda _: every):
        return reference(problem)


def with_lifetimes(problem: Problem, lives: Sequence[Lifetime]) -> Plan:
    with patch.object(planner, "lifetimes", lambda _: lives):
        return planner.plan(problem)


def sharing_as(problem: Problem, sharing: Sharing) -> Plan:
    """The plan that uses holes and overwrites as `sharing` has them, unless it does not fit."""
    found = place(sharing, sorted(blocks(problem), key=lambda block: block.low - block.high))
    return found if fits(problem, found.heights) else planner.plan(problem)


def moved(problem: Problem, plan: Plan, moves: Mapping[TensorId, Bytes | None]) -> Plan:
    """The plan with some offsets changed, and with footprints that hold them."""
    heights, arenas = list(plan.heights), arena_numbers(problem)
    for id, offset in moves.items():
        if offset is not None:
            heights[arenas[id]] = max(heights[arenas[id]], offset + problem.tensors[id].size)
    offsets = tuple(moves.get(id, offset) for id, offset in enumerate(plan.offsets))
    return replace(plan, offsets=offsets, footprint=heights[0], footprints=tuple(heights[1:]))


def class_members(problem: Problem) -> list[list[int]]:
    """The members, ascending, of each class that the unions make."""
    members: dict[int, set[int]] = {}
    for union in problem.unions:
        merged = set(union).union(*(members.get(id, ()) for id in union))
        members.update(dict.fromkeys(merged, merged))
    return [sorted(each) for each in {id(each): each for each in members.values()}.values()]


def listed(problem: Problem) -> set[int]:
    return {id for each in problem.lists for id in each.tensors}
