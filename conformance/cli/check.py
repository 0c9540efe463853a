"""`anfcheck check`."""

import os
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from ..formats.reading import Reading
from ..reports import outline, terminal
from ..runner.running.out_folder import OutFolder, no_stale_reports
from .flags import JUDGING, OUT, PATH, flags, reading_flags, settings_for_files
from .given import command, read_given

_SMALL_ENOUGH = 12


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH)
@flags(*JUDGING)
@reading_flags
@OUT
def check(files: tuple[Path, ...], out: str | None, reading: Reading, **values: Any) -> int:
    """Judge artefacts that already hold their answer.

    FILES are memory plans (a CSV table, XLA's buffer assignment, a TFLite model, a SOMAS dump, our JSON), MindSpore
    runtime logs, each perhaps followed by its actor-set dump, stored cases with recorded outcomes, vectors with
    recorded replies, or folders of these.
    """
    with no_stale_reports(out, "check"):
        # The known failures in pyproject.toml are its adapter's, which did not make these files.
        settings = replace(settings_for_files(values), implementation=None, known=values["known"])
        given = read_given(files, settings, reading)
        report = given.judged(settings)
    for one, *_ in outline.by_case(report.failures)[:1]:
        large = one.failure.size > _SMALL_ENOUGH and given.artefacts[one.file].family.smaller_recorded
        if large and os.path.isfile(one.file):
            report = replace(report, replay=command("shrink", [one.file], settings, reading))
    if out:
        OutFolder(replace(settings, out=out)).save(report)
    terminal.show(report)
    return report.exit_code
