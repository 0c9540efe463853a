"""A block while it is being drawn: its instructions, the values that it can use, and those that it has yet to use."""

from collections.abc import Iterator, Sequence

from ....oracle.programs.model import dtype_of, shape_of
from ....oracle.programs.structured import Block, Instruction, Value, ValueType
from ..editing import ids
from ..quick import result_type
from .draft import MOST_ROUNDS, WIDE, Draft

_SPREADER = -1_640_531_535
"""Its small multiples lie all over the int32s, so comparing them shows a lost sign or an overflow."""


class Scope:
    """The block around it stays open, and whatever is added to that comes before this one."""

    def __init__(self, draft: Draft, outer: "Scope | None" = None) -> None:
        self.draft, self.pick, self.outer = draft, draft.pick, outer
        self.root: Scope = outer.root if outer else self
        self.depth: int = outer.depth + 1 if outer else 0
        self.rounds: int = outer.rounds if outer else 1
        """How often it may run in one step."""
        self.instructions: list[Instruction] = []
        self.used: dict[Value, None] = {}
        """The arguments of its instructions, and what the blocks within it use from outside."""
        self.values: list[Value] = []
        """Those that later statements may use. A hazard keeps its own out, since one more use could defuse it."""
        self.pending: list[Value] = []
        """Those that have yet to find their way into the results."""
        self._literals: dict[int, Value] = {}

    # Instructions

    def emit(
        self,
        op: str,
        args: Sequence[Value],
        types: Sequence[ValueType],
        value: int = 0,
        dims: Sequence[int] = (),
        blocks: Sequence[Block] = (),
        elements: tuple[int, ...] = (),
    ) -> list[Value]:
        results = [*map(self.draft.value, types)]
        self.instructions.append(Instruction(op, ids(args), (*results,), value, (*dims,), elements, (*blocks,)))
        self.used.update(dict.fromkeys(args))
        return results

    def add(self, op: str, *args: Value, value: int = 0, dims: Sequence[int] = ()) -> Value:
        """A kernel."""
        return self.emit(op, args, [result_type(op, value, tuple(dims), *[arg.type for arg in args])], value, dims)[0]

    def constant(self, type_: ValueType, elements: Sequence[int] = ()) -> Value:
        return self.emit("constant", (), [type_], elements=tuple(elements) or self.draft.elements(type_))[0]

    def literal(self, number: int) -> Value:
        if number not in self._literals:
            self._literals[number] = self.constant("int", [number])
        return self._literals[number]

    def load(self, weight: int) -> Value:
        return self.emit("load", (), [self.draft.weights[weight][0]], weight)[0]

    def assign(self, weight: int, value: Value) -> Value:
        return self.emit("assign", [value], [value.type], weight)[0]

    def block(self, parameters: Sequence[Value], results: Sequence[Value]) -> Block:
        """The finished block. The scope around it learns what it uses."""
        self.used.update(dict.fromkeys(results))
        if self.outer:
            self.outer.used.update(dict.fromkeys(self.captured(parameters)))
        return Block(tuple(parameters), tuple(self.instructions), ids(results))

    def captured(self, parameters: Sequence[Value]) -> list[Value]:
        """The values from outside that it uses."""
        own = {*ids(parameters), *(result.id for each in self.instructions for result in each.results)}
        return [value for value in self.used if value.id not in own]

    # Values

    def keep(self, *values: Value) -> None:
        """The results must depend on these."""
        self.pending += values

    def offer(self, *values: Value) -> None:
        """Later statements may use these, and the results depend on them."""
        self.values += values
        self.pending += values

    def claim(self, value: Value) -> Value:
        """The caller sees to its use."""
        self.values = [each for each in self.values if each != value]
        self.pending = [each for each in self.pending if each != value]
        return value

    def chain(self) -> Iterator["Scope"]:
        """This scope, and those around it."""
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def visible(self, type_: ValueType) -> list[Value]:
        return [each for scope in reversed([*self.chain()]) for each in scope.values if each.type == type_]

    def given(self, type_: ValueType) -> Value:
        """A new input of the program. In some programs, any input may be a constant instead."""
        draft = self.draft
        is_full = draft.support.cap("max_parameters", 9) <= len(draft.inputs) + (draft.count is None)
        return self.root.constant(type_) if is_full or draft.sometimes("constant-input", 0.5) else draft.input(type_)

    def small(self, type_: ValueType) -> Value:
        """A new value whose elements are known to be small."""
        return self.given(type_) if self.pick.chance(0.5) else self.constant(type_)

    def some(self, type_: ValueType, avoid: Sequence[Value] = ()) -> Value:
        """Most often a value that exists."""
        found = [each for each in self.visible(type_) if each not in avoid]
        if found and not self.pick.chance(0.15):
            return self.pick.recent(found)
        self.root.values.append(made := self.given(type_))
        return made

    def take(self, type_: ValueType) -> Value:
        """The same for an operand that will reach the results whole, so that it need not stay pending."""
        value = self.some(type_)
        if value in self.pending and not self.pick.chance(0.3):
            self.pending.remove(value)
        return value

    # Ints that steer

    def count(self) -> Value:
        """The input that has the draft's `counts`."""
        draft = self.draft
        if draft.count is None:
            is_constant = draft.sometimes("constant-input", 0.4)
            steps = [(each,) for each in draft.counts]
            draft.count = self.root.literal(draft.usual_count) if is_constant else draft.input("int", steps)
        return draft.count

    def counter(self) -> Value | None:
        """An int from 0 to `MOST_ROUNDS` that differs in each round of the nearest loop around."""
        return self.outer.counter() if self.outer else None

    def index(self, bound: int) -> Value:
        """A computed int in [0, bound)."""
        source = self.some("int") if self.pick.chance(0.15) else None
        if source is None and bound > MOST_ROUNDS:
            return self.counter() or self.count()
        return self.add("mod", source or self.counter() or self.count(), value=bound)

    def likely(self) -> tuple[Value, bool]:
        """A condition, and what it is in most steps and rounds."""
        pick, usual = self.pick, self.draft.usual_count
        holds = pick.chance(0.5)
        if self.draft.sometimes("constant-input", 0.25):
            return self.constant("bool", [int(holds)]), holds
        if self.rounds > 1 and pick.chance(0.7) and (counter := self.counter()):
            args = (self.literal(0), counter) if holds else (counter, self.literal(1))
            return self.add("less" if holds else "equal", *args), holds
        op, bound = pick.among((("less", usual + 1), ("equal", usual))) if holds else ("less", usual)
        return self.add(op, self.count(), self.literal(bound)), holds

    def condition(self, source: Value | None = None) -> Value:
        """A bool that may depend on the data: on `source`, if that is given."""
        pick = self.pick
        if source is None and pick.chance(0.5):
            return self.likely()[0]
        source = source or self.some(pick.among(self.draft.types))
        scalar = self.add("sum", source) if shape_of(source.type) else source
        if dtype_of(scalar.type) == "float":
            sign = pick.among((1, -1))
            signed = scalar if sign > 0 else self.add("sub", self.constant("float"), scalar)
            return self.add("less", *pick.shuffled([signed, self.constant("float", [sign * pick.between(2, 40)])]))
        if self.draft.sometimes(WIDE, 0.25):
            spread = self.add("mul", scalar, self.literal(_SPREADER))
            return self.add("less", spread, self.literal(pick.among((0, -(2**30), 2**30))))
        return self.add(
            pick.among(("less", "equal")), self.add("mod", scalar, value=pick.between(2, 3)), self.literal(1)
        )
