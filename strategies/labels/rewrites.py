"""The workarounds of a request to the label pass. Each takes one thing out of it."""

from collections.abc import Callable, Collection, Iterable
from functools import partial

from msgspec.structs import replace

from ...oracle.anf.model import CNode, NodeId
from ...oracle.labels.graphs import LABEL_GOTO, LABEL_INDEX, LABEL_SET, LABEL_SWITCH, LABEL_SWITCH_LIST, LabelRequest
from ..family import Rewrite
from .editing import (
    tidied,
    with_attrs_only,
    with_tree_of_graphs,
    without_extra_args,
    without_graphs,
    without_ops,
    without_shared_labels,
)
from .facts import LABEL_OPS, RequestFacts, facts_of, members

_FEW = 16
_RESULTS = (LABEL_INDEX, LABEL_SWITCH_LIST)


def _without_ops(chosen: Callable[[RequestFacts], Iterable[NodeId]], request: LabelRequest) -> LabelRequest:
    ops = set(chosen(facts_of(request)))
    return tidied(without_ops(request, ops)) if ops else request


def _without_graphs(ids: Collection[int], request: LabelRequest) -> LabelRequest:
    return tidied(without_graphs(request, dict.fromkeys(ids))) if ids else request


def _with_depth(most: int, request: LabelRequest) -> LabelRequest:
    entered = facts_of(request).entered
    deep = {id for depths in entered.values() for id, depth in depths.items() if depth > most}
    return _without_graphs(deep.difference(entered), request)


def _without_unreached(request: LabelRequest) -> LabelRequest:
    return _without_graphs(set(range(len(request.graphs))).difference(*facts_of(request).entered.values()), request)


def _beginning(request: LabelRequest) -> LabelRequest:
    request = _without_graphs({id for ids in facts_of(request).entered.values() for id in [*ids][_FEW:]}, request)
    return _without_ops(lambda facts: (op for graph in request.graphs for op in graph.order[_FEW:]), request)


def _without_renewals(request: LabelRequest) -> LabelRequest:
    return replace(request, calls=tuple(call for call in request.calls if call.function != "RenewGraph"))


def _with_runs(request: LabelRequest, roots: int | None) -> LabelRequest:
    """With only the first run on each of so many roots."""
    pending = set([*facts_of(request).entered][:roots])
    calls = []
    for call in request.calls:
        if call.function != "AssignLabel" or call.graph in pending:
            calls.append(call)
        if call.function == "AssignLabel":
            pending.discard(call.graph)
    return replace(request, calls=tuple(calls))


def _without_counts(request: LabelRequest) -> LabelRequest:
    return replace(request, calls=tuple(call for call in request.calls if call.function != "GetLabelNum"))


def _unlabelled(request: LabelRequest) -> LabelRequest:
    keys = {key for primitive in request.module.primitives for key in primitive.attrs}
    return with_attrs_only(request, keys.difference(_RESULTS))


def _without_repeated_children(request: LabelRequest) -> LabelRequest:
    graphs = (replace(graph, children=tuple(dict.fromkeys(graph.children))) for graph in request.graphs)
    return replace(request, graphs=tuple(graphs))


def _unmarked(field: str, request: LabelRequest) -> LabelRequest:
    """The op stays in the order."""
    graphs = (replace(graph, order=members(graph), **{field: None}) for graph in request.graphs)
    return replace(request, graphs=tuple(graphs))


def _with_targets(change: Callable[[list[NodeId]], Iterable[NodeId]], request: LabelRequest) -> LabelRequest:
    facts, nodes = facts_of(request), list(request.module.nodes)
    for id in facts.named(LABEL_SWITCH):
        node, targets = facts.cnodes[id], facts.targets(id)
        nodes[id] = replace(node, args=(*node.args[:1], *change(targets), *node.args[1 + len(targets) :]))
    return replace(request, module=replace(request.module, nodes=tuple(nodes)))


def _unused_labels(facts: RequestFacts) -> set[NodeId]:
    used = {arg for node in facts.request.module.nodes if isinstance(node, CNode) for arg in node.args}
    return set(facts.named(LABEL_SET)) - used


def _kernels(facts: RequestFacts) -> Iterable[NodeId]:
    return (op for op, name in facts.names.items() if name not in LABEL_OPS)


def _gotos(facts: RequestFacts) -> list[NodeId]:
    return facts.named(LABEL_GOTO)


def _switches(facts: RequestFacts) -> list[NodeId]:
    return facts.named(LABEL_SWITCH)


REWRITES = (
    Rewrite("no-renewals", "no graph is renewed", _without_renewals),
    Rewrite("one-run-each", "no root has a second run", partial(_with_runs, roots=None)),
    Rewrite("one-root", "the pass runs on one root", partial(_with_runs, roots=1)),
    Rewrite("unlabelled", "no op is labelled beforehand", _unlabelled),
    Rewrite("no-other-attributes", "no op has other attributes", partial(with_attrs_only, keys=_RESULTS)),
    Rewrite("no-extra-args", "no op has more args than it needs", without_extra_args),
    Rewrite("all-reached", "a run reaches each graph", _without_unreached),
    Rewrite("few-parts", f"it is cut to {_FEW} graphs of {_FEW} ops", _beginning),
    Rewrite("no-shared-labels", "no label is in two orders", without_shared_labels),
    Rewrite("no-repeated-children", "no graph lists a child twice", _without_repeated_children),
    Rewrite("no-cycles", "each child lies one level below its parent", with_tree_of_graphs),
    Rewrite("no-end-gotos", "no graph names an end goto", partial(_unmarked, "end_goto")),
    Rewrite("no-start-labels", "no graph names a start label", partial(_unmarked, "start_label")),
    Rewrite("distinct-targets", "no switch repeats a target", partial(_with_targets, dict.fromkeys)),
    Rewrite("one-target", "each switch has one target", partial(_with_targets, lambda targets: targets[:1])),
    Rewrite("no-kernels", "there are only label ops", partial(_without_ops, _kernels)),
    Rewrite("no-grandchildren", "no child has a child", partial(_with_depth, 1)),
    Rewrite("no-switches", "there is no LabelSwitch", partial(_without_ops, _switches)),
    Rewrite("no-gotos", "there is no LabelGoto", partial(_without_ops, _gotos)),
    Rewrite("no-children", "no root has a child", partial(_with_depth, 0)),
    Rewrite("no-counts", "GetLabelNum is not called", _without_counts),
    Rewrite("no-unused-labels", "each label is a target", partial(_without_ops, _unused_labels)),
)
