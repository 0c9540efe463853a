"""A tensor is written before it is read (SOM-39, SOM-41). z3 decides, and its model is the explanation."""

from collections.abc import Iterator, Sequence

from ...oracle.somas.model import NodeId, Plan, Problem
from ...strategies.somas.families import PROBLEMS, SMALL_PROBLEMS
from ...strategies.somas.shrink.cutting import order_among
from ...strategies.somas.timeline import OUTSIDE, Timeline, never_written
from ..property import SKIP, Judgement, Undecided, Violation, register
from .definitions import edges, leads_forward, waits, with_added_events
from .executions import Moment, Read, find_moment
from .explanation import choices, execution, life, marks
from .overlap import is_small, unconfirmed


@register("somas.reads-follow-writes", PROBLEMS, SMALL_PROBLEMS, rules=("SOM-41", "SOM-39"), needs=("explicit-waits",))
def reads_follow_writes(problem: Problem, outcome: list[Plan]) -> Judgement:
    """No execution has a node read a tensor that is not written yet, or that only another arm of its branch writes."""
    (plan,) = outcome
    for event in plan.events if problem.explicit_waits else ():
        if not leads_forward(problem, event):
            required = f"each event goes from a node to one with a larger id, below {len(problem.nodes)}"
            return Violation("bad-event", required, f"an event goes from {event.send} to {event.recv}", "SOM-41")
    problem, reads = with_added_events(problem, plan), list(_doubtful_reads(problem))
    if not reads:
        return SKIP
    if is_small(problem):
        return _judge(problem, range(len(problem.nodes)), reads)
    from .sweep.search import find_unordered

    # Only for speed: z3 would find the same among all the reads.
    found = next(never_written(problem), None) if problem.branches else find_unordered(problem, reads)
    if found is None:
        return None
    id, reader = found
    return _judge(problem, (problem.tensors[id].producer, reader), [Read(id, reader)]) or unconfirmed(problem, id)


def _doubtful_reads(problem: Problem) -> Iterator[Read]:
    """Those from another stream, if waits are explicit, and those from one arm in another or in the same."""
    if problem.explicit_waits or problem.branches:
        nodes, arm = problem.nodes, Timeline(problem).arms.innermost
        for id, tensor in enumerate(problem.tensors):
            for reader in tensor.consumers:
                crosses = nodes[tensor.producer].stream != nodes[reader].stream
                if crosses or OUTSIDE not in (arm[tensor.producer], arm[reader]):
                    yield Read(id, reader)


def _judge(problem: Problem, nodes: Sequence[NodeId], reads: Sequence[Read]) -> Violation | Undecided | None:
    direct, whole = waits(problem, for_data=False), len(nodes) == len(problem.nodes)
    moment = find_moment(problem, nodes, edges(direct) if whole else order_among(direct, nodes), reads)
    if not isinstance(moment, Moment):
        return moment
    id, node = reads[moment.hazard]
    producer = problem.tensors[id].producer
    name, writer, reader = problem.tensor_name(id), problem.node_name(producer), problem.node_name(node)
    if problem.branches:
        kind, rule, seen = "never-written", "SOM-39", f"{reader} reads {name}, which only another arm writes"
    else:
        kind, rule, seen = (
            "no-wait",
            "SOM-41",
            f"no chain of streams, groups and events leads from {writer} to {reader}",
        )
    steps = f"{name} is read unwritten in this execution: {execution(problem, moment, whole)}"
    return Violation(
        kind=kind,
        rule=rule,
        required=f"{writer} has written {name} before {reader} starts",
        seen=seen,
        details=(life(problem, id), steps, *choices(problem, moment, [id])),
        marks=marks((id,), moment) | {"nodes": (producer, node)},
    )
