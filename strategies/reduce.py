"""Building blocks for each family's `smaller`."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def chunks(length: int) -> Iterator[range]:
    """Stretches of positions to try removing: all of them, then halves, quarters and so on, down to single ones."""
    width = length
    while width:
        for end in range(length, 0, -width):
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
