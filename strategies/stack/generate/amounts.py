"""How many of each thing a case has, and how high its ids are."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

from ....oracle.stack.model import StackRequest
from ...choices import Choices, Item
from ...dimensions import Dimension
from ...operation import Support
from ..dimensions import MAGNITUDES
from ..numbers import ID_KINDS, NARROW_ID, IdKind, numbers_of, renamed

ORDINARY = 16
"""The highest count in a case that does not stretch it."""

# Until `with_magnitudes` changes them, no two kinds of sender or tensor share an id. So one taken for another shows.
DIRECT_SENDERS = range(10, NARROW_ID, 2)
MAPPED_SENDERS = range(11, NARROW_ID, 2)
CARRIED_TENSORS = range(30, NARROW_ID, 3)
PINNED_TENSORS = range(31, NARROW_ID, 3)
NEW_WEIGHTS = range(32, NARROW_ID, 3)


def allowed(support: Support, dimension: Dimension, wanted: int) -> int:
    """`wanted`, or as much of it as the adapter's features and limits allow."""
    if not all(map(support.has, dimension.needs)):
        return 0
    return support.cap(dimension.limit, wanted)


def few(pick: Choices, tail: float = 0.04) -> int:
    """Mostly 1 to 3, and with probability `tail` more. What a stretched case does not stretch stays small."""
    if pick.stretch:
        return pick.among((1, 1, 1, 2))
    return pick.size(4, ORDINARY) if pick.chance(tail) else pick.among((1, 1, 1, 2, 2, 3))


def how_many(pick: Choices, support: Support, dimension: Dimension, probability: float, tail: float = 0.04) -> int:
    """What the case stretches the dimension to; otherwise a few with this probability, or none."""
    if not allowed(support, dimension, 1):
        return 0
    wanted = pick.stretched(dimension) or (few(pick, tail) if pick.chance(probability) else 0)
    return allowed(support, dimension, wanted)


def rather_last(pick: Choices, items: Sequence[Item]) -> Item:
    """Any item. Of many it is often the last, since that is the one for which a fixed table has no room."""
    return items[-1] if len(items) > 4 and pick.chance(0.5) else pick.among(items)


def with_magnitudes(pick: Choices, support: Support, request: StackRequest) -> StackRequest:
    """The request with its final ids. Those of one kind may be high, and none is above the adapter's limit."""
    raised = pick.among(ID_KINDS) if pick.chance(0.3 if pick.stretch else 0.1) else None
    for kind, dimension in MAGNITUDES.items():
        most = support.cap(dimension.limit, dimension.most if pick.stretch and support.has("wide-ids") else NARROW_ID)
        if not all(map(support.has, dimension.needs)):
            continue
        if kind == raised or pick.stretched(dimension):
            request = _with_highest(pick, request, kind, min(most, pick.stretched(dimension) or pick.size(1, most)))
        if dimension.limit in support.limits and max(numbers_of(request).ids[kind], default=0) > most:
            request = _with_highest(pick, request, kind, most)
    return request


def _with_highest(pick: Choices, request: StackRequest, kind: IdKind, highest: int) -> StackRequest:
    old = sorted(set(numbers_of(request).ids[kind]))
    new = pick.shuffled(islice(_lookalikes(highest), len(old)))
    return renamed(request, kind, dict(zip(old, new, strict=True)).__getitem__)


def _lookalikes(highest: int) -> Iterator[int]:
    """Distinct ids from the highest down, each followed by what is left of it without its top bit.

    So an actor that keeps too few bits of an id takes two of them for one. If they run out, higher ones follow.
    """
    given: set[int] = set()
    for id in range(highest, -1, -1):
        for one in (id, id - (1 << id.bit_length() >> 1)):
            if one not in given:
                given.add(one)
                yield one
    yield from count(highest + 1)
