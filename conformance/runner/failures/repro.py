"""From a failing trial to a repro: shrunk, confirmed in a fresh process, and with its workaround."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, takewhile
from typing import Any, NamedTuple

from ....strategies.family import AnyFamily, Outcome
from ...common import catalog
from ...formats.cases import StoredCase
from ...formats.failure import Earlier
from ...formats.pins import case_digest
from ..trials.judging import Trial
from ..trials.sending import Request, Sender
from ..trials.shrinker import shrink
from ..trials.thresholds import thresholds
from . import earlier
from .earlier import Series
from .failed import FLAKY_TRIES, FailedTrial, attempt
from .workarounds import Workaround, offered, with_all

_CONFIRMATIONS = 4
_FRESH_CONFIRMATIONS = 3
"""Fewer, where each costs a start of the adapter."""
_HISTORY_SECONDS = 10.0
"""The search for the earlier requests that a failure needs has at least this long, since it cannot replay without."""
_KEPT_PASSING = 100
_RERUN_SECONDS = 1.0
"""A series of reruns stops early after this long, so that hangs and slow adapters stay affordable."""
_MOST_CURES = 6
"""Each costs a request on every later case of the bug."""

_Cures = Sequence[tuple[Workaround, Request]]


class _Ending(NamedTuple):
    """Where the shrinking of one case ended."""

    failed: FailedTrial
    minimal: bool
    passing: Sequence[Any] = ()
    """The last variants that did not fail."""
    cures: _Cures = ()


class Reducer:
    """Makes one repro against a live adapter. Its seconds include the restart that confirms the repro."""

    def __init__(self, sender: Sender, seconds: float) -> None:
        self._sender, self._client = sender, sender.client
        confirming = self._client.seconds_to_greet + 2 * self._client.slowest_reply + _RERUN_SECONDS
        self._deadline = time.monotonic() + max(seconds / 2, seconds - confirming)
        self._runs = 0

    def reduce(
        self, first: FailedTrial, start: Request | None = None, in_force: Sequence[Workaround] = ()
    ) -> StoredCase:
        """`first` is the failure of `start` with the workarounds `in_force`. They are applied to every smaller case
        too, so that shrinking cannot slide to their bugs."""
        if first.trial.after:
            return self._repro(first, self._shrunk_in_fresh_processes(first))
        # With the full time-out, since a new client does not know yet how slow its adapter's first reply is.
        steady = self._again(first, _request(first), short_wait=first.trial.timed_out) is not None
        if not steady and (series := self._with_history(first)):
            return self._repro(first, self._shrunk_in_fresh_processes(series))

        ending = self._shrunk(first, start or _request(first), in_force, steady)
        confirmations = self._confirm(ending.failed, steady)
        if steady and not confirmations[0]:  # What the process had been sent mattered, or the short time-out misled us.
            repeated = next(filter(None, confirmations), None)
            series = self._fresh(first, Series((), first.trial.case)) if repeated is None else None
            if series := series or (repeated and self._with_history(repeated)) or self._with_history(first):
                return self._repro(first, self._shrunk_in_fresh_processes(series))
        if not any(confirmations) and ending.failed is not first:  # Only the first case is sure.
            return self._repro(first, _Ending(first, False), steady)
        return self._repro(first, ending, steady, confirmations)

    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def _shrunk(self, first: FailedTrial, start: Request, in_force: Sequence[Workaround], steady: bool) -> _Ending:
        family, latest = first.judges.family, first
        passing: deque[Any] = deque(maxlen=_KEPT_PASSING)
        workarounds = list(offered(family, self._client.greeting).values())

        def requests(cases: Iterable[Any]) -> Iterator[Request]:
            return (with_all(in_force, Request(case, start.switch)) for case in cases if self._may_send(family, case))

        def still_fails(case: Any) -> bool:
            nonlocal latest
            for request in requests([case]):
                reruns = self._reruns(first, request, 1 if steady else FLAKY_TRIES, short_wait=True)
                if failed := next(filter(None, reruns), None):
                    latest = failed
                    return True
                passing.append(case)
            return False

        shrunk = shrink(
            start.case,
            family.size,
            lambda case: family.smaller_after(case, latest.trial.outcome),
            still_fails,
            max(self._seconds_left() / 2, self._seconds_left() - len(workarounds) * self._client.slowest_reply),
            expect=lambda cases: self._sender.expect(requests(cases) if steady else None),
        )
        cures, plain = self._cures(latest, workarounds if steady else []), Request(shrunk.best, start.switch)
        # The workarounds of other bugs are taken out again if the case needs none of them to fail, nor to be cured.
        if cures and plain != _request(latest) and (alone := self._again(latest, plain, short_wait=True)):
            same = self._cures(alone, [workaround for workaround, _ in cures])
            latest, cures = (alone, same) if len(same) == len(cures) else (latest, cures)
        return _Ending(latest, shrunk.minimal, passing, cures)

    def _cures(self, failed: FailedTrial, workarounds: Sequence[Workaround]) -> _Cures:
        """The first under which the case passes. One is enough where an error tells the bug's cases."""

        def tries(start: int) -> Iterator[tuple[int, Request]]:
            for position in takewhile(lambda _: self._seconds_left() > 0, range(start, len(workarounds))):
                if request := workarounds[position].apply(_request(failed)):
                    yield position, request

        def cures() -> Iterator[tuple[Workaround, Request]]:
            for position, request in tries(0):
                self._runs += 1
                self._sender.expect(later for _, later in tries(position + 1))
                changed = attempt(self._sender, failed.judges, request, failed.trial)
                if changed and changed.is_free_of(failed.symptom):
                    yield workarounds[position], request

        return list(islice(cures(), 1 if failed.error else _MOST_CURES))

    def _with_history(self, failed: FailedTrial) -> FailedTrial | None:
        """The failure again, in a fresh process that is first sent the end of what the old one was sent."""
        history, case = failed.trial.history(), failed.trial.case
        deadline = time.monotonic() + max(self._seconds_left(), _HISTORY_SECONDS)
        length = 0
        while length < len(history) and time.monotonic() < deadline:
            length = 4 * length or 1
            series = Series(earlier.from_history(history[-length:]), case)
            if self._fresh(failed, series):
                by_chance = any(self._fresh(failed, Series((), case)) for _ in range(_FRESH_CONFIRMATIONS))
                return None if by_chance else self._fresh(failed, series)
        return None

    def _shrunk_in_fresh_processes(self, first: FailedTrial) -> _Ending:
        """Shrink a case together with its earlier ones. Each try costs a start of the adapter."""
        family, latest = first.judges.family, first

        def still_fails(series: Series) -> bool:
            nonlocal latest
            cases = [(family, series.case), *((catalog.family(one.family), one.case) for one in series.earlier)]
            failed = self._fresh(first, series) if all(self._may_send(of, case) for of, case in cases) else None
            latest = failed or latest
            return failed is not None

        start, seconds = Series(first.trial.after, first.trial.case), self._seconds_left()
        shrunk = shrink(start, partial(earlier.size, family), partial(earlier.smaller, family), still_fails, seconds)
        return _Ending(latest, shrunk.minimal)

    def _may_send(self, family: AnyFamily, case: Any) -> bool:
        return family.valid(case) and not family.beyond(case, self._client.greeting.operations[family.operation.name])

    def _repro(
        self, first: FailedTrial, ending: _Ending, steady: bool = True, confirmations: Sequence[FailedTrial | None] = ()
    ) -> StoredCase:
        family, case = ending.failed.judges.family, ending.failed.trial.case
        confirmations = confirmations or self._confirm(ending.failed, steady)
        failed = list(filter(None, confirmations))
        is_sure = steady and all(confirmations)
        flaky = f"failed in {len(failed)} of {len(confirmations)} reruns in a fresh process"
        cures = ending.cures if is_sure else ()  # A case that fails only at times would pass under any change.
        (workaround, passes), *also = [(one.name, one.words) for one, _ in cures] or [("", "")]
        return (failed or [ending.failed])[0].stored(
            self._client.greeting.name,
            flaky="" if is_sure else flaky if not all(confirmations) else "passed on one rerun",
            original=case_digest(family.id, *_request(first)),
            original_size=family.size(first.trial.case)[0],
            shrink_runs=self._runs,
            minimal=ending.minimal,
            thresholds=thresholds(family, case, ending.passing, ending.minimal, [request.case for _, request in cures]),
            workaround=workaround,
            passes=passes,
            also=dict(also),
        )

    def _confirm(self, failed: FailedTrial, steady: bool) -> list[FailedTrial | None]:
        trial = failed.trial
        if trial.after:
            times = takewhile(lambda done: not done or self._seconds_left() > 0, range(_FRESH_CONFIRMATIONS))
            return [self._fresh(failed, Series(trial.after, trial.case)) for _ in times]
        self._client.stop()
        return list(self._reruns(failed, _request(failed), _CONFIRMATIONS if steady else FLAKY_TRIES, short_wait=False))

    def _fresh(self, like: FailedTrial, series: Series) -> FailedTrial | None:
        self._client.stop()
        return self._again(like, Request(series.case, like.trial.switch), short_wait=False, after=series.earlier)

    def _reruns(
        self, like: FailedTrial, request: Request, times: int, short_wait: bool
    ) -> Iterator[FailedTrial | None]:
        deadline = time.monotonic() + _RERUN_SECONDS
        for _ in range(times):
            yield self._again(like, request, short_wait)
            if time.monotonic() > deadline:
                return

    def _again(
        self, like: FailedTrial, request: Request, short_wait: bool, after: tuple[Earlier, ...] = ()
    ) -> FailedTrial | None:
        self._runs += 1
        return like.on(*self._sender.run(like.judges.family, request, like.trial, short_wait, after))


def _request(failed: FailedTrial) -> Request:
    return Request(failed.trial.case, failed.trial.switch)


def reduce_each_bug(sender: Sender, first: FailedTrial, seconds: float) -> Iterator[StoredCase]:
    """A repro, and another for as long as the case still fails with the workarounds of those so far."""
    start = _request(first)
    untried = offered(first.judges.family, sender.client.greeting)
    in_force: list[Workaround] = []
    failures = [first]
    while failures:
        yield (repro := Reducer(sender, seconds).reduce(failures[0], start, in_force))
        if repro.failure is None or repro.failure.workaround not in untried:
            return
        in_force.append(untried.pop(repro.failure.workaround))
        changed = attempt(sender, first.judges, with_all(in_force, start), first.trial)
        failures = sorted(changed.failures if changed else (), key=lambda one: one.signature != first.signature)


def reduce_recorded(first: FailedTrial, implementation: str, seconds: float) -> StoredCase:
    """Shrink an artefact together with the answer that it holds."""
    family = first.judges.family
    smaller = family.smaller_recorded
    assert smaller is not None and first.trial.outcome is not None
    best, runs = first, 0

    def still_fails(candidate: tuple[Any, Outcome]) -> bool:
        nonlocal best, runs
        runs += 1
        failed = first.on(Trial(*candidate)) if family.valid(candidate[0]) else None
        best = failed or best
        return failed is not None

    start = (first.trial.case, first.trial.outcome)
    shrunk = shrink(start, lambda pair: family.size(pair[0]), lambda pair: smaller(*pair), still_fails, seconds)
    return best.stored(
        implementation,
        original=case_digest(family.id, *_request(first)),
        original_size=family.size(first.trial.case)[0],
        shrink_runs=runs,
        minimal=shrunk.minimal,
    )
