"""The kernels on int32 and float32 arrays, forwards and backwards. A position that is out of range is clamped."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from anfcheck.oracle.programs.structured import Block, Id, Instruction

from .buffers import Array

ELEMENTWISE = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
VIEWS = ("reshape", "transpose", "slice", "reverse", "broadcast")


def views_in(block: Block) -> set[Id]:
    return {each.results[0].id for each in block.instructions if each.op in VIEWS}


def along(axis: int, index: Any) -> tuple[Any, ...]:
    """An index that gives a view, even of a single element."""
    return (*[slice(None)] * axis, index, ...)


def window(node: Instruction, operands: Sequence[Array]) -> tuple[Any, ...]:
    """The part of the first operand that a slice reads, or that an update writes."""
    is_slice = node.op == "slice"
    length = node.dims[1] - node.dims[0] if is_slice else operands[1].shape[node.value]
    start = node.dims[0] + sum(map(int, operands[1 if is_slice else 2 :]))
    start = max(0, min(start, operands[0].shape[node.value] - length))
    return along(node.value, slice(start, start + length))


def positions(node: Instruction, operands: Sequence[Array]) -> Array:
    """Those that a gather reads."""
    return np.asarray(np.clip(operands[1], 0, operands[0].shape[node.value] - 1))


def view(node: Instruction, operands: Sequence[Array]) -> Array | None:
    """The result as a view of the first operand, if it can be one."""
    first = operands[0]
    match node.op:
        case "reshape" if first.flags.c_contiguous:
            return first.reshape(node.dims)
        case "transpose":
            return first.transpose(node.dims)
        case "slice":
            return first[window(node, operands)]
        case "reverse":
            return np.flip(first, node.value)
        case "broadcast":
            return np.broadcast_to(first, node.dims)
        case "gather" if not operands[1].shape:
            return first[along(node.value, int(positions(node, operands)))]
    return None


def computed(node: Instruction, operands: Sequence[Array]) -> Any:
    """The result of a kernel that `view` and `select` do not cover. It shares no memory with an operand."""
    first = operands[0]
    match node.op:
        case "add" | "sub" | "mul":
            return ELEMENTWISE[node.op](*operands)
        case "mod":
            return np.mod(first, np.int32(node.value))
        case "less":
            return np.less(*operands)
        case "equal":
            return np.equal(*operands)
        case "reshape":
            return first.copy().reshape(node.dims)
        case "update":
            result = first.copy()
            result[window(node, operands)] = operands[1]
            return result
        case "concat":
            return np.concatenate(operands, node.value)
        case "sum":
            return first.sum(dtype=first.dtype)
        case "sum_axis":
            return first.sum(node.value, dtype=first.dtype)
        case "matmul":
            return first @ operands[1]
        case "gather":
            return np.take(first, positions(node, operands), node.value)
    raise ValueError(f"there is no kernel {node.op}")


def pulled(node: Instruction, operands: Sequence[Array], gradient: Array) -> list[Array | None]:
    """The gradient of each operand up to the last float one, from that of the result.

    Of the floats among the operands, only `mul` and `matmul` read more than the shape.
    """
    first, axis = operands[0], node.value
    spread = np.zeros(first.shape, np.float32)
    match node.op:
        case "add":
            return [_summed_to(each.shape, gradient) for each in operands]
        case "sub":
            return [_summed_to(first.shape, gradient), -_summed_to(operands[1].shape, gradient)]
        case "mul":
            return [_summed_to(first.shape, gradient * operands[1]), _summed_to(operands[1].shape, gradient * first)]
        case "select":
            return [None, gradient, None] if first else [None, None, gradient]
        case "reshape":
            return [gradient.reshape(first.shape)]
        case "transpose":
            return [gradient.transpose(np.argsort(node.dims))]
        case "slice":
            spread[window(node, operands)] = gradient
            return [spread]
        case "update":
            rest = gradient.copy()
            rest[window(node, operands)] = 0
            return [rest, gradient[window(node, operands)]]
        case "concat":
            return list(np.split(gradient, np.cumsum([each.shape[axis] for each in operands[:-1]], dtype=int), axis))
        case "sum":
            return [spread + gradient]
        case "sum_axis":
            return [spread + np.expand_dims(gradient, axis)]
        case "matmul":
            return [gradient @ operands[1].T, first.T @ gradient]
        case "broadcast":
            return [_summed_to(first.shape, gradient)]
        case "reverse":
            return [np.flip(gradient, axis)]
        case "gather":
            np.add.at(spread, along(axis, positions(node, operands)), gradient)
            return [spread]
    raise ValueError(f"the kernel {node.op} has no gradient")


def _summed_to(shape: tuple[int, ...], gradient: Array) -> Array:
    """The gradient of a value of this shape that was broadcast."""
    padded = (*[1] * (gradient.ndim - len(shape)), *shape)
    axes = tuple(axis for axis, length in enumerate(padded) if length == 1)
    return np.asarray(np.sum(gradient, axes)).reshape(shape)
