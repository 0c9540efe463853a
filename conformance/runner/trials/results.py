"""What a worker tells the controller. It travels as JSON text."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec

from ....oracle.data import Data
from ....properties.property import Judgement, Measured, Skip, Undecided, Violation
from ...formats.cases import StoredCase
from ...formats.failure import Failure
from ...formats.pins import digest

_REASONS_KEPT = 10


class AboveLimit(Violation, frozen=True):
    """A measure's figure that the user's limit makes a violation. It still counts towards the mean and the worst."""

    value: float = 0


def _add(total: dict[str, int], more: Mapping[str, int]) -> None:
    for name, number in more.items():
        total[name] = total.get(name, 0) + number


def _keep_largest(largest: dict[str, int], more: Mapping[str, int]) -> None:
    for name, value in more.items():
        largest[name] = max(largest.get(name, 0), value)


class PropertyTally(msgspec.Struct, omit_defaults=True):
    judged: int = 0
    failed: int = 0
    excused: int = 0
    undecided: int = 0
    why_undecided: str = ""
    declined: dict[str, int] = {}
    withheld: int = 0
    """Cases whose reply gave it nothing to judge, although the oracle's does."""
    measured: int = 0
    measured_sum: float = 0
    measured_worst: float = 0

    def count(self, judgement: Judgement, excused: bool = False) -> None:
        if judgement is None:
            self.judged += 1
            return
        if isinstance(judgement, Skip):
            _add(self.declined, {judgement.declined: 1} if judgement.declined else {})
        elif isinstance(judgement, Undecided):
            self.add(PropertyTally(undecided=1, why_undecided=judgement.reason))
        elif isinstance(judgement, Violation):
            self.add(PropertyTally(judged=1, excused=int(excused), failed=int(not excused)))
        else:
            self.judged += 1
        if isinstance(judgement, Measured | AboveLimit):
            self.add(PropertyTally(measured=1, measured_sum=judgement.value, measured_worst=judgement.value))

    def add(self, other: "PropertyTally") -> None:
        self.judged += other.judged
        self.failed += other.failed
        self.excused += other.excused
        self.undecided += other.undecided
        self.why_undecided = self.why_undecided or other.why_undecided
        _add(self.declined, other.declined)
        self.withheld += other.withheld
        self.measured += other.measured
        self.measured_sum += other.measured_sum
        self.measured_worst = max(self.measured_worst, other.measured_worst)


class Tally(msgspec.Struct, omit_defaults=True):
    """The cases of one family: in one item, or added up."""

    cases: int = 0
    unanswered: int = 0
    """Cases on which the adapter broke or refused, with any workaround too, so that only `answers` judged them."""
    accepted: int = 0
    """Those of them that failed just so in the accepted run."""
    unjudged_features: dict[str, int] = {}
    """How many of the others, and of the declined cases, had each feature."""
    declined: dict[str, int] = {}
    """Cases that the adapter declined, by its reason."""
    seconds: float = 0
    """Spent on making, running and judging the cases."""
    shrinking_seconds: float = 0
    sources: dict[str, int] = {}
    largest: dict[str, int] = {}
    """By dimension."""
    too_slow: dict[str, int] = {}
    """Stretched cases that were not judged, since the adapter takes too long on them; by dimension."""
    in_time: dict[str, int] = {}
    """For each of those dimensions, the value up to which it answers in time."""
    features: dict[str, int] = {}
    counts: dict[str, int] = {}
    properties: dict[str, PropertyTally] = {}
    excused: dict[str, int] = {}
    """Cases excused, by the name of the known failure."""

    def of(self, property: str) -> PropertyTally:
        return self.properties.get(property) or self.properties.setdefault(property, PropertyTally())

    @property
    def failed(self) -> int:
        return sum(tally.failed for tally in self.properties.values())

    def count_case(self, source: str, extent: Mapping[str, int]) -> None:
        self.cases += 1
        _add(self.sources, {source: 1})
        _keep_largest(self.largest, extent)

    def count_too_slow(self, dimension: str, in_time: int) -> None:
        self.add(Tally(too_slow={dimension: 1}, in_time={dimension: in_time}))

    def count_declined(self, reason: str) -> None:
        is_listed = reason in self.declined or len(self.declined) < _REASONS_KEPT
        _add(self.declined, {reason if is_listed else "other reasons": 1})

    def count_excused(self, entries: Iterable[str]) -> None:
        _add(self.excused, dict.fromkeys(entries, 1))

    def count_unjudged(self, features: Iterable[str]) -> None:
        _add(self.unjudged_features, dict.fromkeys(features, 1))

    def count_contents(self, features: Iterable[str], counts: Iterable[str]) -> None:
        for name in features:
            self.features[name] = self.features.get(name, 0) + 1
        if counts:
            _add(self.counts, Counter(counts))

    def add(self, other: "Tally") -> None:
        self.cases += other.cases
        self.unanswered += other.unanswered
        self.accepted += other.accepted
        _add(self.unjudged_features, other.unjudged_features)
        self.seconds += other.seconds
        self.shrinking_seconds += other.shrinking_seconds
        _add(self.declined, other.declined)
        _add(self.sources, other.sources)
        _add(self.too_slow, other.too_slow)
        self.in_time |= {name: min(value, self.in_time.get(name, value)) for name, value in other.in_time.items()}
        _keep_largest(self.largest, other.largest)
        _add(self.features, other.features)
        _add(self.counts, other.counts)
        _add(self.excused, other.excused)
        for id, tally in other.properties.items():
            self.of(id).add(tally)


class Record(msgspec.Struct, omit_defaults=True):
    """What became of each case of an item, by its digest, so that a later run can be compared with it."""

    digest: str = ""
    """Of all the cases, in order."""
    cases: list[str] = []
    others: list[str] = []
    """The forms that workarounds gave to those."""
    declined: list[str] = []
    failing: dict[str, dict[str, list[str]]] = {}
    """By the name of the bug, and the way in which they failed."""
    also: dict[str, list[str]] = {}
    """By the name of a bug of this run, its further workarounds that cured each of its cases so far."""
    figures: dict[str, dict[int, float]] = {}
    """By measure and position."""

    def begin(self, case: str) -> None:
        self.digest = digest(self.digest, case)
        self.cases.append(case)

    def note_failing(self, bug: str, signature: str, case: str) -> None:
        self.failing.setdefault(bug, {}).setdefault(signature, []).append(case)

    def note_figure(self, measure: str, value: float) -> None:
        self.figures.setdefault(measure, {})[len(self.cases) - 1] = round(value, 4)

    def without_cases(self) -> "Record":
        failing: dict[str, dict[str, list[str]]] = {
            bug: {way: [] for way in ways} for bug, ways in self.failing.items()
        }
        return Record(failing=failing, also=self.also)


class Found(Data, frozen=True, tag=True):
    """A failure: sent when it is seen, so that an interrupted run keeps it, and again when it is shrunk."""

    item: str
    case_number: int
    """Within the item, from 0."""
    serial: int
    """A later message with the same three numbers replaces this one."""
    bug: str
    """Failures with the same name here get one repro."""
    repro: StoredCase

    @property
    def failure(self) -> Failure:
        assert self.repro.failure is not None
        return self.repro.failure


class Skipped(Data, frozen=True):
    """Why a stored case was not judged, or not by the property that it once failed."""

    cause: Literal["unselected", "undeclared", "in-part"]
    reason: str


class Done(Data, frozen=True, tag=True):
    """An item has ended."""

    item: str
    family: str
    tally: Tally
    record: Record = msgspec.field(default_factory=Record)
    unfinished: str = ""
    """Why some of its cases were not judged, if any were not."""
    skipped: Skipped | None = None
    stale: bool = False
    """It replayed a known failure, which no longer fails."""
    stderr: str = ""


Result = Found | Done
