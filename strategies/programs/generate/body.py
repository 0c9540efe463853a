"""The values of one function while it is being generated: which are still to be used, and how they are mixed."""

from collections.abc import Collection, Iterable, Sequence

from ....oracle.programs.model import Op, Signature, Tuple, Type, ValueId
from ...choices import Choices
from ..builders import FunctionBuilder

WIDE = "wide"
"""It is switched on like a feature, wherever the adapter sets no limit to the range of values."""
INT_MAX = 2**31 - 1
SPREADER = -1_640_531_535
"""Its small multiples lie all over the int32s, so comparing them shows a lost sign or an overflow."""

ANY, AFTER_CALL, AFTER_RECURSION = range(3)
"""How late a value comes: it depends on no call, on a call, or on a recursive call."""


class Body:
    def __init__(
        self, pick: Choices, on: Collection[str], builder: FunctionBuilder, *, is_branch: bool = False, depth: int = 0
    ) -> None:
        self.pick, self.on, self.builder, self.is_branch = pick, on, builder, is_branch
        self.depth = depth
        """How many `if`s and loops lie around it."""
        self.lateness = [ANY] * len(builder.parameters)
        self.values = list(range(len(builder.parameters)))
        """What later statements may use."""
        self.pending = [value for value in self.values if not self.sometimes("unused-argument", 0.25)]
        """What has yet to find its way into the result."""
        self.counter: ValueId | None = None
        """A value known to be positive. Each recursive call gets something less, which is why programs end."""
        self.conditions: list[ValueId] = []
        self.ifs = 0
        self.recursive_calls = 0

    def sometimes(self, feature: str, probability: float = 0.5) -> bool:
        return feature in self.on and self.pick.chance(probability)

    def add(self, op: Op, args: Sequence[ValueId] = (), value: int = 0, *, recursive: bool = False) -> ValueId:
        lateness = AFTER_RECURSION if recursive else AFTER_CALL if op == "call" else ANY
        for arg in args:
            lateness = max(lateness, self.lateness[arg])
        self.lateness.append(lateness)
        self.recursive_calls += recursive
        return self.builder.add(op, args, value)

    def closure(self, callee: FunctionBuilder, bound: Sequence[ValueId] = ()) -> ValueId:
        self.lateness.append(ANY)
        named = self.builder.closure(callee)
        return self.add("partial", [named, *bound]) if bound else named

    def constant(self, low: int = 1, high: int = 9) -> ValueId:
        return self.add("constant", value=self.pick.between(low, high))

    def multiplier(self) -> ValueId:
        """Odd, so that a product loses nothing when it wraps around."""
        size = self.pick.size(3, INT_MAX) if self.sometimes(WIDE, 0.2) else self.pick.between(3, 12)
        return self.add("constant", value=-(size | 1) if self.pick.chance(0.15) else size | 1)

    def distinct(self, count: int) -> list[ValueId]:
        """Ints that all differ, and that depend on no call."""
        values = [self.add("add", [self.early(), self.constant()])]
        while len(values) < count:
            values.append(self.add("add", [values[-1], self.constant(1, 3)]))
        return values

    def early(self) -> ValueId:
        """An int that depends on no call. If it was pending, it stays so."""
        pending = self.pending.copy()
        value = self.number(ANY)
        self.pending = pending
        return value

    def unpack(self, value: ValueId) -> None:
        """Put the elements of a tuple that was just offered in its place, so that later statements use them."""
        type_ = self.builder.types[value]
        if isinstance(type_, Tuple) and value in self.pending:
            self.pending.remove(value)
            items = [self.add("item", [value], position) for position in range(len(type_.elements))]
            for item in [self.fold(items)] if len(items) > 8 else items:
                self.offer(item)

    def keep(self, value: ValueId) -> None:
        """A value on which the result must depend."""
        self.values.append(value)
        self.pending.append(value)

    def offer(self, value: ValueId) -> None:
        """The result of a statement."""
        self.values.append(value)
        if not self.sometimes("unused-result", 0.3):
            self.pending.append(value)

    def take(self, type_: Type, latest: int = AFTER_RECURSION, avoid: Collection[ValueId] = ()) -> ValueId | None:
        """An existing value, more likely one that is pending."""
        types = self.builder.types
        for pool in (self.pending, self.values) if self.pick.chance(0.75) else (self.values,):
            fit = [
                each for each in pool if types[each] == type_ and self.lateness[each] <= latest and each not in avoid
            ]
            if fit:
                value = self.pick.recent(fit)
                if value in self.pending and self.pick.chance(0.7):
                    self.pending.remove(value)
                return value
        return None

    def number(self, latest: int = AFTER_RECURSION, avoid: Collection[ValueId] = ()) -> ValueId:
        """An int. Every generated function has an int parameter, so there is one to start from."""
        found = self.take("int", latest, avoid)
        return self.add("add", [self.number(latest), self.constant()]) if found is None else found

    def selector(self, modulus: int, latest: int = AFTER_RECURSION) -> ValueId:
        """An int below `modulus`. The value that it comes from stays pending, since only a trace of it is used here."""
        pending = self.pending.copy()
        latest = latest if "branch-on-result" in self.on else ANY
        results = [
            each for each in self.values if self.builder.types[each] == "int" and ANY < self.lateness[each] <= latest
        ]
        source = results[-1] if results and self.pick.chance(0.8) else self.number(latest)
        self.pending = pending
        return self.add("mod", [source], modulus)

    def condition(self, latest: int = AFTER_RECURSION) -> ValueId:
        """At times the one before, so that a bool is still needed after a switch has read it."""
        if not (self.conditions and self.lateness[self.conditions[-1]] <= latest and self.pick.chance(0.2)):
            self.conditions.append(self._new_condition(latest))
        return self.conditions[-1]

    def _new_condition(self, latest: int) -> ValueId:
        if self.sometimes(WIDE, 0.15):
            spread = self.add("mul", [self.selector(31, latest), self.add("constant", value=SPREADER)])
            return self.add("less", [spread, self.add("constant", value=self.pick.among((0, -(2**30), 2**30)))])
        modulus = self.pick.between(2, 3)
        return self.add(self.pick.among(("less", "equal")), [self.selector(modulus, latest), self.constant(1, 1)])

    def mix(self, values: Sequence[ValueId]) -> ValueId:
        """One int that tells all of them apart. The latest is scaled, so the order of activations shows as well."""
        *rest, mixed = sorted(values, key=self.lateness.__getitem__)
        for position, value in enumerate(reversed(rest)):
            if self.pick.chance(0.15 if position else 0.9):
                mixed = self.add("mul", [mixed, self.multiplier()])
            mixed = self.add(
                self.pick.among(("add", "sub")), [mixed, value] if self.pick.below(3) < 2 else [value, mixed]
            )
        return mixed

    def fold(self, values: Iterable[ValueId]) -> ValueId:
        """Like `mix`, for many values: every one has a factor of its own, so no two can trade places unseen."""
        folded, *rest = values
        three = self.constant(3, 3) if rest else folded
        for value in rest:
            folded = self.add("add", [self.add("mul", [folded, three]), value])
        return folded

    def drain(self) -> list[ValueId]:
        """Everything pending, as ints: tuples are taken apart, and functions are called."""
        numbers = []
        while self.pending:
            value = self.pending.pop()
            type_ = self.builder.types[value]
            if isinstance(type_, Tuple):
                wanted = self.pick.some(range(len(type_.elements)), 1 if self.pick.stretch else 0.85) or [0]
                self.pending += [self.add("item", [value], position) for position in wanted]
            elif isinstance(type_, Signature):
                self.pending.append(self.add("call", [value, self.number(avoid=[value])]))
            else:
                numbers.append(value)
        return list(dict.fromkeys(numbers))
