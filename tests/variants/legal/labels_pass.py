"""Label passes that differ from the oracle wherever the rules allow."""

from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from anfcheck.oracle.anf.model import Attr, CNode, NodeId
from anfcheck.oracle.data import Refusal
from anfcheck.oracle.labels.assign import MALFORMED, LabelPass
from anfcheck.oracle.labels.graphs import (
    LABEL_INDEX,
    LABEL_SET,
    LABEL_SWITCH_LIST,
    KernelGraph,
    KernelGraphId,
    LabelRequest,
    LabelResult,
)
from anfcheck.strategies.labels.operations import ASSIGN_LABELS
from anfcheck.strategies.operation import Support

from ..variant import legal


class OwnOrders(LabelPass):
    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        entered = super().visit(root)
        self.graphs = [self.sorted(each) if any(each is one for one in entered) else each for each in self.graphs]
        return super().visit(root)

    def sorted(self, graph: KernelGraph) -> KernelGraph:
        """LBL-2, LBL-5: ties fall the other way, and a jump's targets come into its order."""
        order: dict[NodeId, None] = {}

        def place(node: NodeId) -> None:
            if node not in order and isinstance(self.nodes[node], CNode):
                for arg in reversed(self.args(node)):
                    place(arg)
                order[node] = None

        inner = [node for node in reversed(graph.order) if node != graph.end_goto]
        for node in (graph.start_label, *inner, graph.end_goto):
            if node is not None:
                place(node)
        return replace(graph, order=tuple(order))

    def first_id(self, labels: Sequence[NodeId]) -> int:
        if len({self.attr(label, LABEL_INDEX) is None for label in labels}) > 1:
            raise Refusal(MALFORMED, "some labels are numbered already")
        return super().first_id(labels)

    def resolve_switch(self, switch: NodeId) -> None:
        super().resolve_switch(switch)
        if self.attr(switch, LABEL_SWITCH_LIST) == Attr("uint32[]", ()):
            raise Refusal(MALFORMED, "a switch has no targets")


@legal("labels-own-orders", ASSIGN_LABELS, Support())
def own_orders(request: LabelRequest) -> LabelResult:
    """Computes its own execution orders, and refuses partly numbered graphs and switches without targets."""
    return OwnOrders(request).run()


class FillsGaps(LabelPass):
    def number_labels(self, graphs: Sequence[KernelGraph]) -> int:
        labels = [node for graph in graphs for node in graph.order if self.name(node) == LABEL_SET]
        taken = {self.id_of(label) for label in labels if self.attr(label, LABEL_INDEX)}
        free = (id for id in count() if id not in taken)
        for label in labels:
            if self.attr(label, LABEL_INDEX) is None:
                self.set_attr(label, LABEL_INDEX, Attr("uint32", next(free)))
        return self.first_id(labels)

    def resolve_jumps(self, graph: KernelGraph) -> None:
        super().resolve_jumps(replace(graph, end_goto=None))

    def resolve_goto(self, goto: NodeId) -> None:
        super().resolve_goto(goto)
        self.change(goto, args=())

    def resolve_switch(self, switch: NodeId) -> None:
        if self.attr(switch, LABEL_SWITCH_LIST) is None:
            super().resolve_switch(switch)


@legal("labels-fills-gaps", ASSIGN_LABELS)
def fills_gaps(request: LabelRequest) -> LabelResult:
    """Gives out the lowest free ids, trims every goto, skips a switch that has a list, and keeps to the orders."""
    return FillsGaps(request).run()
