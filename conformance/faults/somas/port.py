"""Ways to misread a problem, and to plan it with one step changed."""

from collections.abc import Callable, Iterable
from typing import TypeVar
from unittest.mock import patch

from msgspec.structs import replace

from ....oracle.somas import order, planner
from ....oracle.somas.blocks import Block, blocks
from ....oracle.somas.model import NodeId, Plan, Problem, Tensor

Result = TypeVar("Result")
Edge = tuple[NodeId, NodeId, order.Reason]


def with_tensors(problem: Problem, misread: Callable[[Tensor], Tensor]) -> Problem:
    return replace(problem, tensors=tuple(map(misread, problem.tensors)))


def with_edges(reference: Callable[[Problem], Result], problem: Problem, edges: Iterable[Edge]) -> Result:
    """The reference's result, if these were the problem's edges. Any that leads backwards is left out."""
    forwards = [edge for edge in edges if edge[0] < edge[1]]
    with patch.object(order, "edges", lambda _: forwards):
        return reference(problem)


def with_lifetimes(
    reference: Callable[[Problem], Result], problem: Problem, misread: Callable[[Tensor], Tensor]
) -> Result:
    """The reference's result, if each tensor lived as its misreading does. The order of the nodes stays right."""
    return with_edges(reference, with_tensors(problem, misread), order.edges(problem))


def plan_blocks(problem: Problem, change: Callable[[Block], Block]) -> Plan:
    """The reference's plan, with each block changed before it is placed."""
    with patch.object(planner, "blocks", lambda _: map(change, blocks(problem))):
        return planner.plan(problem)
