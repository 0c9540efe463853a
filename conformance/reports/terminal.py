"""The report as lines for a terminal or a CI log."""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from ..common.text import counted, few, one_line, plain
from . import outline
from .explanation import also, explanation, remark_lines
from .model import FailureReport, PropertyReport, Report

_EXPLAINED_IN_FULL = 4
_REASONS_SHOWN = 5
_STYLES = {"passed": "green", "failed": "bold red", "known": "yellow", "undecided": "magenta", "unsupported": "dim"}


def console() -> Console:
    return Console(file=sys.stdout, soft_wrap=True, markup=False, emoji=False, highlight=False)


def say(text: str | Text = "", style: str = "") -> None:
    """Print text that may hold anything."""
    console().print(Text(plain(text), style) if isinstance(text, str) else text)


def warn(text: str) -> None:
    say(f"Warning: {one_line(text, 600)}", "magenta")


def show(report: Report, folder: str = "") -> None:
    for line in lines(report, folder):
        say(line)


def lines(report: Report, folder: str = "") -> Iterator[Text]:
    """The whole summary. `folder` is the one to which the repros' file names are relative."""
    for line in _failures(report.failures, folder):
        yield Text(plain(line), "bold red" if line.startswith("FAILED") else "")
    for component in outline.components(report):
        yield from _component(component)
    for line in _remarks(report):
        yield Text(one_line(line, 600))
    for problem in report.problems:
        yield Text(one_line(problem, 600), "magenta")
    yield Text(headline(report), ("green", "bold red", "magenta")[report.exit_code])
    if report.replay:
        yield Text(report.replay)


def causes(report: Report) -> Iterator[Text]:
    """In short, all that sets the exit code."""
    yield Text(headline(report))
    for property in report.properties:
        if property.verdict == "failed":
            yield Text(one_line(f"{property.id}: {outline.status(property)}", 600))
    yield from (Text(one_line(problem, 600)) for problem in report.problems)


def headline(report: Report) -> str:
    word = outline.RESULTS[report.exit_code]
    seed = f", seed {report.seed}" if report.command == "run" else ""
    name = one_line(report.implementation, 100)
    verdicts = _verdicts(outline.offered(report))
    return f"{word}: {name}: {verdicts} ({counted(report.cases, 'case')}, {report.seconds:g} s{seed})"


def _failures(failures: Sequence[FailureReport], folder: str) -> Iterator[str]:
    for number, (first, *others) in enumerate(outline.by_case(failures)):
        told = list(explanation(first.failure))
        yield from told if number < _EXPLAINED_IN_FULL else [*told[:3], *remark_lines(first.failure)]
        yield from (also(other.failure) for other in others)
        yield f"  file:     {one_line(os.path.join(folder, first.file))}"
        yield ""


def _verdicts(properties: Sequence[PropertyReport]) -> str:
    numbers: Counter[str] = Counter(property.verdict for property in properties)
    return ", ".join(f"{numbers[verdict]} {verdict}" for verdict in _STYLES if numbers[verdict]) or "no property"


def _component(component: outline.Component) -> Iterator[Text]:
    heading = (f"{component.name:<8} ", "bold")
    yield Text.assemble(heading, f"{_verdicts(component.properties)} ({counted(component.cases, 'case')})")
    for verdict in ("failed", "known", "undecided", "unsupported"):
        for line in _reasons(component.having(verdict)):
            yield Text.assemble((f"  {verdict:<11} ", _STYLES[verdict]), one_line(line, 400))


def _reasons(properties: Sequence[PropertyReport]) -> Iterator[str]:
    """A line for each property with violations, and one for each reason that others share."""
    by_reason = defaultdict(list)
    for property in properties:
        if property.reason:
            by_reason[property.reason].append(property.id)
        else:
            yield f"{property.id}: {property.failed or property.excused:,} of {counted(property.cases, 'case')}"
    if len(by_reason) > _REASONS_SHOWN:
        yield f"{few([id for ids in by_reason.values() for id in ids], 2)}: report.json gives each one's reason"
    else:
        yield from (f"{few(ids, 2)}: {reason}" for reason, ids in by_reason.items())


def _remarks(report: Report) -> Iterator[str]:
    for part in (outline.coverage, outline.limitations, outline.measured):
        yield from part(report, str)
    for entry in report.known:
        if entry.excused:
            share = f"{counted(entry.excused, 'case')} ({entry.share:.1%})"
            yield f"Known: {entry.property}, {entry.kind}, excused {share}: {entry.reason}"
    if changes := outline.changes(report):
        yield f"Since the known failures were accepted: {changes}"
        notable = outline.notable(report)
        yield from (f"  {one.what}: {one.subject}: {one.text}" for one in notable[:20])
        if len(notable) > 20:
            yield f"  ... and {len(notable) - 20:,} more"
    shown = report.notes[:20] if report.command == "run" else report.notes  # Only a run always writes report.json.
    yield from (f"Note: {note}" for note in shown)
    if len(report.notes) > len(shown):
        yield f"... and {len(report.notes) - len(shown):,} more notes"
