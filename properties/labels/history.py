"""A reply of the label pass, cut into runs: the state before and after each `AssignLabel`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps

from ...oracle.anf.model import CNode, Module, NodeId, Primitive, PrimitiveValue, ValueNode
from ...oracle.labels.graphs import (
    LABEL_INDEX,
    LABEL_SET,
    LABEL_SWITCH_LIST,
    KernelGraph,
    KernelGraphId,
    LabelAnswer,
    LabelCall,
    LabelRequest,
    LabelResult,
)
from ...strategies.family import Outcome
from ...strategies.labels.facts import RequestFacts, facts_of
from ...strategies.labels.notation import abridged
from ...strategies.memo import once_per_case
from ..property import Check, Verdicts, Violation


class MisshapenReply(Exception):
    """The reply cannot be matched with the request."""


class Snapshot:
    """The request's nodes at one moment. An op may have been given a new head and primitive, at the tables' ends."""

    def __init__(self, facts: RequestFacts, module: Module) -> None:
        self.module = module
        self.ops: dict[NodeId, CNode] = {}
        self.primitives: dict[NodeId, Primitive] = {}
        if len(module.nodes) < len(facts.request.module.nodes):
            raise MisshapenReply(f"{len(module.nodes)} nodes, where the request has {len(facts.request.module.nodes)}")
        for id, name in facts.names.items():
            if name is None:
                continue
            node = module.nodes[id]
            head = module.nodes[node.head] if isinstance(node, CNode) and 0 <= node.head < len(module.nodes) else None
            value = head.value if isinstance(head, ValueNode) else None
            position = value.primitive if isinstance(value, PrimitiveValue) else -1
            if not isinstance(node, CNode) or not 0 <= position < len(module.primitives):
                raise MisshapenReply(f"n{id} is no longer an op")
            self.ops[id], self.primitives[id] = node, module.primitives[position]

    def id(self, node: NodeId) -> int | None:
        """The node's `label_index`, if it has one that is a uint32 (LBL-4)."""
        attr = self.primitives[node].attrs.get(LABEL_INDEX)
        return attr.value if attr and attr.type == "uint32" and type(attr.value) is int else None

    def switch_list(self, node: NodeId) -> tuple[object, ...] | None:
        """The node's `label_switch_list`, if it has one that is a list of uint32 (LBL-4)."""
        attr = self.primitives[node].attrs.get(LABEL_SWITCH_LIST)
        if attr and attr.type == "uint32[]" and isinstance(attr.value, tuple):
            return attr.value if all(type(id) is int for id in attr.value) else None
        return None

    def show(self, node: NodeId, key: str) -> str:
        attr = self.primitives[node].attrs.get(key)
        if attr is None:
            return f"no {key}"
        value = f"[{abridged([*map(repr, attr.value)])}]" if isinstance(attr.value, tuple) else repr(attr.value)
        return f"{key} {value}" + ("" if attr.type.startswith("uint32") else f" of type {attr.type}")


@dataclass(frozen=True)
class PassRun:
    """One call of `AssignLabel`."""

    title: str
    """How messages name the call."""
    root: KernelGraphId
    before: Snapshot
    after: Snapshot
    graphs: tuple[KernelGraph, ...]
    """As the implementation left them."""
    met: dict[NodeId, None]
    """The nodes that the run must meet, in sequence."""
    met_earlier: frozenset[NodeId]
    fresh: list[NodeId]
    """The LabelSets that this run must number, in sequence."""
    existing: list[NodeId]
    """The LabelSets that it meets with an id."""


class History:
    """The calls of a request with their answers, and the runs among them."""

    def __init__(self, request: LabelRequest, result: LabelResult) -> None:
        if len(result.answers) != len(request.calls):
            raise MisshapenReply(f"{len(result.answers)} answers to {len(request.calls)} calls")
        self.request = request
        self.facts = facts = facts_of(request)
        self.given = Snapshot(facts, request.module)
        self.calls: list[tuple[str, LabelCall, LabelAnswer]] = [
            (f"call {number}, {call.function}(g{call.graph})", call, answer)
            for number, (call, answer) in enumerate(zip(request.calls, result.answers, strict=True), 1)
        ]
        self.runs: list[PassRun] = []
        before, earlier = self.given, frozenset[NodeId]()
        for title, call, answer in self.calls:
            if call.function == "GetLabelNum" and answer.count is None:
                raise MisshapenReply(f"no count for {title}")
            if call.function == "AssignLabel":
                if answer.module is None or len(answer.graphs) != len(request.graphs):
                    raise MisshapenReply(f"no module, or not all the graphs, for {title}")
                after, met = Snapshot(facts, answer.module), facts.met[call.graph]
                is_old = {
                    node: node in earlier or facts.labelled(node) for node in met if facts.names[node] == LABEL_SET
                }
                fresh, existing = ([node for node in is_old if is_old[node] == old] for old in (False, True))
                self.runs.append(
                    PassRun(title, call.graph, before, after, answer.graphs, met, earlier, fresh, existing)
                )
                before, earlier = after, earlier.union(met)

    def handled(self, name: str) -> Iterator[tuple[PassRun, NodeId]]:
        """The ops of this name that each run had to handle, or chose to: an end goto outside the order (LBL-Q9)."""
        outside = {graph.end_goto for graph in self.request.graphs if graph.end_goto not in graph.order}
        given = self.given
        for run in self.runs:
            for node in run.met:
                if self.facts.names[node] == name and not (
                    node in outside
                    and run.after.ops[node] == given.ops[node]
                    and run.after.primitives[node] == given.primitives[node]
                ):
                    yield run, node


_history = once_per_case(History)


def on_history(check: Callable[[History], Verdicts]) -> Check:
    """Give the check the reply as a `History`. A reply that has none is a violation."""

    @wraps(check)
    def judge(request: LabelRequest, outcome: Outcome) -> Verdicts:
        try:
            history = _history(request, outcome[0])
        except MisshapenReply as error:
            required = "one answer to each call: a count, or all the request's nodes and graphs under their ids"
            yield Violation("misshapen-reply", required, str(error))
        else:
            yield from check(history)

    return judge
