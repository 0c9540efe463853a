"""`anfcheck shrink`."""

from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from ..common.errors import NoVerdict
from ..common.text import one_line
from ..formats.reading import Reading
from ..reports import terminal
from ..reports.explanation import explanation
from ..runner.running.files import shrink_file
from ..runner.running.out_folder import command_line
from ..runner.running.repro_files import save_repro
from .flags import IMPLEMENTATION, PATH, flags, reading_flags, settings_for_files
from .given import read_given
from .replacing import require_room_for_repro


@click.command()
@click.argument("file", type=PATH)
@flags(*IMPLEMENTATION, "only", "strict", "limit", "properties")
@reading_flags
@click.option("--shrink-for", metavar="DURATION", default="5m", help="The most time for one repro. Default: 5m.")
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Where to write the repro.")
@click.option(
    "--out", metavar="DIR", help="Without -o, write it to DIR/repros/NAME.shrunk.json. Default: anfcheck-out."
)
def shrink(file: Path, output: Path | None, reading: Reading, **values: Any) -> int:
    """Reduce a failing case or artefact that came from anywhere.

    With --adapter or --cmd, each smaller case is run on that implementation. Without, the answer that FILE holds, such
    as a memory plan, is cut down along with the case. Exits 1, since the result is a violation, or 2 if nothing fails.
    If the case still fails with the repro's workaround, it has another bug, whose repro goes to NAME_2.json.
    """
    settings = replace(settings_for_files(values), known=None)
    given = read_given([file], settings, reading)
    artefacts = given.artefacts
    if len(artefacts) > 1:
        raise NoVerdict(f"{file} holds {len(artefacts)} cases; name one, such as {next(iter(artefacts))}")
    ((name, artefact),) = artefacts.items()
    holds_answer = artefact.outcome is not None and artefact.family.smaller_recorded is not None
    if holds_answer and artefact.failure is None and not (values["adapter"] or values["cmd"]):
        settings = replace(settings, implementation=None)  # An adapter in pyproject.toml did not make this file.
    if settings.implementation is None and not holds_answer:
        raise NoVerdict(f"{file}: shrinking this needs an implementation to ask; name one with --adapter or --cmd")
    output = output or Path(settings.out, "repros", f"{file.stem}.shrunk.json")
    if output.suffix != ".json":
        raise NoVerdict(f"the repro is JSON, so its name must end in .json, unlike {output}")
    require_room_for_repro(output, Path(name), artefact, settings.implementation)

    report = given.judged(settings)
    if not report.failures:
        terminal.show(report)
        raise NoVerdict(f"{file} does not fail, so there is nothing to shrink")
    files: list[Path] = []
    for number, repro in enumerate(shrink_file(artefact, report, settings), start=1):
        files.append(output.with_stem(f"{output.stem}_{number}") if files else output)
        if number > 1:
            terminal.say("With that workaround the case still fails:")
            require_room_for_repro(files[-1], Path(name), artefact, settings.implementation)
        save_repro(files[-1], repro, settings.implementation)
        assert repro.failure is not None
        for line in explanation(repro.failure):
            terminal.say(line)
        for note in artefact.notes:
            terminal.say(f"  note:     {one_line(note, 600)}")
        terminal.say(f"  file:     {one_line(str(files[-1]))}")
    terminal.say(command_line("replay" if settings.implementation else "check", files, settings))
    return 1
