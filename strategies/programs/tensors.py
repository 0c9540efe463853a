"""Making tensors smaller, in either form of program. Of a kernel, only its type rule is used."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, product
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from ...oracle.data import Invalid
from ...oracle.programs.kernels import KERNELS, kernel_type
from ...oracle.programs.model import Step, Type, shape_of
from ...oracle.programs.structured import Instruction
from ...oracle.programs.values import Array, Content, elements_of, shaped
from ..reduce import bisecting

Node = TypeVar("Node", Step, Instruction)
Shape = tuple[int, ...]

_MOST_LENGTHS = 8
_MOST_FITTINGS = 100


def smaller_shapes(shapes: Sequence[Shape]) -> Iterator[tuple[tuple[object, ...], Callable[[Shape], Shape]]]:
    """Changes to all these shapes at once, since most kernels need their operands to agree; each with a name.

    The shapes of the highest rank lose an axis; or all axes of one length get shorter; or each tensor becomes flat.
    """
    rank = max(map(len, shapes), default=0)
    for axis in range(rank):
        yield ("axis", rank, axis), partial(_without_axis, rank, axis)
    for length in sorted({length for shape in shapes for length in shape}, reverse=True)[:_MOST_LENGTHS]:
        for less in bisecting(length - 1):
            yield ("length", length, less + 1), partial(_with_length, length, less + 1)
    if rank > 1:
        yield ("flat",), lambda shape: (math.prod(shape),) if shape else ()


def _without_axis(rank: int, axis: int, shape: Shape) -> Shape:
    return shape[:axis] + shape[axis + 1 :] if len(shape) == rank else shape


def _with_length(old: int, new: int, shape: Shape) -> Shape:
    return tuple(new if length == old else length for length in shape)


def cropped(content: Content, shape: tuple[int, ...]) -> Content:
    """The corner of this shape, or where axes have gone, the first elements."""
    if isinstance(content, Array) and len(shape) == len(content.shape):
        corner = np.reshape(content.elements, content.shape)[tuple(map(slice, shape))]
        return Array(shape, tuple(corner.ravel().tolist()))
    return shaped(shape, elements_of(content)[: math.prod(shape)])


def fitted(kernel: Node, operands: Sequence[Type], wanted: Type) -> Node:
    """With the nearest `value` and `dims` that give the wanted type, or else any type. Raises `Invalid` if none do."""
    fitting = []
    for variant in _nearby(kernel, [*operands, wanted]):
        with suppress(Invalid):
            if kernel_type(variant, operands) == wanted:
                return variant
            fitting.append(variant)
    if not fitting:
        raise Invalid(f"no `{kernel.op}` takes these operands")
    return fitting[0]


def _nearby(kernel: Node, types: Sequence[Type]) -> Iterator[Node]:
    """The kernel itself, and then with lower numbers, or with one fewer."""
    yield kernel
    lengths: list[int] = sorted({0, *(length for type_ in types for length in shape_of(type_))}, reverse=True)
    lowered: list[list[int]] = [_at_most(dim, lengths) for dim in kernel.dims]
    fewer = tuple(dim for dim in kernel.dims if dim != max(kernel.dims))
    values = dict.fromkeys((kernel.value, max(0, kernel.value - (KERNELS[kernel.op].value == "axis"))))
    for dims in (kernel.dims, shape_of(types[-1]), fewer, *islice(product(*lowered), _MOST_FITTINGS)):
        yield from (replace(kernel, value=value, dims=dims) for value in values)


def _at_most(number: int, lengths: Sequence[int]) -> list[int]:
    return [less for less in dict.fromkeys((number, number - 1, *lengths)) if 0 <= less <= number]
