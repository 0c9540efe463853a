"""Wrong label passes: where the jumps lead, and what is left of their args."""

from anfcheck.oracle.anf.model import Attr, NodeId
from anfcheck.oracle.labels.assign import LabelPass
from anfcheck.oracle.labels.graphs import LABEL_INDEX, LABEL_SWITCH_LIST, KernelGraphId

from .declare import wrong

# Gotos


@wrong("passes-merged-per-graph", "LBL-7", "answers", blind=True)
class PassesMergedPerGraph(LabelPass):
    """A graph's jumps are resolved once it and its children are numbered, so a jump to a later graph can fail."""

    def assign_label(self, root: KernelGraphId) -> None:
        graphs = self.visit(root)
        for position, graph in enumerate(graphs):
            last = max([position, *(graphs.index(self.graphs[child]) for child in graph.children)])
            self.counts[root] = self.number_labels(graphs[: last + 1])
            self.resolve_jumps(graph)


@wrong("goto-takes-last-label", "LBL-14 LBL-26 LBL-31", "targets-kept", blind=True)
class GotoFollowsItsLastLabel(LabelPass):
    """A goto takes the id of the last LabelSet among its args, which may be an extra."""

    def resolve_goto(self, goto: NodeId) -> None:
        labels = [arg for arg in self.args(goto) if self.attr(arg, LABEL_INDEX) and self.is_label(arg)]
        if labels and self.attr(goto, LABEL_INDEX) is None:
            self.change(goto, args=(labels[-1],))
        super().resolve_goto(goto)


@wrong("goto-loses-only-its-target", "LBL-14 LBL-27", "trimmed", blind=True)
class GotoLosesOnlyItsTarget(LabelPass):
    """A goto loses arg 0, and keeps its extras."""

    def resolve_goto(self, goto: NodeId) -> None:
        extras = self.args(goto)[1:] if self.attr(goto, LABEL_INDEX) is None else self.args(goto)
        super().resolve_goto(goto)
        self.change(goto, args=extras)


@wrong("labelled-goto-keeps-abstract", "LBL-16", "trimmed")
class LabelledGotoKeepsAbstract(LabelPass):
    """Leaves a goto that has an id before it clears the abstract."""

    def resolve_goto(self, goto: NodeId) -> None:
        if self.attr(goto, LABEL_INDEX) is None:
            super().resolve_goto(goto)


# Switches


@wrong("list-sorted", "LBL-17", "targets-kept")
class ListSorted(LabelPass):
    """Sorts a switch's list."""

    def targets(self, switch: NodeId) -> list[NodeId]:
        return sorted(super().targets(switch), key=self.id_of)


@wrong("list-of-two", "LBL-17", "targets-kept")
class ListOfTwo(LabelPass):
    """Takes every switch for an if/else, and drops its third target."""

    def targets(self, switch: NodeId) -> list[NodeId]:
        return super().targets(switch)[:2]


@wrong("list-appended", "LBL-17", "targets-kept")
class ListAppended(LabelPass):
    """Appends to an older list."""

    def set_attr(self, node: NodeId, key: str, attr: Attr) -> None:
        old = self.attr(node, key)
        if old and isinstance(old.value, tuple) and isinstance(attr.value, tuple):
            attr = Attr(attr.type, old.value + attr.value)
        super().set_attr(node, key, attr)


@wrong("switch-list-is-signed", "LBL-4", "targets-kept", blind=True)
class SwitchListIsSigned(LabelPass):
    """A switch's list is stored as int64, not uint32."""

    def set_attr(self, node: NodeId, key: str, attr: Attr) -> None:
        super().set_attr(node, key, Attr("int64[]", attr.value) if key == LABEL_SWITCH_LIST else attr)


@wrong("switch-takes-labels-after-extras", "LBL-17 LBL-Q5", "targets-kept", blind=True)
class SwitchTakesLabelsAfterExtras(LabelPass):
    """An arg that is no LabelSet is skipped, and does not end a switch's targets."""

    def targets(self, switch: NodeId) -> list[NodeId]:
        return list(filter(self.is_label, self.args(switch)[1:]))


@wrong("switch-targets-made-unique", "LBL-17 LBL-26", "targets-kept", blind=True)
class SwitchTargetsMadeUnique(LabelPass):
    """A target that a switch names twice is listed once."""

    def targets(self, switch: NodeId) -> list[NodeId]:
        return list(dict.fromkeys(super().targets(switch)))


@wrong("switch-keeps-extras", "LBL-17 LBL-27", "trimmed")
class SwitchKeepsExtras(LabelPass):
    """Removes only a switch's targets."""

    def resolve_switch(self, switch: NodeId) -> None:
        args, targets = self.args(switch), self.targets(switch)
        super().resolve_switch(switch)
        self.change(switch, args=args[:1] + args[1 + len(targets) :])
