"""One way to draw the operands of each kernel. Each takes the first operand, and gives the kernel's result."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from ....oracle.programs.kernel_types import with_axis
from ....oracle.programs.kernels import KERNELS
from ....oracle.programs.model import Tensor, dtype_of, shape_of, size_of, type_with
from ....oracle.programs.structured import Value, ValueType
from .draft import MOST_ROUNDS
from .scope import Scope

Way = Callable[[Scope, Value], Value]


def element_type(value: Value) -> ValueType:
    return cast(ValueType, dtype_of(value.type))


def any_axis(scope: Scope, source: Value, at_least: int = 2) -> int:
    """One of at least this length, or else the longest."""
    shape = shape_of(source.type)
    return scope.pick.among([axis for axis, length in enumerate(shape) if length >= min(at_least, max(shape))])


def may_multiply(scope: Scope) -> bool:
    """Floats must stay exact, and a product in nested loops grows too fast."""
    return scope.draft.multiplies and scope.rounds <= MOST_ROUNDS


def reshaped(scope: Scope, source: Value, shape: Sequence[int]) -> Value:
    return source if shape_of(source.type) == tuple(shape) else scope.add("reshape", source, dims=shape)


def position(scope: Scope, last: int) -> tuple[int, list[Value]]:
    """A start from 0 to `last`: its fixed part, and its computed part if it has one."""
    if scope.draft.sometimes("dynamic-slice", 0.5 if last else 0.1):
        start = int(last > 1 and scope.pick.chance(0.2))
        return start, [scope.index(last - start + 1)]
    return scope.pick.below(last + 1), []


def window(scope: Scope, source: Value, axis: int, length: int) -> Value:
    start, offset = position(scope, shape_of(source.type)[axis] - length)
    return scope.add("slice", source, *offset, value=axis, dims=(start, start + length))


def put(scope: Scope, target: Value, part: Value, axis: int) -> Value:
    start, offset = position(scope, shape_of(target.type)[axis] - shape_of(part.type)[axis])
    return scope.add("update", target, part, *offset, value=axis, dims=(start,))


def operand(scope: Scope, type_: ValueType, viewed: float = 0.3) -> Value:
    """A new value with small elements. At times it is a view, so that they do not lie densely in row-major order."""
    pick, shape = scope.pick, shape_of(type_)
    if not (shape and pick.chance(viewed)):
        return scope.small(type_)
    axis, able = pick.below(len(shape)), scope.draft.able
    ways = {"slice": 3, "transpose": 2 * (len(shape) > 1), "reverse": 3 * ("reverse" in able)}
    match pick.weighted(ways):
        case "transpose":
            other = scope.small(type_with(type_, shape[::-1]))
            return scope.add("transpose", other, dims=range(len(shape))[::-1])
        case "reverse":
            return scope.add("reverse", scope.small(type_), value=pick.among((0, axis)))
    axis = pick.among((axis, len(shape) - 1))
    return window(scope, scope.small(type_with(type_, with_axis(shape, axis, shape[axis] + 1))), axis, shape[axis])


def _sum_or_difference(op: str, scope: Scope, source: Value) -> Value:
    type_ = element_type(source) if scope.pick.chance(0.25) else source.type
    return scope.add(op, *scope.pick.shuffled([source, scope.some(type_, avoid=[source])]))


def _mul(scope: Scope, source: Value) -> Value:
    if scope.rounds == 1 and scope.pick.chance(0.2):
        return scope.add("mul", source, source)
    type_ = element_type(source) if scope.pick.chance(0.25) else source.type
    other = scope.some(type_, avoid=[source]) if scope.pick.chance(0.35) else operand(scope, type_, 0.15)
    return scope.add("mul", *scope.pick.shuffled([source, other]))


def _mod(scope: Scope, source: Value) -> Value:
    return scope.add("mod", source, value=scope.pick.between(5, 13))


def _comparison(op: str, scope: Scope, source: Value) -> Value:
    scalar = scope.add("sum", source) if shape_of(source.type) else source
    return scope.add(op, *scope.pick.shuffled([scalar, scope.some(scalar.type)]))


def _select(scope: Scope, source: Value) -> Value:
    """Most often it gives the source."""
    (condition, holds), other = scope.likely(), scope.some(source.type, avoid=[source])
    return scope.add("select", condition, *((source, other) if holds else (other, source)))


def _reshape(scope: Scope, source: Value) -> Value:
    shape, size = shape_of(source.type), size_of(source.type)
    rows = next((each for each in range(2, size) if size % each == 0), 1)
    shapes = [(size,), shape[::-1], (rows, size // rows), (*shape, 1), (1, *shape), *[()] * (size == 1)]
    others = [each for each in shapes if each != shape and scope.draft.fits(each)]
    return scope.add("reshape", source, dims=scope.pick.among(others or [shape]))


def _transpose(scope: Scope, source: Value) -> Value:
    """Most often the axes are rotated, which from three on is not its own inverse."""
    order = list(range(len(shape_of(source.type))))
    turn = scope.pick.between(1, max(1, len(order) - 1))
    order = scope.pick.shuffled(order) if len(order) > 2 and scope.pick.chance(0.3) else order[turn:] + order[:turn]
    return scope.add("transpose", source, dims=order)


def _slice(scope: Scope, source: Value) -> Value:
    axis = any_axis(scope, source)
    length = shape_of(source.type)[axis]
    return window(scope, source, axis, scope.pick.among((max(1, length - 1), 1, max(1, length - 1), 1, length)))


def _update(scope: Scope, source: Value) -> Value:
    shape, axis = shape_of(source.type), any_axis(scope, source)
    length = scope.pick.among((1, 1, max(1, shape[axis] - 1), 1, 1, shape[axis]))
    if scope.pick.chance(0.3):
        part = window(scope, scope.some(source.type, avoid=[source]), axis, length)
    else:
        part = operand(scope, type_with(source.type, with_axis(shape, axis, length)), 0.15)
    return put(scope, source, part, axis)


def _concat(scope: Scope, source: Value) -> Value:
    pick, shape = scope.pick, shape_of(source.type)
    axis = pick.below(len(shape))
    other = source if pick.chance(0.25) else scope.some(source.type)
    if pick.chance(0.3) or not scope.draft.fits(with_axis(shape, axis, 2 * shape[axis])):
        other = window(scope, other, axis, 1)
    return scope.add("concat", *pick.shuffled([source, other]), value=axis)


def _sum(scope: Scope, source: Value) -> Value:
    return scope.add("sum", source)


def _along_an_axis(op: str, scope: Scope, source: Value) -> Value:
    return scope.add(op, source, value=any_axis(scope, source))


def _matmul(scope: Scope, source: Value) -> Value:
    """The result has the source's shape, if that has two axes."""
    pick, shape = scope.pick, shape_of(source.type)
    rows, columns = shape[0], math.prod(shape[1:])
    matrix = reshaped(scope, source, (rows, columns))
    if scope.rounds == 1 and pick.chance(0.3):
        other = matrix if rows == columns and pick.chance(0.5) else scope.add("transpose", matrix, dims=(1, 0))
        return scope.add("matmul", *((matrix, other) if rows <= columns else (other, matrix)))
    is_left = rows > 4 or (columns <= 4 and pick.chance(0.5))
    other = operand(scope, type_with(source.type, (columns, columns) if is_left else (rows, rows)), 0.5)
    return scope.add("matmul", *((matrix, other) if is_left else (other, matrix)))


def _broadcast(scope: Scope, source: Value) -> Value:
    """A new first axis; or an axis of length 1 grows, which is cut out for the purpose if there is none."""
    pick, shape = scope.pick, shape_of(source.type)
    if not shape or (scope.draft.fits((2, *shape)) and pick.chance(0.4)):
        return scope.add("broadcast", source, dims=(pick.among((2, 2, 1)), *shape))
    if 1 in shape:
        return scope.add("broadcast", source, dims=with_axis(shape, shape.index(1), 2))
    return scope.add("broadcast", window(scope, source, any_axis(scope, source), 1), dims=shape)


def _gather(scope: Scope, source: Value) -> Value:
    """One position; or as many as the axis has, of which some repeat, so that a gradient must add up."""
    draft, axis = scope.draft, any_axis(scope, source)
    length = shape_of(source.type)[axis]
    if scope.pick.chance(0.25):
        return scope.add("gather", source, scope.index(length), value=axis)
    indices = scope.constant(Tensor((length,)), draft.positions(length, length))
    if scope.pick.chance(0.3):
        indices = scope.add("mod", scope.add("add", indices, scope.counter() or scope.count()), value=length)
    return scope.add("gather", source, indices, value=axis)


WAYS: dict[str, Way] = {
    "add": partial(_sum_or_difference, "add"),
    "sub": partial(_sum_or_difference, "sub"),
    "mul": _mul,
    "mod": _mod,
    "less": partial(_comparison, "less"),
    "equal": partial(_comparison, "equal"),
    "select": _select,
    "reshape": _reshape,
    "transpose": _transpose,
    "slice": _slice,
    "update": _update,
    "concat": _concat,
    "sum": _sum,
    "sum_axis": partial(_along_an_axis, "sum_axis"),
    "matmul": _matmul,
    "broadcast": _broadcast,
    "reverse": partial(_along_an_axis, "reverse"),
    "gather": _gather,
}


def usable(scope: Scope, source: Value, ops: Sequence[str] = tuple(KERNELS)) -> list[str]:
    """Those of the kernels that can be applied to the source here."""

    def is_usable(op: str) -> bool:
        feature = KERNELS[op].feature
        if op == "mod":
            return dtype_of(source.type) == "int"
        if op in ("mul", "matmul") and not may_multiply(scope):
            return False
        takes_it = feature in ("", "select") or bool(shape_of(source.type))
        return takes_it and (not feature or feature in scope.draft.able)

    return list(filter(is_usable, ops))


def one_of(scope: Scope, source: Value, *ops: str) -> Value:
    """The result of one of these kernels; the source itself if none is usable."""
    found = usable(scope, source, ops)
    return WAYS[scope.pick.among(found)](scope, source) if found else source
