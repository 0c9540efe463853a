"""The ways in which a request to the label pass can be large, and how large a given one is."""

from collections import Counter
from collections.abc import Iterable

from ...oracle.anf.model import CNode
from ...oracle.labels.graphs import LABEL_GOTO, LABEL_INDEX, LABEL_SWITCH, LABEL_SWITCH_LIST, NULL, LabelRequest
from ..dimensions import Dimension
from .facts import LABEL_OPS, attrs_of, facts_of

MAX_ID = 2**32 - 2**20
"""Given ids are below it, which leaves room in a uint32 for fresh ones above them, and for the count."""

GRAPHS = Dimension("graphs", "kernel graphs", 1024, 4_200, cases=4)
DEPTH = Dimension(
    "depth", "child lists between a root and a graph, on the path by which it is entered", 256, 2_100, cases=4
)
CHILDREN = Dimension("children", "entries of one child list", 256, 2_100, cases=4)
PARENTS = Dimension("parents", "entries of child lists that name one graph", 256, 2_100, cases=4)
NODES = Dimension("nodes", "CNodes in all graphs together", 1024, 17_000, cases=4)
ORDER_LENGTH = Dimension("order_length", "CNodes in one execution order", 1024, 17_000, cases=4)
LABELS = Dimension("labels", "LabelSets that one run meets", 1024, 17_000, cases=8)
LABEL_ORDERS = Dimension("label_orders", "execution orders that hold one LabelSet", 64, 1_100, cases=4)
JUMPS = Dimension("jumps", "gotos and switches", 256, 8_300, cases=4)
JUMPS_TO_LABEL = Dimension(
    "jumps_to_label", "gotos and switches that have one LabelSet as a target", 256, 8_300, cases=4
)
SWITCH_WIDTH = Dimension("switch_width", "targets of one switch", 256, 8_300, cases=6)
EXTRA_ARGS = Dimension("extra_args", "args of one jump after its targets", 256, 4_200, cases=4)
ATTRIBUTES = Dimension("attributes", "attributes of one op before the pass", 64, 1_100, cases=4)
CALLS = Dimension("calls", "calls in one request", 256, 2_100, cases=4)
ROOTS = Dimension("roots", "different graphs that are given to AssignLabel", 64, 270, cases=4)
RUNS = Dimension("runs", "calls of AssignLabel on one root", 64, 270, cases=4)
GIVEN_ID = Dimension("given_id", "an id that a label op has before the pass", 2**31, MAX_ID - 1, cases=16)

WELL_FORMED_DIMENSIONS = (
    GRAPHS, DEPTH, CHILDREN, PARENTS, NODES, ORDER_LENGTH, LABELS, LABEL_ORDERS,
    JUMPS, JUMPS_TO_LABEL, SWITCH_WIDTH, EXTRA_ARGS, ATTRIBUTES, CALLS, ROOTS,
)  # fmt: skip
DIMENSIONS = (*WELL_FORMED_DIMENSIONS, RUNS, GIVEN_ID)


def edges(request: LabelRequest) -> int:
    """The args, children and entries of orders in all."""
    args = sum(len(node.args) for node in request.module.nodes if isinstance(node, CNode))
    return args + sum(len(graph.order) + len(graph.children) for graph in request.graphs)


def measure(request: LabelRequest) -> dict[str, int]:
    """The value that a valid request reaches under each limit."""
    facts, graphs, module = facts_of(request), request.graphs, request.module
    targets = {jump: facts.targets(jump) for jump in (*facts.named(LABEL_GOTO), *facts.named(LABEL_SWITCH))}
    is_switch = {jump: facts.names[jump] == LABEL_SWITCH for jump in targets}
    given = [
        attr.value if isinstance(attr.value, tuple) else (attr.value,)
        for node, name in facts.names.items()
        if name in LABEL_OPS
        for key, attr in attrs_of(module, node).items()
        if key in (LABEL_INDEX, LABEL_SWITCH_LIST)
    ]
    values: dict[Dimension, Iterable[int]] = {
        GRAPHS: [len(graphs)],
        DEPTH: (depth for entered in facts.entered.values() for depth in entered.values()),
        CHILDREN: (len(graph.children) for graph in graphs),
        PARENTS: Counter(child for graph in graphs for child in graph.children if child != NULL).values(),
        NODES: [len(facts.cnodes)],
        ORDER_LENGTH: (len(graph.order) for graph in graphs),
        LABELS: (sum(map(facts.is_label, met)) for met in facts.met.values()),
        LABEL_ORDERS: Counter(node for graph in graphs for node in graph.order if facts.is_label(node)).values(),
        JUMPS: [len(targets)],
        JUMPS_TO_LABEL: Counter(label for labels in targets.values() for label in set(labels)).values(),
        SWITCH_WIDTH: (len(labels) for jump, labels in targets.items() if is_switch[jump]),
        EXTRA_ARGS: (len(facts.cnodes[jump].args[is_switch[jump] + len(labels) :]) for jump, labels in targets.items()),
        ATTRIBUTES: (len(primitive.attrs) for primitive in module.primitives),
        CALLS: [len(request.calls)],
        ROOTS: [len(facts.entered)],
        RUNS: Counter(facts.roots).values(),
        GIVEN_ID: (id for ids in given for id in ids if isinstance(id, int)),
    }
    return {dimension.limit: max(each, default=0) for dimension, each in values.items()}
