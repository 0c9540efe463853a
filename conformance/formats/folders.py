"""Which of the files under a folder a command takes. It names those that it does not."""

import os
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import NoReturn

from ..common.errors import NoVerdict
from .mindspore import runtime_log, somas_dump
from .stored import MAX_FILE_BYTES, as_text, read_leniently
from .tables import buffers
from .tables.buffers import Dialect
from .tflite import model as tflite_model
from .vectors import files as vectors
from .xla import assignment

_HEAD_BYTES = 1 << 20
_PLAN_NAMES = ("*somas_tensor_offset*.ir", f"*{assignment.SUFFIX}", "*.tflite")
"""A file with such a name is meant to hold a plan. It is taken whatever it holds, so that a damaged one is reported."""
_TABLES = (".csv", ".tsv")
_STORED_CASE = re.compile(r'\s*\{\s*"format"\s*:\s*"anfcheck-case/')
"""`anfcheck plan -o` writes one under any name."""


def files_under(folder: Path) -> list[Path]:
    """Links are followed, and a folder that can be reached in several ways is entered once."""

    def refuse(error: OSError) -> NoReturn:
        raise NoVerdict(f"{error.filename}: {error.strerror}")

    entered, found = set(), []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in entered:
            folders.clear()
        else:
            entered.add(real)
            folders.sort()
            found += [Path(parent, name) for name in names]
    return sorted(found)


def is_stored(file: Path) -> bool:
    """Whether it is JSON, other than the report that we leave in an output folder."""
    return file.suffix.lower() == ".json" and not (file.is_file() and b'"anfcheck-report/' in _head(file)[:100])


def is_for_checking(file: Path, dialect: Dialect) -> bool:
    """Whether it is JSON, a plan or a runtime log, or looks like what is left of one."""
    if is_stored(file) or not file.exists() or any(fnmatch(file.name, name) for name in _PLAN_NAMES):
        return True
    if not file.is_file():
        return False
    if file.name.endswith(".replies.jsonl"):
        return not vectors.vectors_path(file).exists()
    suffix, head = file.suffix.lower(), _head(file)
    if tflite_model.recognises(head):
        return True
    text = as_text(head)
    if len(head) == _HEAD_BYTES and "\0" not in text and file.stat().st_size <= MAX_FILE_BYTES:
        text = read_leniently(file)  # Other output may come first in a log.
    if suffix in _TABLES:
        return not text.strip() or buffers.recognises(text, dialect)
    if _STORED_CASE.match(text):
        return True
    if runtime_log.recognises(text):
        return file.name != "adapter.log"
    return somas_dump.recognises(text) or assignment.recognises(text) or buffers.has_whole_header(text, dialect)


def sort_out(folder: Path, takes: Callable[[Path], bool]) -> tuple[list[Path], list[Path]]:
    """The files that are taken, and those that are skipped. A file that belongs to a taken one is neither."""
    files = files_under(folder)
    taken = list(filter(takes, files))
    used = {*taken, *(each for file in taken for each in _belonging_to(file))}
    modules = {_xla_module(file) for file in taken if file.name.endswith(assignment.SUFFIX)} - {None}
    return taken, [file for file in files if file not in used and _xla_module(file) not in modules]


def _xla_module(file: Path) -> str | None:
    """XLA dumps many files for each module, and their paths begin alike."""
    match = re.match(r"(.*/)?module_\d+\.", file.as_posix())
    return match[0] if match else None


def _belonging_to(file: Path) -> Iterator[Path]:
    if file.name.endswith(assignment.SUFFIX):
        yield assignment.module_path(file)
    elif is_stored(file) and file.is_file():
        if b'"anfcheck-vectors/' in _head(file)[:100]:
            yield from (vectors.requests_path(file), vectors.replies_path(file))
        elif b'"violation"' in _head(file):
            yield from (file.with_suffix(".jsonl"), file.with_suffix(".py"))


def _head(file: Path) -> bytes:
    try:
        with file.open("rb") as opened:
            return opened.read(_HEAD_BYTES)
    except OSError as error:
        raise NoVerdict(f"{file}: {error.strerror}") from None
