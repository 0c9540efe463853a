"""Builds a hazard: a buffer, a second value that may share it, a write to one, and a need for the other."""

from collections import defaultdict
from collections.abc import Callable

from ....oracle.programs.model import shape_of, type_with
from ....oracle.programs.structured import Value, ValueType
from .control import Arm, Call, Carrier, Inner, Loop, Scan, While, any_call, any_loop
from .draft import MOST_ROUNDS
from .hazard_parts import Hazard, veils
from .kernels import WAYS, Way, element_type, operand, reshaped
from .scope import Scope
from .statements import statements
from .writes import changed, elementwise, fitted, joined, overlapping, reordered, updated, viewed

_PLACES: dict[str, tuple[Callable[[Scope], Inner], ...]] = {
    "top": (),
    "arm": (Arm,),
    "call": (any_call,),
    "while": (While,),
    "scan": (Scan,),
    "arm-in-loop": (any_loop, Arm),
    "nested-loops": (any_loop, any_loop),
}


def _veiled(scope: Scope, value: Value, veil: str) -> Value:
    """A value that an implementation may keep in the same buffer."""
    pick = scope.pick
    match veil:
        case "nothing":
            return value
        case "call":
            function = Call(scope)
            return _handed_on(function, function.carry(value))
        case "arm":
            return _handed_on(Arm(scope), value)
        case "idle-loop":
            return _after_idle_loop(scope, value)
        case "reshape" if pick.chance(0.3):
            return reshaped(scope, WAYS[veil](scope, value), shape_of(value.type))
    return WAYS[veil](scope, value)


def _handed_on(inner: Inner, value: Value) -> Value:
    given = viewed(inner, value) if inner.pick.chance(0.35) else value
    inner.keep(given)
    return inner.outer.claim(inner.close()[given])


def _after_idle_loop(scope: Scope, value: Value) -> Value:
    """The loop makes no round in most steps; or it makes some, and leaves the value alone."""
    pick, usual = scope.pick, scope.draft.usual_count
    if pick.chance(0.2):
        loop = While(scope)
        given = loop.carry(value)
        loop.nexts[given] = given
    else:
        none = scope.literal(0) if pick.chance(0.2) else scope.add("sub", scope.literal(usual), scope.count())
        loop = While(scope, none)
        parameter = loop.carry(value)
        loop.nexts[parameter] = given = loop.add("add", parameter, loop.constant(element_type(value)))
    return scope.claim(loop.close()[given])


def _in_a_loop(scope: Scope, value: Value) -> Value:
    """The value starts a loop whose rounds each replace it."""
    loop = any_loop(scope)
    parameter = loop.carry(value)
    loop.nexts[parameter] = given = changed(loop, parameter)
    return scope.claim(loop.close()[given])


_WRITES: dict[str, Way] = {
    "elementwise": elementwise,
    "update": updated,
    "reorder": reordered,
    "matmul": WAYS["matmul"],
    "concat": joined,
    "next-round": _in_a_loop,
}


class Site:
    """One hazard while it is put in. A level is a position in `scopes`, which runs from the outside in."""

    def __init__(self, outer: Scope, hazard: Hazard, type_: ValueType) -> None:
        self.pick, self.draft, self.hazard, self.type = outer.pick, outer.draft, hazard, type_
        self.scopes = [outer]
        for opened in _PLACES[hazard.place]:
            self.scopes.append(opened(self.scopes[-1]))
        self.innermost = len(self.scopes) - 1
        self.carrier = max((level for level, each in enumerate(self.scopes) if isinstance(each, Carrier)), default=0)
        """The level of the innermost loop or function."""
        self.afterwards: dict[int, list[Callable[[Scope], object]]] = defaultdict(list)
        """For each level, what is added there after the write."""

    def build(self) -> None:
        pick, hazard = self.pick, self.hazard
        buffer, home = self._source()
        if pick.chance(0.4):
            self.scopes[home].values.append(buffer)
        veiled_at = pick.between(home, self.innermost)
        alias = _veiled(self.scopes[veiled_at], buffer, hazard.veil)
        if hazard.veil != "nothing" and shape_of(alias.type) and pick.chance(0.3):
            veiled_at = pick.between(veiled_at, self.innermost)
            alias = _veiled(self.scopes[veiled_at], alias, pick.among(veils(self.draft.able)))
        statements(self.scopes[-1], 0.15)
        is_alias_written = hazard.reader == "nobody" or not pick.chance(0.5 if hazard.reader == "caller" else 0.35)
        target, self.needed, level = (alias, buffer, home) if is_alias_written else (buffer, alias, veiled_at)
        self._reader(level)
        if hazard.reader not in ("nobody", "backward-pass") and self.draft.sometimes("gradient", 0.4):
            self._multiply(level)
        self.written = self._write(self.scopes[-1], target)
        self.scopes[-1].keep(self.written)
        for level, scope in reversed([*enumerate(self.scopes)]):
            for finish in self.afterwards[level]:
                finish(scope)
            if level and isinstance(scope, Inner):
                outside = scope.close()
                self.written, self.needed = (outside.get(each, each) for each in (self.written, self.needed))
        self.scopes[0].values.append(self.written)

    def _source(self) -> tuple[Value, int]:
        """The buffer, and the level at which it is defined."""
        pick, outer, inner = self.pick, self.scopes[0], self.scopes[-1]
        level = pick.between(0, self.innermost)
        match self.hazard.source:
            case "input":
                return outer.given(self.type), 0
            case "constant":
                return self.scopes[level].constant(self.type), level
            case "weight":
                return self._loaded(level := pick.among((0, level))), level
            case "captured":
                return self._computed(level := pick.below(self.innermost)), level
            case "carried":
                return self._carried(), self.carrier
            case "row":
                return self._row()
        seed = self._carried() if isinstance(self.scopes[self.carrier], Loop) else outer.take(self.type)
        return elementwise(inner, seed), self.innermost

    def _loaded(self, level: int) -> Value:
        """The weight may have been assigned just before, or may be assigned what is written."""
        scope, weight = self.scopes[level], self.draft.weight(self.type)
        when = self.pick.weighted({"never": 2, "before": 3, "after": 5}) if self.draft.may_assign(self.type) else ""
        if when == "before":
            scope.assign(weight, updated(scope, scope.load(weight)))
        loaded = scope.load(weight)
        if when == "after" and self.hazard.reader != "next-step":
            self._later(level, lambda scope: scope.assign(weight, fitted(scope, self.written, loaded)))
        return loaded

    def _computed(self, level: int) -> Value:
        scope = self.scopes[level]
        return elementwise(scope, scope.take(self.type))

    def _carried(self) -> Value:
        """A parameter, which the next round gets as the write leaves it. Its first value may have another use."""
        pick, carrier = self.pick, self.scopes[self.carrier]
        assert isinstance(carrier, Carrier)
        first = self._computed(self.carrier - 1) if pick.chance(0.4) else carrier.outer.some(self.type)
        first = viewed(carrier.outer, first) if pick.chance(0.2) else first
        parameter = carrier.carry(first)
        match pick.weighted({"no other use": 5, "after": 2, "within": 2, "carried twice": 2}):
            case "after":
                self.afterwards[self.carrier - 1].append(lambda scope: scope.keep(self._read(scope, first)))
            case "within":
                self.afterwards[self.carrier].append(lambda scope: scope.keep(self._read(scope, first)))
            case "carried twice":
                twin = carrier.carry(first)
                self.afterwards[self.carrier].append(
                    lambda scope: carrier.nexts.update({twin: self._read(scope, twin)})
                )

        def carry_on(scope: Scope) -> None:
            carrier.nexts[parameter] = self.written = fitted(scope, scope.claim(self.written), parameter)

        self.afterwards[self.carrier].append(carry_on)
        return parameter

    def _row(self) -> tuple[Value, int]:
        """Of a tensor from outside the loop. Most often that tensor is needed afterwards too."""
        pick, loop = self.pick, self.scopes[self.carrier]
        row_shape = shape_of(self.type) if self.draft.fits((MOST_ROUNDS, *shape_of(self.type))) else (3,)
        length = loop.length if isinstance(loop, Scan) else MOST_ROUNDS
        outer = self.scopes[self.carrier - 1]
        whole = operand(outer, type_with(self.type, (length, *row_shape)))
        whole = elementwise(outer, whole) if pick.chance(0.35) else whole
        if self.hazard.reader != "nobody" and pick.chance(0.5):
            self.afterwards[self.carrier - 1].append(lambda scope: scope.keep(whole))
        if isinstance(loop, Scan) and ("dynamic-slice" not in self.draft.able or not pick.chance(0.15)):
            return loop.row(whole), self.carrier
        if self.draft.sometimes("gather", 0.3):
            return loop.add("gather", whole, loop.index(length)), self.carrier
        row = loop.add("slice", whole, loop.index(length), dims=(0, 1))
        return row if pick.chance(0.4) else reshaped(loop, row, row_shape), self.carrier

    def _write(self, scope: Scope, target: Value) -> Value:
        if not shape_of(target.type):
            return elementwise(scope, target)
        if self.hazard.writer == "overlap":
            return overlapping(scope, target, self.needed)
        written = _WRITES[self.hazard.writer](scope, target)
        if self.hazard.writer == "update" and self.pick.chance(0.15):  # Two writes compete for one buffer.
            scope.keep(updated(scope, target))
        return written

    def _reader(self, level: int) -> None:
        """Called before the write. `level` is where the needed value is defined."""
        draft, needed, home = self.draft, self.needed, self.scopes[level]
        match self.hazard.reader:
            case "later-instruction":
                self._later(level, lambda scope: scope.keep(self._read(scope, needed)))
            case "another-result":
                self._later(level, lambda scope: scope.keep(needed))
            case "next-round":
                self._next_round(level)
            case "backward-pass":
                self._multiply(level)
            case "caller" if needed not in draft.inputs:
                (home.pending if level else draft.results).append(needed)
            case "next-step" if self.hazard.source not in ("constant", "weight"):
                weight = draft.weight(needed.type, new=True)
                self.scopes[0].keep(elementwise(self.scopes[0], self.scopes[0].load(weight)))
                home.assign(weight, needed)
            case "next-step":
                home.keep(elementwise(home, needed))

    def _multiply(self, level: int) -> None:
        """The gradient of a product is its other operand, which must be saved for the backward pass."""
        pick, needed, scope = self.pick, self.needed, self.scopes[self._level_from(level)]
        other = needed if scope.rounds == 1 and pick.chance(0.3) else self.draft.input(needed.type)
        scope.keep(scope.add("mul", *pick.shuffled([needed, other])))

    def _next_round(self, level: int) -> None:
        """What comes from outside the loop is read in each round. Anything else is carried for one more."""
        loop = self.scopes[self.carrier]
        assert isinstance(loop, Loop)
        if level < self.carrier:
            loop.keep(elementwise(loop, self.needed))
            return
        previous = loop.carry(loop.outer.some(self.needed.type))
        self.scopes[level].keep(self.needed)

        def hand_on(scope: Scope) -> None:
            loop.nexts[previous] = self.needed
            scope.keep(self._read(scope, previous))

        self.afterwards[self.carrier].append(hand_on)

    def _later(self, level: int, step: Callable[[Scope], object]) -> None:
        """After the write, in its block or in one around it that lies no further out than this level."""
        self.afterwards[self._level_from(level)].append(step)

    def _level_from(self, level: int) -> int:
        return self.innermost if self.pick.chance(0.3) else self.pick.between(level, self.innermost)

    def _read(self, scope: Scope, value: Value) -> Value:
        """If it can, it uses what was written too, so that no compiler can move it before the write."""
        if self.written.type == value.type and self.written != value and self.pick.chance(0.7):
            return scope.add("add", *self.pick.shuffled([value, self.written]))
        return scope.add("add", value, scope.constant(element_type(value)))
