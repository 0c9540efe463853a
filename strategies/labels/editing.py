"""Edits of a request. A result may hold unused nodes, and args that are later nodes, until it is `tidied`."""

from collections.abc import Collection, Iterator, Mapping

from msgspec.structs import replace

from ...oracle.anf.model import CNode, Module, Node, NodeId, Parameter, Primitive, PrimitiveValue, ValueNode
from ...oracle.labels.graphs import (
    LABEL_GOTO,
    LABEL_SET,
    LABEL_SWITCH,
    NULL,
    KernelGraph,
    KernelGraphId,
    LabelRequest,
)
from ..reduce import replaced
from .facts import depths, facts_of, members


def with_graph(request: LabelRequest, id: KernelGraphId, graph: KernelGraph) -> LabelRequest:
    return replace(request, graphs=replaced(request.graphs, id, graph))


def with_node(request: LabelRequest, id: NodeId, node: Node) -> LabelRequest:
    return replace(request, module=replace(request.module, nodes=replaced(request.module.nodes, id, node)))


def with_primitive(request: LabelRequest, op: NodeId, primitive: Primitive) -> LabelRequest:
    module, position = request.module, request.module.primitive_of(op)
    primitives = module.primitives if position is None else replaced(module.primitives, position, primitive)
    return replace(request, module=replace(module, primitives=primitives))


def redirected(request: LabelRequest, old: Collection[NodeId], new: NodeId) -> LabelRequest:
    nodes = tuple(
        replace(node, args=tuple(new if arg in old else arg for arg in node.args)) if isinstance(node, CNode) else node
        for node in request.module.nodes
    )
    return replace(request, module=replace(request.module, nodes=nodes))


def graph_without(graph: KernelGraph, gone: Collection[NodeId]) -> KernelGraph:
    start, end = (None if node in gone else node for node in (graph.start_label, graph.end_goto))
    return KernelGraph(tuple(node for node in graph.order if node not in gone), graph.children, start, end)


def without_ops(request: LabelRequest, ops: Collection[NodeId]) -> LabelRequest:
    """A parameter stands in for a kernel. A jump goes with its last target."""
    module, gone = request.module, set(ops)
    labels = {node for node in gone if module.op_name(node) == LABEL_SET}
    nodes = list(module.nodes)
    for id, node in enumerate(module.nodes):
        if id in gone:
            nodes[id] = Parameter(abstract=node.abstract)
        elif isinstance(node, CNode) and not labels.isdisjoint(node.args):
            args = tuple(arg for arg in node.args if arg not in labels)
            nodes[id] = replace(node, args=args)
            target = {LABEL_GOTO: args[:1], LABEL_SWITCH: args[1:2]}.get(module.op_name(id) or "")
            if target is not None and not any(module.op_name(arg) == LABEL_SET for arg in target):
                gone.add(id)
    graphs = tuple(graph_without(graph, gone) for graph in request.graphs)
    return LabelRequest(Module(tuple(nodes), module.primitives), graphs, request.calls)


def bypassed(request: LabelRequest, gone: Collection[KernelGraphId]) -> LabelRequest:
    """A child that is in `gone` gives way to the nearest graphs below it that are not."""
    through = [graph.children if id in gone else () for id, graph in enumerate(request.graphs)]

    def heirs(graph: KernelGraph) -> Iterator[KernelGraphId]:
        for child in graph.children:
            yield from (each for each in depths(through, child) if each not in gone) if child in gone else (child,)

    graphs = (
        each if id in gone else replace(each, children=tuple(heirs(each))) for id, each in enumerate(request.graphs)
    )
    return replace(request, graphs=tuple(graphs))


def without_graphs(request: LabelRequest, heirs: Mapping[KernelGraphId, KernelGraphId | None]) -> LabelRequest:
    """Each graph in `heirs` goes, with its ops. Its heir, if it has one, takes its place as a child and in calls."""
    kept = [id for id in range(len(request.graphs)) if id not in heirs]
    ids = {NULL: NULL} | {old: new for new, old in enumerate(kept)}
    ids |= {old: ids[heir] for old, heir in heirs.items() if heir is not None}
    graphs = tuple(
        replace(graph, children=tuple(ids[child] for child in graph.children if child in ids))
        for graph in map(request.graphs.__getitem__, kept)
    )
    calls = tuple(replace(call, graph=ids[call.graph]) for call in request.calls if call.graph in ids)
    lost = {node for id in heirs for node in members(request.graphs[id])}.difference(*map(members, graphs))
    return without_ops(LabelRequest(request.module, graphs, calls), lost)


def with_tree_of_graphs(request: LabelRequest) -> LabelRequest:
    """Each graph keeps only the children that lie one level deeper."""
    depth = {id: level for entered in facts_of(request).entered.values() for id, level in entered.items()}
    graphs = []
    for id, graph in enumerate(request.graphs):
        deeper = (child for child in graph.children if child == NULL or depth.get(child) == depth.get(id, 0) + 1)
        graphs.append(replace(graph, children=tuple(dict.fromkeys(deeper))))
    return replace(request, graphs=tuple(graphs))


def without_shared_labels(request: LabelRequest) -> LabelRequest:
    placed: set[NodeId] = set()
    graphs = []
    for graph in request.graphs:
        graphs.append(graph_without(graph, placed))
        placed.update(graph.order)
    return replace(request, graphs=tuple(graphs))


def without_extra_args(request: LabelRequest) -> LabelRequest:
    facts, nodes = facts_of(request), list(request.module.nodes)
    for id, node in facts.cnodes.items():
        needed = {LABEL_GOTO: 1, LABEL_SWITCH: 1 + len(facts.targets(id))}.get(facts.names[id] or "", 0)
        nodes[id] = replace(node, args=node.args[:needed])
    return replace(request, module=replace(request.module, nodes=tuple(nodes)))


def with_attrs_only(request: LabelRequest, keys: Collection[str]) -> LabelRequest:
    primitives = tuple(
        replace(each, attrs={key: attr for key, attr in each.attrs.items() if key in keys})
        for each in request.module.primitives
    )
    return replace(request, module=replace(request.module, primitives=primitives))


def tidied(request: LabelRequest) -> LabelRequest:
    """Without unused nodes and primitives, and renumbered: leaves and heads, then LabelSets, then other ops."""
    module = request.module
    used = {node for graph in request.graphs for node in members(graph)}
    pending = list(used)
    while pending:
        if isinstance(node := module.nodes[pending.pop()], CNode):
            pending += {node.head, *node.args} - used
            used.update((node.head, *node.args))
    kept = sorted(used, key=lambda id: (isinstance(module.nodes[id], CNode), module.op_name(id) != LABEL_SET, id))
    ids = {old: new for new, old in enumerate(kept)}
    nodes: list[Node] = []
    primitives: dict[int, int] = {}
    for node in map(module.nodes.__getitem__, kept):
        if isinstance(node, CNode):
            node = replace(node, head=ids[node.head], args=tuple(ids[arg] for arg in node.args))
        elif isinstance(node, ValueNode) and isinstance(node.value, PrimitiveValue):
            node = replace(node, value=PrimitiveValue(primitives.setdefault(node.value.primitive, len(primitives))))
        nodes.append(node)
    graphs = tuple(
        KernelGraph(
            tuple(ids[node] for node in graph.order),
            graph.children,
            *(None if node is None else ids[node] for node in (graph.start_label, graph.end_goto)),
        )
        for graph in request.graphs
    )
    return LabelRequest(
        Module(tuple(nodes), tuple(module.primitives[old] for old in primitives)), graphs, request.calls
    )
