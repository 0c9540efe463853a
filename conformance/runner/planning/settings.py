"""Settings from flags and from `[tool.anfcheck]`, checked and typed."""

import contextlib
import difflib
import math
import os
import re
import secrets
import shlex
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from ....oracle.data import Data
from ...common.errors import NoVerdict
from ...formats.stored import read_text
from ...targets import registry
from ...targets.implementation import Implementation
from .options import OPTIONS, Option

Parsed = TypeVar("Parsed")

MAX_EXAMPLES = 10_000_000
MAX_SECONDS = 7 * 24 * 3600
MAX_WORKERS = 1024
_OPTIONS = {option.name: option for option in OPTIONS}


class Settings(Data, frozen=True):
    """The fields are the options of options.py."""

    implementation: Implementation | None = None
    timeout: float = 10
    only: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    require_within_only: bool = False
    """Whether --only narrows `require` too, as it does when that comes from pyproject.toml."""
    strict: bool = False
    limits: dict[str, float] = {}
    properties: tuple[str, ...] = ()
    known: str | None = None
    regressions: str | None = None
    examples: int | None = None
    duration: float | None = None
    seed: int = 0
    remembers: bool = False
    """Whether Hypothesis's example database is used. It would make a fixed seed give other cases."""
    shard: tuple[int, int] = (1, 1)
    shrink_for: float = 30
    workers: int | None = None
    """None for one per core."""
    tx: tuple[str, ...] = ()
    out: str = ""

    def named(self) -> Implementation:
        """The implementation, for a command that needs one. There is no default: it would pass in place of yours."""
        if self.implementation is None:
            raise NoVerdict(
                "name the implementation to check, with --cmd or --adapter (under pytest, --anfcheck-cmd= or "
                "--anfcheck-adapter=), or as `cmd` or `adapter` under [tool.anfcheck] in pyproject.toml. "
                "The reference implementation is --adapter oracle"
            )
        return self.implementation


def resolve(flags: Mapping[str, Any]) -> Settings:
    """Flags, by option name, over the nearest [tool.anfcheck], over the defaults. A flag not given is empty."""
    given = {name: value for name, value in flags.items() if value not in (None, False, (), [])}
    path, table = _from_pyproject()
    folder, filed = path.parent, _as_flags(table, path)
    for alternatives in (("adapter", "cmd"), ("examples", "for")):
        if any(name in given for name in alternatives):
            filed = {name: value for name, value in filed.items() if name not in alternatives}
        if all(name in given or name in filed for name in alternatives):
            raise NoVerdict("give --{} or --{}, not both".format(*alternatives))
    values: dict[str, Any] = {option.name: option.default for option in OPTIONS if option.default} | filed | given

    if target := registry.find(values.get("adapter", "")):
        chosen = {*filed, *given, *(["examples"] if "for" in values else [])}
        values |= {name: value for name, value in target.defaults.items() if name not in chosen}

    def parsed(name: str, parse: Callable[[str], Parsed], text: str | None = None) -> Parsed:
        text = values[name] if text is None else text
        try:
            return parse(text.strip())
        except ValueError as error:
            source = f"--{name}" if name in given else f"`{name}` in {path}"
            raise NoVerdict(f"{source}: {text!r} is not {error}") from None

    for name in ("adapter", "cmd", "known", "regressions", "out"):
        if name in values:
            parsed(name, _words if name == "cmd" else _something)
    elsewhere = folder != Path() and ("adapter" in filed or "cmd" in filed)
    implementation = Implementation(
        adapter=values.get("adapter", ""),
        cmd=values.get("cmd", ""),
        in_process=values.get("in-process", False),
        folder=str(folder.resolve()) if elsewhere else None,
    )
    if implementation.in_process and implementation.cmd:
        raise NoVerdict("--in-process is for Python adapters; it cannot run a --cmd")
    return Settings(
        implementation=implementation if implementation.adapter or implementation.cmd else None,
        timeout=parsed("timeout", _seconds),
        only=tuple(values.get("only", ())),
        require=tuple(values.get("require", ())),
        require_within_only="only" in given and "require" not in given,
        strict=values.get("strict", False),
        limits=dict(parsed("limit", _limit, text) for text in values.get("limit", ())),
        properties=tuple(values.get("properties", ())),
        known=values.get("known"),
        regressions=values.get("regressions"),
        examples=parsed("examples", _whole(1, MAX_EXAMPLES)) if "examples" in values else None,
        duration=parsed("for", _some_seconds) if "for" in values else None,
        seed=secrets.randbelow(10**9) if values["seed"] == "random" else parsed("seed", _whole(0, 2**53 - 1, "random")),
        remembers=values["seed"] == "random",
        shard=parsed("shard", _shard) if "shard" in values else (1, 1),
        shrink_for=parsed("shrink-for", _seconds),
        workers=None if values["workers"] == "auto" else parsed("workers", _whole(0, MAX_WORKERS, "auto")),
        tx=tuple(values.get("tx", ())),
        out=values["out"],
    )


def out_folder(flags: Mapping[str, Any]) -> str:
    """The setting `out`, whatever is wrong with the others."""
    with contextlib.suppress(NoVerdict):
        path, table = _from_pyproject()
        if "out" in table and not flags.get("out"):
            return str(path.parent / str(table["out"]))
    return str(flags.get("out") or _OPTIONS["out"].default)


def _from_pyproject() -> tuple[Path, dict[str, Any]]:
    """The nearest pyproject.toml that has our table, and that table."""
    for above in (Path.cwd(), *Path.cwd().parents):
        path = Path(os.path.relpath(above), "pyproject.toml")
        if path.is_file() and (table := _table(path)) is not None:
            return path, table
    return Path("pyproject.toml"), {}


def _table(path: Path) -> dict[str, Any] | None:
    try:
        document = tomllib.loads(read_text(path))
        table = document.get("tool", {}).get("anfcheck")
    except (tomllib.TOMLDecodeError, AttributeError) as error:
        raise NoVerdict(f"{path}: cannot read [tool.anfcheck]: {error}") from None
    if misspelt := next(_misspelt_tables(document), None):
        raise NoVerdict(f"{path}: the settings in [{misspelt}] would not be read; did you mean [tool.anfcheck]?")
    if not isinstance(table, dict | None):
        raise NoVerdict(f"{path}: cannot read [tool.anfcheck]: it is not a table")
    return table


def _as_flags(table: dict[str, Any], path: Path) -> dict[str, Any]:
    folder = path.parent
    values: dict[str, Any] = {}
    for key, value in table.items():
        if (option := _option(key)) is None:
            near = "".join(f"; did you mean `{name}`?" for name in difflib.get_close_matches(key, _OPTIONS, 1))
            raise NoVerdict(f"{path}: [tool.anfcheck] has no setting `{key}`{near}")
        items = value if option.repeatable and isinstance(value, list) else [value]
        if any(type(item) not in ((str, int, float) if option.metavar else (bool,)) for item in items):
            raise NoVerdict(f"{path}: `{key}` must be {option.metavar or 'true or false'}, not {value!r}")
        is_path = option.metavar in ("FILE", "DIR")
        texts = [str(folder / str(item)) if is_path or _is_file(option.name, item) else str(item) for item in items]
        values[option.name] = texts if option.repeatable else texts[0] if option.metavar else value
    return values


def _option(key: str) -> Option | None:
    return _OPTIONS.get("workers" if key == "n" else key.lower().replace("_", "-"))


def _misspelt_tables(document: dict[str, Any]) -> Iterator[str]:
    """The tables that hold a setting of ours under nearly our name, or under our name in another place."""
    for outer, tables in [("", document), *document.items()]:
        for name, table in tables.items() if isinstance(tables, dict) else ():
            ours = (outer, name) == ("tool", "anfcheck")
            near = difflib.get_close_matches(name.lower().removeprefix("tool"), ["anfcheck"], cutoff=0.75)
            if near and not ours and isinstance(table, dict) and any(map(_option, table)):
                yield f"{outer}.{name}".lstrip(".")


def _is_file(name: str, value: object) -> bool:
    return name == "properties" and str(value).endswith(".py")


def _something(text: str) -> str:
    if not text or "\0" in text:
        raise ValueError("a name")
    return text


def _words(text: str) -> list[str]:
    try:
        return [_something(word) for word in shlex.split(_something(text))[:1]]
    except ValueError:
        raise ValueError("a command with balanced quotes") from None


def _whole(low: int, high: int, word: str = "") -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"\d{1,18}", text) or not low <= int(text) <= high:
            raise ValueError(f"a whole number from {low} to {high:,}" + (f", or `{word}`" if word else ""))
        return int(text)

    return parse


def _seconds(text: str) -> float:
    amount = r"(\d+\.?\d*|\.\d+) *"
    match = re.fullmatch(f"(?:{amount}h *)?(?:{amount}m(?:in)? *)?(?:{amount}s?)?", text[:40].lower()) if text else None
    parts = zip(match.groups(), (3600, 60, 1), strict=True) if match else ()
    seconds = sum(float(number) * unit for number, unit in parts if number)
    if not match or seconds > MAX_SECONDS:
        raise ValueError("a time such as 90s, 10m or 1h30m, of at most a week")
    return seconds


def _some_seconds(text: str) -> float:
    if not (seconds := _seconds(text)):
        raise ValueError("a time above 0")
    return seconds


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError("I/N with I from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])


def _limit(text: str) -> tuple[str, float]:
    match = re.fullmatch(r"(\S+?) *= *(\d+\.?\d*|\.\d+)", text)
    if not match or not math.isfinite(float(match[2])):
        raise ValueError("ID=NUMBER, such as somas.footprint-over-optimum=1.5")
    return match[1], float(match[2])
