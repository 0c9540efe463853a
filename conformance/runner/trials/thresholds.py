"""The size from which a case fails, where that is what shrinking has found."""

from collections.abc import Iterable
from typing import Any

from ....strategies.family import AnyFamily
from ...formats.failure import Threshold

SMALL = 15
"""A case that goes no further than this in a dimension may well need that much just to show an ordinary bug."""
_MOST_NAMED = 3


def is_just_below(value: int, other: int) -> bool:
    return other - max(1, other // 8) <= value < other


def thresholds(
    family: AnyFamily, failing: Any, passing: Iterable[Any], minimal: bool, cured: Iterable[Any] = ()
) -> tuple[Threshold, ...]:
    """The dimensions in which a shrunk case is still large, while one of its variants passed just below it.

    That variant must not have lost a feature, which could as well be why it passed. Nor may the case be as large once
    a workaround has `cured` it. If shrinking ran out of time, only a step of one at a power of two is believed.
    """
    as_cured = [family.extent(case) for case in cured]
    large = {name: value for name, value in family.extent(failing).items() if value > SMALL}
    large = {name: value for name, value in large.items() if all(extent[name] < value for extent in as_cured)}
    features = set(family.features(failing)) if large else set()
    extents = [family.extent(case) for case in passing if features.issubset(family.features(case))] if large else []
    found = []
    for name, value in large.items():
        below = [extent[name] for extent in extents if is_just_below(extent[name], value)]
        if below and (minimal or max(below) == value - 1):
            found.append(Threshold(name, value, max(below)))
    round_ones = [one for one in found if 1 in (one.fails_from.bit_count(), (one.fails_from - 1).bit_count())]
    return tuple(round_ones or (found if minimal else ()))[:_MOST_NAMED]
