"""Wrong label passes: gotos, switches and attributes."""

from msgspec.structs import replace

from ....oracle.anf.model import Attr, NodeId
from ....oracle.labels.assign import LabelPass
from ....oracle.labels.graphs import LABEL_INDEX, LABEL_SWITCH_LIST
from .declare import wrong


@wrong("list-without-repeats", "LBL-17", "targets-kept")
class ListWithoutRepeats(LabelPass):
    """Collects a switch's targets in an ordered set."""

    def targets(self, switch: NodeId) -> list[NodeId]:
        return list(dict.fromkeys(super().targets(switch)))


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


@wrong("list-runs-past-extras", "LBL-17 LBL-Q5", "targets-kept")
class ListRunsPastExtras(LabelPass):
    """Skips an arg that is not a LabelSet, where it should stop."""

    def targets(self, switch: NodeId) -> list[NodeId]:
        return list(filter(self.is_label, self.args(switch)[1:]))


@wrong("list-appended", "LBL-17", "targets-kept")
class ListAppended(LabelPass):
    """Appends to an older list."""

    def set_attr(self, node: NodeId, key: str, attr: Attr) -> None:
        old = self.attr(node, key)
        if old and isinstance(old.value, tuple) and isinstance(attr.value, tuple):
            attr = Attr(attr.type, old.value + attr.value)
        super().set_attr(node, key, attr)


@wrong("list-of-int64", "LBL-4", "targets-kept")
class ListOfInt64(LabelPass):
    """Stores a switch's list with the wrong element type."""

    def set_attr(self, node: NodeId, key: str, attr: Attr) -> None:
        super().set_attr(node, key, Attr("int64[]", attr.value) if key == LABEL_SWITCH_LIST else attr)


@wrong("goto-takes-last-label", "LBL-14", "targets-kept")
class GotoTakesLastLabel(LabelPass):
    """A goto takes the last LabelSet among its args. Wrong only if an extra is one."""

    def resolve_goto(self, goto: NodeId) -> None:
        args = self.args(goto)
        if args and self.is_label(args[0]) and self.attr(goto, LABEL_INDEX) is None:
            self.change(goto, args=tuple(filter(self.is_label, args))[-1:])
        super().resolve_goto(goto)


@wrong("goto-resolved-again", "LBL-15", "existing-ids-stay")
class GotoResolvedAgain(LabelPass):
    """Knows a finished goto by its having no args, and so overwrites the id of one that has kept them."""

    def resolve_goto(self, goto: NodeId) -> None:
        if self.args(goto) and self.attr(goto, LABEL_INDEX):
            self.set_attr(goto, LABEL_INDEX, Attr("uint32", self.id_of(self.args(goto)[0])))
        super().resolve_goto(goto)


@wrong("goto-keeps-extras", "LBL-14 LBL-27", "trimmed")
class GotoKeepsExtras(LabelPass):
    """Removes only a goto's target."""

    def resolve_goto(self, goto: NodeId) -> None:
        extras = self.args(goto)[1:]
        super().resolve_goto(goto)
        if extras:
            self.change(goto, args=extras)


@wrong("labelled-goto-keeps-abstract", "LBL-16", "trimmed")
class LabelledGotoKeepsAbstract(LabelPass):
    """Leaves a goto that has an id before it clears the abstract."""

    def resolve_goto(self, goto: NodeId) -> None:
        if self.attr(goto, LABEL_INDEX) is None:
            super().resolve_goto(goto)


@wrong("switch-keeps-extras", "LBL-17 LBL-27", "trimmed")
class SwitchKeepsExtras(LabelPass):
    """Removes only a switch's targets."""

    def resolve_switch(self, switch: NodeId) -> None:
        args, targets = self.args(switch), self.targets(switch)
        super().resolve_switch(switch)
        self.change(switch, args=args[:1] + args[1 + len(targets) :])


@wrong("switch-loses-abstract", "LBL-16", "nothing-else-changed")
class SwitchLosesAbstract(LabelPass):
    """Clears a switch's abstract, as it does a goto's."""

    def resolve_switch(self, switch: NodeId) -> None:
        super().resolve_switch(switch)
        self.change(switch, abstract=None)


@wrong("other-attributes-lost", "LBL-19", "nothing-else-changed")
class OtherAttributesLost(LabelPass):
    """Replaces the whole attribute map to set one attribute."""

    def set_attr(self, node: NodeId, key: str, attr: Attr) -> None:
        primitive = self.primitive_of[node] or 0
        self.primitives[primitive] = replace(self.primitives[primitive], attrs={key: attr})


@wrong("missing-id-is-zero", "LBL-21", "rejects-malformed")
class MissingIdIsZero(LabelPass):
    """Reads a missing id as 0."""

    def id_of(self, node: NodeId) -> int:
        return super().id_of(node) if self.attr(node, LABEL_INDEX) else 0
