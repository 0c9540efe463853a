"""A program while it is being drawn: what it may use, and its inputs, weights and functions so far."""

import math
from collections.abc import Collection, Sequence
from itertools import count
from random import Random

from ....oracle.programs.model import dtype_of, size_of
from ....oracle.programs.structured import Block, Value, ValueType
from ....oracle.programs.values import LARGEST_FLOAT
from ...choices import Choices
from ...operation import Support
from ...programs.dimensions import ELEMENTS, MAGNITUDE, RANK

CALL, RECURSION, BRANCH, ROWS, WIDE = "call", "recursion", "branch", "rows", "wide"
"""Abilities that follow from the limits. `ROWS`: tensors of two axes or more. `WIDE`: ints may wrap around."""

MOST_ROUNDS = 3
INT_MAX = 2**31 - 1
UNFINISHED = Block((), (), ())

_MOST_ELEMENTS = 32
_MODULI = (1009, 251, 61, 13, 5, 2)
_RULED_OUT: dict[str, tuple[int, *tuple[str, ...]]] = {
    "max_weights": (1, "weight-read", "weight-assign", "tensor-weight"),
    "max_rank": (1, "tensor"),
    "max_elements": (1, "tensor"),
    "max_branches": (1, "switch-layer"),
    "max_nesting": (1, BRANCH, RECURSION, "loop", "scan", "switch-layer"),
    "max_control_ops": (1, BRANCH, RECURSION, "loop", "scan", "switch-layer"),
    "max_trips": (1, "scan"),
    "max_call_sites": (1, CALL, RECURSION),
    "max_functions": (2, CALL, RECURSION),
    "max_recursive_calls": (1, RECURSION),
    "max_depth": (2, RECURSION),
    "max_steps": (2, "steps"),
    "max_magnitude": (MAGNITUDE.most, WIDE),
}
"""For each limit, the least that it must be, and what is ruled out if it is less."""
_ON_TENSORS = ("scan", "matmul", "broadcast", "reverse", "sum-axis", "gather", "dynamic-slice", ROWS)


def abilities(support: Support, *, gradients: bool = False) -> frozenset[str]:
    """The features, and the abilities above, that a program can use. Empty if it cannot have the gradients."""
    able = {*support.features, CALL, RECURSION, BRANCH, ROWS, WIDE}
    for limit, (least, *names) in _RULED_OUT.items():
        if support.cap(limit, least) < least:
            able.difference_update(names)
    if support.cap(RANK.limit, 2) < 2:
        able -= {ROWS, "matmul"}
    if "tensor" not in able:
        able.difference_update(_ON_TENSORS)
    if not gradients:
        return frozenset(able - {"gradient"})
    if "gradient-loop" not in able:
        able.discard("loop")
    return frozenset(able if able >= {"float", "gradient"} else ())


class Draft:
    def __init__(
        self,
        pick: Choices,
        support: Support,
        able: Collection[str],
        types: Sequence[ValueType],
        counts: Sequence[int],
    ) -> None:
        self.pick, self.support, self.able = pick, support, able
        self.types = types
        """Those of the program's data. There are few, so that values often meet others of their type."""
        self.counts = counts
        """For each step, the value of the input that steers the program: loops make so many rounds."""
        self.usual_count = max(counts)
        self.fuel = 0
        """How many more statements there may be."""
        self.multiplies = support.cap(MAGNITUDE.limit, LARGEST_FLOAT // 4) == LARGEST_FLOAT // 4
        """Whether there is room for products of data."""
        limit = support.cap(MAGNITUDE.limit, INT_MAX)
        self.modulus = 0 if WIDE in able else next((each for each in _MODULI if 16 * each <= limit), 1)
        """Where ints may not wrap around, one that keeps growing is reduced by this."""
        self.functions = [UNFINISHED]
        self.inputs: dict[Value, list[tuple[int, ...]]] = {}
        """The root's parameters, with their elements in each step."""
        self.weights: list[tuple[ValueType, tuple[int, ...]]] = []
        self.results: list[Value] = []
        """Values of the root that go to the caller as they are."""
        self.count: Value | None = None
        self._ids = count()
        self._numbers = Random(pick.below(100))  # One draw for all elements, since Hypothesis is slow.

    def sometimes(self, ability: str, probability: float = 0.5) -> bool:
        return ability in self.able and self.pick.chance(probability)

    def value(self, type_: ValueType) -> Value:
        """Ids are unique in the whole program, so a function's parameter can keep the id of its argument."""
        return Value(next(self._ids), type_)

    def fits(self, shape: Sequence[int]) -> bool:
        """Whether an ordinary program may have a tensor of this shape."""
        rank, elements = self.support.cap(RANK.limit, 4), self.support.cap(ELEMENTS.limit, _MOST_ELEMENTS)
        return len(shape) <= rank and math.prod(shape) <= elements

    def elements(self, type_: ValueType) -> tuple[int, ...]:
        """Small and all different, so that a misplaced one shows. None is 0 or 1, which a product would hide."""
        size = size_of(type_)
        return tuple(self._numbers.sample([*range(-2 - size // 3, -1), *range(2, size + 7)], size))

    def positions(self, length: int, count: int) -> list[int]:
        """On an axis of this length. Some may repeat."""
        return self._numbers.choices(range(length), k=count)

    def input(self, type_: ValueType, steps: Sequence[tuple[int, ...]] = ()) -> Value:
        value = self.value(type_)
        self.inputs[value] = [*steps] or [self.elements(type_) for _ in self.counts]
        return value

    def may_store(self, type_: ValueType) -> bool:
        return type_ == "int" or "tensor-weight" in self.able

    def may_assign(self, type_: ValueType) -> bool:
        is_frozen = "gradient" in self.able and dtype_of(type_) == "float"
        return "weight-assign" in self.able and self.may_store(type_) and not is_frozen

    def weight(self, type_: ValueType, *, new: bool = False) -> int:
        """The number of a weight of this type."""
        alike = [number for number, (each, _) in enumerate(self.weights) if each == type_]
        is_full = self.support.cap("max_weights", len(self.weights) + 1) <= len(self.weights)
        if alike and (is_full or (not new and self.pick.chance(0.7))):
            return self.pick.among(alike)
        self.weights.append((type_, self.elements(type_)))
        return len(self.weights) - 1
