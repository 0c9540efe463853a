"""Reading the report of a run back."""

from pathlib import Path

from ..common.errors import NoVerdict
from ..formats.stored import decode, format_of, read_text, require_format
from .model import FIRST_FORMAT, FORMAT, Report


def report_file(path: Path) -> Path | None:
    """The report of the run that this path stands for: an output folder, or the report.json in it."""
    file = path / "report.json" if path.is_dir() else path
    return file if file.is_file() and file.name == "report.json" else None


def read_run(file: Path) -> Report:
    text = read_text(file)
    try:
        if (found := format_of(text)) != FIRST_FORMAT:
            require_format(found, FORMAT)
        report = decode(text, Report)
    except NoVerdict as error:
        raise NoVerdict(f"{file}: {error}") from None
    if report.command != "run":
        raise NoVerdict(f"{file} is the report of `anfcheck {report.command}`, not of a run")
    if not report.properties and report.problems:
        raise NoVerdict(f"{file} is the report of a run that judged nothing: {report.problems[0]}")
    return report
