"""`anfcheck check`."""

from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from ..reports import terminal
from ..reports.folder import OutFolder, command_line
from ..running.files import judge_files, read_given
from .flags import JUDGING, PATH, flags, settings_from

_SMALL_ENOUGH = 12


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH)
@flags(*JUDGING)
@click.option("--out", metavar="DIR", help="Also write the reports there, report.html among them.")
def check(files: tuple[Path, ...], out: str | None, **values: Any) -> int:
    """Judge artefacts that already hold their answer.

    FILES are memory plans (a SOMAS dump, a solved MiniMalloc CSV, our JSON), MindSpore runtime logs, each perhaps
    followed by its actor-set dump, or stored cases with recorded outcomes.
    """
    settings = replace(settings_from(values), implementation=None)
    artefacts = read_given(files, settings)
    report = judge_files(artefacts, settings)
    for one in report.failures[:1]:
        if one.failure.size > _SMALL_ENOUGH and artefacts[one.file].family.smaller_recorded:
            report = replace(report, replay=command_line("shrink", [Path(one.file)], settings))
    if out:
        OutFolder(replace(settings, out=out)).save(report)
    terminal.show(report)
    return report.exit_code
