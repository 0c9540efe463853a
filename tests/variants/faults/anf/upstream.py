"""MindSpore r1.7, with every one of its quirks."""

from anfcheck.oracle.anf.calls import Answers, Script, Settings
from anfcheck.oracle.anf.model import Module, NodeId
from anfcheck.properties.anf.alternatives import DEFECTS, Alternatives
from anfcheck.strategies.anf.operations import ANF

from ...variant import fault


class Upstream(Alternatives):
    """Where a quirk is not named here, the oracle already gives upstream's answer."""

    quirks = (*DEFECTS, "Q9", "Q16", "Q16/one-arg", "Q17", "Q24")

    def __init__(self, module: Module, settings: Settings) -> None:
        super().__init__(module, settings)
        self._counts: dict[NodeId, int] = {}

    def takes(self, alternative: str, *place: int) -> bool:
        return alternative in self.quirks

    def get_input_tensor_num(self, node: NodeId) -> int:
        """ANF-Q14: the count is kept until an input is replaced."""
        return self._counts.setdefault(node, super().get_input_tensor_num(node))

    def set_node_input(self, cnode: NodeId, new: NodeId, index: int) -> None:
        super().set_node_input(cnode, new, index)
        self._counts.pop(cnode, None)


@fault(
    "anf-upstream",
    ANF,
    rules=tuple(f"ANF-{defect}" for defect in DEFECTS),
    caught_by=(
        "anf.wrappers-keep-the-leaf-number",
        "anf.inner-tuple-listed-once",
        "anf.tuple-parameter-lists-every-leaf",
        "anf.direct-call-has-attributes",
        "anf.untyped-node-keeps-dims",
        "anf.delay-stops-at-every-user",
        "anf.delay-keeps-reads-before-writes",
    ),
)
def upstream(script: Script) -> Answers:
    """Has all the quirks of MindSpore r1.7. It passes every required property."""
    return Upstream.play(script)
