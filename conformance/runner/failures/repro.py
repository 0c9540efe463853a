"""From a failing trial to a repro: shrunk, confirmed in a fresh process, and with its workaround."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import tee
from typing import Any

from ....strategies.family import AnyFamily
from ...common import catalog
from ...formats.cases import StoredCase
from ...formats.failure import SWITCH, Earlier
from ..trials.judging import Request, Trial
from ..trials.sending import Sender
from ..trials.shrinker import shrink
from ..trials.thresholds import thresholds
from . import earlier
from .earlier import Series
from .failed import FLAKY_TRIES, FailedTrial, attempt
from .workarounds import Workaround, offered, with_all

_CONFIRMATIONS = 4
_HISTORY_SECONDS = 10.0
"""The search for the earlier requests that a failure needs has at least this long, since it cannot replay without."""
_KEPT_PASSING = 100
_RERUN_SECONDS = 1.0
"""A series of reruns stops early after this long, so that hangs and slow adapters stay affordable."""
_MOST_CURES = 6
"""Each costs a request on every later case of the bug."""


class Reducer:
    """Makes the repro of one failure on a live adapter. Its seconds include the restart that confirms the repro."""

    def __init__(self, sender: Sender, first: FailedTrial, seconds: float) -> None:
        self._sender, self._client, self._first, self._family = sender, sender.client, first, first.judges.family
        confirming = self._client.seconds_to_greet + 2 * self._client.slowest_reply + _RERUN_SECONDS
        self._deadline = time.monotonic() + max(seconds / 2, seconds - confirming)
        self._runs, self._is_steady = 0, True
        self._on_the_way: list[FailedTrial] = []
        """The ever smaller failures that shrinking has found."""

    def reduce(self, start: Request | None = None, in_force: Sequence[Workaround] = ()) -> StoredCase:
        """The failure is that of `start` with the workarounds `in_force`. They are applied to every smaller case too,
        so that shrinking cannot slide to their bugs."""
        first = self._first
        if first.trial.after:
            return self._shrunk_in_fresh_processes(first)
        # With the full time-out, since a new client does not know yet how slow its adapter's first reply is.
        self._is_steady = self._again(first, first.trial.request, short_wait=first.trial.timed_out) is not None
        if not self._is_steady and (series := self._with_history(first)):
            return self._shrunk_in_fresh_processes(series)

        best, notes = self._shrunk(start or first.trial.request, in_force)
        confirmations = self._confirm(best)
        if self._is_steady and not confirmations[0]:  # Earlier requests mattered, or the short time-out misled us.
            repeated = next(filter(None, confirmations), None)
            series = self._with_history(repeated) if repeated else self._last_that_fails_alone()
            if series := series or self._with_history(first):
                return self._shrunk_in_fresh_processes(series)
        if not any(confirmations) and best is not first:  # Only the first case is sure.
            return self._repro(first, self._confirm(first))
        return self._repro(best, confirmations, **notes)

    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def _shrunk(self, start: Request, in_force: Sequence[Workaround]) -> tuple[FailedTrial, dict[str, Any]]:
        """The smallest failure, and what was found out about it."""
        family, best, passing = self._family, self._first, deque[Any](maxlen=_KEPT_PASSING)
        workarounds = list(offered(family, self._client.greeting).values()) if self._is_steady else []

        def requests(cases: Iterable[Any]) -> Iterator[Request]:
            return (with_all(in_force, Request(case, start.switch)) for case in cases if self._may_send(family, case))

        def still_fails(case: Any) -> bool:
            nonlocal best
            for request in requests([case]):
                reruns = self._reruns(self._first, request, 1 if self._is_steady else FLAKY_TRIES, short_wait=True)
                if failed := next(filter(None, reruns), None):
                    self._on_the_way.append(best := failed)
                    return True
                passing.append(case)
            return False

        shrunk = shrink(
            start.case,
            family.size,
            lambda case: family.smaller_after(case, best.trial.outcome),
            still_fails,
            max(self._seconds_left() / 2, self._seconds_left() - len(workarounds) * self._client.slowest_reply),
            expect=lambda cases: self._sender.expect(requests(cases) if self._is_steady else None),
        )
        if best.trial.switch and workarounds and not self._again(best, Request(best.trial.case), short_wait=True):
            # It needs its switch to fail. A request has only one, so any other would seem to be a cure.
            workarounds = [one for one in workarounds if not one.name.startswith(SWITCH)]
        cures, plain = self._cures(best, workarounds), Request(shrunk.best, start.switch)
        # The workarounds of other bugs are taken out again if the case needs none of them to fail, nor to be cured.
        if cures and plain != best.trial.request and (alone := self._again(best, plain, short_wait=True)):
            same = self._cures(alone, list(cures))
            best, cures = (alone, same) if len(same) == len(cures) else (best, cures)
        limits = thresholds(family, best.trial.case, passing, shrunk.minimal, cures.values())
        return best, {"minimal": shrunk.minimal, "thresholds": limits, "cures": list(cures)}

    def _cures(self, failed: FailedTrial, workarounds: Sequence[Workaround]) -> dict[Workaround, Any]:
        """The first under which the case passes, with what they make of it. One is enough beside an error."""
        request, cures = failed.trial.request, dict[Workaround, Any]()
        changes: Iterator[tuple[Workaround, Request]]
        changes = ((one, new) for one in workarounds if self._seconds_left() > 0 and (new := one.apply(request)))
        while len(cures) < (1 if failed.error else _MOST_CURES) and (change := next(changes, None)):
            (workaround, changed), (changes, later) = change, tee(changes)
            self._runs += 1
            self._sender.expect(one for _, one in later)
            tried = attempt(self._sender, failed.judges, changed, failed.trial)
            if tried and tried.is_free_of(failed.symptom):
                cures[workaround] = changed.case
        return cures

    def _last_that_fails_alone(self) -> FailedTrial | None:
        """Bisects the way for the last case that fails in a fresh process too. None if not even the first does."""
        best, way = self._fresh(self._first, Series((), self._first.trial.case)), self._on_the_way[:-1]
        while best and way and self._seconds_left() > 0:
            middle = len(way) // 2
            found = self._fresh(way[middle], Series((), way[middle].trial.case))
            best, way = (found, way[middle + 1 :]) if found else (best, way[:middle])
        return best

    def _with_history(self, failed: FailedTrial) -> FailedTrial | None:
        """The failure again, in a fresh process that is first sent the end of what the old one was sent."""
        history, case = failed.trial.history(), failed.trial.case
        deadline = time.monotonic() + max(self._seconds_left(), _HISTORY_SECONDS)
        length = 0
        while length < len(history) and time.monotonic() < deadline:
            length = 4 * length or 1
            if found := self._fresh(failed, Series(earlier.from_history(history[-length:]), case)):
                by_chance = any(self._fresh(failed, Series((), case)) for _ in range(_CONFIRMATIONS))
                return None if by_chance else self._fresh(failed, Series(found.trial.after, case))
        return None

    def _shrunk_in_fresh_processes(self, first: FailedTrial) -> StoredCase:
        """Shrink a case together with its earlier ones. Each try costs a start of the adapter."""
        family, self._is_steady = self._family, True

        def still_fails(series: Series) -> FailedTrial | None:
            cases = [(family, series.case), *((catalog.family(one.family), one.case) for one in series.earlier)]
            return self._fresh(first, series) if all(self._may_send(of, case) for of, case in cases) else None

        start, seconds = Series(first.trial.after, first.trial.case), self._seconds_left()
        shrunk = shrink(start, partial(earlier.size, family), partial(earlier.smaller, family), still_fails, seconds)
        return self._repro(best := shrunk.failure or first, self._confirm(best), minimal=shrunk.minimal)

    def _may_send(self, family: AnyFamily, case: Any) -> bool:
        support = self._client.greeting.operations[family.operation.name].at_most()
        return family.valid(case) and not family.beyond(case, support)

    def _repro(
        self, best: FailedTrial, reruns: Sequence[FailedTrial | None], cures: Sequence[Workaround] = (), **notes: Any
    ) -> StoredCase:
        failed = list(filter(None, reruns))
        if not all(reruns):
            notes["flaky"] = f"did so in {len(failed)} of {len(reruns)} reruns in a fresh process"
        elif not self._is_steady:
            notes["flaky"] = "passed, or failed otherwise, on one rerun"
        elif cures:  # A case that fails only at times would pass under any change.
            notes |= {"workaround": cures[0].name, "passes": cures[0].words}
            notes["also"] = {one.name: one.words for one in cures[1:]}
        return (failed or [best])[0].stored(self._client.greeting.name, self._first, shrink_runs=self._runs, **notes)

    def _confirm(self, failed: FailedTrial) -> list[FailedTrial | None]:
        self._client.stop()
        times = _CONFIRMATIONS if self._is_steady else FLAKY_TRIES
        return list(self._reruns(failed, failed.trial.request, times, short_wait=False))

    def _fresh(self, like: FailedTrial, series: Series) -> FailedTrial | None:
        self._client.stop()
        return self._again(like, Request(series.case, like.trial.switch), short_wait=False, after=series.earlier)

    def _reruns(
        self, like: FailedTrial, request: Request, times: int, short_wait: bool
    ) -> Iterator[FailedTrial | None]:
        deadline = time.monotonic() + _RERUN_SECONDS
        for _ in range(times):
            yield self._again(like, request, short_wait, like.trial.after)
            if time.monotonic() > deadline:
                return

    def _again(
        self, like: FailedTrial, request: Request, short_wait: bool, after: tuple[Earlier, ...] = ()
    ) -> FailedTrial | None:
        self._runs += 1
        return like.on(*self._sender.run(like.judges.family, request, like.trial, short_wait, after))


def reduce_each_bug(sender: Sender, first: FailedTrial, seconds: float) -> Iterator[StoredCase]:
    """A repro, and another for as long as the case still fails with the workarounds of those so far."""
    untried, in_force, failures = offered(first.judges.family, sender.client.greeting), list[Workaround](), [first]
    while failures:
        yield (repro := Reducer(sender, failures[0], seconds).reduce(first.trial.request, in_force))
        if repro.failure is None or repro.failure.workaround not in untried:
            return
        in_force.append(untried.pop(repro.failure.workaround))
        changed = attempt(sender, first.judges, with_all(in_force, first.trial.request), first.trial)
        failures = sorted(changed.failures if changed else (), key=lambda one: one.signature != first.signature)


def reduce_recorded(first: FailedTrial, implementation: str, seconds: float) -> StoredCase:
    """Shrink an artefact together with the answer that it holds."""
    family, smaller = first.judges.family, first.judges.family.smaller_recorded
    assert smaller is not None and first.trial.outcome is not None
    shrunk = shrink(
        (first.trial.case, first.trial.outcome),
        lambda pair: family.size(pair[0]),
        lambda pair: smaller(*pair),
        lambda pair: family.valid(pair[0]) and first.on(Trial(*pair)),
        seconds,
    )
    best: FailedTrial = shrunk.failure or first
    return best.stored(implementation, first, shrink_runs=shrunk.tries, minimal=shrunk.minimal)
