"""From what the cases showed of one property to its verdict."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ....properties.property import Property
from ...common import catalog
from ...common.text import counted
from ...reports.model import PropertyReport, Verdict
from ..planning.job import Job
from ..planning.selection import lacking
from ..trials.results import PropertyTally, Tally

_NEARLY_ALL = 0.9
"""If the adapter declines this share of the generated cases, or breaks on them, the few others earn it no pass."""
_SEVERAL = 3
"""Enough cases that it is no chance if none is judged."""


class Evidence(NamedTuple):
    job: Job
    tallies: Mapping[str, Tally]
    """By family."""
    gaps: Mapping[str, str]
    """For each family with cases that were planned but not judged, the reason."""
    faults: Mapping[str, str]
    """For each property that fails even if none of its counted cases did, the reason."""

    def of(self, property: Property) -> dict[str, Tally]:
        return {one.id: self.tallies[one.id] for one in property.families if one.id in self.tallies}


def judge(checks: Sequence[Property], totals: Tally, evidence: Evidence) -> list[PropertyReport]:
    silent = _silent_features(checks, totals)
    return [_report(one, totals.of(one.id), evidence, silent.get(one.id, "")) for one in checks]


def _report(property: Property, tally: PropertyTally, evidence: Evidence, silent: str) -> PropertyReport:
    verdict, reason = _verdict(property, tally, evidence)
    if verdict == "unsupported" and silent:
        verdict, reason = "undecided", silent
    offered = evidence.job.greeting.operations
    return PropertyReport(
        id=property.id,
        verdict=verdict,
        cases=tally.judged,
        reason=reason,
        failed=tally.failed,
        excused=tally.excused,
        undecided=tally.undecided,
        declined=dict(sorted(tally.declined.items())),
        summary=property.summary,
        rules=property.rules,
        level=property.level,
        basis=property.basis,
        family_cases=sum(one.cases for one in evidence.of(property).values()),
        offered=verdict != "unsupported" or any(family.operation.name in offered for family in property.families),
    )


def _verdict(property: Property, tally: PropertyTally, evidence: Evidence) -> tuple[Verdict, str]:
    if tally.failed:
        return "failed", ""
    if property.id in evidence.faults:
        return "failed", evidence.faults[property.id]
    if tally.undecided:
        return "undecided", f"on {counted(tally.undecided, 'case')}, {tally.why_undecided}"
    if (missing := lacking(property, evidence.job.greeting.operations)) and not tally.judged:
        return "unsupported", f"the adapter lacks {missing}"
    gaps = (evidence.gaps[family.id] for family in property.families if family.id in evidence.gaps)
    if reason := next(gaps, "") or _too_few_answers(property, tally, evidence.of(property)):
        return "undecided", reason
    if tally.judged:
        return "known" if tally.excused else "passed", ""
    return "unsupported", "no case gave it anything to judge"


def _too_few_answers(property: Property, own: PropertyTally, tallies: Mapping[str, Tally]) -> str:
    answers = catalog.answers_id(property.families[0].component)
    generated = {id: tally for id, tally in tallies.items() if tally.cases > tally.sources.get("stored", 0)}
    for id, tally in generated.items():
        if (declined := sum(tally.declined.values())) >= _NEARLY_ALL * tally.cases:
            return f"the adapter declined {declined:,} of {counted(tally.cases, 'case')} of {id}"
    if property.id == answers and own.judged:
        return ""
    cases = sum(tally.cases for tally in tallies.values())
    unanswered = sum(tally.unanswered + sum(tally.declined.values()) for tally in tallies.values())
    if any(one.judged for tally in tallies.values() for id, one in tally.properties.items() if id != answers):
        # To accept a run is to accept that those of its cases are judged no further.
        unanswered -= sum(tally.accepted for tally in tallies.values())
    if cases and unanswered >= _NEARLY_ALL * cases and (generated or not own.judged):
        return f"the adapter answered only {cases - unanswered:,} of {counted(cases, 'case')}"
    if generated and own.declined and unanswered + sum(own.declined.values()) >= _NEARLY_ALL * cases:
        return f"the adapter's answer to nearly every case was {', '.join(own.declined)}"
    for feature in property.needs if not own.judged else ():
        lost = sum(tally.unjudged_features.get(feature, 0) for tally in generated.values())
        having = sum(tally.features.get(feature, 0) for tally in generated.values())
        if lost >= max(_SEVERAL, having / 2):
            return f"the adapter declares `{feature}`, but gave no result for most cases that have it"
    return ""


def _silent_features(checks: Sequence[Property], totals: Tally) -> dict[str, str]:
    """By property, a declared feature that the replies withheld, and of which none showed a sign."""
    shown = {(one.families[0].component, need) for one in checks if totals.of(one.id).judged for need in one.needs}
    return {
        property.id: f"the adapter declares `{feature}`, but no reply had anything of it to judge"
        for property in checks
        for feature in property.needs
        if totals.of(property.id).withheld and (property.families[0].component, feature) not in shown
    }
