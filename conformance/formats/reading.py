"""Any file that users give us, told apart by its content."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .. import catalog
from ..errors import NoVerdict
from . import actor_set, minimalloc_csv, runtime_log, somas_dump, vectors
from .artefact import Artefact
from .cases import FORMAT, StoredCase, restore, valid_case
from .somas_quality import with_quality
from .stored import decode, format_of, read_text, require_format


def read(path: Path, actor_dump: str | None = None) -> Artefact:
    return _parse(path, read_text(path), actor_dump)


def read_all(paths: Sequence[Path], recorded: bool = False) -> Iterator[tuple[Path, Artefact]]:
    """Each file, and each `*.json` of each folder. An actor-set dump goes with the runtime log before it.

    Vectors give one artefact for each case, named FILE#N. With `recorded`, their outcomes are the replies in the file
    given after them, or else in the one beside them.
    """
    files = [file for path in paths for file in _files_of(path)]
    others = {path: read_text(path) for path in files if _numbered(path)[0].suffix != ".json"}
    texts = {path: text for path, text in others.items() if actor_set.recognises(text)}
    replies = {path for path, text in others.items() if vectors.sort_of_lines(text) == "replies"}
    if files and files[0] in texts:
        files[:2] = reversed(files[:2])
    taken = None
    for path, following in zip(files, [*files[1:], None], strict=True):
        if path == taken or (path in texts and files[0] not in texts):
            taken = None
            continue
        file, number = _numbered(path)
        given = following if following in replies else None
        if path in replies and (beside := vectors.vectors_path(path)).is_file():
            file, given = beside, path
        text = others[file] if file in others else read_text(file)
        with _naming(file):
            cases = vectors.parse(text) if vectors.recognises(text) else None
        if cases is not None:
            taken = given if given == following else None
            yield from _of_vectors(file, number, cases, (given or vectors.replies_path(file)) if recorded else None)
        elif number is not None:
            raise NoVerdict(f"{path}: only vectors have numbered cases")
        else:
            yield path, _parse(path, text, texts.get(following) if following else None)


def _numbered(path: Path) -> tuple[Path, int | None]:
    match = re.fullmatch(r"(.+)#(\d{1,9})", path.name)
    return (path.with_name(match[1]), int(match[2])) if match and not os.path.exists(path) else (path, None)


def _of_vectors(
    file: Path, number: int | None, cases: list[Artefact], replies: Path | None
) -> Iterator[tuple[Path, Artefact]]:
    if number is not None and not 1 <= number <= len(cases):
        raise NoVerdict(f"{file}: there is no case {number}; they go from 1 to {len(cases)}")
    if replies and not os.path.exists(replies):
        raise NoVerdict(f"{file} has no replies; record them with: ADAPTER < {vectors.requests_path(file)} > {replies}")
    for place, artefact in enumerate(vectors.with_replies(cases, replies) if replies else cases, start=1):
        if number in (None, place):
            yield Path(f"{file}#{place}"), artefact


def _files_of(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*.json") if file.name != "report.json") if path.is_dir() else [path]


def _parse(path: Path, text: str, actor_dump: str | None) -> Artefact:
    with _naming(path):
        if sort := vectors.sort_of_lines(text):
            raise NoVerdict(
                f"these {sort} say nothing alone; give the vectors or the repro (*.json) that they belong to"
            )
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
