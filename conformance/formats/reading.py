"""Any file that users give us, told apart by its content. The larger readers are imported when a file needs them."""

import functools
import os
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from ...oracle.somas.model import Plan, Problem
from ...properties.somas.quality import quality
from ..common import catalog
from ..common.errors import NoVerdict
from ..common.text import one_line
from . import folders
from .artefact import Artefact
from .cases import StoredCase, require_case_format, restore, upgraded, valid_case
from .mindspore import actor_set, runtime_log, somas_dump
from .onnx import model as onnx_model
from .stored import as_text, decode, format_of, read_bytes, require_known_fields
from .tables import buffers
from .tables.buffers import PLAIN, Dialect
from .tflite import model as tflite_model
from .vectors import files as vectors
from .xla import assignment, hlo

_FORMATS = (
    "a CSV with the columns id, lower, upper and size, anfcheck's JSON, XLA's buffer assignment, a TFLite or ONNX "
    "model, a SOMAS dump, a MindSpore runtime log, or a program as failures show it"
)
_DEFINITION = re.compile(r"^[ \t|]*def \w+ *\(", re.MULTILINE)
_POINT_ZERO = re.compile(r"-?\d{1,19}\.0+")


@dataclass(frozen=True)
class Reading:
    """What the user says about the files, where they do not say it themselves."""

    dialect: Dialect = PLAIN
    dims: tuple[tuple[str, int], ...] = ()
    """The sizes of an ONNX model's named dimensions."""
    values: tuple[tuple[str, str], ...] = ()
    """The types of an ONNX model's values, in ONNX's own syntax."""

    def flags(self) -> list[str]:
        dims = (f"--dim={name}={size}" for name, size in self.dims)
        return [*self.dialect.flags(), *dims, *(f"--value={name}={kind}" for name, kind in self.values)]


_PLAINLY = Reading()


def read(path: Path, reading: Reading = _PLAINLY) -> Artefact:
    return _parse(path, _content(path), None, reading)


def read_all(
    paths: Sequence[Path], recorded: bool = False, reading: Reading = _PLAINLY
) -> Iterator[tuple[Path, Artefact]]:
    """Each file, and each `*.json` of each folder. An actor-set dump goes with the runtime log before it.

    Vectors give one artefact for each case, named FILE#N. With `recorded`, their outcomes are the replies in the file
    given after them, or else in the one beside them. A file that goes with several others is named `FILE with OTHER`.
    """
    content_of = functools.lru_cache(maxsize=4)(lambda path: _content(_numbered(path)[0]))
    files = [file for given in paths for file in _files_of(given)]
    named = set(files)

    def text_of(path: Path) -> str:
        return content if isinstance(content := content_of(path), str) else ""

    def beside_its_repro(file: Path) -> bool:
        beside = file.suffix == ".jsonl" and file.with_suffix(".json") in named
        return beside and vectors.sort_of_lines(text_of(file)) == "requests"

    def artefacts_of(path: Path, companion: Path | None) -> Iterator[tuple[Path, Artefact]]:
        (file, number), text = _numbered(path), text_of(path)
        with _naming(file):
            cases = vectors.parse(text) if vectors.recognises(text) else None
        if cases is not None:
            yield from _of_vectors(file, number, cases, (companion or vectors.replies_path(file)) if recorded else None)
        elif number is not None:
            raise NoVerdict(f"{path}: only vectors have numbered cases")
        else:
            artefact = _parse(path, content_of(path), text_of(companion) if companion else None, reading)
            yield path, _with_quality(artefact) if recorded else artefact

    pairs = dict.fromkeys(_paired([file for file in files if not beside_its_repro(file)], text_of))
    uses = Counter(_numbered(path)[0] for path, _ in pairs)
    for path, companion in pairs:
        needs_telling_apart = companion and uses[_numbered(path)[0]] > 1
        for name, artefact in artefacts_of(path, companion):
            yield Path(f"{name} with {companion}") if needs_telling_apart else name, artefact


def _content(path: Path) -> str | bytes:
    """The bytes of a model, or the text of anything else."""
    data = read_bytes(path)
    return data if tflite_model.recognises(data) or onnx_model.recognises(data) else as_text(data)


def _paired(files: list[Path], text_of: Callable[[Path], str]) -> Iterator[tuple[Path, Path | None]]:
    """Each file, with the one that says nothing without it: a log's actor-set dump, or the replies to vectors."""

    def are_replies(path: Path) -> bool:
        return vectors.sort_of_lines(text_of(path)) == "replies"

    def belong_together(main: Path, companion: Path) -> bool:
        if actor_set.recognises(text_of(companion)):
            return runtime_log.recognises(text_of(main))
        return are_replies(companion) and vectors.recognises(text_of(main))

    rest = deque(files)
    while rest:
        path = rest.popleft()
        if are_replies(path) and vectors.vectors_path(path).is_file():
            yield vectors.vectors_path(path), path
        elif rest and belong_together(path, rest[0]):
            yield path, rest.popleft()
        elif rest and belong_together(rest[0], path):
            yield rest.popleft(), path
        else:
            yield path, None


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
    return list(filter(folders.is_stored, folders.files_under(path))) if path.is_dir() else [path]


def _parse(path: Path, content: str | bytes, actor_dump: str | None, reading: Reading) -> Artefact:
    with _naming(path):
        if isinstance(content, str):
            return _parse_text(path, content, actor_dump, reading)
        if tflite_model.recognises(content):
            from .tflite import plan as tflite_plan

            return tflite_plan.parse(content)
        from .onnx import problem as onnx_problem

        return onnx_problem.parse(path, content, dict(reading.dims), dict(reading.values))


def _parse_text(path: Path, text: str, actor_dump: str | None, reading: Reading) -> Artefact:
    if runtime_log.recognises(text) and not _is_json(text):  # A repro may quote a log, and a log may quote anything.
        return runtime_log.parse(text, actor_dump)
    if sort := vectors.sort_of_lines(text):
        raise NoVerdict(f"these {sort} say nothing alone; give the vectors or the repro (*.json) that they belong to")
    if text.lstrip().startswith("{"):
        return _parse_json(text)
    if assignment.recognises(text):
        from .xla import plan as xla_plan

        return xla_plan.parse(path, text)
    if hlo.recognises(text):
        raise NoVerdict(f"this part of XLA's dump holds no plan; give its folder, or the *{assignment.SUFFIX} in that")
    if somas_dump.recognises(text):
        return somas_dump.parse(text)
    if actor_set.recognises(text):
        raise NoVerdict("an actor-set dump says nothing alone; give the runtime log of the same run before it")
    if _DEFINITION.search(text, 0, 1 << 20):
        from . import programs

        return programs.parse(text)
    if buffers.recognises(text, reading.dialect):
        return buffers.parse(text, reading.dialect)
    if "\0" in text[:8000]:
        raise NoVerdict(f"this is a binary file of a kind that anfcheck does not read; it reads {_FORMATS}")
    raise NoVerdict(f"line 1: this is not {_FORMATS}" if text.strip() else "the file is empty")


def _is_json(text: str) -> bool:
    with suppress(msgspec.DecodeError, RecursionError):
        return bool(msgspec.json.decode(text, type=msgspec.Raw))
    return False


def _with_quality(artefact: Artefact) -> Artefact:
    """The artefact, with the quality of its memory plan as the first note, if it holds one."""
    match artefact.case, artefact.outcome:
        case Problem() as problem, [Plan() as plan]:
            return replace(artefact, notes=(quality(problem, plan), *artefact.notes))
    return artefact


def _parse_json(text: str) -> Artefact:
    found, text = format_of(text), _without_point_zero(text)
    if found:
        require_case_format(found)
        stored = upgraded(decode(text, StoredCase))
        artefact = restore(stored)
        require_known_fields(stored.case, artefact.case, "$.case")
        return artefact
    problems = catalog.family("somas.problems")
    problem = valid_case(problems, text, "it has no `format`, and is no planning problem: ")
    require_known_fields(decode(text, dict), problem)
    return Artefact(problems, problem)


def _without_point_zero(text: str) -> str:
    """The JSON with 64 for 64.0, which is how a program that has only floats may write a whole number."""

    def number(digits: str) -> int | msgspec.Raw:
        return int(digits.partition(".")[0]) if _POINT_ZERO.fullmatch(digits) else msgspec.Raw(digits)

    if ".0" not in text:
        return text
    try:
        return msgspec.json.encode(msgspec.json.Decoder(float_hook=number).decode(text)).decode()
    except (msgspec.DecodeError, RecursionError):
        return text  # Decoding it with its types names the cause.


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except NoVerdict as error:
        raise NoVerdict(one_line(f"{path}: {error}", 2000)) from None
