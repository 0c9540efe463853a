"""The large part of a stretched program: one statement for each dimension, on all of which the results depend."""

from collections.abc import Callable, Iterable, Sequence

from ....oracle.programs.model import type_with
from ....oracle.programs.structured import Block, Value
from .control import Arm, Call, Carrier, Inner, Recursion, Scan, While
from .draft import BRANCH, CALL, INT_MAX, RECURSION, ROWS
from .kernels import Way, one_of
from .scope import Scope
from .writes import elementwise, overlapping, updated, viewed


def _scaled(scope: Scope, value: Value, addend: Value | int) -> Value:
    """`3 * value + addend`, which loses nothing, and does not commute with its like."""
    modulus = scope.draft.modulus
    addend = scope.literal(addend % (modulus or INT_MAX)) if isinstance(addend, int) else addend
    made = scope.add("add", scope.add("mul", value, scope.literal(3)), addend)
    return scope.add("mod", made, value=modulus) if modulus else made


def _folded(scope: Scope, values: Iterable[Value]) -> Value:
    """Each has a factor of its own, so no two can trade places unseen."""
    folded, *rest = values
    for value in rest:
        folded = _scaled(scope, folded, value)
    return folded


def _distinct(scope: Scope, count: int) -> list[Value]:
    values = [scope.add("add", scope.some("int"), scope.literal(1))]
    while len(values) < count:
        values.append(scope.add("add", values[-1], scope.literal(scope.pick.between(1, 3))))
    return values


def _result(inner: Inner, value: Value) -> Value:
    inner.keep(value)
    return inner.outer.claim(inner.close()[value])


def _through(inner: Inner, value: Value, addend: int) -> Value:
    """The value, changed inside the block."""
    if not isinstance(inner, Carrier):
        return _result(inner, _scaled(inner, value, addend))
    parameter = inner.carry(value)
    inner.nexts[parameter] = _scaled(inner, parameter, addend)
    return _result(inner, inner.nexts[parameter])


def _function(scope: Scope, addend: int, callee: int = 0) -> int:
    """The number of a new function of one int, which first calls the callee if there is one."""
    body, parameter = Scope(scope.draft), scope.draft.value("int")
    value = _called(body, callee, parameter) if callee else parameter
    scope.draft.functions.append(body.block([parameter], [_scaled(body, value, addend)]))
    return len(scope.draft.functions) - 1


def _called(scope: Scope, function: int, value: Value) -> Value:
    return scope.emit("call", [value], ["int"], function)[0]


def _nodes(scope: Scope, count: int) -> None:
    """Straight code, at times in an arm, so that jumps must cross it."""
    value = start = scope.some("int")
    inner = Arm(scope) if scope.draft.sometimes(BRANCH, 0.6) else scope
    while len(inner.instructions) < count:
        value = _scaled(inner, value, start if scope.pick.chance(0.3) else len(inner.instructions))
    scope.keep(_result(inner, value) if isinstance(inner, Arm) else value)


def _functions(scope: Scope, count: int) -> None:
    """Each calls the one before, or all are called from here."""
    value, is_chain, last = scope.some("int"), scope.pick.chance(0.5), 0
    for number in range(count if CALL in scope.draft.able else 0):
        last = _function(scope, number, last if is_chain else 0)
        value = value if is_chain and number < count - 1 else _called(scope, last, value)
    scope.keep(value)


def _call_sites(scope: Scope, count: int) -> None:
    """What follows each call differs, so a return to another site shows."""
    if CALL in scope.draft.able:
        value, callee = scope.some("int"), _function(scope, 1)
        for number in range(count):
            value = scope.add("add", _called(scope, callee, value), scope.literal(number))
        scope.keep(value)


def _control_ops(scope: Scope, count: int) -> None:
    value = scope.some("int")
    for number in range(count if BRANCH in scope.draft.able else 0):
        if scope.draft.sometimes("loop", 0.2):
            value = _through(While(scope, scope.add("mod", value, value=2)), value, number)
        else:
            condition = scope.add("less", scope.add("mod", value, value=7), scope.literal(4))
            [value] = scope.emit("if", [condition], ["int"], blocks=_arms(scope, value, (number, -1 - number)))
    scope.keep(value)


def _arms(scope: Scope, value: Value, addends: Iterable[int]) -> list[Block]:
    arms = [(Scope(scope.draft, scope), addend) for addend in addends]
    return [arm.block((), [_scaled(arm, value, addend)]) for arm, addend in arms]


def _nesting(scope: Scope, count: int) -> None:
    """Every level is entered, and has work left for afterwards."""
    levels: list[tuple[Inner, Value]] = []
    outer, value = scope, scope.some("int")
    for level in range(count if BRANCH in scope.draft.able else 0):
        zero = outer.add("mod", value, value=1)
        if scope.draft.sometimes("loop", 0.25):
            outer = While(outer, outer.add("add", zero, outer.literal(1)))
        else:
            outer = Arm(outer, outer.add("less", zero, outer.literal(1)))
        levels.append((outer, value))
        value = _scaled(outer, value, level)
    for inner, before in reversed(levels):
        value = _scaled(inner.outer, _result(inner, value), before)
    scope.keep(value)


def _parameters(scope: Scope, count: int) -> None:
    """In a loop each takes the value of the next, so they must all be read before any is set."""
    if "loop" in scope.draft.able:
        loop = While(scope)
        first, *rest = carried = [loop.carry(each) for each in _distinct(scope, max(1, count - 1))]
        loop.nexts.update(zip(carried, [*rest, _scaled(loop, first, 1)], strict=True))
        scope.keep(_folded(scope, [scope.claim(each) for each in loop.close().values()]))
    if CALL in scope.draft.able:
        function = Call(scope)
        scope.keep(_result(function, _folded(function, map(function.carry, _distinct(scope, count)))))


def _live_values(scope: Scope, count: int) -> None:
    """In a recursive function, the recursive call comes between their making and their use."""
    draft = scope.draft
    if draft.sometimes(RECURSION, 0.5):
        recursion = Recursion(scope)
        recursion.values.append(_scaled(recursion, scope.some("int"), recursion.counter()))
        recursion.keep(*_distinct(recursion, count))
        recursion.close()
        return
    values = _distinct(scope, count)
    kinds: Sequence[tuple[str, Callable[[Scope], Inner]]] = ((CALL, Call), ("loop", While), (BRANCH, Arm))
    for opened in scope.pick.shuffled(opened for need, opened in kinds if need in draft.able)[:1]:
        scope.keep(_through(opened(scope), values[0], 1))
    scope.keep(_folded(scope, values))


def _branches(scope: Scope, count: int) -> None:
    """The index is as far from 0 as it can be, on either side."""
    value, low = scope.some("int"), scope.pick.among((count - 2, -count)) if count > 1 else -1
    index = scope.add("add", scope.add("mod", value, value=2), scope.literal(low))
    scope.keep(*scope.emit("case", [index], ["int"], blocks=_arms(scope, value, range(count))))


def _weights(scope: Scope, count: int) -> None:
    draft = scope.draft
    while len(draft.weights) < count:
        draft.weights.append(("int", (len(draft.weights),)))
    weights = [number for number, (type_, _) in enumerate(draft.weights) if type_ == "int"]
    if "weight-assign" in draft.able:
        for weight, value in zip(scope.pick.shuffled(weights), _distinct(scope, len(weights)), strict=False):
            scope.assign(weight, scope.add("add", scope.load(weight), value))
    scope.keep(_folded(scope, [scope.some("int"), *map(scope.load, weights)]))


def _depth(scope: Scope, count: int) -> None:
    if RECURSION in scope.draft.able:
        recursion = Recursion(scope, _exactly(scope, count - 1))
        recursion.keep(recursion.counter())
        recursion.close()


def _trips(scope: Scope, count: int) -> None:
    """Two carried values trade places in each round."""
    draft = scope.draft
    if "scan" in draft.able and draft.support.cap("max_elements", count) == count <= 1024 and scope.pick.chance(0.3):
        loop: Scan | While = Scan(scope, count)
    else:
        loop = While(scope, _exactly(scope, count))
    first, second = map(loop.carry, _distinct(scope, 2))
    loop.nexts.update({first: second, second: _scaled(loop, first, loop.counter())})
    loop.close()


def _exactly(scope: Scope, number: int) -> Value:
    """It is no constant."""
    return scope.add("add", scope.add("mod", scope.some("int"), value=1), scope.literal(number))


def _magnitude(scope: Scope, size: int) -> None:
    """A sum that reaches the size, or past int32 a product that does, and a comparison with a neighbour."""
    pick, largest = scope.pick, INT_MAX - 7
    size = min(size, largest * (largest - 1))
    factor = size if size < largest else pick.between(size // largest + 1, largest)
    offset = scope.add("mod", scope.some("int"), value=2)
    near = scope.add("sub", *pick.shuffled([scope.literal(factor), offset]))
    other = size // factor + (factor < size)
    product = scope.add("mul", near, scope.add("add", offset, scope.literal(other))) if other > 1 else near
    scope.keep(product, scope.add("mod", product, value=pick.between(3, 99)))
    condition = scope.add(pick.among(("less", "equal")), scope.add("sub", near, scope.literal(1)), near)
    if scope.draft.sometimes("select"):
        scope.keep(scope.add("select", condition, offset, scope.literal(2)))
    elif BRANCH in scope.draft.able:
        scope.keep(*scope.emit("if", [condition], ["int"], blocks=_arms(scope, offset, (1, 2))))


def _large_tensor(scope: Scope, lengths: list[int]) -> None:
    value = scope.given(type_with(scope.draft.types[0], tuple(scope.pick.shuffled(lengths))))
    scope.keep(scope.add("sum", value), one_of(scope, value, "sum_axis", "gather", "slice"))
    writes: list[Way] = [viewed, overlapping, updated, elementwise]
    for write in scope.pick.shuffled(writes):
        value = write(scope, value)
    scope.keep(value)


def _rank(scope: Scope, count: int) -> None:
    _large_tensor(scope, [2 if axis < 4 else scope.pick.between(1, 2) for axis in range(count)])


def _elements(scope: Scope, count: int) -> None:
    rows = scope.pick.among((1, 2, 3, 16)) if ROWS in scope.draft.able else 1
    _large_tensor(scope, [rows, -(-count // rows)] if rows > 1 else [count])


def _steps(scope: Scope, _: int) -> None:
    """Each step leaves a mark."""
    if {"weight-read", "weight-assign"}.issubset(scope.draft.able):
        weight = scope.draft.weight("int")
        scope.keep(scope.assign(weight, _scaled(scope, scope.load(weight), scope.some("int"))))


STRETCHES: dict[str, Callable[[Scope, int], None]] = {
    "nodes": _nodes,
    "functions": _functions,
    "call_sites": _call_sites,
    "control_ops": _control_ops,
    "nesting": _nesting,
    "parameters": _parameters,
    "live_values": _live_values,
    "branches": _branches,
    "weights": _weights,
    "depth": _depth,
    "trips": _trips,
    "magnitude": _magnitude,
    "rank": _rank,
    "elements": _elements,
    "steps": _steps,
}
"""By the name of the dimension."""
