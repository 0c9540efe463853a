"""From the name given to `--adapter` to a Python adapter: an object with one method per operation."""

import difflib
from types import SimpleNamespace
from typing import Any

from ...strategies.components import operations
from ..common.errors import NoVerdict
from ..common.user_modules import describe, import_users_module
from .registry import find, targets
from .wrong_planner import OneTimeLine


def load(name: str) -> Any:
    kind, _, argument = name.partition("/")
    if name == "oracle":
        return _oracle()
    if target := find(name):
        return target.module.load(argument)
    if ":" in name:
        return _users_adapter(name)
    if name == OneTimeLine.name:
        return OneTimeLine()
    if name.endswith(".py"):
        raise NoVerdict(f"name the object in {name}, as {name}:Adapter, or run it as a program: --cmd 'python {name}'")
    near = "".join(f" Did you mean {one}?" for one in difflib.get_close_matches(kind, ["oracle", *targets()], 1))
    raise NoVerdict(
        f"there is no adapter named {name!r}.{near} `anfcheck list adapters` shows the built-in ones; "
        "a Python adapter is named package.module:attribute, and a program is given with --cmd"
    )


def _oracle() -> Any:
    supports = {name: operation.full_support for name, operation in operations().items()}
    methods = {name: operation.reference for name, operation in operations().items()}
    return SimpleNamespace(name="oracle", supports=supports, **methods)


def users_object(name: str) -> Any:
    """What `module:attribute` names: an adapter, or its class."""
    module, _, attribute = name.rpartition(":")
    found = getattr(import_users_module(module), attribute, None)
    if found is None:
        raise NoVerdict(f"{module} has no attribute {attribute!r}")
    return found


def _users_adapter(name: str) -> Any:
    found = users_object(name)
    try:
        return found() if isinstance(found, type) else found
    except NoVerdict:
        raise
    except (Exception, SystemExit) as error:
        raise NoVerdict(f"{name}() raised {describe(error)}") from None
