"""A run in this process, without pytest, for trying many implementations on the same cases."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import msgspec

from anfcheck.conformance.reports.model import Report
from anfcheck.conformance.runner.planning.job import Item, plan
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.running.scoreboard import Scoreboard
from anfcheck.conformance.runner.running.worker import Worker
from anfcheck.conformance.runner.trials.generation import Examine, Generated, Search, Stop
from anfcheck.conformance.runner.trials.results import Found, Result

_CASES: dict[bytes, list[Generated]] = {}
"""No case depends on a reply, so each batch is generated once."""


Sieve = Callable[[Item, Examine], Examine]
"""Given how an item's cases are examined, gives what is done with them instead."""


def forget_cases() -> None:
    _CASES.clear()


class _Remembered(Search):
    def __init__(
        self, search: Search, key: bytes, sieve: Callable[[Examine], Examine], is_over: Callable[[], bool]
    ) -> None:
        self._search, self._key, self._sieve, self._is_over = search, key, sieve, is_over

    def run(self, examine: Examine, seconds: float = 0) -> bool:
        if self._key not in _CASES:
            _CASES[self._key] = self._search.cases()
        examine = self._sieve(examine)
        with suppress(Stop):
            for generated in _CASES[self._key]:
                examine(generated)
                if self._is_over():
                    return False
            return True
        return False


def hunt(
    settings: Settings,
    is_over: Callable[[list[Found]], bool] = lambda found: False,
    shrinks: bool = True,
    sieve: Sieve = lambda item, examine: examine,
) -> Report:
    """The run's report. It ends once `is_over` holds of the failures found."""
    job = plan(settings, workers=1)
    scoreboard = Scoreboard(job, "run")
    found: list[Found] = []

    def receive(result: Result) -> None:
        scoreboard.add(result)
        if isinstance(result, Found):
            found.append(result)

    worker = Worker(job, receive, shrinks)
    try:
        for item in job.items:
            if is_over(found):
                break
            search = None
            if item.batch and not item.batch.seconds:
                real = worker.search(item)
                key = msgspec.json.encode([item, settings.seed, real.support])
                search = _Remembered(real, key, partial(sieve, item), lambda: is_over(found))
            worker.run(item, search=search)
    finally:
        worker.close(interrupted=is_over(found))
    return scoreboard.report()
