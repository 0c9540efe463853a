"""The earlier requests that a failure needs, such as the one whose cached answer it gets: as a thing to shrink."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice, product
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from ....strategies.family import AnyFamily, Size
from ....strategies.reduce import lower, replaced, shorter
from ...common import catalog
from ...formats.failure import Earlier
from ...protocol.history import Entry

_PAIRED = 6
"""How many of the boldest variants of two cases are tried in every combination."""


class Series(NamedTuple):
    """What a fresh process is sent: the earlier cases, then the one that is judged."""

    earlier: tuple[Earlier, ...]
    case: Any


def from_history(entries: Iterable[Entry]) -> tuple[Earlier, ...]:
    return tuple(
        Earlier(family, msgspec.json.decode(text, type=catalog.family(family).case_type), len(list(repeats)))
        for (family, text), repeats in groupby(entries)
    )


def size(family: AnyFamily, series: Series) -> Size:
    earlier = series.earlier
    sizes = [family.size(series.case), *(catalog.family(one.family).size(one.case) for one in earlier)]
    numbers = [number for one in sizes for number in one]
    return len(earlier), sum(one.times for one in earlier), sum(one[0] for one in sizes), *numbers


def smaller(family: AnyFamily, series: Series) -> Iterator[Series]:
    earlier, case = series
    if len(earlier) > 1:  # Perhaps only the number of requests matters.
        yield Series((Earlier(family.id, case, sum(one.times for one in earlier)),), case)
    yield from (Series(fewer, case) for fewer in shorter(earlier))
    for position, one in enumerate(earlier):
        for times in lower(one.times, 1):
            yield Series(replaced(earlier, position, replace(one, times=times)), case)
        for changed, variant in _variants(catalog.family(one.family), one.case, family, case):
            yield Series(replaced(earlier, position, replace(one, case=changed)), variant)
    yield from (Series(earlier, variant) for variant in family.smaller(case))


def _variants(its_family: AnyFamily, earlier: Any, family: AnyFamily, case: Any) -> Iterator[tuple[Any, Any]]:
    """Smaller pairs. A cache mistakes one case for another only while they are alike, so both change at once too."""
    if its_family is family:
        yield from zip(family.smaller(earlier), family.smaller(case), strict=False)
        yield from product(islice(family.smaller(earlier), _PAIRED), islice(family.smaller(case), _PAIRED))
        yield from ((variant, case) for variant in family.smaller(case))
    yield from ((variant, case) for variant in its_family.smaller(earlier))
