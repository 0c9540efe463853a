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
from ..formats.tables.buffers import Dialect, Lifetimes
from ..formats.tables.rows import NAMES, name_in
from ..runner.planning.options import OPTIONS
from ..runner.planning.settings import Settings, resolve

Command = TypeVar("Command", bound=Callable[..., Any])

IMPLEMENTATION = ("adapter", "cmd", "in-process", "timeout")
JUDGING = ("only", "require", "strict", "limit", "properties", "known")


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # As from a shell variable that is not set. It would stand for the current folder.
            self.fail("it is empty", param, ctx)
        return super().convert(value, param, ctx)


PATH = _Path(path_type=Path, readable=False)
OUT = click.option(
    "--out", type=_Path(readable=False), metavar="DIR", help="Also write the reports there, report.html among them."
)
_READING = (
    click.option(
        "--lifetimes",
        type=click.Choice(["inclusive", "half-open"], case_sensitive=False),
        help="Whether a buffer in a table is still live at its upper time. "
        "Default: half-open if that column is named `upper`, and inclusive if it is `last` or `last_use`.",
    ),
    click.option("--never-freed", metavar="TEXT", help="The upper time that means live to the end, such as -1."),
    click.option(
        "--column",
        multiple=True,
        metavar="HEADING=COLUMN",
        help=f"What a table's heading stands for: {', '.join(NAMES)}. Repeatable.",
    ),
    click.option(
        "--dim",
        multiple=True,
        metavar="NAME=N",
        help="The size of a dimension that an ONNX model leaves open. Repeatable.",
    ),
    click.option(
        "--value",
        multiple=True,
        metavar="NAME=TYPE",
        help="An ONNX value's type and largest shape, as in float[1,64], or contents, as in int64{1}. Repeatable.",
    ),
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


def by_option(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace("_", "-"): value for name, value in values.items()}


def settings_from(values: Mapping[str, Any]) -> Settings:
    return resolve(by_option(values))


def settings_for_files(values: Mapping[str, Any]) -> Settings:
    """For a command that is given its cases. In pyproject.toml, `only` and `require` speak of generated ones.

    A measure that `--limit` names must be taken, since a limit that nothing was held to would pass.
    """
    settings = settings_from(values)
    require = (*values.get("require", ()), *(settings.limits if values.get("limit") else ()))
    return replace(settings, only=values.get("only", ()), require=require, require_within_only=False)


def reading_flags(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options that say how to read a file. The command gets them together, as `reading`."""

    @functools.wraps(command)
    def with_reading(
        lifetimes: Lifetimes | None,
        never_freed: str | None,
        column: Sequence[str],
        dim: Sequence[str],
        value: Sequence[str],
        **others: Any,
    ) -> int:
        dialect = Dialect(lifetimes, never_freed, tuple(map(_column, column)))
        return command(reading=Reading(dialect, tuple(map(_dimension, dim)), tuple(map(_value, value))), **others)

    return functools.reduce(lambda inner, option: option(inner), reversed(_READING), with_reading)


def _column(text: str) -> tuple[str, str]:
    heading, _, column = text.rpartition("=")
    if not name_in(heading) or name_in(column) not in NAMES:
        raise NoVerdict(f"--column: {text!r} is not HEADING=COLUMN, where COLUMN is one of {', '.join(NAMES)}")
    return name_in(heading), name_in(column)


def _value(text: str) -> tuple[str, str]:
    name, _, kind = text.rpartition("=")
    if not name.strip():
        raise NoVerdict(f"--value: {text!r} is not NAME=TYPE, such as y=float[1,64]")
    return name.strip(), kind.strip()


def _dimension(text: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"(.+?) *= *([0-9]{1,15})", text.strip())):
        raise NoVerdict(f"--dim: {text!r} is not NAME=NUMBER, such as batch=1")
    return match[1], int(match[2])
