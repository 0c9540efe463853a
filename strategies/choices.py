"""The decisions from which a case is built, and the two ways in which Hypothesis supplies them.

A builder asks `Choices` for one small decision at a time, and the answer 0 always means "the simplest thing". Under
`shrinkable`, each decision is a Hypothesis draw, so a plain `@given` shrinks well. A `Tape` reads all of them from one
drawn byte string, which is many times faster; the runner uses that, since it has a shrinker of its own.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import TypeVar

from hypothesis import strategies as st

Item = TypeVar("Item")

TAPE_BYTES = 256
"""A tape is continued by this many bytes at a time."""


class Choices(ABC):
    @abstractmethod
    def below(self, bound: int) -> int:
        """An integer in [0, bound), about uniform."""

    def between(self, low: int, high: int) -> int:
        """An integer in [low, high], both ends included."""
        return low + self.below(high - low + 1)

    def chance(self, probability: float) -> bool:
        """True with this probability, in steps of 1/256. False is the simpler answer."""
        return self.below(256) >= 256 - 256 * probability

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

    def many(self, make: Callable[[], Item], mean: float, at_most: int) -> list[Item]:
        """Call `make` about `mean` times. No count is drawn first, so Hypothesis can delete any one item."""
        items: list[Item] = []
        while len(items) < at_most and (item := self._perhaps(mean / (mean + 1), make)):
            items += item
        return items

    def _perhaps(self, probability: float, make: Callable[[], Item]) -> list[Item]:
        return [make()] if self.chance(probability) else []


class Tape(Choices):
    """Decisions read from a byte string. Past its end come bytes derived from it, or zeros if it holds only zeros."""

    def __init__(self, tape: bytes) -> None:
        self._next_byte = chain(tape, chain.from_iterable(_continuation(tape))).__next__

    def below(self, bound: int) -> int:
        if bound <= 1:
            return 0
        value, span = self._next_byte(), 256
        while span < 8 * bound and span != bound:  # Three spare bits keep the bias small.
            value, span = value << 8 | self._next_byte(), span << 8
        return value * bound // span

    def chance(self, probability: float) -> bool:
        return self._next_byte() >= 256 - 256 * probability


def _continuation(tape: bytes) -> Iterator[bytes]:
    for block in count():
        yield hashlib.shake_128(b"%d:%b" % (block, tape)).digest(TAPE_BYTES) if any(tape) else bytes(TAPE_BYTES)


class _Draws(Choices):
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw

    def below(self, bound: int) -> int:
        return self._draw(st.integers(0, bound - 1)) if bound > 1 else 0

    def _perhaps(self, probability: float, make: Callable[[], Item]) -> list[Item]:
        # A draw of its own marks the item as a unit that the shrinker may delete.
        items: list[Item] = self._draw(_built(lambda pick: Choices._perhaps(pick, probability, make)))
        return items


@st.composite
def _built(draw: st.DrawFn, build: Callable[[Choices], Item]) -> Item:
    return build(_Draws(draw))


def shrinkable(build: Callable[[Choices], Item]) -> st.SearchStrategy[Item]:
    return _built(build)
