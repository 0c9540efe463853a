"""The label pass with all of upstream's quirks (LBL-Q1 to LBL-Q12)."""

from collections.abc import Sequence

from anfcheck.oracle.anf.model import Attr, NodeId
from anfcheck.oracle.labels.assign import LabelPass
from anfcheck.oracle.labels.graphs import LABEL_INDEX, LABEL_SWITCH_LIST, KernelGraphId, LabelRequest, LabelResult
from anfcheck.strategies.labels.operations import ASSIGN_LABELS

from ...variant import fault


class UpstreamPass(LabelPass):
    def first_id(self, labels: Sequence[NodeId]) -> int:
        """LBL-Q2, LBL-Q3: existing ids are neither reserved nor counted."""
        return 0

    def resolve_switch(self, switch: NodeId) -> None:
        """LBL-18, LBL-Q1: the test for a finished switch looks at the wrong attribute."""
        if self.attr(switch, LABEL_INDEX) is None:
            self.set_attr(switch, LABEL_SWITCH_LIST, Attr("uint32[]", ()))
            super().resolve_switch(switch)

    def renew_graph(self, graph: KernelGraphId) -> None:
        """LBL-Q11: the new graph has the old one's address, and so its count."""


@fault(
    "labels-upstream",
    ASSIGN_LABELS,
    rules=("LBL-Q1", "LBL-Q2", "LBL-Q11"),
    caught_by=("labels.lists-stay", "labels.count-stays", "labels.count-ends-with-graph"),
)
def upstream(request: LabelRequest) -> LabelResult:
    """MindSpore's pass as it is. It passes every required property, and fails those of its defects under --strict."""
    return UpstreamPass(request).run()
