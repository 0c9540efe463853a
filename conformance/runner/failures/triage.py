"""Which failures are worth shrinking, and when a broken adapter is not worth asking again."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Set
from typing import Literal

from ...formats.failure import Failure
from .grouping import essential

_REPEAT_SHARE = 0.4
"""In a time-limited run, the most time that goes to shrinking failures which resemble one already shrunk."""
_SHRINKING_SHARE = 0.5
"""In a time-limited run, the most time that goes to all shrinking and experiments."""
_PATIENCE = {"hang": 4, "flood": 2, "crash": 10, "malformed": 10}
"""A counted run gives up on a family after this many failures of a kind that costs a time-out or a restart, if they
are most of its cases."""
_LOST_SECONDS = 60
"""It also gives up once those many failures have cost this long."""
_PLURALS = {"hang": "hangs", "flood": "endless replies", "crash": "crashes", "malformed": "malformed replies"}


class Triage:
    """A counted run shrinks the first failure of each property and kind. A time-limited one is thorough."""

    def __init__(self, duration: float | None) -> None:
        self._duration = duration or math.inf
        self._thorough = duration is not None
        self.spent = 0.0
        """The seconds that went to shrinking and experiments."""
        self._started = time.monotonic()
        self._smallest: dict[tuple[str, str], dict[frozenset[str], int]] = defaultdict(dict)
        """By property and kind, then by the features that remained, the size of the smallest repro."""
        self._seconds_on_repeats = 0.0
        self._seconds: dict[tuple[str, str], float] = defaultdict(float)
        """By property and kind, the time that all its shrinking has taken."""
        self._unshrunk: set[tuple[str, str]] = set()
        """The properties and kinds with a failure that there was no time to shrink."""

    def seconds_left(self) -> float:
        """Of a time-limited run, which lasts longer if shrinking has overrun its part."""
        overrun = max(0, self.spent - _SHRINKING_SHARE * self._duration)
        return self._started + self._duration + overrun - time.monotonic()

    def seconds_for(self, most: float, new: bool) -> float:
        """How long to shrink one failure. It takes at most half of what is left for shrinking, to spare the next."""
        unspent = max(0, _SHRINKING_SHARE * self._duration - self.spent)
        return min(most, unspent / 2, max(self.seconds_left(), most / 4 if new else 0))

    def leave_unshrunk(self, property: str, kind: str) -> None:
        self._unshrunk.add((property, kind))

    def sort(self, property: str, kind: str, features: Set[str]) -> Literal["new", "repeat", "drop"]:
        """A repeat has all the features of an earlier repro. It probably shows that bug again, but may hide another."""
        if (property, kind) in self._unshrunk:
            return "drop"
        earlier = self._smallest[property, kind]
        if not self._thorough:
            return "drop" if earlier else "new"
        if not any(needed <= features for needed in earlier):
            return "new"
        # Each kind has an equal part of the allowance, or the commonest would use it all.
        allowance = _REPEAT_SHARE * (time.monotonic() - self._started)
        has_time = self._seconds_on_repeats < allowance and self._seconds[property, kind] < allowance / len(
            self._smallest
        )
        return "repeat" if has_time else "drop"

    def record(self, failure: Failure, seconds: float = 0, repeat: bool = False) -> bool:
        """Note a shrunk failure, and say whether it is the first or the smallest with its features."""
        self._seconds_on_repeats += seconds if repeat else 0
        self._seconds[failure.property, failure.violation.kind] += seconds
        earlier, features = self._smallest[failure.property, failure.violation.kind], essential(failure)
        if features in earlier and earlier[features] <= failure.size:
            return False
        earlier[features] = failure.size
        return True


class Breakages:
    """The new crashes, hangs and the like of a counted run. The adapter is restarted, until that costs too much."""

    def __init__(self) -> None:
        self.has_hung = False
        self._cases: Counter[str] = Counter()
        self._broken: dict[str, Counter[str]] = defaultdict(Counter)
        self._seconds: dict[str, float] = defaultdict(float)
        self._restarting = ""
        """The family whose last case broke the adapter. The next case pays for the restart."""

    def count(self, family: str, kind: str, seconds: float) -> None:
        """One case, with the kind of its unexcused failure of `answers`, if it has one."""
        broke = kind in _PATIENCE
        self._cases[family] += 1
        self._broken[family][kind] += broke
        self._seconds[self._restarting or (family if broke else "")] += seconds
        self._restarting = family if broke else ""
        self.has_hung |= kind == "hang"

    def given_up(self, family: str) -> str:
        for kind, patience in _PATIENCE.items():
            broken = self._broken[family][kind]
            if broken >= patience and (2 * broken > self._cases[family] or self._seconds[family] > _LOST_SECONDS):
                return f"stopped early, after too many {_PLURALS[kind]} of the adapter"
        return ""
