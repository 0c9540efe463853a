"""Wrong label passes that accept what they must refuse."""

from msgspec.structs import replace

from anfcheck.oracle.anf.model import NodeId
from anfcheck.oracle.labels.assign import LabelPass
from anfcheck.oracle.labels.graphs import LABEL_INDEX, NULL, KernelGraph, KernelGraphId

from .declare import wrong


@wrong("null-child-skipped", "LBL-21", "rejects-malformed", blind=True)
class NullChildSkipped(LabelPass):
    """A null child is passed over without an error."""

    def visit(self, root: KernelGraphId) -> list[KernelGraph]:
        given = self.graphs
        self.graphs = [replace(each, children=tuple(id for id in each.children if id != NULL)) for each in given]
        visited = super().visit(root)
        self.graphs = given
        return visited


@wrong("missing-id-is-zero", "LBL-21", "rejects-malformed")
class MissingIdIsZero(LabelPass):
    """Reads a missing id as 0."""

    def id_of(self, node: NodeId) -> int:
        return super().id_of(node) if self.attr(node, LABEL_INDEX) else 0
