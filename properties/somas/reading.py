"""What the laws read from a problem and a plan. It is worked out afresh, to share no mistake with the oracle."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ...oracle.somas.model import Bytes, NodeId, Plan, Problem, StreamId, TensorId


class Placed(NamedTuple):
    """A planned tensor in a plan."""

    tensor: TensorId
    leader: TensorId
    """The same for all members of a class."""
    offset: Bytes
    low: Bytes
    high: Bytes
    """Its range is [low, high), guard gaps included."""


Waits = list[dict[NodeId, str]]
"""For each node, the nodes that it waits for directly, each with the kind of edge."""


def waits(problem: Problem) -> Waits:
    """SOM-12."""
    direct: Waits = [{} for _ in problem.nodes]
    first: dict[StreamId, NodeId] = {}
    last: dict[StreamId, NodeId] = {}
    for id, node in enumerate(problem.nodes):
        if node.stream in last:
            direct[id][last[node.stream]] = "stream"
        first.setdefault(node.stream, id)
        last[node.stream] = id
    for tensor in problem.tensors:
        for consumer in tensor.consumers:
            direct[consumer][tensor.producer] = "data"
    for group in problem.groups:
        for position in range(1, len(group)):
            direct[first[group[position]]].setdefault(last[group[position - 1]], "group")
    for event in problem.events:
        direct[event.recv].setdefault(event.send, "event")
    return direct


def ancestry(direct: Waits, node: NodeId, only: str = "") -> dict[NodeId, NodeId]:
    """The node's ancestors, each with the next node on a shortest path from it. `only` names one kind of edge."""
    towards: dict[NodeId, NodeId] = {}
    reached = [node]
    for later in reached:
        for earlier, kind in direct[later].items():
            if earlier not in towards and only in ("", kind):
                towards[earlier] = later
                reached.append(earlier)
    return towards


def planned_classes(problem: Problem) -> dict[TensorId, TensorId]:
    """SOM-7, SOM-8: the planned tensors in order, each with one member of its class that stands for all."""
    parents = list(range(len(problem.tensors)))

    def root(id: TensorId) -> TensorId:
        while parents[id] != id:
            parents[id] = parents[parents[id]]
            id = parents[id]
        return id

    for union in problem.unions:
        for member in union[1:]:
            parents[root(member)] = root(union[0])
    outside = {root(id) for id, tensor in enumerate(problem.tensors) if not tensor.size}
    return {id: leader for id in range(len(parents)) if (leader := root(id)) not in outside}


@lru_cache(maxsize=1)  # Every property of a plan asks.
def placed(problem: Problem, plan: Plan) -> dict[TensorId, Placed] | None:
    """Where each planned tensor lies. None if the plan is incomplete, which leaves the other laws nothing to judge."""
    if len(plan.offsets) != len(problem.tensors):
        return None
    below = {each.tensors[0]: each.gap for each in problem.lists}
    above = {each.tensors[-1]: each.gap for each in problem.lists}
    found = {}
    for id, leader in planned_classes(problem).items():
        offset = plan.offsets[id]
        if offset is None:
            return None
        high = offset + problem.tensors[id].size + above.get(id, 0)
        found[id] = Placed(id, leader, offset, offset - below.get(id, 0), high)
    return found


def range_text(problem: Problem, place: Placed) -> str:
    guarded = place.high - place.low > problem.tensors[place.tensor].size
    return f"{problem.tensor_name(place.tensor)} [{place.low}, {place.high}){' with its guard gap' if guarded else ''}"


def nodes_text(problem: Problem, nodes: Iterable[NodeId]) -> str:
    """The names of a few nodes. Of many, the last ones."""
    ids = list(nodes)
    names = ", ".join(map(problem.node_name, ids[-8:]))
    return names if len(ids) <= 8 else f"{len(ids) - 8} earlier nodes, {names}"
