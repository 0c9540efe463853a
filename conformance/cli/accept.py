"""`anfcheck accept`."""

import contextlib
from pathlib import Path
from typing import Any

import click

from ..common import catalog
from ..common.errors import NoVerdict
from ..common.text import counted, one_line
from ..formats.artefact import Artefact
from ..formats.cases import restore
from ..formats.known import NOTHING_KNOWN, read_known
from ..formats.pins import FailingCases
from ..reports import terminal
from ..reports.model import FailureReport, Report
from ..reports.reading import read_run, report_file
from ..runner.failures.bugs import repro_digest
from ..runner.gate.accepting import Acceptance
from ..runner.running.files import read_given
from .flags import PATH, flags, settings_from

_Repro = tuple[str, Artefact, FailingCases]


@click.command()
@click.argument("repros", metavar="RUN|REPRO...", nargs=-1, required=True, type=PATH)
@click.option("--reason", default="", metavar="TEXT", help="Why these fail for now, such as a link to the bug.")
@flags("known", "regressions", "properties")
def accept(repros: tuple[Path, ...], reason: str, **values: Any) -> int:
    """Accept a run as it is, or add repros to the known failures.

    A RUN is the output folder of `anfcheck run`; for a run in shards, give them all. Its failures become known, its
    mended ones move to the regressions folder, and what it judged is pinned: later runs must judge that too. A REPRO
    is a file or a folder of them, and leaves the pin as it is.
    """
    settings = settings_from(values)
    if not settings.known:
        raise NoVerdict("name the list of known failures with --known FILE")
    catalog.import_users(settings.properties)
    runs = {file: read_run(file) for file in map(report_file, repros) if file}
    files = [path for path in repros if not report_file(path)]
    given = [_with_its_run(*pair) for pair in read_given(files, settings).items()] if files else []
    given += [
        (str(file.parent / one.file), restore(one.repro), one.cases)
        for file, run in runs.items()
        for one in run.failures
        if not _is_kept_unshrunk(one, run)
    ]
    path = Path(settings.known)
    acceptance = Acceptance(read_known(path) if path.exists() else NOTHING_KNOWN, reason)
    acceptance.retire([*runs.values()], settings.regressions)
    if runs:
        acceptance.pin([*runs.values()])
    for repro in given:
        acceptance.add(*repro)
    acceptance.save(path)
    for line in [*acceptance.told, f"{path} has {counted(len(acceptance.known.entries), 'entry', 'entries')}"]:
        terminal.say(one_line(line, 600))
    return 0


def _is_kept_unshrunk(found: FailureReport, run: Report) -> bool:
    """Such a case needs no entry. It is pinned with the repro that was shrunk from it."""
    originals = {other.failure.original for other in run.failures if other is not found}
    return found.failure.passed_before or (not found.cases and repro_digest(found.repro) in originals)


def _with_its_run(name: str, artefact: Artefact) -> _Repro:
    """A repro that still lies in its run's folder gains the cases that the run put down to the same bug."""
    with contextlib.suppress(NoVerdict):
        run = read_run(Path(name).resolve().parent.parent / "report.json")
        for one in run.failures:
            if Path(one.file).name == Path(name).name and restore(one.repro).case == artefact.case:
                return name, artefact, one.cases
    return name, artefact, {}
