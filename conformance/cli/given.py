"""The files and folders on a command line, as cases. Whatever is left out is named."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...strategies.operation import Support
from ..common import catalog
from ..common.errors import NoVerdict
from ..common.text import counted, shell_line
from ..formats import folders
from ..formats.artefact import Artefact
from ..formats.reading import Reading, read_all
from ..protocol.client import Client
from ..reports.model import Report
from ..runner.planning.settings import Settings
from ..runner.running.files import judge_files
from ..runner.running.out_folder import command_line


@dataclass(frozen=True)
class Given:
    artefacts: dict[str, Artefact]
    notes: tuple[str, ...]

    def judged(self, settings: Settings) -> Report:
        return judge_files(self.artefacts, settings, self.notes)


def read_given(paths: Sequence[Path], settings: Settings, reading: Reading) -> Given:
    """For an implementation to run, a folder stands for its JSON. Without one, for all that holds an answer."""
    catalog.import_users(settings.properties)
    recorded = settings.implementation is None
    files, found, skipped = [], [], []
    for path in paths:
        if path.is_dir():
            takes = partial(folders.is_for_checking, dialect=reading.dialect) if recorded else folders.is_stored
            taken, others = folders.sort_out(path, takes)
            files += taken
            found += [file for file in taken if file not in paths and not folders.is_stored(file)]
            skipped += [str(file) for file in others if file not in paths]
        else:
            files.append(path)
    artefacts = {str(path): artefact for path, artefact in read_all(files, recorded, reading)}
    sought = "plan, runtime log or stored case" if recorded else "stored case (*.json)"
    if not artefacts:
        raise NoVerdict(f"there is no {sought} in {', '.join(map(str, paths))}")
    if settings.implementation and any(artefact.fitted for artefact in artefacts.values()):
        with Client(settings.implementation, settings.timeout) as client:
            offered = client.greeting.operations
        artefacts = {name: _fitted(name, artefact, offered) for name, artefact in artefacts.items()}
    unsolved = [name for name in map(str, found) if name in artefacts and _is_only_a_problem(artefacts[name])]
    if len(unsolved) < len(artefacts):
        artefacts = {name: artefact for name, artefact in artefacts.items() if name not in unsolved}
    notes = [f"{name} was skipped: it holds no plan" for name in unsolved]
    if skipped:
        notes.insert(0, f"skipped {counted(len(skipped), 'file')} with no {sought}: {', '.join(skipped)}")
    return Given(artefacts, tuple(notes))


def command(name: str, files: Sequence[str], settings: Settings, reading: Reading) -> str:
    """A command line that reads and judges these files as was done now. Unlike repros, they do not say how."""
    flags = [*reading.flags(), *(f"--limit={id}={limit}" for id, limit in settings.limits.items())]
    flags += ["--strict"] if settings.strict else []
    return f"{command_line(name, list(map(Path, files)), settings)} {shell_line(flags)}".rstrip()


def _fitted(name: str, artefact: Artefact, offered: Mapping[str, Support]) -> Artefact:
    try:
        return artefact.fitted(offered) if artefact.fitted else artefact
    except NoVerdict as error:
        raise NoVerdict(f"{name}: {error}") from None


def _is_only_a_problem(artefact: Artefact) -> bool:
    return artefact.outcome is None and not artefact.unfinished
