"""The kernels: the ops that compute one value from their operands, and do nothing else (PRG-5, PRG-12)."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..data import Invalid
from . import kernel_types as rule
from .model import Type, check_tensor, type_name, wrap
from .values import Array, Content, Float, elements_of, shaped

Numbers = NDArray[Any]
"""A NumPy array of Python objects, so that ints are unbounded, and floats carry their derivatives."""


@dataclass(frozen=True)
class Kernel:
    """Both functions also get the node's `value` and `dims`, as keywords with the names that are given here."""

    type: Callable[..., Type | None]
    """From the list of the operands' types."""
    meaning: Callable[..., Any]
    """From the operands, as `Numbers`."""
    feature: str = ""
    """What an adapter declares to be sent this kernel; empty if every adapter is."""
    value: str = ""
    dims: str = ""
    adds_up: bool = False
    """An element of the result is a sum whose terms may be added in any order."""


def _positions(tensor: Numbers, axis: int, wanted: Any) -> Numbers:
    positions, length = np.asarray(wanted, int), tensor.shape[axis]
    if positions.min() < 0 or positions.max() >= length:
        raise Invalid(f"positions {positions.min()} to {positions.max()} do not lie on an axis of length {length}")
    return positions


def _gather(tensor: Numbers, indices: Any, *, axis: int) -> Any:
    return np.take(tensor, _positions(tensor, axis, indices), axis)


def _slice(tensor: Numbers, offset: int = 0, *, axis: int, bounds: tuple[int, int]) -> Any:
    return _gather(tensor, offset + np.arange(*bounds), axis=axis)


def _update(tensor: Numbers, part: Numbers, offset: int = 0, *, axis: int, start: tuple[int]) -> Numbers:
    result = tensor.copy()
    positions = _positions(tensor, axis, offset + start[0] + np.arange(part.shape[axis]))
    result.swapaxes(0, axis)[positions] = part.swapaxes(0, axis)
    return result


KERNELS = {
    "add": Kernel(rule.elementwise, operator.add),
    "sub": Kernel(rule.elementwise, operator.sub),
    "mul": Kernel(rule.elementwise, operator.mul),
    "mod": Kernel(rule.mod, lambda a, modulus: a % modulus, value="modulus"),
    "less": Kernel(rule.comparison, operator.lt),
    "equal": Kernel(rule.comparison, operator.eq),
    "select": Kernel(rule.select, lambda condition, a, b: a if condition else b, "select"),
    "reshape": Kernel(rule.reshape, lambda a, shape: a.reshape(shape), "tensor", dims="shape"),
    "transpose": Kernel(rule.transpose, lambda a, order: a.transpose(order), "tensor", dims="order"),
    "slice": Kernel(rule.slice_, _slice, "tensor", value="axis", dims="bounds"),
    "update": Kernel(rule.update, _update, "tensor", value="axis", dims="start"),
    "concat": Kernel(rule.concat, lambda *parts, axis: np.concatenate(parts, axis), "tensor", value="axis"),
    "sum": Kernel(rule.sum_, np.sum, "tensor", adds_up=True),
    "sum_axis": Kernel(rule.sum_axis, np.sum, "sum-axis", value="axis", adds_up=True),
    "matmul": Kernel(rule.matmul, np.matmul, "matmul", adds_up=True),
    "broadcast": Kernel(rule.broadcast, np.broadcast_to, "broadcast", dims="shape"),
    "reverse": Kernel(rule.reverse, np.flip, "reverse", value="axis"),
    "gather": Kernel(rule.gather, _gather, "gather", value="axis"),
}


class Applied(Protocol):
    """A node or an instruction that applies a kernel."""

    @property
    def op(self) -> str: ...
    @property
    def value(self) -> int: ...
    @property
    def dims(self) -> tuple[int, ...]: ...


def immediates(node: Applied) -> dict[str, Any]:
    """The node's `value` and `dims`, if its kernel has them, under the kernel's names for them."""
    record = KERNELS[node.op]
    return {name: given for name, given in ((record.value, node.value), (record.dims, node.dims)) if name}


def kernel_type(node: Applied, operands: Sequence[Type]) -> Type:
    """The type of the node's result. Raises `Invalid` if it has none."""
    record = KERNELS.get(node.op)
    if record is None:
        raise Invalid("there is no such op")
    if (node.value and not record.value) or (node.dims and not record.dims):
        raise Invalid("it takes no such `value` or `dims`")
    result = record.type(operands, **immediates(node))
    if result is None:
        given = [*map(type_name, operands), *(f"{name}={each}" for name, each in immediates(node).items())]
        raise Invalid(f"it cannot take ({', '.join(given)})")
    return check_tensor(result)


def unwrapped(node: Applied, operands: Sequence[Content]) -> Content:
    """The result of a well-typed node, if ints had no bound."""
    arrays = [
        np.array(each.elements, object).reshape(each.shape) if isinstance(each, Array) else np.array(each, object)
        for each in operands
    ]
    result = np.asarray(KERNELS[node.op].meaning(*arrays, **immediates(node)), object)
    return shaped(result.shape, result.ravel().tolist())


def wrapped(content: Content) -> Content:
    """PRG-5: ints wrap around. A float is exact, and stays as it is."""
    if isinstance(elements_of(content)[0], Float):
        return content
    return Array(content.shape, tuple(map(wrap, content.elements))) if isinstance(content, Array) else wrap(content)


def kernel(node: Applied, operands: Sequence[Content]) -> Content:
    """The result of a well-typed node."""
    return wrapped(unwrapped(node, operands))


def arithmetic(op: str, operands: Sequence[int], value: int = 0) -> int:
    """The same for `add`, `sub`, `mul`, `mod`, `less` or `equal` of ints. A bool is 0 or 1."""
    record = KERNELS[op]
    return wrap(record.meaning(*operands, value) if record.value else record.meaning(*operands))
