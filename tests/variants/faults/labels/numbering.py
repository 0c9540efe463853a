"""Wrong label passes: the visit, the ids and the count."""

from collections.abc import Sequence

from anfcheck.oracle.anf.model import Attr, NodeId
from anfcheck.oracle.labels.assign import LabelPass
from anfcheck.oracle.labels.graphs import LABEL_INDEX, LABEL_SET, KernelGraph, KernelGraphId

from .declare import wrong

# The visit


@wrong("never-marks-graphs", "LBL-8 LBL-29", "answers", upstream="f868a2855f")
class NeverMarks(LabelPass):
    """Tests the set of visited graphs but never adds to it, so a cycle overflows the call stack."""

    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        super().visit(root)
        return self.unmarked(root)

    def unmarked(self, graph: KernelGraphId) -> list[KernelGraph]:
        return [self.graphs[graph], *(each for child in self.graphs[graph].children for each in self.unmarked(child))]


@wrong("breadth-first", "LBL-8", "exact-numbering")
class BreadthFirst(LabelPass):
    """Visits the graphs breadth-first."""

    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        super().visit(root)
        queue = [root]
        for graph in queue:
            queue += [child for child in dict.fromkeys(self.graphs[graph].children) if child not in queue]
        return [self.graphs[graph] for graph in queue]


@wrong("marks-when-queued", "LBL-8 LBL-30", "exact-numbering", blind=True)
class GraphMarkedWhenQueued(LabelPass):
    """A graph is marked when its parent is entered, so one that an elder sibling also reaches is numbered late."""

    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        super().visit(root)  # For its errors.
        entered, marked, pending = [], {root}, [root]
        while pending:
            entered.append(self.graphs[pending.pop()])
            new = [child for child in dict.fromkeys(entered[-1].children) if child not in marked]
            marked.update(new)
            pending += reversed(new)
        return entered


@wrong("misses-depth-three", "LBL-8", "unique")
class MissesDepthThree(LabelPass):
    """Reaches children and grandchildren, but nothing deeper."""

    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        graphs, near = super().visit(root), {root}
        for _ in range(2):
            near |= {child for graph in near for child in self.graphs[graph].children}
        return [graph for graph in graphs if any(graph is self.graphs[id] for id in near)]


@wrong("entered-child-ends-the-list", "LBL-8 LBL-29", "unique", blind=True)
class EnteredChildEndsTheList(LabelPass):
    """At a child that was entered before, the loop over the children returns instead of going on."""

    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        super().visit(root)  # For its errors.
        entered = {root: self.graphs[root]}

        def enter_children(graph: KernelGraphId) -> None:
            for child in self.graphs[graph].children:
                if child in entered:
                    return
                entered[child] = self.graphs[child]
                enter_children(child)

        enter_children(root)
        return list(entered.values())


# Ids


@wrong("counter-per-graph", "LBL-10 LBL-25", "unique")
class CounterPerGraph(LabelPass):
    """Passes the counter by value, so each graph starts at 0."""

    def number_labels(self, graphs: Sequence[KernelGraph]) -> int:
        return sum(LabelPass.number_labels(self, [graph]) for graph in graphs)


@wrong("counter-runs-on-across-roots", "LBL-10 LBL-25", "dense", blind=True)
class CounterRunsOnAcrossRoots(LabelPass):
    """The counter is not reset, so a second root's ids start where the first one's ended."""

    def first_id(self, labels: Sequence[NodeId]) -> int:
        return max([super().first_id(labels), *self.counts.values()])


@wrong("renumbers-labels", "LBL-5 LBL-11", "dense", "existing-ids-stay")
class RenumbersLabels(LabelPass):
    """Does not look for an existing id, so a LabelSet in two orders uses up two numbers."""

    def number_labels(self, graphs: Sequence[KernelGraph]) -> int:
        labels = [node for graph in graphs for node in graph.order if self.name(node) == LABEL_SET]
        for id, label in enumerate(labels):
            self.set_attr(label, LABEL_INDEX, Attr("uint32", id))
        return len(labels)


@wrong("skips-unused-labels", "LBL-10 LBL-Q12", "unique")
class SkipsUnusedLabels(LabelPass):
    """Numbers only the LabelSets that some node names."""

    def number_labels(self, graphs: Sequence[KernelGraph]) -> int:
        used = {arg for graph in graphs for node in graph.order for arg in self.args(node)}
        kept = [[node for node in graph.order if node in used or self.name(node) != LABEL_SET] for graph in graphs]
        return super().number_labels([KernelGraph(tuple(order)) for order in kept])


@wrong("goto-resolved-again", "LBL-15", "existing-ids-stay")
class GotoResolvedAgain(LabelPass):
    """Knows a finished goto by its having no args, and so overwrites the id of one that has kept them."""

    def resolve_goto(self, goto: NodeId) -> None:
        if self.args(goto) and self.attr(goto, LABEL_INDEX):
            self.set_attr(goto, LABEL_INDEX, Attr("uint32", self.id_of(self.args(goto)[0])))
        super().resolve_goto(goto)


# The count


@wrong("shared-label-counted-twice", "LBL-11 LBL-12 LBL-25 LBL-5", "count", blind=True)
class SharedLabelCountedTwice(LabelPass):
    """The count is the number of LabelSets in all orders, so one that is in two orders counts twice."""

    def number_labels(self, graphs: Sequence[KernelGraph]) -> int:
        met = sum(self.name(node) == LABEL_SET for graph in graphs for node in graph.order)
        return max(super().number_labels(graphs), met)


@wrong("one-count-for-all-roots", "LBL-20", "count")
class OneCount(LabelPass):
    """A run overwrites the counts of earlier roots."""

    def assign_label(self, root: KernelGraphId) -> None:
        super().assign_label(root)
        self.counts = dict.fromkeys(self.counts, self.counts[root])


@wrong("children-inherit-the-count", "LBL-20", "count", blind=True)
class ChildrenInheritTheCount(LabelPass):
    """The count is stored for the root's children too."""

    def assign_label(self, root: KernelGraphId) -> None:
        super().assign_label(root)
        self.counts |= dict.fromkeys(self.graphs[root].children, self.counts[root])


@wrong("only-last-count-kept", "LBL-20", "count", blind=True)
class OnlyLastCountKept(LabelPass):
    """Each run clears the counts of other roots."""

    def assign_label(self, root: KernelGraphId) -> None:
        self.counts.clear()
        super().assign_label(root)


@wrong("second-run-adds-to-the-count", "LBL-12 LBL-23", "count-stays", blind=True)
class SecondRunAddsToTheCount(LabelPass):
    """A run adds its count to the stored one instead of replacing it."""

    def assign_label(self, root: KernelGraphId) -> None:
        earlier = self.get_label_num(root)
        super().assign_label(root)
        self.counts[root] += earlier


@wrong("renewal-needs-a-count", "LBL-20", "answers")
class RenewalNeedsACount(LabelPass):
    """Destroying a graph erases its count without a look at whether it has one."""

    def renew_graph(self, graph: KernelGraphId) -> None:
        del self.counts[graph]
