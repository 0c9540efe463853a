"""Mistakes in classification (ANF-76 to ANF-97), in the order of the rules."""

from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.oracle.anf.model import NodeId

from .declare import wrong


@wrong("assign-only-as-prefix", "ANF-83", "agrees-is-update-parameter-kernel", blind=True)
class AssignOnlyAsPrefix(AnfAlgo):
    """`IsUpdateParameterKernel` looks for `Assign` only at the start of a name."""

    def is_update_parameter_kernel(self, cnode: NodeId) -> bool:
        return super().is_update_parameter_kernel(cnode) and self.name(cnode).find("Assign") <= 0


@wrong("optimizer-missing", "ANF-83 ANF-102", "agrees-is-update-parameter-kernel")
class OptimizerMissing(AnfAlgo):
    """One of the 41 optimizers, `FusedSparseLazyAdam`, is missing from the set."""

    def is_update_parameter_kernel(self, cnode: NodeId) -> bool:
        return super().is_update_parameter_kernel(cnode) and self.name(cnode) != "FusedSparseLazyAdam"


@wrong("negative-fusion-is-not-fused", "ANF-85 ANF-Q20", "agrees-is-fused-communication-op", blind=True)
class NegativeFusionIsNotFused(AnfAlgo):
    """`IsFusedCommunicationOp` asks for a `fusion` above 0, as `IsFusion` does."""

    def is_fused_communication_op(self, node: NodeId) -> bool:
        return super().is_fused_communication_op(node) and self.is_fusion(node)


@wrong("false-nop-op-vetoes", "ANF-96 ANF-Q20", "agrees-is-nop-node", blind=True)
class FalseNopOpVetoes(AnfAlgo):
    """An op of the nop set is no nop node if its `nop_op` is false."""

    def is_nop_node(self, node: NodeId) -> bool:
        return super().is_nop_node(node) and ("nop_op" not in self.attrs(node) or self.get_boolean_attr(node, "nop_op"))


@wrong("tuple-target-not-checked", "ANF-96", "agrees-is-nop-node")
class TupleTargetNotChecked(AnfAlgo):
    """A `MakeTuple` runs nowhere, so an unknown `primitive_target` on it is let pass."""

    def is_nop_node(self, node: NodeId) -> bool:
        target = self.attrs(node).get("primitive_target") if self.op(node) == "MakeTuple" else None
        return (not target or target.value in ("CPU", "GPU", "Ascend")) and super().is_nop_node(node)


@wrong("no-nops-on-gpu", "ANF-96", "agrees-is-nop-node")
class NoNopsOnGpu(AnfAlgo):
    """There are nop nodes on Ascend only."""

    def is_nop_node(self, node: NodeId) -> bool:
        return super().is_nop_node(node) and self.settings.device_target == "Ascend"
