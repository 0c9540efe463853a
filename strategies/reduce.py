"""Building blocks for each family's `smaller`."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Move(Generic[Item]):
    """A variant that says what it takes away, in names that stay the same while the rest of the case shrinks.

    If the failure goes with these things, it needs one of them. So the shrinker tries no later move that takes them
    all away again, which spares an adapter most of its calls.
    """

    takes: frozenset[Hashable]
    make: Callable[[], Item | None]
    """None if the move turns out not to be possible."""


def made(variant: Item | Move[Item]) -> Item | None:
    return variant.make() if isinstance(variant, Move) else variant


@dataclass(frozen=True)
class Passes(Generic[Item]):
    """Variants in groups, for a `smaller` whose later moves are worth trying only once the earlier ones are spent.

    The shrinker finishes one pass before it takes the next, and starts again from the first when the case has lost a
    main part. Every case of a family must have the same passes.
    """

    passes: Sequence[Callable[[], Iterable[Item | Move[Item]]]]
    keeps: Callable[[Item], bool] = lambda variant: True
    """A costly test that each variant must pass. The shrinker spares it the variants that it skips."""

    def __iter__(self) -> Iterator[Item]:
        every: Iterator[Item | None] = (made(variant) for variants in self.passes for variant in variants())
        return (variant for variant in every if variant is not None and self.keeps(variant))


def in_passes(smaller: Callable[[Item], Iterable[Item]], case: Item) -> Passes[Item]:
    """The variants of any `smaller`, as one pass if it has none of its own."""
    variants = smaller(case)
    return variants if isinstance(variants, Passes) else Passes([lambda: smaller(case)])


def spread(items: Sequence[Item], most: int | None) -> Sequence[Item]:
    """All the items or, if there are more than `most`, that many at even distances, with the first and the last."""
    if most is None or len(items) <= most:
        return items
    return [items[step * (len(items) - 1) // (most - 1)] for step in range(most)]


def chunks(length: int, most: int | None = None) -> Iterator[range]:
    """Stretches of positions to try removing: all of them, then halves, quarters and so on, down to single ones.

    With `most`, there are only that many of each width, so that a stretched case costs a logarithm of its length.
    """
    width = length
    while width:
        for end in spread(range(length, 0, -width), most):
            yield range(max(0, end - width), end)
        width = (width + 1) // 2 if width > 1 else 0


def shorter(items: Sequence[Item]) -> Iterator[tuple[Item, ...]]:
    """The sequence without each of its `chunks` in turn."""
    for chunk in chunks(len(items)):
        yield (*items[: chunk.start], *items[chunk.stop :])


def replaced(items: Sequence[Item], position: int, item: Item) -> tuple[Item, ...]:
    return (*items[:position], item, *items[position + 1 :])


def lower(value: int, floor: int = 0) -> Iterator[int]:
    """Integers from `floor` towards `value`, without it, in halving steps."""
    distance = value - floor
    while distance:
        yield value - distance
        distance = abs(distance) // 2 * (1 if distance > 0 else -1)


def bisecting(value: int) -> Iterator[int]:
    """Integers nearer to 0, such that shrinking by them is a binary search: one try for each bit of the value.

    Each is the value with one of its bits cleared and all below that set. The smaller value that a success gives has
    the same variants for its higher bits, and the shrinker knows that those were refused.
    """
    sign, size = (-1, -value) if value < 0 else (1, value)
    ones = [(1 << bits) - 1 for bits in (0, 1, 2, 4, 8, 16, 24)]
    cleared = [(size >> bit << bit) - 1 for bit in reversed(range(size.bit_length())) if size >> bit & 1]
    if value < 0:
        yield size
    yield from (sign * less for less in sorted({*ones, *cleared}) if less < size)
