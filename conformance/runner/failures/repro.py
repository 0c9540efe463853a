"""From a failing trial to a repro: shrunk, confirmed in a fresh process, and described."""

import builtins
import time
from bisect import insort
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from operator import itemgetter
from typing import Any, NamedTuple

from msgspec.structs import replace

from ....properties.property import Violation
from ....strategies.family import AnyFamily, Outcome, Size
from ...common import catalog
from ...common.text import first_lines
from ...formats.cases import StoredCase, store
from ...formats.failure import Earlier, Failure
from ...protocol.client import Client
from ..trials.judging import Judges, Trial, run_case
from ..trials.shrinker import shrink
from ..trials.thresholds import thresholds
from . import earlier
from .earlier import Series

FLAKY_TRIES = 20
"""How often to run a case that is known to fail only sometimes, before taking it to pass."""
_CONFIRMATIONS = 6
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
_NOTATION_LINES = 200
_STDERR_LINES = 60


@dataclass(frozen=True)
class FailedTrial:
    """One property failing on one trial."""

    judges: Judges
    property: str
    trial: Trial
    violation: Violation
    stderr: str = ""

    @builtins.property
    def way(self) -> tuple[str, str]:
        return self.property, self.violation.kind

    def on(self, trial: Trial, stderr: str = "") -> "FailedTrial | None":
        """The same property failing in the same way on another trial, if it does."""
        judgement = self.judges.only(self.property).judge(trial).get(self.property)
        if isinstance(judgement, Violation) and judgement.kind == self.violation.kind:
            return FailedTrial(self.judges, self.property, trial, judgement, stderr)
        return None

    def stored(self, implementation: str, **notes: Any) -> StoredCase:
        family, case = self.judges.family, self.trial.case
        rules = next((property.rules for property in self.judges.properties if property.id == self.property), ())
        failure = Failure(
            property=self.property,
            rules=(self.violation.rule,) if self.violation.rule else rules,
            violation=self.violation,
            implementation=implementation,
            notation=_notation(family, case),
            features=tuple(sorted(set(family.features(case)))),
            size=family.size(case)[0],
            original_size=family.size(case)[0],
            stderr="\n".join(line[:500] for line in self.stderr.splitlines()[-_STDERR_LINES:]),
            limit=self.judges.limits.get(self.property),
            earlier=tuple(
                replace(one, notation=_notation(catalog.family(one.family), one.case)) for one in self.trial.after
            ),
        )
        return store(family, case, self.trial.outcome, replace(failure, **notes))


def _notation(family: AnyFamily, case: Any) -> tuple[str, ...]:
    return tuple(first_lines(family.show(case).rstrip(), _NOTATION_LINES).split("\n"))


class _Ending(NamedTuple):
    """Where the shrinking of one case ended."""

    failed: FailedTrial
    minimal: bool
    original: Any
    passing: Sequence[Any] = ()
    """The last variants that did not fail."""


class Reducer:
    """Shrinks failures against a live adapter."""

    def __init__(self, client: Client, seconds: float) -> None:
        self._client = client
        self._seconds = seconds
        self._runs = 0
        """How many cases it has sent. A failure that shrinking led to has cost those before it too."""
        self._other_trials: list[tuple[int, Trial]] = []
        """With their sizes, the smallest of the variants that did not fail in the wanted way."""
        self._avoid: Callable[[Any], bool] = lambda case: False

    def reduce(
        self,
        first: FailedTrial,
        shortcuts: Iterable[Any] = (),
        avoid: Callable[[Any], bool] = lambda case: False,
        others: Iterable[Any] = (),
    ) -> tuple[StoredCase, Any]:
        """The repro and its case.

        `shortcuts` are small cases that may well fail in the same way. `avoid` rules out cases, such as those that a
        known failure would excuse, so that a new failure cannot slip into an old one. Shrinking can end in a local
        minimum, so those of the `others` that fail in the same way are shrunk too, and the smallest result is kept.
        """
        self._avoid = avoid
        if first.trial.after:
            return self._confirmed(self._shrunk_in_fresh_processes(first))
        # With the full time-out, since a new client does not know yet how slow its adapter's first reply is.
        steady = self._again(first, first.trial.case, short_wait=first.trial.timed_out) is not None
        if not steady and (series := self._with_history(first)):
            return self._confirmed(self._shrunk_in_fresh_processes(series))

        ending = self._shrunk(first, steady, shortcuts, others)
        confirmations = self._confirm(ending.failed, steady)
        if steady and not confirmations[0]:  # What the process had been sent mattered, or the short time-out misled us.
            repeated = next(filter(None, confirmations), None)
            series = self._fresh(first, Series((), first.trial.case)) if repeated is None else None
            if series := series or (repeated and self._with_history(repeated)) or self._with_history(first):
                return self._confirmed(self._shrunk_in_fresh_processes(series))
        if not any(confirmations) and ending.failed is not first:  # Only the first case is sure.
            return self._confirmed(_Ending(first, False, first.trial.case), steady)
        return self._repro(ending, steady, confirmations)

    def smaller_failures(self, judges: Judges, than: Any) -> Iterator[FailedTrial]:
        """The other ways in which smaller cases failed while `reduce` ran, the smallest case first.

        They may show another bug, or the same one more plainly. To find them costs no request.
        """
        size = judges.family.size(than)[0]
        for _, trial in takewhile(lambda pair: pair[0] < size, tuple(self._other_trials)):
            for property, judgement in judges.judge(trial).items():
                if isinstance(judgement, Violation) and not trial.timed_out:  # The wait was short.
                    yield FailedTrial(judges, property, trial, judgement)

    def _shrunk(self, first: FailedTrial, steady: bool, shortcuts: Iterable[Any], others: Iterable[Any]) -> _Ending:
        family = first.judges.family
        latest, started = first, time.monotonic()
        passing: deque[Any] = deque(maxlen=_KEPT_PASSING)

        def still_fails(case: Any) -> bool:
            nonlocal latest
            if not self._may_send(family, case) or self._avoid(case):
                return False
            reruns = self._reruns(first, case, 1 if steady else FLAKY_TRIES, short_wait=True)
            if failed := next(filter(None, reruns), None):
                latest = failed
            else:
                passing.append(case)
            return failed is not None

        def shrunk_from(start: Any, original: Any) -> _Ending:
            seconds = self._seconds - (time.monotonic() - started)
            shrunk = shrink(start, family.size, family.smaller, still_fails, seconds)
            return _Ending(latest, shrunk.minimal, original, tuple(passing))

        def is_worth_going_on(_: object = None) -> bool:
            sizes = [family.size(ending.failed.trial.case)[0] for ending in endings]
            unsettled = len(sizes) < _MOST_STARTS and sizes.count(min(sizes)) < _AGREEING_STARTS
            unsettled &= min(sizes) > family.small_enough
            return unsettled and time.monotonic() - started < _QUICK_SHARE * self._seconds

        def plainness(ending: _Ending) -> Size:
            size = family.size(ending.failed.trial.case)
            return size[0], len(set(family.features(ending.failed.trial.case))), *size

        shortcut = next(filter(still_fails, shortcuts if self._seconds else ()), None)
        endings = [shrunk_from(shortcut or first.trial.case, first.trial.case)]
        if steady and shortcut is None and is_worth_going_on():
            for other in filter(still_fails, takewhile(is_worth_going_on, others)):
                endings.append(shrunk_from(other, other))
        return min(endings, key=plainness)

    def _with_history(self, failed: FailedTrial) -> FailedTrial | None:
        """The failure again, in a fresh process that is first sent the end of what the old one was sent."""
        history, case = failed.trial.history(), failed.trial.case
        deadline = time.monotonic() + max(self._seconds, _HISTORY_SECONDS)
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
            allowed = all(self._may_send(of, case) for of, case in cases) and not self._avoid(series.case)
            failed = self._fresh(first, series) if allowed else None
            latest = failed or latest
            return failed is not None

        start = Series(first.trial.after, first.trial.case)
        shrunk = shrink(
            start, partial(earlier.size, family), partial(earlier.smaller, family), still_fails, self._seconds
        )
        return _Ending(latest, shrunk.minimal, first.trial.case)

    def _may_send(self, family: AnyFamily, case: Any) -> bool:
        return family.valid(case) and not family.beyond(case, self._client.greeting.operations[family.operation.name])

    def _confirmed(self, ending: _Ending, steady: bool = True) -> tuple[StoredCase, Any]:
        return self._repro(ending, steady, self._confirm(ending.failed, steady))

    def _repro(
        self, ending: _Ending, steady: bool, confirmations: Sequence[FailedTrial | None]
    ) -> tuple[StoredCase, Any]:
        family, case = ending.failed.judges.family, ending.failed.trial.case
        failed = list(filter(None, confirmations))
        flaky = f"failed in {len(failed)} of {len(confirmations)} reruns in a fresh process"
        stored = (failed or [ending.failed])[0].stored(
            self._client.greeting.name,
            flaky="" if steady and all(confirmations) else flaky if not all(confirmations) else "passed on one rerun",
            original_size=family.size(ending.original)[0],
            introduced=tuple(sorted(set(family.features(case)).difference(family.features(ending.original)))),
            shrink_runs=self._runs,
            minimal=ending.minimal,
            thresholds=thresholds(family, case, ending.passing, ending.minimal),
        )
        return stored, case

    def _confirm(self, failed: FailedTrial, steady: bool) -> list[FailedTrial | None]:
        trial = failed.trial
        if trial.after:
            return [self._fresh(failed, Series(trial.after, trial.case)) for _ in range(_FRESH_CONFIRMATIONS)]
        self._client.stop()
        return list(self._reruns(failed, trial.case, _CONFIRMATIONS if steady else FLAKY_TRIES, short_wait=False))

    def _fresh(self, like: FailedTrial, series: Series) -> FailedTrial | None:
        self._client.stop()
        return self._again(like, series.case, short_wait=False, after=series.earlier)

    def _reruns(self, like: FailedTrial, case: Any, times: int, short_wait: bool) -> Iterator[FailedTrial | None]:
        deadline = time.monotonic() + _RERUN_SECONDS
        for _ in range(times):
            yield self._again(like, case, short_wait)
            if time.monotonic() > deadline:
                return

    def _again(
        self, like: FailedTrial, case: Any, short_wait: bool, after: tuple[Earlier, ...] = ()
    ) -> FailedTrial | None:
        self._runs += 1
        self._client.take_stderr()
        timeout = None if like.trial.timed_out else like.trial.timeout  # A slow answer is waited for again.
        trial = run_case(self._client, like.judges.family, case, short_wait, timeout, after)
        failed = like.on(trial, self._client.take_stderr())
        if failed is None and not after:
            insort(self._other_trials, (like.judges.family.size(case)[0], trial), key=itemgetter(0))
            del self._other_trials[_KEPT_PASSING:]
        return failed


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
    original = family.size(first.trial.case)[0]
    return best.stored(implementation, original_size=original, shrink_runs=runs, minimal=shrunk.minimal)
