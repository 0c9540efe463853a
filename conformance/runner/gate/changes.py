"""What has changed since the known failures were accepted, and which of those changes fail the run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ....strategies.family import AnyFamily
from ...common import catalog
from ...common.text import counted
from ...formats.pins import NOT_GENERATED, Figures, Sent
from ...reports.model import Change, FailureReport, KnownReport, MeasureReport
from ..planning.job import Job
from ..trials.results import Done


@dataclass
class Changes:
    job: Job
    failures: Sequence[FailureReport]
    known: Sequence[KnownReport]
    measures: Sequence[MeasureReport]
    sent: Sent
    items: Sequence[Done]

    @cached_property
    def _pinned(self) -> Sent:
        return self.job.known.pin.sent if self.job.known.pin else Sent()

    @cached_property
    def _newly_declined(self) -> dict[str, int]:
        """By family, the number of cases that the accepted run judged, and the adapter now declines."""
        judged = self._pinned.all().difference(self._pinned.declined.split())
        numbers: dict[str, int] = {}
        for done in self.items:
            if number := len(judged.intersection(done.record.declined)):
                numbers[done.family] = numbers.get(done.family, 0) + number
        return numbers

    def faults(self) -> dict[str, str]:
        """By property, why it fails although all its failing cases may be excused."""
        stale = {entry.property: "a known failure is stale" for entry in self.known if entry.stale}
        components = (catalog.family(id).component for id in self._newly_declined)
        return stale | {catalog.answers_id(one): "cases are declined that were judged before" for one in components}

    def repeats(self, families: Sequence[AnyFamily]) -> bool:
        """Whether this run had every case of these families that the accepted one had."""
        then, now = (
            {one for family in families for one in sent.cases.get(family.id, "").split()}
            for sent in (self._pinned, self.sent)
        )
        return bool(then) and then <= now

    def problems(self) -> Iterator[str]:
        file = self.job.settings.known
        for number, entry in enumerate(self.known, start=1):
            if entry.stale:
                yield (
                    f"entry {number} of {file} is stale: its repro no longer fails {entry.property} ({entry.reason}). "
                    "`anfcheck retire` moves it to the regressions folder"
                )
        for family, number in self._newly_declined.items():
            yield f"the adapter declines {counted(number, 'case')} of {family} that it answered in the accepted run"

    def notes(self) -> Iterator[str]:
        pin = self.job.known.pin
        now = {one for id, some in self.sent.cases.items() if id != NOT_GENERATED for one in some.split()}
        if pin and pin.seed == self.job.settings.seed and (others := len(now - self._pinned.all())):
            yield (
                f"{others:,} of this run's {counted(len(now), 'case')} are not the accepted run's, so there only an "
                "entry's error or workaround excuses a failure. Accept this run to pin them."
            )

    def listed(self) -> Iterator[Change]:
        for one in self.failures:
            yield Change("new", one.failure.property, f"{one.failure.violation.kind}: {one.file}")
        for entry in self.known:
            text = f"{entry.kind}: {entry.reason}"
            yield Change(
                "mended" if entry.stale else "unchanged" if entry.excused else "not seen", entry.property, text
            )
        pinned = self.job.known.pin.measures if self.job.known.pin else {}
        names = {done.record.digest: done.item for done in self.items}
        for measure in self.measures:
            if measure.id in pinned and (how := _growth(pinned[measure.id], measure.figures, names)):
                yield Change("larger", measure.id, how)


def _growth(then: Figures, now: Figures, names: Mapping[str, str]) -> str:
    """Which figures grew, if any did. `names` gives this run's batches and stored cases by their digests."""
    pairs = [
        (after - before, before, after, f"case {position + 1} of {names[batch]}")
        for batch, figures in now.batches.items()
        for position, after in figures.items()
        if (before := then.batches.get(batch, {}).get(position)) is not None
    ]
    means = f"the mean went from {then.mean:.3f} to {now.mean:.3f}"
    if not pairs:
        return f"{means}, on other cases" if round(now.mean, 3) > round(then.mean, 3) else ""
    grown = sorted((pair for pair in pairs if pair[0] > 0), reverse=True)
    shrunk = sum(pair[0] < 0 for pair in pairs)
    most = ", ".join(f"{name} ({before:.3f} to {after:.3f})" for _, before, after, name in grown[:3])
    numbers = f"it grew on {len(grown):,} of {counted(len(pairs), 'case')}, and fell on {shrunk:,}"
    return f"{numbers}; {means}; it grew most on {most}" if grown else ""
