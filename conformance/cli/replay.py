"""`anfcheck replay`."""

from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from ..formats.reading import Reading
from ..protocol.child import is_bad_ending
from ..reports import terminal
from ..runner.running.out_folder import OutFolder, no_stale_reports
from .flags import IMPLEMENTATION, JUDGING, OUT, PATH, flags, reading_flags, settings_for_files
from .given import command, read_given


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH)
@flags(*IMPLEMENTATION, *JUDGING)
@reading_flags
@OUT
def replay(files: tuple[Path, ...], out: str | None, reading: Reading, **values: Any) -> int:
    """Run stored cases or repros against an implementation.

    FILES are stored cases, vectors, folders of those, programs as failures show them, or planning problems: an ONNX
    model, or any file that `check` reads a plan from. The implementation must be named: a file never says what to run.
    """
    with no_stale_reports(out, "replay"):
        settings = settings_for_files(values)
        settings.named()
        report = read_given(files, settings, reading).judged(settings)
    if failing := list(dict.fromkeys(one.file for one in report.failures)):
        if any(is_bad_ending(one.failure.violation.kind) for one in report.failures):  # Any file may be its cause.
            failing = list(map(str, files))
        report = replace(report, replay=command("replay", failing, settings, reading))
    if out:
        OutFolder(replace(settings, out=out)).save(report)
    terminal.show(report)
    return report.exit_code
