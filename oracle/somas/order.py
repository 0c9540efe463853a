"""Which nodes wait for which, and so which tensors may share bytes (SOM-12, SOM-15, SOM-16)."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Literal

from .aliases import planned
from .model import Ancestors, MayShare, NodeId, Problem, StreamId, StreamSummary, Tensor

Reason = Literal["data", "stream", "group", "event"]

NodeSet = int
"""A set of nodes, with bit n for node n."""


def streams(problem: Problem) -> dict[StreamId, list[NodeId]]:
    """The nodes of each stream, in order."""
    members: dict[StreamId, list[NodeId]] = {}
    for id, node in enumerate(problem.nodes):
        members.setdefault(node.stream, []).append(id)
    return members


def edges(problem: Problem) -> Iterator[tuple[NodeId, NodeId, Reason]]:
    """SOM-12: each node that must finish before another starts, with that other and the reason."""
    for tensor in problem.tensors:
        for consumer in tensor.consumers:
            yield tensor.producer, consumer, "data"
    members = streams(problem)
    for nodes in members.values():
        for earlier, later in pairwise(nodes):
            yield earlier, later, "stream"
    for group in problem.groups:
        for first, second in pairwise(group):
            yield members[first][-1], members[second][0], "group"
    for event in problem.events:
        yield event.send, event.recv, "event"


def predecessors(problem: Problem) -> list[list[NodeId]]:
    """For each node, the nodes with an edge to it."""
    direct: list[list[NodeId]] = [[] for _ in problem.nodes]
    for earlier, later, _ in edges(problem):
        direct[later].append(earlier)
    return direct


def ancestor_sets(problem: Problem) -> list[NodeSet]:
    """SOM-12: anc(b) for each node b."""
    sets: list[NodeSet] = []
    for direct in predecessors(problem):
        reached = 0
        for node in direct:
            reached |= sets[node] | 1 << node
        sets.append(reached)
    return sets


def before(first: Tensor, second: Tensor, anc: Sequence[NodeSet]) -> bool:
    """SOM-15: in every execution, `first` is dead before `second` is born."""
    if first.to_end or second.from_start:
        return False
    return all(anc[second.producer] >> user & 1 for user in first.users)


def conflict(one: Tensor, other: Tensor, anc: Sequence[NodeSet]) -> bool:
    """SOM-15: some execution has both live at once."""
    return not (before(one, other, anc) or before(other, one, anc))


def ancestors(problem: Problem) -> Ancestors:
    nodes = range(len(problem.nodes))
    return Ancestors(tuple(tuple(node for node in nodes if anc >> node & 1) for anc in ancestor_sets(problem)))


def stream_summary(problem: Problem) -> StreamSummary:
    """SOM-16: the per-stream maximum over each node's direct predecessors and their summaries."""
    summaries: list[dict[StreamId, NodeId]] = []
    for direct in predecessors(problem):
        latest: dict[StreamId, NodeId] = {}
        for node in direct:
            for stream, ancestor in (*summaries[node].items(), (problem.nodes[node].stream, node)):
                latest[stream] = max(ancestor, latest.get(stream, ancestor))
        summaries.append(latest)
    every_stream = range(max(streams(problem), default=-1) + 1)
    return StreamSummary(tuple(tuple(latest.get(stream) for stream in every_stream) for latest in summaries))


def may_share(problem: Problem) -> MayShare:
    """SOM-15: every pair of planned tensors that do not conflict."""
    anc, tensors = ancestor_sets(problem), problem.tensors
    ids = [id for id, needed in enumerate(planned(problem)) if needed]
    pairs = combinations(ids, 2)
    return MayShare(tuple((one, other) for one, other in pairs if not conflict(tensors[one], tensors[other], anc)))
