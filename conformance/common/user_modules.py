"""Importing a user's Python module, and saying in one line what went wrong in it."""

import importlib
import importlib.util
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType

from .errors import NoVerdict


def import_users_module(name: str) -> ModuleType:
    """A module by its dotted name, looked for in the current folder too, or by the path of its file."""
    file = Path(name).resolve() if name.endswith(".py") else None
    if file and not file.is_file():
        raise NoVerdict(f"cannot import {name}: there is no such file")
    folder = str(file.parent) if file else os.getcwd()
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        return _import_file(file) if file else importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise NoVerdict(f"cannot import {name}: {describe(error)}") from None


def _import_file(file: Path) -> ModuleType:
    """Once, and under its own name, unless that means another module, as `random` does."""
    found = importlib.util.find_spec(file.stem) if file.stem.isidentifier() and file.stem != "__main__" else None
    if found and found.origin and Path(found.origin).resolve() == file:
        return importlib.import_module(file.stem)
    name = str(file).replace(".", "_")
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def describe(error: BaseException, skipped: int = 1) -> str:
    """An exception on one line, with the place that raised it. The first `skipped` frames are our own."""
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__)[skipped:] if "importlib" not in frame.filename
    ]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno}, in {frames[-1].name})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def in_full(error: BaseException) -> str:
    """A paragraph on the innermost cause, which tells one error from another, and then the whole traceback."""
    cause, seen = error, {id(error)}
    while cause.__cause__ is not None and id(cause.__cause__) not in seen:
        cause = cause.__cause__
        seen.add(id(cause))
    whole = traceback.format_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
    return "\n".join(filter(str.strip, describe(cause, skipped=cause is error).splitlines())) + "\n\n" + "".join(whole)
