"""From the name given to `--adapter` to a Python adapter: an object with one method per operation."""

import difflib
import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from ...oracle.components import COMPONENTS, operations
from ...oracle.operation import AnyOperation, Support
from ..errors import NoVerdict
from ..variant import Handler, variants

BUILT_IN = {
    "omnimalloc": "..peers.omnimalloc",
    "vela": "..peers.vela",
    "csv": "..peers.csv",
    "mindspore": "..mindspore.adapter",
}
"""Each of these modules has `load(argument)`, where the argument is what follows the first slash of the name."""


LONGER_TIMEOUTS = {"mindspore": "120"}
"""In place of the default `--timeout`, for an adapter that compiles each case and finds hangs by itself."""


def built_in_module(name: str) -> ModuleType:
    return importlib.import_module(BUILT_IN[name], __package__)


def load(name: str) -> Any:
    kind, _, argument = name.partition("/")
    if name == "oracle":
        return _from_handlers(name, {operation: operation.reference for operation in operations().values()}, {})
    if kind in BUILT_IN:
        return built_in_module(kind).load(argument)
    if ":" in name:
        return _users_adapter(name)
    component = argument.partition("-")[0]
    if kind in ("fault", "legal") and component in COMPONENTS and (variant := variants(component).get(name)):
        return _from_handlers(name, variant.handlers, variant.supports)
    if name.endswith(".py"):
        raise NoVerdict(f"name the object in {name}, as {name}:Adapter, or run it as a program: --cmd 'python {name}'")
    if kind == "fault":
        raise NoVerdict(f"there is no adapter named {name!r}; `anfcheck list faults` shows the known-wrong ones")
    near = "".join(f" Did you mean {one}?" for one in difflib.get_close_matches(kind, ["oracle", *BUILT_IN], 1))
    raise NoVerdict(
        f"there is no adapter named {name!r}.{near} `anfcheck list adapters` shows the built-in ones; "
        "a Python adapter is named package.module:attribute, and a program is given with --cmd"
    )


def _from_handlers(
    name: str, handlers: Mapping[AnyOperation, Handler], narrower: Mapping[AnyOperation, Support]
) -> Any:
    supports = {operation.name: narrower.get(operation, operation.full_support) for operation in handlers}
    methods = {operation.name: handler for operation, handler in handlers.items()}
    return SimpleNamespace(name=name, supports=supports, **methods)


def _users_adapter(name: str) -> Any:
    module, _, attribute = name.rpartition(":")
    found = getattr(import_users_module(module), attribute, None)
    if found is None:
        raise NoVerdict(f"{module} has no attribute {attribute!r}")
    try:
        return found() if isinstance(found, type) else found
    except Exception as error:
        raise NoVerdict(f"{name}() raised {describe(error)}") from None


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


def describe(error: BaseException) -> str:
    """An exception on one line, with the place that raised it."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if "importlib" not in frame.filename]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
