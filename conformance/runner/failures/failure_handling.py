"""What becomes of a failing case: it is excused, or shrunk and reported, or only counted."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ....strategies.family import AnyFamily
from ...formats.failure import Failure
from ...formats.known import Entry
from ...protocol.client import Client
from ..planning.job import Item, Job
from ..trials.generation import sample
from ..trials.results import ORDINARY, Found, Result, Tally
from .excuses import Excuses
from .experiments import Experiments
from .grouping import essential
from .neighbours import Neighbours
from .repro import FailedTrial, Reducer
from .triage import Triage

_OTHER_STARTS = 100
"""The further cases that are tried as starts for shrinking a failure."""
_EXPERIMENTS_ON_EXCUSED, _EXPERIMENTS_ON_NEW = 0.2, 0.5
"""The cases that experiments may send, for each of the run's own. A run that finds a failure tries harder than the
runs that excuse it, or those would find what it missed, and take that for a new bug."""
_MOST_SIDE_EFFECTS = 3
"""Of each property and kind, the most failures that a worker puts down to a known failure of the same case."""
_NEIGHBOURS = 2
"""The cases like its failing ones that follow a batch with a new failure, for each of its own."""
_LEAST_SECONDS = 0.2
"""A time-limited run that has less than this for a failure does not shrink it."""


@dataclass
class JudgedCase:
    """One case of an item, and what its failures have led to so far."""

    item: Item
    number: int
    source: str
    features: frozenset[str]
    tally: Tally
    shrunk: list[Any] = field(default_factory=list)
    """What its failures were reduced to."""
    unexcused: list[FailedTrial] = field(default_factory=list)
    excused: list[FailedTrial] = field(default_factory=list)
    excused_by: list[Entry] = field(default_factory=list)


class FailureHandler:
    """One worker's, for the whole run."""

    def __init__(self, job: Job, client: Client | None, send: Callable[[Result], None], shrinks: bool) -> None:
        self.triage = Triage(job.settings.duration)
        self.cases_run = 0
        self._job, self._client, self._send, self._shrinks = job, client, send, shrinks
        self._excuses = Excuses(job.known.entries)
        seconds = job.settings.shrink_for
        self._experiments_on_excused = Experiments(client, seconds, _EXPERIMENTS_ON_EXCUSED) if client else None
        self._experiments_on_new = (
            Experiments(client, seconds if shrinks else 0, _EXPERIMENTS_ON_NEW) if client else None
        )
        self._seconds_for_neighbours = seconds if shrinks and not job.settings.duration else 0
        self._reported_neighbours: set[tuple[str, str]] = set()
        self._side_effects: Counter[tuple[str, str]] = Counter()
        self._needs: dict[tuple[str, str], frozenset[str]] = {}
        """In a counted run, by property and kind, the features that the new failure has not been seen without."""

    def handle(self, failed: FailedTrial, judged: JudgedCase) -> bool:
        """Deal with one failure, and say whether a known one accounts for it."""
        property, kind = failed.property, failed.violation.kind
        matching = self._excuses.matching(property, kind, judged.features)
        variant = self._unexcused_variant(failed, judged) if matching else None
        if matching and not variant:
            index = str(judged.item.entry if judged.item.entry in matching else matching[0])
            judged.tally.excused[index] = judged.tally.excused.get(index, 0) + 1
            judged.excused.append(failed)
            judged.excused_by += [self._excuses.entries[index] for index in matching]
            return True
        if not matching and self._may_be_side_effect(failed, judged):
            variant = self._experiment(
                self._experiments_on_excused, failed, judged, self._excuses.cover_another, sampled=False
            )
            if not variant:
                self._side_effects[property, kind] += 1
                judged.tally.way(property, kind).side_effects += 1
                return True
        if not matching:
            judged.unexcused.append(failed)
        failed = variant or failed
        features = frozenset(failed.judges.family.features(failed.trial.case)) if variant else judged.features
        sort = self.triage.sort(property, kind, features) if judged.item.batch else "new"
        if sort != "drop":
            self._report(failed, judged, sort == "new")
        judged.tally.way(property, kind).narrow(self._features_still_needed(failed, judged, features))
        return False

    def search_neighbours(self, item: Item, failures: Sequence[FailedTrial], tally: Tally) -> None:
        """After a batch, try cases like its new failures. A way of failing that is not yet reported gets a repro."""
        seconds, started = self._seconds_for_neighbours, time.monotonic()
        if not self._client or not failures or seconds <= 0 or any(one.trial.no_reply for one in failures):
            return
        neighbours = Neighbours(self._client, failures[0].judges, self._is_known, started + seconds)
        with self._timed():
            neighbours.search(failures, _NEIGHBOURS * tally.cases, f"{self._job.settings.seed} {item.id}")
        self._seconds_for_neighbours -= time.monotonic() - started
        for way, failed in neighbours.smallest.items():
            tally.way(*way).narrow(neighbours.shared_features[way])
            if way not in self._reported_neighbours and self.triage.sort(*way, frozenset()) == "new":
                self._reported_neighbours.add(way)
                reducer = Reducer(self._client, self._job.settings.shrink_for)
                with self._timed():
                    repro, _ = reducer.reduce(failed, avoid=self._would_be_excused(failed))
                self._send(Found(item.id, tally.cases, repro, is_neighbour=True))

    def _is_known(self, failed: FailedTrial) -> bool:
        return self._would_be_excused(failed)(failed.trial.case)

    def _unexcused_variant(self, failed: FailedTrial, judged: JudgedCase) -> FailedTrial | None:
        """A smaller case that fails in the same way and is not excused shows a bug behind the known one."""
        if not self._excuses.can_be_escaped(failed.property, failed.violation.kind):
            return None
        return self._experiment(self._experiments_on_excused, failed, judged, self._is_known)

    def _may_be_side_effect(self, failed: FailedTrial, judged: JudgedCase) -> bool:
        """A known bug now and then breaks a second property, in a way that the accepted seed happened not to show."""
        pin, key = self._job.known.pin, failed.way
        is_new_case = pin is not None and pin.seed != self._job.settings.seed and judged.source != "stored"
        return is_new_case and self._side_effects[key] < _MOST_SIDE_EFFECTS and self._excuses.cover_another(failed)

    def _features_still_needed(
        self, failed: FailedTrial, judged: JudgedCase, features: frozenset[str]
    ) -> frozenset[str]:
        """Features that include all which this new failure needs."""
        key, family = failed.way, failed.judges.family
        if needs := self._needs.get(key, frozenset()) & features:

            def is_covered(again: FailedTrial) -> bool:
                return needs.issubset(family.features(again.trial.case)) or self._is_known(again)

            variant = self._experiment(self._experiments_on_new, failed, judged, is_covered)
            features = features.intersection(family.features(variant.trial.case)) if variant else features
        self._needs[key] = needs & features
        return features

    def _experiment(
        self,
        experiments: Experiments | None,
        failed: FailedTrial,
        judged: JudgedCase,
        is_covered: Callable[[FailedTrial], bool],
        sampled: bool = True,
    ) -> FailedTrial | None:
        seconds = self.triage.seconds_for(self._job.settings.shrink_for, new=False)
        if experiments is None or seconds <= 0:
            return None
        if not sampled or (judged.source in ORDINARY and experiments.is_due(failed, self.cases_run)):
            with self._timed():
                return experiments.escape(failed, is_covered, seconds)
        return None

    def _would_be_excused(self, failed: FailedTrial) -> Callable[[Any], bool]:
        return partial(self._excuses.cover, failed.property, failed.violation.kind, failed.judges.family)

    def _report(self, failed: FailedTrial, judged: JudgedCase, new: bool) -> None:
        item, property, kind = judged.item, failed.property, failed.violation.kind
        if new:
            self._send(Found(item.id, judged.number, failed.stored(self._job.greeting.name)))
        if self._client is None or not self._shrinks:
            self.triage.record(Failure(property=property, violation=failed.violation))
            return
        seconds, timed = self._job.settings.shrink_for, self._job.settings.duration is not None
        if timed and (seconds := self.triage.seconds_for(seconds, new)) < _LEAST_SECONDS:
            if new:
                self.triage.leave_unshrunk(property, kind)
            return
        before = self.triage.spent
        reducer = Reducer(self._client, seconds)
        with self._timed():
            repro, case = reducer.reduce(
                failed,
                judged.shrunk,
                avoid=self._would_be_excused(failed),
                # In a time-limited run another case may show another bug, and is shrunk in its own right.
                others=self._small_cases(failed.judges.family) if item.batch and not timed else (),
            )
        judged.shrunk.append(case)
        assert repro.failure is not None
        if not timed:
            self._needs[property, kind] = essential(repro.failure)
        if self.triage.record(repro.failure, self.triage.spent - before, repeat=not new) or new:
            self._send(Found(item.id, judged.number, repro))
        if item.batch and not timed:
            self._report_met_while_shrinking(reducer, failed, case, judged)

    def _report_met_while_shrinking(self, reducer: Reducer, first: FailedTrial, case: Any, judged: JudgedCase) -> None:
        """Shrinking may have met a smaller case that fails in a way not seen so far. It gets a repro of its own."""
        ways = [first.way]

        def is_new(other: FailedTrial) -> bool:
            is_unseen = other.way not in ways and self.triage.sort(*other.way, frozenset()) == "new"
            return is_unseen and not self._is_known(other)

        while other := next(filter(is_new, reducer.smaller_failures(first.judges, than=case)), None):
            ways.append(other.way)
            judged.tally.way(*other.way).narrow(frozenset(other.judges.family.features(other.trial.case)))
            with self._timed():
                repro, case = reducer.reduce(other, avoid=self._would_be_excused(other))
            self._send(Found(judged.item.id, judged.number, repro, met_while_shrinking=ways[0]))
            judged.shrunk.append(case)

    def _small_cases(self, family: AnyFamily) -> Iterator[Any]:
        """Further cases, smallest first."""
        support = self._job.greeting.operations[family.operation.name]
        yield from sorted(sample(family, support, self._job.settings.seed, _OTHER_STARTS), key=family.size)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            self.triage.spent += time.monotonic() - started
