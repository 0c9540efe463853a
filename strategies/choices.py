"""How the strategies are written, and the two sources of their decisions.

`@composite` is Hypothesis's decorator of that name, with `pick` in the place of `draw`:

    @composite
    def sizes(pick: Choices, most: int) -> list[int]:
        return pick.many(lambda: pick.between(1, most), mean=3, at_most=10)

    sizes(512)                # a Hypothesis strategy, for `@given`, `.map`, `st.tuples` and the rest
    sizes.build(pick, 512)    # the same as a part of another composite

Each method of `pick` is then a Hypothesis draw, whose lowest answer means "the simplest thing". `RandomChoices` takes
the decisions from a seeded random number generator instead. That is ten times as fast and has no bound on the size of
a case, so it makes the stretched cases, the extra volume and the long searches. Hypothesis cannot shrink those.

Hypothesis is imported at the first draw, since adapters and `anfcheck check` import the strategies and draw nothing.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, update_wrapper
from random import Random
from typing import TYPE_CHECKING, Any, Concatenate, Generic, NamedTuple, ParamSpec, TypeVar

from .dimensions import Dimension, Stretch

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy

Item = TypeVar("Item")
Arguments = ParamSpec("Arguments")


class Turn(NamedTuple):
    """A case's place in a run, for a strategy that makes each case differ from those before it."""

    seed: int
    """The same for all cases of the run."""
    number: int


class Choices(ABC):
    stretch: Stretch | None = None
    """Set while a stretched case is built."""
    turn: Turn | None = None
    """Set while one of the opening cases of a run is built."""
    aims: tuple[str, ...] = ()
    """The strategy notes here what it has put into the case on purpose, for the report."""

    @abstractmethod
    def below(self, bound: int) -> int:
        """An integer in [0, bound), about uniform."""

    @abstractmethod
    def chance(self, probability: float) -> bool:
        """True with this probability. False is the simpler answer."""

    def between(self, low: int, high: int) -> int:
        """An integer in [low, high], both ends included."""
        return low + self.below(high - low + 1)

    def among(self, items: Sequence[Item]) -> Item:
        """Any of the items. Put the simplest first."""
        return items[self.below(len(items))]

    def weighted(self, weights: Mapping[Item, int]) -> Item:
        """A key, in proportion to its weight, which may be 0. Put the simplest first."""
        position = self.below(sum(weights.values()))
        for item, weight in weights.items():
            position -= weight
            if position < 0:
                return item
        raise ValueError("no item has a positive weight")

    def recent(self, items: Sequence[Item]) -> Item:
        """An earlier item by distance back, near ones more often. Such a choice survives the removal of other items."""
        reach = len(items) if self.chance(0.4) else min(len(items), 3)
        return items[-1 - self.below(reach)]

    def some(self, items: Iterable[Item], probability: float = 0.5) -> list[Item]:
        """Each item with this probability, in order. This is how features are switched on and off per case."""
        return [item for item in items if self.chance(probability)]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        rest = list(items)
        return [rest.pop(self.below(len(rest))) for _ in range(len(rest))]

    def many(self, make: Callable[[], Item], mean: float, at_most: int, of: Dimension | None = None) -> list[Item]:
        """Call `make` about `mean` times or, in a case that stretches the dimension `of`, as often as that asks."""
        if of and (wanted := self.stretched(of)):
            return [make() for _ in range(wanted)]
        return self._many(make, mean, at_most) if mean > 0 and at_most > 0 else []

    def _many(self, make: Callable[[], Item], mean: float, at_most: int) -> list[Item]:
        items: list[Item] = []
        while len(items) < at_most and self.chance(mean / (mean + 1)):
            items.append(make())
        return items

    def stretched(self, dimension: Dimension) -> int:
        """The value to give this dimension if the case stretches it, and otherwise 0."""
        return self.stretch.value if self.stretch and self.stretch.dimension.name == dimension.name else 0

    def size(self, low: int, high: int) -> int:
        """A count or magnitude in [low, high]. Each power of two is as likely to be its order as any other.

        Two in three are the power itself or a neighbour, since that is where a fixed width runs out.
        """
        power = 1 << self.between(max(low, 1).bit_length() - 1, max(high, 1).bit_length() - 1)
        value = power + self.below(power) if self.chance(1 / 3) else power + self.among((0, 1, -1, 2))
        return max(low, min(value, high))


class RandomChoices(Choices):
    """Decisions from a random number generator. The same seed gives the same ones."""

    def __init__(self, seed: int | str, stretch: Stretch | None = None, turn: Turn | None = None) -> None:
        self.stretch, self.turn = stretch, turn
        self._random = Random(seed)

    def below(self, bound: int) -> int:
        return self._random.randrange(bound) if bound > 1 else 0

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability


class SimplestChoices(Choices):
    """The simplest answer to every question."""

    def below(self, bound: int) -> int:
        return 0

    def chance(self, probability: float) -> bool:
        return probability >= 1


_DIGIT = 100
"""Into draws of 100 or more, Hypothesis mixes constants that it finds in the user's source. A seed would then give
other cases in another folder, so larger numbers are drawn as several digits."""


@cache
def _digits(bound: int) -> "SearchStrategy[int]":
    from hypothesis import strategies as st

    return st.integers(0, bound - 1)


@cache
def _coins(thousandths: int) -> "SearchStrategy[bool]":
    from hypothesis import lowlevel

    return lowlevel.weighted_booleans(p=thousandths / 1000)


class DrawnChoices(Choices):
    """Each decision is a Hypothesis draw."""

    def __init__(self, draw: "DrawFn") -> None:
        self._draw = draw

    def below(self, bound: int) -> int:
        if bound <= _DIGIT:
            return self._draw(_digits(bound)) if bound > 1 else 0
        step = -(-bound // _DIGIT)
        start = step * self.below(-(-bound // step))
        return start + self.below(min(step, bound - start))

    def chance(self, probability: float) -> bool:
        return probability >= 1 or (probability > 0 and self._draw(_coins(max(1, round(1000 * probability)))))

    def _many(self, make: Callable[[], Item], mean: float, at_most: int) -> list[Item]:
        from hypothesis import lowlevel

        # No count is drawn first, so Hypothesis can delete or copy any one item.
        items = []
        with lowlevel.many(average_size=mean) as more:
            for _ in more:
                items.append(make())
                if len(items) == at_most:
                    break
        return items


def _drawn(draw: "DrawFn", build: Callable[[Choices], Item]) -> Item:
    return build(DrawnChoices(draw))


@cache
def _as_strategy() -> Callable[[Callable[[Choices], Any]], "SearchStrategy[Any]"]:
    from hypothesis import strategies as st

    return st.composite(_drawn)


class composite(Generic[Arguments, Item]):
    """Turns a function of `Choices` into a function that returns a Hypothesis strategy."""

    def __init__(self, build: Callable[Concatenate[Choices, Arguments], Item]) -> None:
        self.build = build
        update_wrapper(self, build)

    def __call__(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> "SearchStrategy[Item]":
        return _as_strategy()(lambda pick: self.build(pick, *arguments, **named))
