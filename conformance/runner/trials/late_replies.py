"""Tells an implementation that is slow on a stretched case from one that hangs. Neither passes."""

import math
from contextlib import suppress
from typing import Any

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


class _Enough(Exception):
    """Ends the search for the edge."""


class LateReplies:
    """Runs stretched cases. What a late reply means is found out once for each dimension of an operation."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.ceilings: dict[tuple[str, str], int] = {}
        """By operation and dimension, where the adapter is too slow: the value up to which it answers in time."""
        self._hangs: set[tuple[str, str]] = set()

    def run(self, family: AnyFamily, case: Any, stretch: Stretch) -> Trial | None:
        """The trial to judge, which for a hang is of a smaller case; or None, if the case is too slow to judge."""
        key, long = (family.operation.name, stretch.dimension.name), STRETCHED_TIMEOUTS * self._client.timeout
        if stretch.value > self.ceilings.get(key, stretch.value):
            return None
        trial = run_case(self._client, family, case, timeout=None if key in self._hangs else long)
        if not trial.timed_out or key in self._hangs:
            return trial
        # A slow implementation answers at the edge of the quick replies, since its time grows gradually. One that
        # hangs gives no reply on a small case, or on a case barely larger than one that it answered at once.
        edge, value, quick = self._edge(family, case, stretch.dimension.name)
        if value <= SMALL or is_just_below(quick, value):
            trial = trial if edge is case else run_case(self._client, family, edge, timeout=long)
            if trial.outcome is None:
                if trial.timed_out:
                    self._hangs.add(key)
                return trial
            quick = value
        self.ceilings[key] = quick or value // 2
        return None

    def _edge(self, family: AnyFamily, late: Any, dimension: str) -> tuple[Any, int, int]:
        """The case least in this dimension that gets no quick reply, its value, and the next value below that does."""
        client = self._client
        support = client.greeting.operations[family.operation.name]
        short = min(client.short_timeout, client.timeout / STRETCHED_TIMEOUTS)
        lates, quicks = [(late, family.extent(late)[dimension])], [0]

        def is_late(case: Any) -> bool:
            if len(lates) > _MOST_LATE_TRIES or len(quicks) > _MOST_TRIES:
                raise _Enough
            if not family.valid(case) or family.beyond(case, support):
                return False
            if (value := family.extent(case)[dimension]) >= lates[-1][1]:
                return False
            trial = run_case(client, family, case, timeout=short)
            if trial.timed_out:
                lates.append((case, value))
            else:
                quicks.append(value if trial.outcome is not None else 0)
            return trial.timed_out

        with suppress(_Enough):
            shrink(late, family.size, family.smaller, is_late, math.inf)
        edge, value = lates[-1]
        return edge, value, max((one for one in quicks if one < value), default=0)
