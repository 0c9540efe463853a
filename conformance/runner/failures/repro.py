"""From a failing trial to a repro: shrunk, confirmed in a fresh process, and with its workaround."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

from ....strategies.family import AnyFamily, Outcome, Size
from ...common import catalog
from ...formats.cases import StoredCase
from ...formats.failure import Earlier
from ...formats.pins import case_digest
from ...protocol.client import Client
from ..trials.judging import Trial, run_case
from ..trials.shrinker import shrink
from ..trials.thresholds import thresholds
from . import earlier
from .earlier import Series
from .failed import FailedTrial, attempt
from .workarounds import Request, Workaround, offered, with_all

FLAKY_TRIES = 20
"""How often to run a case that is known to fail only sometimes, before taking it to pass."""
_CONFIRMATIONS = 4
_FRESH_CONFIRMATIONS = 3
"""Fewer, where each costs a start of the adapter."""
_HISTORY_SECONDS = 10.0
"""The search for the earlier requests that a failure needs has at least this long, since it cannot replay without."""
_KEPT_PASSING = 100
_RERUN_SECONDS = 1.0
"""A series of reruns stops early after this long, so that hangs and slow adapters stay affordable."""
_MOST_STARTS = 6
_AGREEING_STARTS = 3
"""A size that this many starts end at, with none below it, is taken to be the smallest."""
_QUICK_SHARE = 0.2
"""Other starts are tried only within this share of the time for shrinking, so that slow adapters are spared them."""


class _Cure(NamedTuple):
    workaround: Workaround
    case: Any
    """The case as it then is."""


class _Ending(NamedTuple):
    """Where the shrinking of one case ended."""

    failed: FailedTrial
    minimal: bool
    original: Any
    passing: Sequence[Any] = ()
    """The last variants that did not fail."""
    plain: Request | None = None
    """The shrunk case without the workarounds of other bugs."""
    cure: _Cure | None = None


class Reducer:
    """Makes one repro against a live adapter. Its seconds include the restart that confirms the repro."""

    def __init__(self, client: Client, seconds: float) -> None:
        self._client = client
        self._seconds = max(seconds / 2, seconds - client.seconds_to_greet - 2 * client.slowest_reply - _RERUN_SECONDS)
        self._started = time.monotonic()
        self._runs = 0

    def reduce(
        self,
        first: FailedTrial,
        start: Request | None = None,
        in_force: Sequence[Workaround] = (),
        shortcuts: Iterable[Any] = (),
        others: Iterable[Any] = (),
    ) -> StoredCase:
        """`first` is the failure of `start` with the workarounds `in_force`. They are applied to every smaller case
        too, so that shrinking cannot slide to their bugs.

        `shortcuts` are small cases that may well fail in the same way. Shrinking can end in a local minimum, so those
        of the `others` that fail in the same way are shrunk too, and the smallest result is kept.
        """
        own = _request(first)
        if first.trial.after:
            return self._confirmed(first, self._shrunk_in_fresh_processes(first))
        # With the full time-out, since a new client does not know yet how slow its adapter's first reply is.
        steady = self._again(first, own, short_wait=first.trial.timed_out) is not None
        if not steady and (series := self._with_history(first)):
            return self._confirmed(first, self._shrunk_in_fresh_processes(series))

        ending = self._shrunk(first, start or own, in_force, steady, shortcuts, others)
        ending = self._with_cure(ending) if steady else ending
        confirmations = self._confirm(ending.failed, steady)
        if steady and not confirmations[0]:  # What the process had been sent mattered, or the short time-out misled us.
            repeated = next(filter(None, confirmations), None)
            series = self._fresh(first, Series((), first.trial.case)) if repeated is None else None
            if series := series or (repeated and self._with_history(repeated)) or self._with_history(first):
                return self._confirmed(first, self._shrunk_in_fresh_processes(series))
        if not any(confirmations) and ending.failed is not first:  # Only the first case is sure.
            return self._confirmed(first, _Ending(first, False, first.trial.case), steady)
        return self._repro(first, ending, steady, confirmations)

    def _seconds_left(self) -> float:
        return self._started + self._seconds - time.monotonic()

    def _shrunk(
        self,
        first: FailedTrial,
        start: Request,
        in_force: Sequence[Workaround],
        steady: bool,
        shortcuts: Iterable[Any],
        others: Iterable[Any],
    ) -> _Ending:
        family, latest = first.judges.family, first
        passing: deque[Any] = deque(maxlen=_KEPT_PASSING)
        reserve = min(self._seconds / 2, len(self._workarounds(family)) * self._client.slowest_reply)

        def still_fails(case: Any) -> bool:
            nonlocal latest
            if not self._may_send(family, case):
                return False
            request = with_all(in_force, Request(case, start.switch))
            reruns = self._reruns(first, request, 1 if steady else FLAKY_TRIES, short_wait=True)
            if failed := next(filter(None, reruns), None):
                latest = failed
            else:
                passing.append(case)
            return failed is not None

        def smaller(case: Any) -> Iterable[Any]:
            return family.smaller_after(case, latest.trial.outcome)

        def shrunk_from(case: Any, original: Any) -> _Ending:
            shrunk = shrink(case, family.size, smaller, still_fails, self._seconds_left() - reserve)
            return _Ending(latest, shrunk.minimal, original, tuple(passing), Request(shrunk.best, start.switch))

        def is_worth_going_on(_: object = None) -> bool:
            sizes = [family.size(ending.failed.trial.case)[0] for ending in endings]
            unsettled = len(sizes) < _MOST_STARTS and sizes.count(min(sizes)) < _AGREEING_STARTS
            unsettled &= min(sizes) > family.small_enough
            return unsettled and time.monotonic() - self._started < _QUICK_SHARE * self._seconds

        def plainness(ending: _Ending) -> Size:
            size = family.size(ending.failed.trial.case)
            return size[0], len(set(family.features(ending.failed.trial.case))), *size

        shortcut = next(filter(still_fails, shortcuts if self._seconds else ()), None)
        endings = [shrunk_from(shortcut or start.case, start.case)]
        if steady and shortcut is None and is_worth_going_on():
            for other in filter(still_fails, takewhile(is_worth_going_on, others)):
                endings.append(shrunk_from(other, other))
        return min(endings, key=plainness)

    def _workarounds(self, family: AnyFamily) -> list[Workaround]:
        return offered(family, self._client.greeting.operations[family.operation.name])

    def _with_cure(self, ending: _Ending) -> _Ending:
        """With the first workaround under which the case passes.

        The workarounds of other bugs are taken out again if the case needs none of them to fail, nor to be cured.
        """
        failed = ending.failed
        cure = next(filter(None, (self._cure(failed, one) for one in self._workarounds(failed.judges.family))), None)
        if cure and ending.plain and ending.plain != _request(failed):
            plain = self._again(failed, ending.plain, short_wait=True)
            if plain and (same := self._cure(plain, cure.workaround)):
                failed, cure = plain, same
        return ending._replace(failed=failed, cure=cure)

    def _cure(self, failed: FailedTrial, workaround: Workaround) -> _Cure | None:
        if self._seconds_left() <= 0 or (request := workaround.apply(_request(failed))) is None:
            return None
        self._runs += 1
        changed = attempt(self._client, failed.judges, request, failed.trial)
        return _Cure(workaround, request.case) if changed and changed.is_free_of(failed.symptom) else None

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
        return _Ending(latest, shrunk.minimal, first.trial.case)

    def _may_send(self, family: AnyFamily, case: Any) -> bool:
        return family.valid(case) and not family.beyond(case, self._client.greeting.operations[family.operation.name])

    def _confirmed(self, first: FailedTrial, ending: _Ending, steady: bool = True) -> StoredCase:
        return self._repro(first, ending, steady, self._confirm(ending.failed, steady))

    def _repro(
        self, first: FailedTrial, ending: _Ending, steady: bool, confirmations: Sequence[FailedTrial | None]
    ) -> StoredCase:
        family, case = ending.failed.judges.family, ending.failed.trial.case
        failed = list(filter(None, confirmations))
        is_sure = steady and all(confirmations)
        flaky = f"failed in {len(failed)} of {len(confirmations)} reruns in a fresh process"
        cure = ending.cure if is_sure else None  # A case that fails only at times would pass under any change.
        return (failed or [ending.failed])[0].stored(
            self._client.greeting.name,
            flaky="" if is_sure else flaky if not all(confirmations) else "passed on one rerun",
            original=case_digest(family.id, *_request(first)),
            original_size=family.size(ending.original)[0],
            shrink_runs=self._runs,
            minimal=ending.minimal,
            thresholds=thresholds(family, case, ending.passing, ending.minimal, cure and cure.case),
            workaround=cure.workaround.name if cure else "",
            passes=cure.workaround.words if cure else "",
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
        self._client.take_stderr()
        timeout = None if like.trial.timed_out else like.trial.timeout  # A slow answer is waited for again.
        trial = run_case(self._client, like.judges.family, request.case, short_wait, timeout, after, request.switch)
        return like.on(trial, self._client.take_stderr())


def _request(failed: FailedTrial) -> Request:
    return Request(failed.trial.case, failed.trial.switch)


def reduce_each_bug(client: Client, first: FailedTrial, seconds: float) -> Iterator[StoredCase]:
    """A repro, and another for as long as the case still fails with the workarounds of those so far."""
    family, start = first.judges.family, _request(first)
    untried = {one.name: one for one in offered(family, client.greeting.operations[family.operation.name])}
    in_force: list[Workaround] = []
    failures = [first]
    while failures:
        yield (repro := Reducer(client, seconds).reduce(failures[0], start, in_force))
        if repro.failure is None or repro.failure.workaround not in untried:
            return
        in_force.append(untried.pop(repro.failure.workaround))
        changed = attempt(client, first.judges, with_all(in_force, start), first.trial)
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
