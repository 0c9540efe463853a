"""Planners that are wrong about branches and loops (SOM-39, SOM-40)."""

from unittest.mock import patch

from msgspec.structs import replace

from anfcheck.oracle.somas import order, planner
from anfcheck.oracle.somas.model import Branch, Plan, Problem, Span, Tensor
from anfcheck.strategies.somas.operations import PLAN

from ...variant import fault
from .misreading import seeing
from .overlap import OVERLAP


@fault("somas-loop-runs-once", PLAN, rules=("SOM-40",), caught_by=OVERLAP)
def loop_runs_once(problem: Problem) -> Plan:
    """Frees an input of a loop after its last reader in the body, so scratch memory overwrites it."""
    return planner.plan(replace(problem, loops=()))


@fault("somas-loop-ends-one-node-early", PLAN, rules=("SOM-40",), caught_by=OVERLAP)
def loop_ends_one_node_early(problem: Problem) -> Plan:
    """Keeps the inputs of a loop until its last node starts, and not until that has finished."""
    return planner.plan(replace(problem, loops=tuple(replace(loop, last=loop.last - 1) for loop in problem.loops)))


@fault("somas-only-inner-loop-keeps-input", PLAN, rules=("SOM-40",), caught_by=OVERLAP)
def only_inner_loop_keeps_input(problem: Problem) -> Plan:
    """Keeps an input until the end of the innermost loop around each reader, though an outer loop comes back to it."""
    repeating = order.repeating

    def innermost(problem: Problem, tensor: Tensor) -> order.NodeSet:
        shortest_first = sorted(problem.loops, key=lambda loop: loop.last - loop.first)
        loops = (next((loop for loop in shortest_first if loop.holds(user)), None) for user in tensor.users)
        return repeating(replace(problem, loops=tuple(filter(None, loops))), tensor)

    with patch.object(order, "repeating", innermost):
        return planner.plan(problem)


@fault("somas-same-arm-in-every-iteration", PLAN, rules=("SOM-39", "SOM-40"), caught_by=OVERLAP)
def same_arm_in_every_iteration(problem: Problem) -> Plan:
    """Lets one arm reuse an input that only another arm reads, though the next iteration may take that one."""
    repeating, excluded = order.repeating, order.excluded_sets(problem)
    with patch.object(order, "repeating", lambda _, tensor: repeating(problem, tensor) & ~excluded[tensor.users[-1]]):
        return planner.plan(problem)


@fault("somas-arm-runs-on-past-branch", PLAN, rules=("SOM-39",), caught_by=OVERLAP)
def arm_runs_on_past_branch(problem: Problem) -> Plan:
    """Counts the node after a branch to its last arm, so that node may reuse the results of the others."""
    longer = (
        Branch((*branch.arms[:-1], Span(branch.arms[-1].first, min(branch.span.last + 1, len(problem.nodes) - 1))))
        for branch in problem.branches
    )
    return planner.plan(replace(problem, branches=tuple(longer)))


@fault("somas-arms-of-two-branches-share", PLAN, rules=("SOM-39",), caught_by=OVERLAP)
def arms_of_two_branches_share(problem: Problem) -> Plan:
    """Takes arms with different numbers to exclude each other, even if they belong to different branches."""
    pairs = (
        Branch((one.arms[0], other.arms[1]))
        for one in problem.branches
        for other in problem.branches
        if one.span.last < other.span.first
    )
    return planner.plan(replace(problem, branches=(*problem.branches, *pairs)))


@fault("somas-branch-input-freed-by-last-arm", PLAN, rules=("SOM-39",), caught_by=OVERLAP)
def branch_input_freed_by_last_arm(problem: Problem) -> Plan:
    """Looks only at the reader with the largest id. If that is in another arm, the input seems dead in this one."""
    if not problem.branches:
        return planner.plan(problem)
    return seeing(planner.plan, problem, lambda tensor: replace(tensor, consumers=tensor.consumers[-1:]))
