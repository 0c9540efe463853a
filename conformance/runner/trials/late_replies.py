"""Tells an implementation that is slow on a stretched case from one that hangs. Neither passes."""

import math
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

from ....strategies.dimensions import Stretch
from ....strategies.family import AnyFamily
from ...protocol.client import Client
from .judging import Trial, run_case
from .shrinker import shrink
from .thresholds import SMALL, is_just_below

STRETCHED_TIMEOUTS = 4
"""A stretched case may take this many time-outs."""
_MOST_LATE_TRIES, _MOST_TRIES = 40, 2000
"""The search for the edge is bounded by tries and not by time, so that a slow start of the adapter cannot cut it."""


Extent = Mapping[str, int]


class TooSlow(NamedTuple):
    """A case goes beyond the value up to which the adapter answers in time."""

    dimension: str
    in_time: int


class _Enough(Exception):
    """Ends the search for the edge."""


class LateReplies:
    """Runs stretched cases. The long waits are paid once for each dimension of an operation.

    A late case is shrunk to the edge of the quick replies, and waited for there. A slow implementation answers, since
    its time grows gradually. One that hangs does not, although it answered a case barely smaller at once.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._in_time: dict[str, dict[str, int]] = defaultdict(dict)
        """By operation, and by each dimension in which the adapter is too slow."""
        self._hangs: set[tuple[str, str]] = set()

    def run(self, family: AnyFamily, case: Any, stretch: Stretch) -> Trial | TooSlow:
        """The trial to judge, which for a hang is of a smaller case."""
        in_time, extent = self._in_time[family.operation.name], family.extent(case)
        for dimension, value in in_time.items():
            if extent.get(dimension, 0) > value:
                return TooSlow(dimension, value)
        key, long = (family.operation.name, stretch.dimension.name), STRETCHED_TIMEOUTS * self._client.timeout
        trial = run_case(self._client, family, case, timeout=None if key in self._hangs else long)
        if not trial.timed_out or key in self._hangs:
            return trial
        edge, quick = self._edge(family, case)
        large = _large(family.extent(edge))
        steps = [step for other in quick if (step := _step(other, large)) is not None]
        slow = TooSlow(stretch.dimension.name, stretch.value // 2)
        if steps or not large:
            trial = trial if edge is case else run_case(self._client, family, edge, timeout=long)
            if trial.outcome is None:
                if trial.timed_out:
                    self._hangs.add(key)
                return trial
            if step := min(filter(None, steps), key=len, default=None):
                slow = TooSlow(step[0], large[step[0]] - 1)
        in_time[slow.dimension] = slow.in_time
        return slow

    def _edge(self, family: AnyFamily, late: Any) -> tuple[Any, list[Extent]]:
        """The least large case that gets no quick reply, and the extents of the cases that did get one."""
        client = self._client
        support = client.greeting.operations[family.operation.name]
        short = min(client.short_timeout, client.timeout / STRETCHED_TIMEOUTS)
        lates, tries = [(late, _large(family.extent(late)))], count(1)
        quick: list[Extent] = []

        def is_late(case: Any) -> bool:
            large = lates[-1][1]
            if len(lates) > _MOST_LATE_TRIES or next(tries) > _MOST_TRIES or not large:
                raise _Enough
            if not family.valid(case) or family.beyond(case, support):
                return False
            extent = family.extent(case)
            if all(extent[name] >= value for name, value in large.items()):
                return False
            trial = run_case(client, family, case, timeout=short)
            if trial.timed_out:
                lates.append((case, _large(extent)))
            elif trial.outcome is not None:
                quick.append(extent)
            return trial.timed_out

        with suppress(_Enough):
            shrink(late, family.size, family.smaller, is_late, math.inf)
        return lates[-1][0], quick


def _large(extent: Extent) -> Extent:
    return {name: value for name, value in extent.items() if value > SMALL}


def _step(other: Extent, large: Extent) -> list[str] | None:
    """The dimensions in which the other case is smaller, if it is only barely so in each."""
    lower = [name for name, value in large.items() if other[name] < value]
    return lower if all(is_just_below(other[name], large[name]) for name in lower) else None
