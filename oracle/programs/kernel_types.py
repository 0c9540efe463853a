"""The type rules of the kernels (PRG-3, PRG-12). Each gives the type of the result, or None for unfit operands."""

import math
from collections.abc import Sequence

from .model import Tensor, Type, dtype_of, shape_of, size_of, type_with, wrap

Types = Sequence[Type]
Shape = tuple[int, ...]


def with_axis(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def _holds_numbers(type_: Type) -> bool:
    return dtype_of(type_) in ("int", "float")


def _has_axis(type_: Type, axis: int) -> bool:
    return 0 <= axis < len(shape_of(type_))


def _in_line(tensor: Tensor, part: Type, axis: int) -> bool:
    """Whether the part is a tensor like this one, but for its length along the axis."""
    if not (_has_axis(tensor, axis) and _has_axis(part, axis)):
        return False
    return part == Tensor(with_axis(tensor.shape, axis, shape_of(part)[axis]), tensor.dtype)


def elementwise(types: Types) -> Type | None:
    match types:
        case [first, second] if _holds_numbers(first) and second in (first, dtype_of(first)):
            return first
        case [first, Tensor() as second] if first == second.dtype:
            return second
    return None


def mod(types: Types, modulus: int) -> Type | None:
    match types:
        case [first] if dtype_of(first) == "int" and 0 < modulus == wrap(modulus):
            return first
    return None


def comparison(types: Types) -> Type | None:
    return "bool" if tuple(types) in (("int", "int"), ("float", "float")) else None


def select(types: Types) -> Type | None:
    match types:
        case ["bool", first, second] if first == second:
            return first
    return None


def reshape(types: Types, shape: Shape) -> Type | None:
    match types:
        case [first] if _holds_numbers(first) and size_of(first) == math.prod(shape) and (shape or shape_of(first)):
            return type_with(first, shape)
    return None


def transpose(types: Types, order: Shape) -> Type | None:
    match types:
        case [Tensor(shape, dtype)] if sorted(order) == list(range(len(shape))):
            return Tensor(tuple(shape[axis] for axis in order), dtype)
    return None


def slice_(types: Types, axis: int, bounds: Shape) -> Type | None:
    match types, bounds:
        case [Tensor() as tensor] | [Tensor() as tensor, "int"], [start, stop] if _has_axis(tensor, axis):
            if 0 <= start < stop <= tensor.shape[axis]:
                return Tensor(with_axis(tensor.shape, axis, stop - start), tensor.dtype)
    return None


def update(types: Types, axis: int, start: Shape) -> Type | None:
    match types, start:
        case [Tensor() as tensor, part] | [Tensor() as tensor, part, "int"], [first] if _in_line(tensor, part, axis):
            if 0 <= first <= tensor.shape[axis] - shape_of(part)[axis]:
                return tensor
    return None


def concat(types: Types, axis: int) -> Type | None:
    match types:
        case [Tensor() as first, *_] if all(_in_line(first, part, axis) for part in types):
            return Tensor(with_axis(first.shape, axis, sum(shape_of(part)[axis] for part in types)), first.dtype)
    return None


def sum_(types: Types) -> Type | None:
    match types:
        case [Tensor(_, dtype)]:
            return dtype
    return None


def sum_axis(types: Types, axis: int) -> Type | None:
    match types:
        case [Tensor(shape) as tensor] if _has_axis(tensor, axis):
            return type_with(tensor, (*shape[:axis], *shape[axis + 1 :]))
    return None


def matmul(types: Types) -> Type | None:
    match types:
        case [Tensor([rows, inner], dtype), Tensor([_, columns]) as other] if other == Tensor((inner, columns), dtype):
            return Tensor((rows, columns), dtype)
    return None


def broadcast(types: Types, shape: Shape) -> Type | None:
    match types:
        case [first] if _holds_numbers(first) and shape and len(shape_of(first)) <= len(shape):
            if all(old in (1, new) for old, new in zip(reversed(shape_of(first)), reversed(shape), strict=False)):
                return type_with(first, shape)
    return None


def reverse(types: Types, axis: int) -> Type | None:
    match types:
        case [tensor] if _has_axis(tensor, axis):
            return tensor
    return None


def gather(types: Types, axis: int) -> Type | None:
    match types:
        case [Tensor(shape) as tensor, indices] if _has_axis(tensor, axis) and dtype_of(indices) == "int":
            return type_with(tensor, (*shape[:axis], *shape_of(indices), *shape[axis + 1 :]))
    return None
