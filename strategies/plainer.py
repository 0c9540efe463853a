"""The shrinking moves that suit any plain data: fewer items, defaults, less nesting and lower numbers.

A case can be large, so the tries on a list grow only with the logarithm of its length.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from msgspec import NODEFAULT, Struct
from msgspec.structs import astuple, fields, replace

from .reduce import chunks, lower, replaced, spread

Item = TypeVar("Item")

FEW = 16
"""A list of up to this many items is tried item by item."""
_SAMPLE = 4
"""Of a longer list, so many items are tried, and so many runs of each width."""
_SHALLOW = 8
"""A record that nests deeper than this is not searched level by level."""


def cuts(length: int) -> Iterator[range]:
    """Runs of positions to try removing, the longest first."""
    return chunks(length, _SAMPLE if length > FEW else None)


def fewer(items: Sequence[Item]) -> Iterator[tuple[Item, ...]]:
    return ((*items[: cut.start], *items[cut.stop :]) for cut in cuts(len(items)))


def some(items: Sequence[Item]) -> Sequence[Item]:
    """The items to try one by one."""
    return spread(items, _SAMPLE if len(items) > FEW else None)


@dataclass(frozen=True)
class Plainer:
    """Gives the variants of a value that differ from it in one place, at any depth. They need not be valid.

    It leaves alone each field that it is not told of. So an id is not taken for a number that may be lowered.
    """

    parts: Container[str]
    """The fields that may take their default, lose items, or hold a plainer record."""
    numbers: Container[str] = ()
    """The fields whose integers may be lowered as well."""
    lowered: Callable[[int], Iterable[int]] = lower

    def __call__(self, value: Any, is_number: bool = False) -> Iterator[Any]:
        if isinstance(value, Struct):
            yield from self._records(value)
        elif isinstance(value, dict):
            yield from map(dict, fewer(list(value.items())))
            for key in some(list(value)):
                yield from (value | {key: item} for item in self(value[key], is_number))
        elif isinstance(value, tuple):
            yield from fewer(value)
            for at in some(range(len(value))):
                yield from (replaced(value, at, item) for item in self(value[at], is_number))
        elif is_number and isinstance(value, int):
            yield from map(type(value), self.lowered(value))

    def _records(self, record: Struct) -> Iterator[Any]:
        path = _deepest_path(record)
        yield from (path[-levels] for levels in lower(len(path), 1))
        if len(path) > _SHALLOW:
            return
        for name, default in _defaults(type(record)).items():
            if name in self.parts or name in self.numbers:
                value = getattr(record, name)
                if default not in (NODEFAULT, value):
                    yield replace(record, **{name: default})
                yield from (replace(record, **{name: plain}) for plain in self(value, name in self.numbers))


@cache
def _defaults(kind: type[Struct]) -> dict[str, Any]:
    return {field.name: field.default for field in fields(kind)}


def _deepest_path(record: Struct) -> list[Struct]:
    """The record, one of its own class that it lists, one that this lists, and so on, as far as any such path goes."""
    paths = [[record]]
    for path in paths:
        listed = (item for value in astuple(path[-1]) if isinstance(value, tuple) for item in value)
        paths += ([*path, item] for item in listed if type(item) is type(record))
    return paths[-1]
