"""Shapes and types of outputs and inputs (ANF-55 to ANF-75)."""

from collections.abc import Sequence
from math import prod

from . import abstracts
from .abstracts import Dims, Shape, element, is_dynamic
from .attributes import is_set
from .ir import Failure, require
from .model import Abstract, NodeId, NoneType, PrimitiveId, TensorType, TupleType
from .traversal import Traversal

DYNAMIC_FLAGS = ("input_is_dynamic_shape", "output_is_dynamic_shape")


class Shapes(Traversal):
    def get_prev_node_output_precision(self, node: NodeId, index: int) -> str:
        """ANF-55."""
        producer, _ = self.visit_kernel(self.arg(node, index), 0)
        if producer is None:
            raise Failure("the visit ends at an empty tuple")
        return self.get_cnode_output_precision(producer) if self.is_cnode(producer) else "unknown"

    def get_output_infer_shape(self, node: NodeId, index: int, shape_of: Abstract | None = None) -> Dims:
        """ANF-56."""
        return self.infer_shape(shape_of or self.abstract(node), index)

    def infer_shape(self, abstract: Abstract | None, index: int) -> Dims:
        selected = abstracts.output(abstract, index)
        if not isinstance(selected, TensorType):
            return ()
        dims = selected.max if is_dynamic(selected) else selected.dims
        require(all(dim >= 0 for dim in dims), "the max shape is dynamic")
        return dims

    def get_output_detail_shape(self, node: NodeId, index: int) -> Shape | None:
        """ANF-57."""
        return abstracts.detail_shape(self.abstract(node), index)

    def get_output_infer_data_type(self, node: NodeId, index: int, type_of: Abstract | None = None) -> str:
        """ANF-58."""
        return abstracts.data_type(type_of or self.abstract(node), index)

    def get_output_min_shape(self, node: NodeId, index: int) -> Dims:
        """ANF-59."""
        return abstracts.bounds(self.abstract(node), index)[0]

    def get_output_max_shape(self, node: NodeId, index: int) -> Dims:
        """ANF-59."""
        return abstracts.bounds(self.abstract(node), index)[1]

    def input_type(self, node: NodeId, index: int) -> tuple[Abstract | None, int]:
        """ANF-60: the producer's abstract, and the index of its port."""
        producer, output = self.get_prev_node_output(node, index)
        return self.abstract(producer), output

    def get_prev_node_output_infer_shape(self, node: NodeId, index: int) -> Dims:
        """ANF-60."""
        return self.infer_shape(*self.input_type(node, index))

    def get_prev_node_output_detail_shape(self, node: NodeId, index: int) -> Shape | None:
        """ANF-60."""
        return abstracts.detail_shape(*self.input_type(node, index))

    def get_prev_node_output_infer_data_type(self, node: NodeId, index: int) -> str:
        """ANF-60."""
        return abstracts.data_type(*self.input_type(node, index))

    def get_input_min_shape(self, node: NodeId, index: int) -> Dims:
        """ANF-60."""
        return abstracts.bounds(*self.input_type(node, index))[0]

    def get_input_max_shape(self, node: NodeId, index: int) -> Dims:
        """ANF-60."""
        return abstracts.bounds(*self.input_type(node, index))[1]

    def set_output_type_and_detail_shape(self, dtypes: Sequence[str], shapes: Sequence[Shape], node: NodeId) -> None:
        """ANF-61."""
        require(len(dtypes) == len(shapes), "the lengths differ")
        tensors = tuple(TensorType(dtype, *shape) for dtype, shape in zip(dtypes, shapes, strict=True))
        if self.always_gives_tuple(node) or len(tensors) > 1:
            self.set_abstract(node, TupleType(tensors))
        else:
            self.set_abstract(node, tensors[0] if tensors else NoneType())

    def always_gives_tuple(self, node: NodeId) -> bool:
        return self.is_cnode(node) and self.name(node) in ("MakeTuple", "GetNext")

    def set_output_infer_type_and_shape(self, dtypes: Sequence[str], dims_list: Sequence[Dims], node: NodeId) -> None:
        """ANF-62."""
        shapes = [self.inherited_shape(node, index, dims) for index, dims in enumerate(dims_list)]
        self.set_output_type_and_detail_shape(dtypes, shapes, node)

    def inherited_shape(self, node: NodeId, index: int, dims: Dims) -> Shape:
        old = self.abstract(node)
        return (dims, (), ()) if old is None else (dims, *abstracts.bounds(old, index))

    def get_output_num_by_abstract(self, abstract: Abstract | None) -> int:
        """ANF-64."""
        return abstracts.leaf_count(abstract)

    def is_tuple_output(self, node: NodeId) -> bool:
        """ANF-65."""
        return isinstance(self.abstract(node), TupleType)

    def copy_abstract(self, source: NodeId, target: NodeId) -> None:
        """ANF-66."""
        self.set_abstract(target, self.abstract(source))

    def add_arg_list(self, node: NodeId, index: int) -> Abstract:
        """ANF-67: what is appended."""
        return element(self.abstract(node), index)

    def is_scalar_input(self, cnode: NodeId, index: int) -> bool:
        """ANF-68."""
        return self.get_prev_node_output_infer_shape(cnode, index) in ((), (1,))

    def is_scalar_output(self, cnode: NodeId, index: int) -> bool:
        """ANF-69."""
        return self.is_scalar_input(cnode, index)

    def is_node_input_dynamic_shape(self, cnode: NodeId) -> bool:
        """ANF-70."""
        return any(self.is_input_dynamic(cnode, index) for index in range(self.get_input_tensor_num(cnode)))

    def is_input_dynamic(self, cnode: NodeId, index: int) -> bool:
        abstract, output = self.input_type(cnode, index)
        if isinstance(abstract, TupleType):
            return output < len(abstract.elements) and is_dynamic(abstract.elements[output])
        return is_dynamic(abstract)

    def is_dynamic_shape(self, node: NodeId) -> bool:
        """ANF-71."""
        if not self.is_cnode(node):
            return False
        if any(self.has_node_attr(flag, node) for flag in DYNAMIC_FLAGS):
            return any(self.get_boolean_attr(node, flag) for flag in DYNAMIC_FLAGS)
        flags = self.true_dynamic_flags(node)
        for flag in flags:
            self.set_node_attr(flag, "bool", True, node)
        return bool(flags)

    def true_dynamic_flags(self, cnode: NodeId) -> list[str]:
        abstract = self.abstract(cnode)
        outputs = abstract.elements if isinstance(abstract, TupleType) else (abstract,)
        parts = self.is_node_input_dynamic_shape(cnode), any(map(is_dynamic, outputs))
        return [flag for flag, dynamic in zip(DYNAMIC_FLAGS, parts, strict=True) if dynamic]

    def has_dynamic_shape_flag(self, primitive: PrimitiveId) -> bool:
        """ANF-72."""
        return any(is_set(self.primitive_attrs[primitive], flag) for flag in DYNAMIC_FLAGS)

    def get_real_dynamic_shape(self, dims: Sequence[str]) -> tuple[str, ...]:
        """ANF-73. Integers of 64 bits travel as decimal strings."""
        signed = [-1 if int(dim) == 2**64 - 1 else int(dim) for dim in dims]
        require(all(dim < 2**63 for dim in signed), "a dim does not fit an int64")
        return tuple(map(str, signed))

    def is_tensor_broadcast(self, left: Dims, right: Dims) -> bool:
        """ANF-74."""
        return left != right

    def tensor_size_in_byte(self, element_size: int, dims: Sequence[str]) -> str:
        """ANF-75."""
        return str(element_size * prod(map(int, dims)) % 2**64)
