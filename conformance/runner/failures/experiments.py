"""Does a failure need the features that it seems to? Shrink some of its cases, and see if one fails without them."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from ...protocol.client import Client
from ..trials.judging import run_case
from ..trials.shrinker import shrink
from .repro import FailedTrial

_TRIES = 60
"""The most cases that one experiment sends."""
_FIRST_FAILURES = 4
"""Of each property and kind, these are taken, and then the 8th, the 16th and so on."""


class _Over(Exception):
    """Ends the shrinking."""


class Experiments:
    """All together they take at most `seconds`, and send two experiments' cases and `share` of the run's own."""

    def __init__(self, client: Client, seconds: float, share: float) -> None:
        self._client, self._seconds, self._share = client, seconds, share
        self._failures: Counter[tuple[str, str]] = Counter()
        self._sent = 0

    def is_due(self, failed: FailedTrial, cases_run: int) -> bool:
        """Whether this failure is one of the sample."""
        if self._seconds <= 0 or self._sent > _TRIES + self._share * cases_run:
            return False
        key = failed.property, failed.violation.kind
        self._failures[key] += 1
        return self._failures[key] <= _FIRST_FAILURES or self._failures[key].bit_count() == 1

    def escape(
        self, failed: FailedTrial, is_covered: Callable[[FailedTrial], bool], seconds: float
    ) -> FailedTrial | None:
        """The same failure on a smaller case that is not covered, if one is soon found."""
        family, client = failed.judges.family, self._client
        support = client.greeting.operations[family.operation.name]
        started, last, escaped = time.monotonic(), self._sent + _TRIES, None

        def still_fails(case: Any) -> bool:
            nonlocal escaped
            if not family.valid(case) or family.beyond(case, support):
                return False
            self._sent += 1
            client.take_stderr()
            again = failed.on(run_case(client, family, case), client.take_stderr())
            if again and not is_covered(again):
                escaped = again
            if escaped or self._sent >= last:
                raise _Over
            return again is not None

        with contextlib.suppress(_Over):
            shrink(failed.trial.case, family.size, family.smaller, still_fails, min(seconds, self._seconds))
        self._seconds -= time.monotonic() - started
        return escaped
