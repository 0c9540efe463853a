"""Adds up the results of a job, and makes the report."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from ....properties.property import Property
from ....strategies.family import AnyFamily
from ...common import catalog
from ...common.text import counted, one_line
from ...formats.pins import DECLINED, Judged, Share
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
from ..gate import comparison, demands
from ..gate.changes import Changes
from ..planning.job import Job
from ..planning.selection import lacking, select
from ..trials.results import Done, Ended, Found, Record, Result, Tally
from . import verdicts


class Scoreboard:
    def __init__(self, job: Job, command: str) -> None:
        self.job = job
        self.interrupted = False
        self.notes: list[str] = []
        self.ended: set[str] = set()
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self._command = command
        self._found: dict[tuple[object, ...], Found] = {}
        self._records: dict[str, dict[str, Record]] = defaultdict(dict)
        """By family and item."""
        self._unfinished: dict[str, str] = {}
        self._stale: set[str] = set()
        self._ending = ""

    def add(self, result: Result) -> None:
        if isinstance(result, Found):
            way = result.failure.property, result.failure.violation.kind
            self._found[result.item, result.case_number, way, result.met_while_shrinking] = result
        elif isinstance(result, Ended):
            said = next((line for line in result.stderr.splitlines() if any(map(str.isalpha, line))), "")
            self._ending = self._ending or result.how + (f": {one_line(said.strip(), 200)}" if said else "")
        elif result.item not in self.ended:
            self._add_done(result)

    def _add_done(self, done: Done) -> None:
        self.ended.add(done.item)
        self.tallies[done.family].add(done.tally)
        if done.record.cases:
            self._records[done.family][done.item] = done.record
        if done.unfinished:
            self._unfinished.setdefault(done.family, done.unfinished)
        if done.skipped and not done.item.startswith("known-"):
            self.notes.append(f"{done.item} was skipped: {done.skipped}")
        if done.tally.declined and "stored" in done.tally.sources:
            self.notes.append(f"{done.item} was declined: {next(iter(done.tally.declined))}")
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
        failures, known = self._failures(totals), list(self._known(totals))
        listed = self._listed(totals, failures)
        measures, shares = list(self._measures(listed, totals)), list(self._shares()) if is_run else []
        changes = Changes(self.job, failures, known, shares, measures, self._records, self._ending)

        met = {
            one.failure.property: "on a case like the failing ones"
            if one.is_neighbour
            else "on a case that shrinking tried"
            for one in self._found.values()
            if one.met_while_shrinking or one.is_neighbour
        }
        reasons = {
            one.failure.property: met.get(one.failure.property, "in a batch that was cut short") for one in failures
        }
        faults = changes.faults() | reasons
        evidence = verdicts.Evidence(self.job, self.tallies, self._gaps(so_far), faults)
        checks = [
            one
            for one in listed
            if one.basis != "measure" or one.id in settings.limits or totals.of(one.id).failed or one.id in faults
        ]
        properties = verdicts.judge(checks, totals, evidence)
        judged = {one.id: Judged(one.cases, one.family_cases) for one in properties}
        repeated = {one.id for one in checks if changes.repeats(one.families)}
        problems = [
            *changes.problems(),
            *self._problems(properties),
            *demands.unmet(self.job, judged, repeated, is_run),
        ]
        failed = changes.ends_worse() or bool(faults) or any(one.verdict == "failed" for one in properties)
        return Report(
            version=version("anfcheck"),
            hypothesis=version("hypothesis"),
            command=self._command,
            implementation=self.job.greeting.name,
            seed=settings.seed,
            only=settings.only,
            shard=settings.shard,
            exit_code=1 if failed else 2 if problems else 0,
            problems=tuple(problems),
            notes=(*self.notes, *self._notes(totals), *changes.notes()),
            ending=self._ending,
            cases=totals.cases,
            seconds=round(time.time() - self.job.planned_at, 1),
            cases_per_second=_speed(totals),
            shrinking_seconds=round(totals.shrinking_seconds, 1),
            properties=tuple(properties),
            measures=tuple(measures),
            families=tuple(self._families()),
            operations=tuple(self._operations()),
            known=tuple(known),
            changes=tuple(changes.listed()) if is_run and settings.known else (),
            shares=tuple(shares),
            failures=tuple(failures),
        )

    def _failures(self, totals: Tally) -> list[FailureReport]:
        position = {item.id: index for index, item in enumerate(self.job.items)}
        found = sorted(self._found.values(), key=lambda one: (position[one.item], one.case_number))
        if self._command != "run":
            return [FailureReport(one.repro, one.item, one.item) for one in found]
        group = grouping.by_what_remains if self.job.settings.duration else grouping.first_of_each_kind
        return grouping.with_needs(grouping.with_files(group(found)), totals, defaultdict(Tally, self.tallies))

    def _listed(self, totals: Tally, failures: Sequence[FailureReport]) -> list[Property]:
        """The selected properties that this command could judge, and any other that failed, such as `answers`."""
        given = {item.family for item in self.job.items}
        components = sorted({id.partition(".")[0] for id in given})
        selected = {
            property.id: property
            for property in select(self.job.settings, () if self._command == "run" else components)
            if any(family.id in given or (family.examples and self._command == "run") for family in property.families)
        }
        involved = {failure.failure.property for failure in failures}
        involved |= {id for id, tally in totals.properties.items() if tally.judged}
        entries = self.job.known.entries
        involved |= {entries[item.entry or 0].property for item in self.job.items if item.id in self._stale}
        others = catalog.properties(*components) if components else []
        return list(({one.id: one for one in others if one.id in involved - set(selected)} | selected).values())

    def _gaps(self, so_far: bool) -> dict[str, str]:
        cause = "the run was interrupted" if so_far or self.interrupted else "a worker was lost"
        return {item.family: cause for item in self.job.items if item.id not in self.ended} | self._unfinished

    def _problems(self, properties: Sequence[PropertyReport]) -> Iterator[str]:
        undecided = defaultdict(list)
        for property in properties:
            if property.verdict == "undecided":
                undecided[property.reason].append(property.id)
        for reason, ids in undecided.items():
            yield f"{ids[0] + ' is' if len(ids) == 1 else f'{len(ids)} properties are'} undecided: {reason}"
        if undecided or self._found:
            return
        if not any(property.cases for property in properties):
            yield f"nothing was checked{self._why_nothing()}"
        elif self._command == "run" and self.job.settings.shard[1] == 1:
            yield from self._empty_operations()

    def _why_nothing(self) -> str:
        offered, selected = self.job.greeting.operations, select(self.job.settings)
        if self.cases:
            return ": no case gave the selected properties anything to judge"
        if not self.job.items and self.job.settings.shard[1] > 1 and not all(lacking(one, offered) for one in selected):
            return ": there are more shards than batches, and this one has none"
        return "" if self._command == "check" else f" (the adapter's operations: {', '.join(offered) or 'none'})"

    def _empty_operations(self) -> Iterator[str]:
        """Those whose limits are so narrow that nothing is left to get wrong."""
        has_substance: dict[str, bool] = defaultdict(bool)
        for id in dict.fromkeys(item.family for item in self.job.items if item.batch):
            name, tally = catalog.family(id).operation.name, self.tallies.get(id, Tally())
            judged = (one.judged for id, one in tally.properties.items() if not id.endswith(".answers"))
            only_answers = all(id.endswith(".answers") for id in tally.properties)
            has_substance[name] |= any(judged) or (only_answers and tally.cases > 0)
        for name, support in self.job.greeting.operations.items():
            if support.limits and not has_substance.get(name, True):
                limits = ", ".join(f"{limit} = {bound}" for limit, bound in support.limits.items())
                yield f"nothing was checked of `{name}`: no case within its limits had anything to judge ({limits})"

    def _notes(self, totals: Tally) -> Iterator[str]:
        implementation = self.job.settings.implementation
        if implementation and implementation.adapter == "oracle" and self._command == "run":
            yield "This run checked the oracle, on which agreements cannot fail. Name yours with --cmd or --adapter."
        if implementation:
            yield from self.job.greeting.ignored()
        if self._ending:
            yield f"At the end of its input, {self._ending}"
        for id, kinds in sorted(totals.failing.items()):
            for kind, failing in sorted(kinds.items()):
                if failing.side_effects:
                    yield (
                        f"{id} failed with `{kind}` on {counted(failing.side_effects, 'case')} that also had a known "
                        "failure, and shrinking did not separate the two. That was taken for the same bug."
                    )

    def _known(self, totals: Tally) -> Iterator[KnownReport]:
        for index, entry in enumerate(self.job.known.entries):
            excused, judged = totals.excused.get(str(index), 0), totals.of(entry.property).judged
            stale = f"known-{index + 1}" in self._stale
            share = excused / judged if judged else 0
            yield KnownReport(entry.reason, entry.property, entry.kind, entry.features, excused, share, stale)

    def _shares(self) -> Iterator[Share]:
        """For each way of failing that was seen or is known, in every family that could show it; and for declining."""
        ways = {(id, kind) for tally in self.tallies.values() for id, kinds in tally.failing.items() for kind in kinds}
        ways |= {(entry.property, entry.kind) for entry in self.job.known.entries}
        for family in self._ran():
            tally, answers = self.tallies[family.id], catalog.answers_id(family.component)
            support = self.job.greeting.operations[family.operation.name]
            for id, kind in sorted(ways | {(answers, DECLINED)}):
                if id == answers or id in tally.properties:
                    yield comparison.share_of(family.id, support, id, kind, tally, [*self._records[family.id].values()])

    def _measures(self, listed: Sequence[Property], totals: Tally) -> Iterator[MeasureReport]:
        records = [record for own in self._records.values() for record in own.values()]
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
            tally = self.tallies[family.id]
            yield FamilyReport(
                id=family.id,
                summary=family.summary,
                cases=tally.cases,
                features=dict(sorted(tally.features.items())),
                counts=dict(sorted(tally.counts.items())),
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


def _speed(tally: Tally) -> float:
    return float(f"{tally.cases / tally.seconds:.3g}") if tally.seconds > 0 else 0
