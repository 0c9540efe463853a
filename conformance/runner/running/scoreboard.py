"""Adds up the results of a job, and makes the report."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version

from msgspec.structs import replace

from ....properties.property import Property
from ....strategies.family import AnyFamily
from ...common import catalog
from ...common.text import counted, few
from ...formats.pins import NOT_GENERATED, FailingCases, Judged, Sent, joined
from ...reports.model import (
    FailureReport,
    FamilyReport,
    KnownReport,
    MeasureReport,
    OperationReport,
    PropertyReport,
    Report,
)
from ..failures import grouping
from ..failures.bugs import entry_name, repro_digest
from ..gate import demands
from ..gate.accepting import scope
from ..gate.changes import Changes
from ..planning.job import Job
from ..planning.selection import select
from ..trials.late_replies import STRETCHED_TIMEOUTS
from ..trials.results import Done, Found, Result, Tally
from . import conclusion, verdicts
from .conclusion import Remark


class Scoreboard:
    def __init__(self, job: Job, command: str) -> None:
        self.job = job
        self.interrupted = False
        self.remarks: list[Remark] = []
        self.ended: set[str] = set()
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self._command = command
        self._found: dict[tuple[object, ...], Found] = {}
        self._items: list[Done] = []
        """Those whose record has cases."""
        self._failing: dict[str, dict[str, list[str]]] = {}
        """By bug and way of failing, the digests of the cases."""
        self._also: dict[str, set[str]] = {}
        """By bug, the further workarounds that cured all its cases on every worker."""
        self._unfinished: dict[str, str] = {}
        self._stale: set[str] = set()

    def add(self, result: Result) -> None:
        if isinstance(result, Found):
            self._found[result.item, result.case_number, result.serial] = result
        elif result.item not in self.ended:
            self._add_done(result)

    def _add_done(self, done: Done) -> None:
        self.ended.add(done.item)
        self.tallies[done.family].add(done.tally)
        if done.record.cases:
            self._items.append(done)
        for bug, signatures in done.record.failing.items():
            for signature, cases in signatures.items():
                self._failing.setdefault(bug, {}).setdefault(signature, []).extend(cases)
        for bug, names in done.record.also.items():
            self._also[bug] = self._also.get(bug, set(names)).intersection(names)
        if done.unfinished:
            self._unfinished.setdefault(done.family, done.unfinished)
        self.remarks += conclusion.on_item(done, self._command)
        if done.stale:
            self._stale.add(done.item)

    @property
    def cases(self) -> int:
        return sum(tally.cases for tally in self.tallies.values())

    def report(self, so_far: bool = False) -> Report:
        """With `so_far`, the report that is to stand if the run is killed now."""
        settings, is_run = self.job.settings, self._command == "run"
        totals = Tally()
        for tally in self.tallies.values():
            totals.add(tally)
        cases = {
            bug: {signature: joined(signatures[signature]) for signature in sorted(signatures)}
            for bug, signatures in self._failing.items()
        }
        failures, known = self._failures(cases), list(self._known(totals, cases))
        measures, sent = list(self._measures(self._listed(totals), totals)), self._sent() if is_run else Sent()
        changes = Changes(self.job, failures, known, measures, sent, self._items)
        faults = changes.faults() | {one.failure.property: "as its repro shows" for one in failures}
        gaps = self._gaps(so_far)
        evidence = verdicts.Evidence(self.job, self.tallies, gaps, faults)
        checks = [
            one
            for one in self._listed(totals, faults)
            if one.basis != "measure" or one.id in settings.limits or totals.of(one.id).failed or one.id in faults
        ]
        properties = verdicts.judge(checks, totals, evidence)
        properties = [_with_its_repro(one, failures) for one in properties]
        judged = {one.id: Judged(one.cases, one.family_cases) for one in properties}
        repeated = {one.id for one in checks if changes.repeats(one.families)}
        remarks = [
            *(Remark("gate", text) for text in changes.problems()),
            *conclusion.on_whole(self.job, self._command, properties, self.tallies, gaps),
            *(Remark("demand", text) for text in demands.unmet(self.job, judged, repeated, is_run)),
            *self.remarks,
            *(Remark("comparison", text) for text in changes.notes()),
        ]
        if (so_far or self.interrupted) and not gaps:  # How the adapter ends is still to be seen.
            remarks.append(Remark("trouble", "the run was interrupted"))
        examples = f"--examples {settings.examples}" if settings.examples else ""
        exit_code, problems, notes = conclusion.conclude(properties, remarks)
        return Report(
            version=version("anfcheck"),
            hypothesis=version("hypothesis"),
            command=self._command,
            implementation=self.job.greeting.name,
            seed=settings.seed,
            only=settings.only,
            strict=settings.strict,
            size=f"--for {settings.duration:g}" if settings.duration else examples,
            shard=settings.shard,
            exit_code=exit_code,
            problems=problems,
            notes=notes,
            cases=totals.cases,
            seconds=round(time.time() - self.job.planned_at, 1),
            cases_per_second=_speed(totals),
            shrinking_seconds=round(totals.shrinking_seconds, 1),
            shrinking_share=round(totals.shrinking_seconds / (totals.shrinking_seconds + totals.seconds or 1), 3),
            properties=tuple(properties),
            measures=tuple(measures),
            families=tuple(self._families()),
            operations=tuple(self._operations()),
            known=tuple(known),
            changes=tuple(changes.listed()) if is_run and settings.known else (),
            failures=tuple(failures),
            sent=sent,
        )

    def _failures(self, cases: Mapping[str, FailingCases]) -> list[FailureReport]:
        position = {item.id: index for index, item in enumerate(self.job.items)}
        found = sorted(self._found.values(), key=lambda one: (position[one.item], one.case_number))
        if self._command != "run":
            return [FailureReport(one.repro, one.item, one.item) for one in found]
        return grouping.one_for_each_bug(found, cases, self._also, timed=bool(self.job.settings.duration))

    def _listed(self, totals: Tally, faults: Iterable[str] = ()) -> list[Property]:
        """The selected properties that this command could judge, and any other that failed, such as `answers`."""
        given = {item.family for item in self.job.items}
        components = sorted({id.partition(".")[0] for id in given})
        selected = {
            property.id: property
            for property in select(self.job.settings, () if self._command == "run" else components)
            if any(family.id in given or (family.examples and self._command == "run") for family in property.families)
        }
        involved = {*faults, *(id for id, tally in totals.properties.items() if tally.judged)}
        others = catalog.properties(*components) if components else []
        return list(({one.id: one for one in others if one.id in involved - set(selected)} | selected).values())

    def _gaps(self, so_far: bool) -> dict[str, str]:
        cause = "the run was interrupted" if so_far or self.interrupted else "a worker was lost"
        lost = {item.family: cause for item in self.job.items if item.id not in self.ended}
        return (
            {id: self._too_slow(id) for id, tally in self.tallies.items() if tally.too_slow} | lost | self._unfinished
        )

    def _too_slow(self, family: str) -> str:
        operation, whole = catalog.family(family).operation, Tally()
        for id, tally in self.tallies.items():
            if catalog.family(id).operation is operation:
                whole.add(tally)
        limits = ", ".join(f"max_{dimension} = {value}" for dimension, value in sorted(whole.in_time.items()))
        waited = STRETCHED_TIMEOUTS * self.job.settings.timeout
        return (
            f"the adapter is too slow on large cases: it gave no reply within {waited:g} s. Declare the limit"
            f"{'s' * (len(whole.in_time) > 1)} {limits} for `{operation.name}`, or try --timeout {waited:g}"
        )

    def _known(self, totals: Tally, cases: Mapping[str, FailingCases]) -> Iterator[KnownReport]:
        for position, entry in enumerate(self.job.known.entries):
            name, operation = entry_name(position), catalog.family(entry.repro.family).operation
            excused = totals.excused.get(name, 0)
            among = sum(tally.cases for id, tally in self.tallies.items() if catalog.family(id).operation is operation)
            yield KnownReport(
                reason=entry.reason,
                property=entry.property,
                kind=entry.kind,
                excused=excused,
                share=min(1, excused / among) if among else 0,
                stale=name in self._stale,
                scope=scope(entry),
                repro=repro_digest(entry.repro),
                cases=cases.get(name, {}),
            )

    def _sent(self) -> Sent:
        batches = {item.id for item in self.job.items if item.batch}
        cases: dict[str, list[str]] = defaultdict(list)
        for done in self._items:
            cases[done.family if done.item in batches else NOT_GENERATED] += done.record.cases
            cases[NOT_GENERATED] += done.record.others
        declined = joined(one for done in self._items for one in done.record.declined)
        return Sent({id: joined(cases[id]) for id in sorted(cases) if cases[id]}, declined)

    def _measures(self, listed: Sequence[Property], totals: Tally) -> Iterator[MeasureReport]:
        records = [done.record for done in self._items]
        for property in listed:
            if (tally := totals.of(property.id)).measured:
                mean, limit = tally.measured_sum / tally.measured, self.job.settings.limits.get(property.id)
                figures = {one.digest: one.figures[property.id] for one in records if property.id in one.figures}
                yield MeasureReport(
                    property.id,
                    property.summary,
                    tally.measured,
                    mean,
                    tally.measured_worst,
                    limit,
                    dict(sorted(figures.items())),
                )

    def _ran(self) -> list[AnyFamily]:
        return [catalog.family(id) for id, tally in sorted(self.tallies.items()) if tally.cases]

    def _families(self) -> Iterator[FamilyReport]:
        for family in self._ran():
            tally, support = self.tallies[family.id], self.job.greeting.operations[family.operation.name]
            yield FamilyReport(
                id=family.id,
                summary=family.summary,
                cases=tally.cases,
                features=dict(sorted(tally.features.items())),
                counts=dict(sorted(family.coverage(tally.counts, support).items())),
                sources=dict(sorted(tally.sources.items())),
                largest=tally.largest,
                too_slow=dict(sorted(tally.too_slow.items())),
                declined=dict(sorted(tally.declined.items())),
                cases_per_second=_speed(tally),
            )

    def _operations(self) -> Iterator[OperationReport]:
        for name, operation in {family.operation.name: family.operation for family in self._ran()}.items():
            support = self.job.greeting.operations[name]
            declared = tuple(feature for feature in operation.features if support.has(feature))
            undeclared = tuple(feature for feature in operation.features if not support.has(feature))
            yield OperationReport(name, declared, undeclared, support.limits)


def _with_its_repro(property: PropertyReport, failures: Sequence[FailureReport]) -> PropertyReport:
    """A bug has one repro. Another property that it breaks points to that."""
    own = [one for one in failures if one.failure.property == property.id]
    files = [one.file for one in failures if any(signature.split()[0] == property.id for signature in one.cases)]
    if own or not files:
        return property
    return replace(property, reason=f"on {counted(property.failed, 'case')}, put down to the bug of {few(files, 3)}")


def _speed(tally: Tally) -> float:
    return float(f"{tally.cases / tally.seconds:.3g}") if tally.seconds > 0 else 0
