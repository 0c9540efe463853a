"""The report as a summary for a CI job's page, in GitHub's Markdown.

Whatever we did not write stands in a code span or a fenced block, where nothing becomes markup, a link or a mention.
It never stands in a table, since renderers disagree on how a code span there can hold `|`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ..common.text import code_block, code_span, counted, few, one_line
from . import outline
from .explanation import also, explanation
from .model import FailureReport, Report

# GitHub takes at most 1 MiB.
_CASES_TOLD = 8
_ITEMS_LISTED = 30


def render(report: Report, replay: Callable[[FailureReport], str]) -> str:
    return "\n\n".join(filter(None, _blocks(report, replay))) + "\n"


def _blocks(report: Report, replay: Callable[[FailureReport], str]) -> Iterator[str]:
    seed = f", seed {report.seed}" if report.command == "run" else ""
    yield f"## anfcheck: {outline.RESULTS[report.exit_code]}"
    yield (
        f"{code_span(report.implementation, 100)}: {counted(report.cases, 'case')} in {report.seconds:g} s{seed}, "
        f"exit code {report.exit_code}."
    )
    yield _list(map(code_span, report.problems))
    components = outline.components(report)
    yield _table(components)
    yield from _section("Since the known failures were accepted", outline.changes(report), _list(_changes(report)))
    yield from _section("Failed", _list(_failed(components)), *_cases(report, replay))
    yield from _section("Known failures", _list(_known(report)))
    yield from _section("Not checked", _list(_gaps(report)), _list(outline.limitations(report, code_span)))
    yield from _section("Rules", _list(map(_rules, (each for each in components if each.rules))))
    yield from _section("Measures", _list(outline.measured(report, code_span)))
    yield from _section("Cases", _list(outline.coverage(report, code_span)))
    yield from _section("Notes", _list(map(code_span, report.notes)))
    yield "Pictures, every rule and feature coverage are in `report.html`."


def _table(components: Sequence[outline.Component]) -> str:
    rows = [["Component", "Cases", *map(str.capitalize, outline.VERDICTS)], ["---", *["--:"] * 6]]
    for component in components:
        numbers = (str(len(component.having(verdict)) or "") for verdict in outline.VERDICTS)
        rows.append([component.name, f"{component.cases:,}", *numbers])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) if components else ""


def _failed(components: Sequence[outline.Component]) -> Iterator[str]:
    for component in components:
        for property in component.having("failed"):
            status = outline.status(property)
            yield f"{code_span(property.id)}: {code_span(status) if property.reason else status}"


def _cases(report: Report, replay: Callable[[FailureReport], str]) -> Iterator[str]:
    groups = outline.by_case(report.failures)
    for first, *others in groups[:_CASES_TOLD]:
        lines = [*explanation(first.failure), *(also(other.failure) for other in others[:_ITEMS_LISTED])]
        lines.append(f"  file:     {one_line(first.file)}")
        yield code_block([*lines, f"  replay:   {command}"] if (command := replay(first)) else lines)
    if len(groups) > _CASES_TOLD:
        yield f"`report.html` has {counted(len(groups) - _CASES_TOLD, 'more failing case')}."
    if report.replay and (report.command == "check" or len(groups) > 1):
        yield "To shrink the first:" if report.command == "check" else "To replay them all:"
        yield code_block([report.replay]) if len(report.replay) < 10_000 else "see `replay` in `report.json`."


def _known(report: Report) -> Iterator[str]:
    for entry in report.known:
        effect = "**stale**" if entry.stale else f"excused {counted(entry.excused, 'case')} ({entry.share:.1%})"
        yield f"{code_span(entry.property)}, {code_span(entry.kind)}: {effect}: {code_span(entry.reason)}"


def _gaps(report: Report) -> Iterator[str]:
    for gap in outline.gaps(report):
        yield f"**{gap.verdict}**, {code_span(gap.reason)}: {few(list(map(code_span, gap.properties)), 4)}"


def _changes(report: Report) -> Iterator[str]:
    for change in outline.notable(report):
        yield f"**{change.what}**: {code_span(change.subject)}: {code_span(change.text)}"


def _rules(component: outline.Component) -> str:
    parts = (
        f"{len(rules)} {verdict}"
        + ("" if verdict == "passed" else f" ({few([code_span(rule.id) for rule in rules], 6)})")
        for verdict, rules in component.rules.items()
    )
    return f"{component.name}: {'; '.join(parts)}"


def _section(title: str, *blocks: str) -> list[str]:
    return [f"### {title}", *blocks] if any(blocks) else []


def _list(items: Iterable[str]) -> str:
    lines = [f"- {item}" for item in items]
    more = len(lines) - _ITEMS_LISTED
    return "\n".join(lines if more <= 0 else [*lines[:_ITEMS_LISTED], f"- and {more:,} more"])
