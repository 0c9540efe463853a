"""The shared settings, as click options."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec.structs import replace

from ..common.errors import NoVerdict
from ..formats.reading import Reading
from ..formats.tables.buffers import Lifetimes
from ..runner.planning.options import OPTIONS
from ..runner.planning.settings import Settings, resolve

Command = TypeVar("Command", bound=Callable[..., Any])

IMPLEMENTATION = ("adapter", "cmd", "in-process", "timeout")
JUDGING = ("only", "require", "strict", "limit", "properties", "known")
PATH = click.Path(path_type=Path, readable=False)
_LIFETIMES = click.option(
    "--lifetimes",
    type=click.Choice(["inclusive", "half-open"], case_sensitive=False),
    help="Whether a buffer in a table is still live at its upper time. "
    "Default: half-open if that column is named `upper`, and inclusive if not.",
)
_DIM = click.option(
    "--dim", multiple=True, metavar="NAME=N", help="The size of a dimension that an ONNX model leaves open. Repeatable."
)


def flags(*names: str) -> Callable[[Command], Command]:
    """Add these options, or all of them."""

    def decorate(command: Command) -> Command:
        for option in reversed(OPTIONS):
            if option.name in names or not names:
                spellings = ["-n", "--workers"] if option.name == "workers" else [f"--{option.name}"]
                remark = " Repeatable." if option.repeatable else f" Default: {option.default}." * bool(option.default)
                shape: dict[str, Any] = {"metavar": option.metavar} if option.metavar else {"is_flag": True}
                command = click.option(*spellings, multiple=option.repeatable, help=option.help + remark, **shape)(
                    command
                )
        return command

    return decorate


def settings_from(values: Mapping[str, Any]) -> Settings:
    return resolve({name.replace("_", "-"): value for name, value in values.items()})


def settings_for_files(values: Mapping[str, Any]) -> Settings:
    """For a command that is given its cases. In pyproject.toml, `only` and `require` speak of generated ones."""
    only, require = values.get("only", ()), values.get("require", ())
    return replace(settings_from(values), only=only, require=require, require_within_only=False)


def reading_flags(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options that say how to read a file. The command gets them together, as `reading`."""

    @functools.wraps(command)
    def with_reading(lifetimes: Lifetimes | None, dim: Sequence[str], **values: Any) -> int:
        return command(reading=Reading(lifetimes, tuple(map(_dimension, dim))), **values)

    return _LIFETIMES(_DIM(with_reading))


def _dimension(text: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"(.+?) *= *([0-9]{1,15})", text.strip())):
        raise NoVerdict(f"--dim: {text!r} is not NAME=NUMBER, such as batch=1")
    return match[1], int(match[2])
