"""The blocks that statements can be put into: an arm, a function, and the bodies of loops.

One is opened, filled and closed. What is pending in it then becomes its results, so nobody need know these beforehand.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ....oracle.programs.model import shape_of, type_with
from ....oracle.programs.structured import Block, Value, ValueType
from ..editing import ids
from .draft import MOST_ROUNDS, RECURSION, UNFINISHED
from .kernels import operand
from .scope import Scope
from .writes import absorbed, changed, elementwise, same, viewed

Outside = dict[Value, Value]
"""For each value that an inner block gives, the result that stands for it in the block around."""


def _types(values: Sequence[Value]) -> list[ValueType]:
    return [value.type for value in values]


class Inner(Scope, ABC):
    outer: Scope

    def __init__(self, outer: Scope) -> None:
        super().__init__(outer.draft, outer)

    def close(self) -> Outside:
        """Add the instruction that holds this block, and offer its results."""
        outside = self._finish()
        self.outer.offer(*dict.fromkeys(outside.values()))
        return outside

    @abstractmethod
    def _finish(self) -> Outside: ...

    def _results(self, *also: Value) -> list[Value]:
        """One or more. Now and then one of them is given twice."""
        results = [*dict.fromkeys([*also, *self.pending])] or [changed(self, self.some(self.draft.types[0]))]
        return [*results, results[-1]] if self.pick.chance(0.08) else results

    def _outside(self, results: Sequence[Value], made: Sequence[Value]) -> Outside:
        outside: Outside = {}
        for result, value in zip(results, made, strict=True):
            if outside.setdefault(result, value) != value:
                self.outer.offer(value)
        return outside


class Arm(Inner):
    """Of an `if` or a `case`: the one that most often runs, unless a condition is given. `fill` begins the others."""

    def __init__(
        self, outer: Scope, condition: Value | None = None, fill: Callable[[Scope], None] | None = None
    ) -> None:
        super().__init__(outer)
        pick, draft, self._fill = self.pick, self.draft, fill
        if condition is None and draft.sometimes("switch-layer", 0.25):
            self._arms = draft.support.cap("max_branches", pick.among((2, 3, 3, 4, 1, 6) if fill else (2, 3)))
            index = outer.index(self._arms) if fill else outer.add("mod", outer.count(), value=self._arms)
            shift = pick.below(self._arms + 1)
            self._chooser = outer.add("sub", index, outer.literal(shift)) if shift else index
            self._place = (draft.usual_count - shift) % self._arms
        else:
            self._chooser, holds = (condition, True) if condition else outer.likely()
            self._arms, self._place = 2, int(not holds)

    def _finish(self) -> Outside:
        results = self._results()
        blocks = [self._other(_types(results)) for _ in range(self._arms - 1)]
        blocks.insert(self._place, self.block((), results))
        op = "if" if self._chooser.type == "bool" else "case"
        return self._outside(results, self.outer.emit(op, [self._chooser], _types(results), blocks=blocks))

    def _other(self, types: Sequence[ValueType]) -> Block:
        """Each result is handed on from outside, viewed, computed, or a constant."""
        arm = Scope(self.draft, self.outer)
        if self._fill:
            self._fill(arm)
        results = []
        for type_ in types:
            value = arm.take(type_) if arm.visible(type_) and not self.pick.chance(0.1) else arm.small(type_)
            results.append(self.pick.weighted({same: 5, elementwise: 3, viewed: 2})(arm, value))
        for place, extra in enumerate(each for each in arm.pending if each not in results):
            results[place % len(results)] = absorbed(arm, results[place % len(results)], extra)
        return arm.block((), results)


class Carrier(Inner):
    """A block that has parameters."""

    def __init__(self, outer: Scope) -> None:
        super().__init__(outer)
        self.firsts: dict[Value, Value] = {}
        """Each parameter's argument."""
        self.nexts: dict[Value, Value] = {}
        """What the block gives for a parameter. One that is absent stays as it is."""

    def carry(self, first: Value) -> Value:
        parameter = self.draft.value(first.type)
        self.firsts[parameter] = first
        return parameter


class Call(Carrier):
    """A new function. The values that it uses from outside become further parameters."""

    def __init__(self, outer: Scope, *, twice: bool = False) -> None:
        super().__init__(outer)
        self.depth, self._twice = 0, twice

    def _finish(self) -> Outside:
        outer, results = self.outer, self._results(*self.nexts.values())
        block = self.block([*self.firsts], results)
        captured, number = self.captured(block.parameters), len(self.draft.functions)
        self.draft.functions.append(replace(block, parameters=(*self.firsts, *captured)))
        made = outer.emit("call", [*self.firsts.values(), *captured], _types(results), number)
        if self._twice:  # On other data, though ints may steer and so stay. The first call's results must outlast it.
            outer.values += made
            given, data = (*self.firsts.values(), *captured), {self.draft.types[0]} - {"int"}
            args = [outer.some(each.type, avoid=[each]) if each.type in data else each for each in given]
            outer.offer(*outer.emit("call", args, _types(results), number))
        return self._outside(results, made)


class Loop(Carrier):
    def __init__(self, outer: Scope) -> None:
        super().__init__(outer)
        self.rounds = outer.rounds * MOST_ROUNDS

    def _carry_out(self, values: Sequence[Value]) -> dict[Value, Value]:
        """For each value, the parameter by which it leaves: as the last round left it, or added up over all."""
        ways_out = {}
        for value in dict.fromkeys([*self.nexts.values(), *values]):
            parameter = next((each for each, given in self.nexts.items() if given == value), None)
            if parameter is None:
                parameter = self.carry(self.outer.some(value.type))
                adds_up = value.type == "int" or self.pick.chance(0.75 if "gradient" in self.draft.able else 0.35)
                self.nexts[parameter] = absorbed(self, parameter, value) if adds_up else value
            ways_out[value] = parameter
        return ways_out

    def _next_values(self) -> list[Value]:
        return [self.nexts.get(parameter, parameter) for parameter in self.firsts]

    def _left(self, ways_out: dict[Value, Value], made: Sequence[Value]) -> Outside:
        """Besides the values that leave, the other carried ones are offered too, at times."""
        last = dict(zip(self.firsts, made, strict=True))
        others = [last[each] for each in self.firsts if each not in ways_out.values()]
        self.outer.offer(*self.pick.some(others, 1 if self.pick.stretch else 0.8))
        return {value: last[parameter] for value, parameter in ways_out.items()}


class While(Loop):
    """It counts up or down. Unless `rounds` is given, it makes as many as the step's count says, or a fixed number."""

    def __init__(self, outer: Scope, rounds: Value | None = None) -> None:
        super().__init__(outer)
        pick, most = self.pick, self.draft.support.cap("max_trips", MOST_ROUNDS)
        if rounds is None:
            is_fixed = most < MOST_ROUNDS or pick.chance(0.3)
            rounds = outer.literal(min(most, pick.among((3, 2)))) if is_fixed else outer.count()
        self._low, self._high, self._counts_up = 0, rounds, not pick.chance(0.25)
        self._counter = self.draft.value("int")
        self.stride: Value | None = None
        """What a round adds to the counter, if not 1."""

    def counter(self) -> Value:
        return self._counter

    def _finish(self) -> Outside:
        outer, draft = self.outer, self.draft
        ways_out = self._carry_out(self.pending if self.firsts or self.pending else self._results())
        counted = self.add("add" if self._counts_up else "sub", self._counter, self.stride or self.literal(1))
        body = self.block([self._counter, *self.firsts], [counted, *self._next_values()])
        test, parameters = Scope(draft, outer), [draft.value(each.type) for each in body.parameters]
        sides = (parameters[0], self._high) if self._counts_up else (test.literal(self._low), parameters[0])
        blocks = [test.block(parameters, [test.add("less", *sides)]), body]
        firsts = [outer.literal(self._low) if self._counts_up else self._high, *self.firsts.values()]
        last_count, *made = outer.emit("while", firsts, _types(firsts), blocks=blocks)
        if self.stride:
            outer.offer(last_count)
        return self._left(ways_out, made)


class Range(While):
    """As Python's `range(low, high, step)`, or from `high` down. A compiler that works out the number of rounds meets
    negative ends, a step that does not divide the distance, and a start that is past the end."""

    def __init__(self, outer: Scope) -> None:
        pick, most = outer.pick, outer.draft.support.cap("max_trips", MOST_ROUNDS)
        low, step = pick.between(-6, 3), pick.among((2, 3, 1))
        before = low - pick.below(2 * step)
        if most < MOST_ROUNDS or pick.chance(0.6):
            high = outer.literal(before + step * min(most, pick.among((2, 3, 1))))
        else:
            high = outer.add("add", outer.add("mul", outer.count(), outer.literal(step)), outer.literal(before))
        super().__init__(outer, high)
        self._low, self.stride = low, self.literal(step)
        self.values.append(self._counter)

    def counter(self) -> Value:
        return self.add("mod", self._counter, value=MOST_ROUNDS + 1)


class Scan(Loop):
    def __init__(self, outer: Scope, length: int = 0) -> None:
        super().__init__(outer)
        self.length = length or self.draft.support.cap("max_trips", self.pick.weighted({3: 6, 2: 3, 1: 1}))
        self.tensors: dict[Value, Value] = {}
        """For each parameter that is a row, the whole tensor."""
        self._counter: Value | None = None

    def counter(self) -> Value:
        if self._counter is None:
            self._counter = self.draft.value("int")
        return self._counter

    def stacked(self, type_: ValueType) -> ValueType:
        return type_with(type_, (self.length, *shape_of(type_)))

    def any_row(self, type_: ValueType) -> Value:
        """Of a tensor that exists, such as the output of another scan, or of a new one."""
        whole = self.stacked(type_)
        is_old = self.outer.visible(whole) and self.pick.chance(0.6)
        return self.row(self.outer.some(whole) if is_old else operand(self.outer, whole, 0.45))

    def row(self, tensor: Value) -> Value:
        row = self.draft.value(type_with(tensor.type, shape_of(tensor.type)[1:]))
        self.tensors[row] = tensor
        return row

    def _stacks(self, type_: ValueType) -> bool:
        return self.draft.fits(shape_of(self.stacked(type_)))

    def _finish(self) -> Outside:
        pick, outer = self.pick, self.outer
        if not self.tensors:
            other = [*self.nexts.values(), *self._results()][0]
            type_ = other.type if self._stacks(other.type) and pick.chance(0.4) else type_with(other.type, ())
            self.keep(self.add("add", other, self.any_row(type_)))
        results = self._results(*self.nexts.values())
        outputs = [each for each in results if self._stacks(each.type) and pick.chance(0.6)]
        ways_out = self._carry_out([each for each in results if each not in outputs])
        parameters, firsts, nexts = [*self.firsts], [*self.firsts.values()], self._next_values()
        if self._counter:
            parameters, firsts = [*parameters, self._counter], [*firsts, outer.literal(0)]
            nexts.append(self.add("add", self._counter, self.literal(1)))
        body = self.block([*parameters, *self.tensors], [*nexts, *outputs])
        types = [*_types(firsts), *(self.stacked(each.type) for each in outputs)]
        made = outer.emit("scan", [*firsts, *self.tensors.values()], types, len(firsts), [pick.among((1, -1))], [body])
        last = self._left(ways_out, made[: len(self.firsts)])
        return self._outside([*last, *outputs], [*last.values(), *made[len(firsts) :]])


class Recursion(Loop):
    """A loop written as a function that calls itself. What is pending is used after that call, so it must be saved."""

    def __init__(self, outer: Scope, rounds: Value | None = None) -> None:
        super().__init__(outer)
        most = self.draft.support.cap("max_depth", MOST_ROUNDS + 1) - 1
        self._bound = rounds or (outer.count() if most == MOST_ROUNDS else outer.literal(most))
        self._counter, self.depth = self.draft.value("int"), 1

    def counter(self) -> Value:
        return self._counter

    def _finish(self) -> Outside:
        pick, draft, outer = self.pick, self.draft, self.outer
        saved = [each for each in self._results(*self.nexts.values()) if each not in self.nexts.values()]
        by_type = {type_: self.carry(outer.some(type_)) for type_ in dict.fromkeys(_types(saved))}
        saved_in = {value: by_type[value.type] for value in saved}
        parameters, types = [self._counter, *self.firsts], _types([*self.firsts])
        args = [self.add("sub", self._counter, self.literal(1)), *self._next_values()]
        self.used.update(dict.fromkeys([*args, *saved]))
        captured = self.captured(parameters)
        number = len(draft.functions)
        draft.functions.append(UNFINISHED)
        callee = self._go_between(number, [*parameters, *captured], types) if pick.chance(0.2) else number
        results = dict(zip(self.firsts, self.emit("call", [*args, *captured], types, callee), strict=True))
        if not pick.stretch and pick.chance(0.2):  # A second recursive call, on the results of the first.
            fewer = self.add("sub", self._counter, self.literal(2))
            again = self.emit("call", [fewer, *results.values(), *captured], types, number)
            results = dict(zip(self.firsts, again, strict=True))
        for value, parameter in saved_in.items():
            results[parameter] = absorbed(self, results[parameter], value)
        arms = [Block((), tuple(self.instructions), ids([*results.values()])), Block((), (), ids([*self.firsts]))]
        function = Scope(draft)
        goes_on = function.add("less", function.literal(0), self._counter)
        draft.functions[number] = function.block(
            [*parameters, *captured], function.emit("if", [goes_on], types, blocks=arms)
        )
        made = outer.emit("call", [self._bound, *self.firsts.values(), *captured], types, number)
        return self._left(self._carry_out(()) | saved_in, made)

    def _go_between(self, number: int, parameters: Sequence[Value], types: Sequence[ValueType]) -> int:
        """A second function, through which the first calls itself."""
        function = Scope(self.draft)
        first, *others = function.emit("call", parameters, types, number)
        marked = function.add("add", first, function.constant(type_with(first.type, ())))
        self.draft.functions.append(function.block(parameters, [marked, *others]))
        return len(self.draft.functions) - 1


def any_loop(outer: Scope) -> Loop:
    """A `while` or a `scan`. The program must be able to have one of them."""
    able = outer.draft.able
    return Scan(outer) if "scan" in able and ("loop" not in able or outer.pick.chance(0.4)) else While(outer)


def any_call(outer: Scope) -> Carrier:
    is_recursive = outer.rounds <= MOST_ROUNDS and outer.draft.sometimes(RECURSION, 0.3)
    return Recursion(outer) if is_recursive else Call(outer, twice=outer.pick.chance(0.4))
