"""Mistakes in shapes and types (ANF-55 to ANF-75), in the order of the rules."""

from collections.abc import Sequence

from anfcheck.oracle.anf.abstracts import Dims, Shape
from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.oracle.anf.model import (
    Abstract,
    NodeId,
    NoneType,
    TensorType,
)

from .declare import wrong


@wrong("precision-of-tuple-unknown", "ANF-55", "agrees-get-prev-node-output-precision")
class PrecisionOfTupleUnknown(AnfAlgo):
    """`GetPrevNodeOutputPrecision` does not look into an arg that is a `MakeTuple`."""

    def get_prev_node_output_precision(self, node: NodeId, index: int) -> str:
        if self.op(self.arg(node, index)) == "MakeTuple":
            return "unknown"
        return super().get_prev_node_output_precision(node, index)


@wrong("max-replaces-static-dims", "ANF-56", "inferred-shapes-read-back", blind=True)
class MaxReplacesStaticDims(AnfAlgo):
    """A tensor's `max` is returned whenever it is given, even for a static shape."""

    def infer_shape(self, abstract: Abstract | None, index: int) -> Dims:
        dims = super().infer_shape(abstract, index)
        return abstract.max or dims if isinstance(abstract, TensorType) else dims


@wrong("input-type-read-from-wrapper", "ANF-60", "agrees-get-input-min-shape", blind=True)
class InputTypeReadFromWrapper(AnfAlgo):
    """The type of an input behind a `Depend` or a `Load` is read from that wrapper."""

    def input_type(self, node: NodeId, index: int) -> tuple[Abstract | None, int]:
        if self.op(node) != "TupleGetItem" and self.op(self.arg(node, index)) in ("Depend", "Load"):
            return self.abstract(self.arg(node, index)), 0
        return super().input_type(node, index)


@wrong("get-next-with-one-output-is-a-tensor", "ANF-61", "agrees-set-output-type-and-detail-shape", blind=True)
class GetNextWithOneOutputIsATensor(AnfAlgo):
    """Only a `MakeTuple` always gets a tuple from the shape setters. `GetNext` is forgotten."""

    def set_output_type_and_detail_shape(self, dtypes: Sequence[str], shapes: Sequence[Shape], node: NodeId) -> None:
        super().set_output_type_and_detail_shape(dtypes, shapes, node)
        if self.is_cnode(node) and self.name(node) == "GetNext" and len(dtypes) < 2:
            self.set_abstract(node, TensorType(dtypes[0], *shapes[0]) if dtypes else NoneType())


@wrong("all-outputs-get-first-dtype", "ANF-61 ANF-121", "detail-shapes-read-back", blind=True)
class AllOutputsGetFirstDtype(AnfAlgo):
    """The shape setters give every output the first dtype."""

    def set_output_type_and_detail_shape(self, dtypes: Sequence[str], shapes: Sequence[Shape], node: NodeId) -> None:
        super().set_output_type_and_detail_shape([dtypes[0] for _ in dtypes], shapes, node)


@wrong(
    "make-tuple-gets-a-tensor",
    "ANF-61",
    "agrees-set-output-type-and-detail-shape",
    "agrees-set-output-infer-type-and-shape",
    upstream="d0d46b78da",
)
class MakeTupleGetsATensor(AnfAlgo):
    """The shape setters give a `MakeTuple` a tensor for one entry, and none for no entry."""

    def set_output_type_and_detail_shape(self, dtypes: Sequence[str], shapes: Sequence[Shape], node: NodeId) -> None:
        super().set_output_type_and_detail_shape(dtypes, shapes, node)
        if self.op(node) == "MakeTuple" and len(dtypes) < 2:
            self.set_abstract(node, TensorType(dtypes[0], *shapes[0]) if dtypes else NoneType())


@wrong("missing-abstract-not-copied", "ANF-66", "agrees-copy-abstract", blind=True)
class MissingAbstractNotCopied(AnfAlgo):
    """`CopyAbstract` from a node without one leaves the target as it is."""

    def copy_abstract(self, source: NodeId, target: NodeId) -> None:
        if self.abstract(source) is not None:
            super().copy_abstract(source, target)


@wrong("one-element-is-scalar", "ANF-68", "agrees-is-scalar-input", blind=True)
class OneElementIsScalar(AnfAlgo):
    """Every shape of ones counts as scalar, `[1,1]` too."""

    def is_scalar_input(self, cnode: NodeId, index: int) -> bool:
        return all(dim == 1 for dim in self.get_prev_node_output_infer_shape(cnode, index))


@wrong("broadcast-compares-a-prefix", "ANF-74", "agrees-is-tensor-broadcast")
class BroadcastComparesAPrefix(AnfAlgo):
    """`IsTensorBroadcast` compares only the dims that both lists have."""

    def is_tensor_broadcast(self, left: Dims, right: Dims) -> bool:
        return any(one != other for one, other in zip(left, right, strict=False))


@wrong("size-in-32-bits", "ANF-75", "agrees-tensor-size-in-byte")
class SizeIn32Bits(AnfAlgo):
    """`TensorSizeInByte` multiplies in 32 bits."""

    def tensor_size_in_byte(self, element_size: int, dims: Sequence[str]) -> str:
        return str(int(super().tensor_size_in_byte(element_size, dims)) % 2**32)
