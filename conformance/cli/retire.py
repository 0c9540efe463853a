"""`anfcheck retire`."""

from pathlib import Path
from typing import Any

import click

from ..common import catalog
from ..common.errors import NoVerdict
from ..common.text import one_line
from ..formats.known import read_known
from ..reports import terminal
from ..reports.reading import read_run, report_file
from ..runner.gate.accepting import Acceptance
from .flags import PATH, flags, settings_from


@click.command()
@click.argument("runs", metavar="[RUN]...", nargs=-1, type=PATH)
@flags("known", "regressions", "properties")
def retire(runs: tuple[Path, ...], **values: Any) -> int:
    """Move mended known failures to the regressions folder.

    A RUN is the output folder of a run with the list; by default the last one's. Unlike `accept`, this accepts nothing.
    """
    settings = settings_from(values)
    if not settings.known:
        raise NoVerdict("name the list of known failures with --known FILE")
    catalog.import_users(settings.properties)
    reports = [read_run(report_file(run) or run / "report.json") for run in runs or [Path(settings.out)]]
    acceptance = Acceptance(read_known(Path(settings.known)), reason="")
    acceptance.retire(reports, settings.regressions)
    if acceptance.told:
        acceptance.save(Path(settings.known))
    for line in acceptance.told or [f"That run found no entry of {settings.known} mended"]:
        terminal.say(one_line(line, 600))
    return 0
