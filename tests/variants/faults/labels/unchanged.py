"""Wrong label passes that change what they must leave alone."""

from collections.abc import Sequence

from msgspec.structs import replace

from anfcheck.oracle.anf.model import Attr, NodeId
from anfcheck.oracle.labels.assign import LabelPass
from anfcheck.oracle.labels.graphs import LABEL_INDEX, LABEL_SET, KernelGraph, KernelGraphId

from .declare import wrong


@wrong("unreached-graphs-numbered", "LBL-9 LBL-28", "nothing-else-changed", blind=True)
class UnreachedGraphsNumbered(LabelPass):
    """Pass 1 goes on to the graphs that the root does not reach."""

    def number_labels(self, graphs: Sequence[KernelGraph]) -> int:
        return super().number_labels([*graphs, *self.graphs])


@wrong("dedupes-child-lists", "LBL-19", "nothing-else-changed")
class DedupesChildLists(LabelPass):
    """Removes repeats from the child lists themselves."""

    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        self.graphs = [replace(graph, children=tuple(dict.fromkeys(graph.children))) for graph in self.graphs]
        return super().visit(root)


@wrong("drops-end-goto-from-order", "LBL-19", "orders-kept")
class DropsEndGoto(LabelPass):
    """Takes the end goto out of the order, so as not to handle it twice."""

    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        self.graphs = [replace(each, order=tuple(n for n in each.order if n != each.end_goto)) for each in self.graphs]
        return super().visit(root)


@wrong("matches-name-prefix", "LBL-19", "nothing-else-changed")
class MatchesNamePrefix(LabelPass):
    """Takes any op whose name begins with `LabelSet` for one."""

    def number_labels(self, graphs: Sequence[KernelGraph]) -> int:
        count = super().number_labels(graphs)
        for node in (node for graph in graphs for node in graph.order):
            if self.name(node).startswith(LABEL_SET) and self.attr(node, LABEL_INDEX) is None:
                self.set_attr(node, LABEL_INDEX, Attr("uint32", count))
                count += 1
        return count


@wrong("fresh-primitive-loses-attributes", "LBL-19 LBL-28", "nothing-else-changed", blind=True)
class FreshPrimitiveLosesAttributes(LabelPass):
    """A label op that gets its id or list loses the attributes that it had."""

    def set_attr(self, node: NodeId, key: str, attr: Attr) -> None:
        if (primitive := self.primitive_of[node]) is not None:
            self.primitives[primitive] = replace(self.primitives[primitive], attrs={key: attr})


@wrong("switch-abstract-cleared", "LBL-16", "nothing-else-changed", blind=True)
class SwitchAbstractCleared(LabelPass):
    """A switch loses its abstract, as a goto does."""

    def resolve_switch(self, switch: NodeId) -> None:
        super().resolve_switch(switch)
        self.change(switch, abstract=None)
