"""What every form of the report says: verdicts by component and by rule, what was left out, and the failing cases."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import groupby
from operator import or_
from typing import Literal, NamedTuple, get_args

import msgspec

from ..common.text import counted, few
from ..formats.failure import earliest
from .model import Change, FailureReport, FamilyReport, PropertyReport, Report, Verdict

VERDICTS: tuple[Verdict, ...] = ("failed", "undecided", "known", "unsupported", "passed")
"""The worst first."""
RESULTS = ("PASSED", "FAILED", "NO VERDICT")
"""By exit code."""

_SOURCES = {
    "hypothesis": "drawn by Hypothesis",
    "random": "from a seeded random generator",
    "stretched": "stretched in one dimension",
    "stored": "stored",
}

Quote = Callable[[str], str]
"""How a form of the report shows text that is not ours."""
RuleVerdict = Literal["failed", "suspect", "undecided", "known", "unsupported", "partly checked", "passed"]


class Rule(NamedTuple):
    id: str
    verdict: RuleVerdict
    properties: tuple[PropertyReport, ...]
    """Those that check it, the worst first."""


class Component(NamedTuple):
    name: str
    cases: int
    properties: tuple[PropertyReport, ...]
    """The worst first."""
    rules: dict[RuleVerdict, list[Rule]]

    def having(self, verdict: Verdict) -> list[PropertyReport]:
        return [property for property in self.properties if property.verdict == verdict]


class Gap(NamedTuple):
    """Properties that were not judged to the end, for one reason."""

    verdict: Verdict
    reason: str
    properties: tuple[str, ...]


class LeftOut(NamedTuple):
    """Cases that were not judged, for one reason."""

    what: str
    cases: str
    where: str
    why: str


def offered(report: Report) -> list[PropertyReport]:
    """The properties of the operations that the adapter offers. The summaries speak of no others."""
    return [property for property in report.properties if property.offered]


def components(report: Report) -> list[Component]:
    found = []
    for name in dict.fromkeys(property.component for property in offered(report)):
        own = [property for property in offered(report) if property.component == name]
        own.sort(key=lambda property: VERDICTS.index(property.verdict))
        cases = sum(family.cases for family in report.families if family.id.startswith(f"{name}."))
        found.append(Component(name, cases, tuple(own), _rules(own, report.failures)))
    return found


def _rules(properties: Sequence[PropertyReport], failures: Sequence[FailureReport]) -> dict[RuleVerdict, list[Rule]]:
    cited: dict[str, set[str]] = defaultdict(set)
    for one in failures:
        cited[one.failure.property].update(one.failure.rules)
    checkers = defaultdict(list)
    for property in properties:
        for rule in cited[property.id].union(property.rules):
            checkers[rule].append(property)
    rules: dict[RuleVerdict, list[Rule]] = {verdict: [] for verdict in get_args(RuleVerdict)}
    for id in sorted(checkers, key=lambda id: re.sub(r"\d+", lambda digits: digits[0].zfill(6), id)):
        verdict = _rule_verdict(checkers[id], broken=any(id in cited[property.id] for property in checkers[id]))
        rules[verdict].append(Rule(id, verdict, tuple(checkers[id])))
    return {verdict: alike for verdict, alike in rules.items() if alike}


def _rule_verdict(worst_first: Sequence[PropertyReport], broken: bool) -> RuleVerdict:
    """A rule has passed only if every property that checks it has."""
    worst, best = worst_first[0].verdict, worst_first[-1].verdict
    if worst == "failed":
        return "failed" if broken else "suspect"
    return "partly checked" if (worst, best) == ("unsupported", "passed") else worst


def gaps(report: Report) -> list[Gap]:
    """The undecided first."""
    alike = defaultdict(list)
    for verdict in ("undecided", "unsupported"):
        for property in offered(report):
            if property.verdict == verdict:
                alike[property.verdict, property.reason].append(property.id)
    return [Gap(verdict, reason, tuple(ids)) for (verdict, reason), ids in alike.items()]


def not_judged(report: Report) -> Iterator[LeftOut]:
    for family in report.families:
        for reason, number in family.declined.items():
            yield LeftOut("declined", f"{number:,} of {counted(family.cases, 'case')}", family.id, reason)
        for dimension, number in family.too_slow.items():
            yield LeftOut("too slow", counted(number, "case"), family.id, f"large in {dimension}")
    set_apart: Counter[tuple[str, str]] = Counter()
    for property in report.properties:
        set_apart |= Counter({(property.component, answer): number for answer, number in property.declined.items()})
    for (component, answer), number in set_apart.items():
        yield LeftOut("set apart", counted(number, "case"), component, f"answered with {answer}")


def limitations(report: Report, quote: Quote) -> Iterator[str]:
    """What the adapter's declarations and answers kept from being checked."""
    for operation in report.operations:
        if undeclared := list(map(quote, operation.undeclared)):
            yield f"Not tested in `{operation.name}`, since not declared: {few(undeclared, 12)}"
        if limits := [quote(f"{limit} = {bound}") for limit, bound in operation.limits.items()]:
            yield f"Tested in `{operation.name}` only within: {few(limits, 12)}"
    for left in not_judged(report):
        yield f"Not judged in {quote(left.where)}, since {left.what}: {left.cases}: {quote(left.why)}"


def measured(report: Report, quote: Quote) -> Iterator[str]:
    for measure in report.measures:
        figures = f"mean {measure.mean:.3f}, worst {measure.worst:.3f}, on {counted(measure.cases, 'case')}"
        limit = "" if measure.limit is None else f", with a limit of {measure.limit:g}"
        yield f"Measured {quote(measure.id)}: {figures}{limit}"


def coverage(report: Report, quote: Quote) -> Iterator[str]:
    """For a run: where its cases came from, how fast, and how large they were."""
    if report.command != "run":
        return
    if made := sources(report.families):
        yield f"Cases: {made}"
    if pace := speed(report):
        yield f"Speed: {pace}"
    for component, families in groupby(report.families, lambda family: family.id.partition(".")[0]):
        if largest := extent(list(families)):
            yield f"Largest in {component}: {quote(largest)}"


def speed(report: Report) -> str:
    """Such as "41 cases a second on each worker, and 12 s spent shrinking (8%)"."""
    if report.command != "run" or not report.cases_per_second:
        return ""
    shrinking = f", and {report.shrinking_seconds:g} s spent shrinking ({report.shrinking_share:.0%})"
    return f"{report.cases_per_second:,g} cases a second on each worker{shrinking * bool(report.shrinking_seconds)}"


def changes(report: Report) -> str:
    """Such as "1 new failure, 0 mended, 3 unchanged"."""
    numbers = Counter(change.what for change in report.changes)
    parts = [counted(numbers["new"], "new failure"), f"{numbers['mended']} mended", f"{numbers['unchanged']} unchanged"]
    parts += [f"{numbers['not seen']} not seen in this run"] * bool(numbers["not seen"])
    parts += [f"{counted(numbers['larger'], 'measure')} larger"] * bool(numbers["larger"])
    return ", ".join(parts) if report.changes else ""


def notable(report: Report) -> list[Change]:
    return [change for change in report.changes if change.what not in ("unchanged", "not seen")]


def sources(families: Iterable[FamilyReport]) -> str:
    """Where the cases came from, such as "900 drawn by Hypothesis, 40 stretched"."""
    numbers = sum((Counter(family.sources) for family in families), Counter[str]())
    return ", ".join(f"{numbers[source]:,} {words}" for source, words in _SOURCES.items() if numbers[source])


def extent(families: Sequence[FamilyReport]) -> str:
    """The largest value in each dimension, such as "nodes 310, streams 40"."""
    values = reduce(or_, (Counter(family.largest) for family in families), Counter[str]())
    largest = ", ".join(f"{name} {value:,}" for name, value in values.items())
    return "; ".join(filter(None, (largest, taken(families))))


def taken(families: Iterable[FamilyReport]) -> str:
    """From counts such as "branches taken" and "branches not taken": "87% of 1,200 branches taken"."""
    counts = sum((Counter(family.counts) for family in families), Counter[str]())
    things = dict.fromkeys(
        name.removesuffix(" taken").removesuffix(" not") for name in counts if name.endswith(" taken")
    )
    totals = {thing: counts[f"{thing} taken"] + counts[f"{thing} not taken"] for thing in things}
    return ", ".join(f"{counts[f'{one} taken'] / total:.0%} of {total:,} {one} taken" for one, total in totals.items())


def by_case(failures: Iterable[FailureReport]) -> list[list[FailureReport]]:
    """Failures that share a case are told once, by the earliest rule broken: later ones are often its consequences.

    Wrong answers come before crashes and refusals, since a summary tells only the first few cases in full.
    """
    alike = defaultdict(list)
    for one in failures:
        alike[one.repro.family, msgspec.json.encode(one.repro.case)].append(one)
    groups = (sorted(group, key=lambda one: earliest(one.failure.rules)) for group in alike.values())
    return sorted(groups, key=lambda group: group[0].failure.property.endswith(".answers"))


def status(property: PropertyReport) -> str:
    """Why a property has its verdict, in a few words."""
    judged = counted(property.cases, "case")
    parts = [property.reason] if property.reason else []
    if property.failed:
        parts.append(f"failed on {property.failed:,} of {judged}")
    if property.excused:
        parts.append(f"known failures excused {property.excused:,} of {judged}")
    return "; ".join(parts) or (f"held on {judged}" if property.verdict == "passed" else property.verdict)
