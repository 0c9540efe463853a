"""Smaller requests to the label pass."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from heapq import nlargest
from itertools import permutations
from typing import TypeVar

from msgspec.structs import replace

from ...oracle.anf.model import CNode, NodeId, Parameter, Primitive
from ...oracle.labels.graphs import (
    LABEL_GOTO,
    LABEL_INDEX,
    LABEL_SET,
    LABEL_SWITCH,
    LABEL_SWITCH_LIST,
    NULL,
    KernelGraph,
    KernelGraphId,
    LabelRequest,
)
from ..family import Size
from ..plainer import Plainer, cuts, fewer
from ..reduce import Passes, bisecting
from .editing import (
    bypassed,
    graph_without,
    redirected,
    tidied,
    with_attrs_only,
    with_graph,
    with_node,
    with_primitive,
    with_tree_of_graphs,
    without_extra_args,
    without_graphs,
    without_ops,
    without_shared_labels,
)
from .facts import RequestFacts, attrs_of, members

SMALL = 12
"""Moves on pairs of things wait until there are no more than this many."""
LONG = 24
"""A request with more parts is changed in bulk, or only where it is heaviest."""

_PLAINER = Plainer(("children", "start_label", "args", "abstract", "attrs"), ("value",), bisecting)

Item = TypeVar("Item")


def size(request: LabelRequest) -> Size:
    """First the graphs and the ops in them; then calls; then edges; then the rest."""
    graphs, module = request.graphs, request.module
    cnodes = [node for node in module.nodes if isinstance(node, CNode)]
    attrs = [attr for primitive in module.primitives for attr in primitive.attrs.values()]
    return (
        len(graphs) + sum(len(members(graph)) for graph in graphs),
        len(request.calls),
        sum(len(graph.children) for graph in graphs) + sum(len(node.args) for node in cnodes),
        len(module.nodes),
        sum((graph.start_label is not None) + (graph.end_goto is not None) for graph in graphs)
        + sum(node.abstract is not None for node in cnodes)
        + len(attrs),
        sum(len(attr.value) for attr in attrs if isinstance(attr.value, tuple)),
        sum(attr.value for attr in attrs if isinstance(attr.value, int)),
    )


def smaller(request: LabelRequest) -> Passes[LabelRequest]:
    facts = RequestFacts(request)

    def variants(move: Callable[[RequestFacts], Iterator[LabelRequest]]) -> Iterator[LabelRequest]:
        return map(tidied, move(facts))

    moves = _fewer_calls, _fewer_graphs, _fewer_ops, _in_bulk, _merged, _plainer, _relabelled
    return Passes([partial(variants, move) for move in moves])


def _parts(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[chunk.start : chunk.stop] for chunk in cuts(len(items)))


def _chief(items: Iterable[Item], weight: Callable[[Item], int]) -> list[Item]:
    """All the items or, of many, the few heaviest."""
    every = list(items)
    return every if len(every) <= LONG else nlargest(4, every, weight)


def _chief_graphs(request: LabelRequest) -> list[tuple[KernelGraphId, KernelGraph]]:
    return _chief(enumerate(request.graphs), lambda pair: len(pair[1].children) + len(pair[1].order))


def _chief_ops(facts: RequestFacts) -> list[tuple[NodeId, CNode]]:
    module = facts.request.module
    return _chief(facts.cnodes.items(), lambda pair: len(pair[1].args) + len(attrs_of(module, pair[0])))


def _fewer_calls(facts: RequestFacts) -> Iterator[LabelRequest]:
    return (replace(facts.request, calls=calls) for calls in fewer(facts.request.calls))


def _fewer_graphs(facts: RequestFacts) -> Iterator[LabelRequest]:
    request = facts.request
    inner = list(dict.fromkeys(id for entered in facts.entered.values() for id in entered if id not in facts.entered))
    yield without_graphs(request, dict.fromkeys(set(range(len(request.graphs))).difference(inner, facts.entered)))
    for part in _parts(inner):
        yield without_graphs(bypassed(request, set(part)), dict.fromkeys(part))
    for part in _parts(range(len(request.graphs))):
        yield without_graphs(request, dict.fromkeys(part))
    for id, graph in _chief_graphs(request):
        for child in _chief(dict.fromkeys(graph.children), abs):
            if child not in (id, NULL):
                yield without_graphs(request, {id: child})


def _fewer_ops(facts: RequestFacts) -> Iterator[LabelRequest]:
    request = facts.request
    ops = list(dict.fromkeys(node for graph in request.graphs for node in members(graph)))
    for kind in ([node for node in ops if not facts.is_label(node)], list(filter(facts.is_label, ops))):
        for part in _parts(kind):
            yield without_ops(request, part)
    for id, graph in _chief_graphs(request):
        for label in _chief(filter(facts.is_label, graph.order), abs):
            if sum(label in other.order for other in request.graphs) > 1:
                yield with_graph(request, id, graph_without(graph, {label}))


def _in_bulk(facts: RequestFacts) -> Iterator[LabelRequest]:
    """One change to every op or graph of a large request."""
    request, module = facts.request, facts.request.module
    if size(request)[0] <= LONG:
        return
    labels = facts.named(LABEL_SET)
    for kept in labels[:1] + labels[-1:]:
        others = set(labels) - {kept}
        yield without_ops(redirected(request, others, kept), others)
    yield replace(request, graphs=tuple(KernelGraph(members(each), each.children) for each in request.graphs))
    yield with_tree_of_graphs(request)
    yield without_shared_labels(request)
    yield without_extra_args(request)
    nodes = tuple(replace(node, abstract=None) if isinstance(node, CNode) else node for node in module.nodes)
    yield replace(request, module=replace(module, nodes=nodes))
    yield with_attrs_only(request, ())
    yield with_attrs_only(request, (LABEL_INDEX, LABEL_SWITCH_LIST))


def _merged(facts: RequestFacts) -> Iterator[LabelRequest]:
    """Two graphs become one, or the jumps to one label go to another."""
    request = facts.request
    if len(request.graphs) <= SMALL:
        for (kept, first), (gone, second) in permutations(enumerate(request.graphs), 2):
            order = tuple(dict.fromkeys(first.order + second.order))
            start = first.start_label if first.order else second.start_label
            end = second.end_goto if members(second) else first.end_goto
            children = first.children + second.children
            for inner in dict.fromkeys((tuple(child for child in children if child != gone), children)):
                both = with_graph(request, kept, KernelGraph(order, inner, start, end))
                yield without_graphs(both, {gone: kept})
    labels = facts.named(LABEL_SET)
    if len(labels) <= SMALL:
        for gone, kept in permutations(labels, 2):
            yield without_ops(redirected(request, {gone}, kept), [gone])


def _plainer(facts: RequestFacts) -> Iterator[LabelRequest]:
    request = facts.request
    module = request.module
    leaves = [id for id, node in enumerate(module.nodes) if isinstance(node, Parameter)]
    leaves += [arg for node in facts.cnodes.values() for arg in node.args if arg not in facts.cnodes]
    for leaf in _chief(dict.fromkeys(leaves[1:]), abs):
        yield redirected(request, {leaf}, leaves[0])
    for id, graph in _chief_graphs(request):
        yield from (with_graph(request, id, plainer) for plainer in _PLAINER(graph))
        yield with_graph(request, id, replace(graph, order=members(graph), end_goto=None))
    for id, node in _chief_ops(facts):
        yield from (with_node(request, id, plainer) for plainer in _PLAINER(node))
        if (position := module.primitive_of(id)) is not None:
            yield from (with_primitive(request, id, plainer) for plainer in _PLAINER(module.primitives[position]))
        for target in _chief(dict.fromkeys(facts.targets(id)), abs) if facts.names[id] == LABEL_SWITCH else ():
            yield with_primitive(with_node(request, id, replace(node, args=(target,))), id, Primitive(LABEL_GOTO))


def _relabelled(facts: RequestFacts) -> Iterator[LabelRequest]:
    """An op becomes a LabelSet, which needs no target."""
    request = facts.request
    for id, op in _chief_ops(facts):
        if op.args:
            as_label = Primitive(LABEL_SET, attrs_of(request.module, id))
            yield with_primitive(with_node(request, id, replace(op, args=())), id, as_label)
