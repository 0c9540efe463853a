"""Slips in attributes, shapes and predicates, and in keeping state from call to call."""

from collections.abc import Sequence
from typing import Any

from ....oracle.anf.abstracts import Dims
from ....oracle.anf.algo import AnfAlgo
from ....oracle.anf.calls import Answers, Script, Settings
from ....oracle.anf.ir import Port
from ....oracle.anf.model import AttrType, Module, NodeId
from .subclass import wrong


@wrong("stops-at-first-error", "ANF-3", "one-answer-per-call")
class StopsAtFirstError(AnfAlgo):
    """The adapter answers no call after the first that fails."""

    @classmethod
    def play(cls, script: Script) -> Answers:
        answers = super().play(script).answers
        return Answers(answers[: next((at + 1 for at, answer in enumerate(answers) if answer.failed), None)])


@wrong("inputs-accumulate", "ANF-41 ANF-127", "queries-repeat", "agrees-get-real-inputs")
class InputsAccumulate(AnfAlgo):
    """`GetRealInputs` collects into a static list that is never cleared."""

    collected: tuple[Port, ...] = ()

    def get_real_inputs(self, node: NodeId) -> tuple[Port, ...]:
        self.collected += super().get_real_inputs(node)
        return self.collected


@wrong("primitives-not-shared", "ANF-5 ANF-119", "set-attribute-reads-back", "agrees-set-node-attr")
class PrimitivesNotShared(AnfAlgo):
    """Each op keeps its own copy of its Primitive's attributes."""

    def __init__(self, module: Module, settings: Settings) -> None:
        super().__init__(module, settings)
        self.own: dict[NodeId, Any] = {}

    def attrs(self, node: NodeId) -> Any:
        return self.own.get(node, super().attrs(node))

    def set_attrs(self, node: NodeId, attrs: Any) -> None:
        self.own[node] = attrs


@wrong("merge-keeps-the-target", "ANF-49", "merged-attributes-read-back", "agrees-copy-node-attrs")
class MergeKeepsTheTarget(AnfAlgo):
    """`CopyNodeAttrs` inserts without overwriting, so the target wins a clash."""

    def copy_node_attrs(self, source: NodeId, target: NodeId) -> None:
        before = self.attrs(target)
        super().copy_node_attrs(source, target)
        self.set_attrs(target, self.attrs(target) | before)


@wrong("uint32-reads-as-int64", "ANF-8", "agrees-get-node-attr")
class Uint32ReadsAsInt64(AnfAlgo):
    """An attribute of type uint32 can be read as an int64."""

    def get_node_attr(self, node: NodeId, key: str, type: AttrType) -> Any:
        attr = self.attrs(node).get(key)
        return (
            attr.value if attr and (attr.type, type) == ("uint32", "int64") else super().get_node_attr(node, key, type)
        )


@wrong("one-element-is-scalar", "ANF-68", "agrees-is-scalar-input")
class OneElementIsScalar(AnfAlgo):
    """`IsScalarInput` takes every shape of one element, such as [1, 1], to be scalar."""

    def is_scalar_input(self, cnode: NodeId, index: int) -> bool:
        return all(dim == 1 for dim in self.get_prev_node_output_infer_shape(cnode, index))


@wrong("size-in-32-bits", "ANF-75", "agrees-tensor-size-in-byte")
class SizeIn32Bits(AnfAlgo):
    """`TensorSizeInByte` multiplies in 32 bits."""

    def tensor_size_in_byte(self, element_size: int, dims: Sequence[str]) -> str:
        return str(int(super().tensor_size_in_byte(element_size, dims)) % 2**32)


@wrong("broadcast-compares-a-prefix", "ANF-74", "agrees-is-tensor-broadcast")
class BroadcastComparesAPrefix(AnfAlgo):
    """`IsTensorBroadcast` compares only the dims that both lists have."""

    def is_tensor_broadcast(self, left: Dims, right: Dims) -> bool:
        return any(one != other for one, other in zip(left, right, strict=False))


@wrong("optimizer-missing", "ANF-83 ANF-102", "agrees-is-update-parameter-kernel")
class OptimizerMissing(AnfAlgo):
    """One of the 41 optimizers, `FusedSparseLazyAdam`, is missing from the set."""

    def is_update_parameter_kernel(self, cnode: NodeId) -> bool:
        return super().is_update_parameter_kernel(cnode) and self.name(cnode) != "FusedSparseLazyAdam"


@wrong("negative-fusion-not-fused", "ANF-85 ANF-Q20", "agrees-is-fused-communication-op")
class NegativeFusionNotFused(AnfAlgo):
    """`IsFusedCommunicationOp` wants `fusion` above 0, as `IsFusion` does."""

    def is_fused_communication_op(self, node: NodeId) -> bool:
        return super().is_fused_communication_op(node) and self.is_fusion(node)


@wrong("no-nops-on-gpu", "ANF-96", "agrees-is-nop-node")
class NoNopsOnGpu(AnfAlgo):
    """There are nop nodes on Ascend only."""

    def is_nop_node(self, node: NodeId) -> bool:
        return super().is_nop_node(node) and self.settings.device_target == "Ascend"
