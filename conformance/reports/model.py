"""The report, as `report.json` holds it (docs/files.md). Every other form is drawn from this."""

from typing import Literal

from ...oracle.data import Data
from ...properties.property import Basis, Level
from ..formats.cases import StoredCase
from ..formats.failure import Failure
from ..formats.pins import FailingCases, Figures, Sent

FORMAT = "anfcheck-report/2"
FIRST_FORMAT = "anfcheck-report/1"
"""It reads as a report that names no case and no workaround."""

Verdict = Literal["passed", "failed", "known", "unsupported", "undecided"]


class PropertyReport(Data, frozen=True, kw_only=True):
    id: str
    verdict: Verdict
    cases: int
    """How many were really judged."""
    reason: str = ""
    """Why, for a verdict other than `passed` that no failure explains."""
    failed: int = 0
    excused: int = 0
    undecided: int = 0
    declined: dict[str, int] = {}
    """Cases that the implementation's own answer kept from being judged, such as "does not fit"."""
    summary: str = ""
    rules: tuple[str, ...] = ()
    level: Level = "required"
    basis: Basis = "law"
    family_cases: int = 0
    """How many cases its families had."""
    offered: bool = True
    """False if the adapter offers no operation that it is about. The summaries then leave it out."""

    @property
    def component(self) -> str:
        return self.id.partition(".")[0]


class MeasureReport(Data, frozen=True):
    id: str
    summary: str
    cases: int
    mean: float
    worst: float
    limit: float | None = None
    batches: dict[str, dict[int, float]] = {}
    """By the digest of a counted batch's cases, the figure of each case that had one."""

    @property
    def figures(self) -> Figures:
        return Figures(self.cases, self.mean, self.worst, self.batches)


class FamilyReport(Data, frozen=True):
    id: str
    summary: str
    cases: int
    features: dict[str, int]
    """How many cases had each feature."""
    counts: dict[str, int]
    sources: dict[str, int] = {}
    """How many cases were drawn by `hypothesis`, made at `random`, `stretched` or `stored`."""
    largest: dict[str, int] = {}
    """The largest value that a case reached in each dimension."""
    too_slow: dict[str, int] = {}
    """By dimension, the stretched cases that were not judged because the adapter takes too long on them."""
    declined: dict[str, int] = {}
    """The cases that the adapter declined, by its reason."""
    cases_per_second: float = 0


class OperationReport(Data, frozen=True):
    name: str
    declared: tuple[str, ...]
    undeclared: tuple[str, ...]
    """Features that the adapter did not declare, so that no case used them."""
    limits: dict[str, int]


class FailureReport(Data, frozen=True):
    """One bug, by its repro."""

    repro: StoredCase
    file: str
    """The repro's file, relative to the report. For `check` and `replay`, the file that was given."""
    item: str
    """The batch or stored case in which it was found."""
    cases: FailingCases = {}
    """In a run, the cases that were put down to it. A time-limited run lists only the ways in which they failed."""

    def __post_init__(self) -> None:
        if self.repro.failure is None:
            raise ValueError("the repro of a failure lacks its `failure`")

    @property
    def failure(self) -> Failure:
        assert self.repro.failure is not None
        return self.repro.failure


class KnownReport(Data, frozen=True):
    reason: str
    property: str
    kind: str
    excused: int
    share: float
    """Of all the cases of its operation."""
    stale: bool
    scope: str = ""
    """What it excuses, in words."""
    repro: str = ""
    """The digest of its repro's case."""
    cases: FailingCases = {}


class Change(Data, frozen=True):
    """One difference, or the lack of one, between a run and its list of known failures."""

    what: Literal["new", "grown", "mended", "larger", "unchanged", "not seen"]
    """`grown` is found only in reports of the first format, and `larger` is said of a measure."""
    subject: str
    """A property."""
    text: str


class Report(Data, frozen=True, kw_only=True):
    format: str = FORMAT
    version: str
    """Of anfcheck."""
    hypothesis: str = ""
    """Its version."""
    command: str
    implementation: str
    seed: int
    only: tuple[str, ...] = ()
    strict: bool = False
    size: str = ""
    """The run's `--examples` or `--for`, if it had one."""
    shard: tuple[int, int] = (1, 1)
    exit_code: int
    problems: tuple[str, ...] = ()
    """What stands in the way of exit code 0, apart from the failures."""
    notes: tuple[str, ...] = ()
    cases: int
    seconds: float
    cases_per_second: float = 0
    """On one worker, leaving out the time spent shrinking."""
    shrinking_seconds: float = 0
    """Added up over the workers."""
    shrinking_share: float = 0
    """Of the workers' time."""
    replay: str = ""
    """The command that replays the failures."""
    properties: tuple[PropertyReport, ...]
    measures: tuple[MeasureReport, ...] = ()
    families: tuple[FamilyReport, ...] = ()
    operations: tuple[OperationReport, ...] = ()
    known: tuple[KnownReport, ...] = ()
    changes: tuple[Change, ...] = ()
    failures: tuple[FailureReport, ...] = ()
    sent: Sent = Sent()
