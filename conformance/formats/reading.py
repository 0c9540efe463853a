"""Any file that users give us, told apart by its content."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .. import catalog
from ..errors import NoVerdict
from . import actor_set, minimalloc_csv, runtime_log, somas_dump
from .artefact import Artefact
from .cases import FORMAT, StoredCase, restore, valid_case
from .somas_quality import with_quality
from .stored import decode, format_of, read_text, require_format


def read(path: Path, actor_dump: str | None = None) -> Artefact:
    return _parse(path, read_text(path), actor_dump)


def read_all(paths: Sequence[Path]) -> Iterator[tuple[Path, Artefact]]:
    """Each file, and each `*.json` of each folder. An actor-set dump goes with the runtime log before it."""
    files = [file for path in paths for file in _files_of(path)]
    texts = {path: text for path in files if path.suffix != ".json" and actor_set.recognises(text := read_text(path))}
    if files and files[0] in texts:
        files[:2] = reversed(files[:2])
    for path, following in zip(files, [*files[1:], None], strict=True):
        if path not in texts or files[0] in texts:
            yield path, read(path, texts.get(following) if following else None)


def _files_of(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*.json") if file.name != "report.json") if path.is_dir() else [path]


def _parse(path: Path, text: str, actor_dump: str | None) -> Artefact:
    with _naming(path):
        if text.lstrip().startswith("{"):
            return _parse_json(text)
        if somas_dump.recognises(text):
            return somas_dump.parse(text)
        if runtime_log.recognises(text):
            return runtime_log.parse(text, actor_dump)
        if actor_set.recognises(text):
            raise NoVerdict("an actor-set dump says nothing alone; give the runtime log of the same run before it")
        if minimalloc_csv.recognises(text):
            return minimalloc_csv.parse(text)
        raise NoVerdict(
            "the file is empty"
            if not text.strip()
            else "line 1: this is not anfcheck's JSON, a SOMAS dump, a MindSpore runtime log, "
            "or a CSV with the columns id, lower, upper and size"
        )


def _parse_json(text: str) -> Artefact:
    if found := format_of(text):
        require_format(found, FORMAT)
        return with_quality(restore(decode(text, StoredCase)))
    problems = catalog.family("somas.problems")
    return Artefact(problems, valid_case(problems, text, "it has no `format`, and is no planning problem: "))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except NoVerdict as error:
        raise NoVerdict(f"{path}: {error}") from None
