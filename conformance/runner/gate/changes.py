"""What has changed since the known failures were accepted, and which of those changes fail the run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ....strategies.family import AnyFamily
from ...common.text import few
from ...formats.pins import DECLINED, Share
from ...reports.model import Change, FailureReport, KnownReport, MeasureReport
from ..planning.job import Job
from ..trials.results import Record
from . import comparison


@dataclass
class Changes:
    job: Job
    failures: Sequence[FailureReport]
    known: Sequence[KnownReport]
    shares: Sequence[Share]
    measures: Sequence[MeasureReport]
    records: Mapping[str, Mapping[str, Record]]
    """Of this run's counted batches and regressions, by family and item."""
    ending: str

    @cached_property
    def names(self) -> dict[str, str]:
        """The items by the digests of their cases."""
        return {record.digest: item for own in self.records.values() for item, record in own.items()}

    def faults(self) -> dict[str, str]:
        """By property, why it fails although all its failing cases may be excused."""
        stale = {entry.property: "a known failure is stale" for entry in self.known if entry.stale}
        return stale | {
            share.property: "more cases are declined than before" if share.kind == DECLINED else "a known failure grew"
            for share, _ in self._grown
        }

    def ends_worse(self) -> bool:
        pin = self.job.known.pin
        return bool(self.shares and self.ending and pin and pin.ends_cleanly)

    def repeats(self, families: Sequence[AnyFamily]) -> bool:
        """Whether this run had every case of these families that the accepted one had."""
        ids = {family.id for family in families}
        batches = {batch for share in self.job.known.shares if share.family in ids for batch in share.batches}
        return bool(batches) and batches <= self.names.keys()

    def problems(self) -> Iterator[str]:
        file = self.job.settings.known
        for number, entry in enumerate(self.known, start=1):
            if entry.stale:
                yield (
                    f"entry {number} of {file} is stale: its repro no longer fails {entry.property} ({entry.reason}). "
                    "`anfcheck retire` moves it to the regressions folder"
                )
        for share, how in self._grown:
            if share.kind == DECLINED:
                yield f"more cases of {share.family} are declined than {file} allows: {how}"
            else:
                yield (
                    f"{share.property} fails with `{share.kind}` in {share.family} more often than {file} allows: "
                    f"{how}. A new bug may hide behind the known one"
                )
        if self.ends_worse():
            yield f"the adapter ended cleanly in the accepted run, but now {self.ending}"

    def notes(self) -> Iterator[str]:
        pairs = [(then, now) for then, now in self._pairs if then.cases and now.cases]
        if unlike := sorted({now.family for then, now in pairs if not comparison.comparable_sources(then, now)}):
            yield (
                f"The shares of failing and declined cases were not compared in {few(unlike, 3)}, since this run's "
                "cases are unlike the accepted run's. If anfcheck, Hypothesis or what the adapter declares has "
                "changed, accept a run to record them again."
            )

    def listed(self) -> Iterator[Change]:
        for one in self.failures:
            yield Change("new", one.failure.property, f"{one.failure.violation.kind}: {one.file}")
        for share, how in self._grown:
            yield Change("grown", share.property, f"{share.kind}: {how}")
        grown = {(share.property, share.kind) for share, _ in self._grown}
        for entry in self.known:
            if entry.stale or (entry.property, entry.kind) not in grown:
                text = f"{entry.kind}: {entry.reason}"
                yield Change(
                    "mended" if entry.stale else "unchanged" if entry.excused else "not seen", entry.property, text
                )
        pinned = self.job.known.pin.measures if self.job.known.pin else {}
        for measure in self.measures:
            if measure.id in pinned and (
                how := comparison.grown_figures(pinned[measure.id], measure.figures, self.names)
            ):
                yield Change("larger", measure.id, how)

    @cached_property
    def _pairs(self) -> list[tuple[Share, Share]]:
        """Each accepted share that still matters, with this run's."""
        excusable = {(entry.property, entry.kind) for entry in self.job.known.entries}
        accepted = {share.key(): share for share in self.job.known.shares}
        return [
            (accepted[now.key()], now)
            for now in self.shares
            if now.key() in accepted and (now.kind == DECLINED or (now.property, now.kind) in excusable)
        ]

    @cached_property
    def _grown(self) -> list[tuple[Share, str]]:
        """Where a new failure of the same kind has a repro, that tells more."""
        told = {(one.failure.property, one.failure.violation.kind) for one in self.failures}
        stored = {item.id for item in self.job.items if item.stored}
        regressions = {digest: name for digest, name in self.names.items() if name in stored}
        pairs = (pair for pair in self._pairs if (pair[1].property, pair[1].kind) not in told)
        steady = {
            (family, property, kind): f"case {position + 1} of {item}"
            for family, own in self.records.items()
            for item, record in own.items()
            for property, kind, position in record.regressed
        }
        growths = ((now, comparison.growth(then, now, regressions, steady.get(now.key(), ""))) for then, now in pairs)
        return [(now, how) for now, how in growths if how]
