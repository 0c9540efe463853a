"""The folder given as `--out`: the report in each form, the repros, and the adapter's log."""

import contextlib
import fcntl
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...common.errors import NoVerdict
from ...common.text import plain, shell_line
from ...formats.stored import write_json, write_whole
from ...reports import junit, markdown
from ...reports.model import FailureReport, Report
from ..planning.settings import Settings, out_folder, resolve
from .repro_files import Repros

_KEPT_LOG_CHARACTERS = 1 << 20
_LOG_HEADING = "# anfcheck: the end of the adapter's stderr\n"
_REPORTS = {
    "report.json": rb'\{\s*"format": ?"anfcheck-report/',
    "report.html": rb"(?s).*<title>anfcheck",
    "junit.xml": rb'<\?xml[^>]*>\s*<testsuites name="anfcheck"',
    "summary.md": rb"## anfcheck: ",
    "adapter.log": re.escape(_LOG_HEADING.encode()),
}
"""How each file of ours begins. One of that name which begins otherwise is the user's."""
_LOCKED: set[Path] = set()
"""The folders that this process holds."""


class OutFolder:
    def __init__(self, settings: Settings) -> None:
        self.path = Path(settings.out)
        self._settings = settings
        self.repros = Repros(self.path, settings.implementation)
        self._log = ""

    def claim(self) -> None:
        """Make sure that nothing is lost by writing here, and keep other runs out until this process ends.

        The last run's reports go at once: a run that ends early must not leave them to be taken for its own.
        """
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
            if self.path.resolve() not in _LOCKED:
                self._lock()
                _LOCKED.add(self.path.resolve())
            present = [name for name in _REPORTS if os.path.lexists(self.path / name)]
            if foreign := [name for name in present if not self._is_ours(name)]:
                raise NoVerdict(f"{self.path / foreign[0]} is not anfcheck's, and would be lost; name another --out")
            for name in present:
                (self.path / name).unlink()
        except OSError as error:
            raise NoVerdict(f"cannot write to {self.path}: {error.strerror}; name another --out") from None

    @contextlib.contextmanager
    def starting(self, command: str = "run") -> Iterator[None]:
        """Claim the folder for a run. If that does not get started, every form of the report says why."""
        self.claim()
        try:
            yield
        except NoVerdict as error:
            implementation = self._settings.implementation
            self.save(
                Report(
                    version=version("anfcheck"),
                    command=command,
                    implementation=implementation.flags()[1] if implementation else "no implementation",
                    seed=self._settings.seed,
                    shard=self._settings.shard,
                    exit_code=2,
                    problems=tuple(str(error).splitlines()),
                    cases=0,
                    seconds=0,
                    properties=(),
                )
            )
            raise

    def _lock(self) -> None:
        try:
            fcntl.flock(os.open(self.path, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise NoVerdict(f"another run is writing to {self.path}; give each run its own --out") from None
        except OSError:  # Some network file systems have no such locks.
            pass

    def _is_ours(self, name: str) -> bool:
        path = self.path / name
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return bool(re.match(_REPORTS[name], file.read(2000)))

    def log(self, text: str) -> None:
        self._log = (self._log + text)[-_KEPT_LOG_CHARACTERS:]

    def save_so_far(self, report: Report) -> Report:
        """Write the repros, and every form of the report but the page. Returns the report with its replay command."""
        if report.command != "run":
            self.claim()
        else:
            named = self.repros.update({failure.file: failure.repro for failure in report.failures})
            report = replace(report, failures=tuple(replace(one, file=named[one.file]) for one in report.failures))
            files = [self.path / failure.file for failure in report.failures]
            if files:
                alone = len(list((self.path / "repros").glob("*.json"))) == len(files) > 1
                report = with_replay(report, [self.path / "repros"] if alone else files, self._settings)
        write_json(self.path / "report.json", report)
        write_whole(self.path / "junit.xml", junit.render(report, self._replay(report), self._settings.shard))
        write_whole(self.path / "summary.md", markdown.render(report, self._replay(report)))
        return report

    def save(self, report: Report) -> Report:
        from ...reports import page

        report = self.save_so_far(report)
        if self._log:
            write_whole(self.path / "adapter.log", _LOG_HEADING + plain(self._log))
        write_whole(self.path / "report.html", page.render(report, self._replay(report)))
        return report

    def _replay(self, report: Report) -> Callable[[FailureReport], str]:
        """The command that shows one failure again. `check` has no implementation to replay on."""
        if report.command == "check":
            return lambda failure: ""
        folder = self.path if report.command == "run" else Path()
        return lambda failure: command_line("replay", [folder / failure.file], self._settings)


@contextlib.contextmanager
def no_stale_reports(out: str | None, command: str) -> Iterator[None]:
    """If the command is refused, any earlier reports in the folder give way to ones that say why. They may be green."""
    try:
        yield
    except NoVerdict:
        if out and os.path.isfile(os.path.join(out, "report.json")):
            with contextlib.suppress(NoVerdict), OutFolder(Settings(out=out)).starting(command):
                raise
        raise


def settings_of_run(flags: Mapping[str, Any]) -> Settings:
    with no_stale_reports(out_folder(flags), "run"):
        return resolve(flags)


def with_replay(report: Report, files: list[Path], settings: Settings) -> Report:
    return replace(report, replay=command_line("replay", files, settings))


def command_line(command: str, files: list[Path], settings: Settings) -> str:
    """A command on these files, with the settings that bear on a verdict."""
    words = [_program(), command, *(f"./{file}" if str(file).startswith("-") else str(file) for file in files)]
    if settings.implementation and not settings.implementation.folder:  # Otherwise pyproject.toml names it again.
        words += settings.implementation.flags()
    if settings.implementation and settings.timeout != Settings().timeout:
        words += ["--timeout", f"{settings.timeout:g}"]
    for module in settings.properties:
        words += ["--properties", module]
    return shell_line(words)


def _program() -> str:
    """`anfcheck`, or its path where the user's shell would not find this one."""
    own = Path(sys.executable).with_name("anfcheck")
    found = shutil.which("anfcheck")
    if not own.exists() or (found and os.path.samefile(found, own)):
        return "anfcheck"
    return os.path.join(".", own.relative_to(Path.cwd())) if own.is_relative_to(Path.cwd()) else str(own)
