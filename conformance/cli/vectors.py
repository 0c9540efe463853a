"""`anfcheck vectors`."""

from collections.abc import Mapping
from importlib.metadata import version
from itertools import count, islice
from pathlib import Path
from typing import Any

import click

from ...strategies.family import AnyFamily
from ...strategies.operation import Support
from ..common import catalog
from ..common.errors import NoVerdict
from ..common.text import counted, one_line
from ..formats import cases
from ..formats.stored import write_whole
from ..formats.vectors.expected import PARTS_NEED, Question, expected
from ..formats.vectors.files import (
    FORMAT,
    REQUESTS_FORMAT,
    Vector,
    Vectors,
    replies_path,
    requests_path,
    requests_text,
    vectors_text,
)
from ..protocol.client import Client
from ..reports import terminal
from ..runner.planning.selection import families_to_run, lacks, select
from ..runner.planning.settings import Settings
from ..runner.trials.generation import sample
from .flags import IMPLEMENTATION, PATH, flags, settings_from

EXAMPLES = 100
MAX_EXAMPLES = 10_000

_README = f"""\
<!-- {FORMAT}: written by `anfcheck vectors`, which replaces it. -->
# anfcheck vectors

Fixed cases for testing an implementation without Python. Each family of cases has two files.

| File | Holds |
|---|---|
| `FAMILY.requests.jsonl` | The lines that an adapter is sent, greeting first |
| `FAMILY.json` | How the cases were made, and for each: its lines' `ids`, the `features` and `limits` that it needs, \
and what is `expected` |

`expected` has an object for each request: those entries of the reply's normal form that every legal implementation
shares. anfcheck's docs/vectors.md defines the forms. To have every rule checked, record the replies, and judge them
wherever anfcheck is installed:

    ./adapter < FAMILY.requests.jsonl > FAMILY.replies.jsonl
    anfcheck check .

`anfcheck replay . --cmd ./adapter` does both at once.
"""
_OWN_BEGINNINGS = (f"<!-- {FORMAT}:", *(f'{{"format":"{name}"' for name in (FORMAT, REQUESTS_FORMAT)))


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@flags(*IMPLEMENTATION, "only", "strict", "properties", "seed")
@click.option("--examples", metavar="N", help=f"Cases per family. Default: {EXAMPLES}.")
def vectors(folder: Path, **values: Any) -> int:
    """Export fixed cases, with what is expected of each, for testing without Python.

    With --adapter or --cmd, the cases stay within what that implementation declares. Without, they use every feature.
    """
    settings = settings_from(values)
    if (settings.examples or EXAMPLES) > MAX_EXAMPLES:
        raise NoVerdict(f"--examples: vectors have at most {MAX_EXAMPLES:,} cases per family")
    if folder.exists() and not folder.is_dir():
        raise NoVerdict(f"{folder} is not a folder")
    selected = select(settings)
    offered = _offered(settings, catalog.families(selected))
    files, summary = {folder / "README.md": _README.encode()}, []
    for family in families_to_run(selected, settings.strict):
        if any(family in one.families and not lacks(family, offered, one.needs) for one in selected):
            made, path = _make(family, offered[family.operation.name], settings), folder / f"{family.id}.json"
            if made.cases:
                files |= {path: vectors_text(made), requests_path(path): requests_text(family, made)}
                _refuse_to_outdate(path, files[requests_path(path)])
                fixed = sum(any(vector.expected) for vector in made.cases)
                summary.append(f"{family.id:<22} {counted(len(made.cases), 'case')}, {fixed:,} with expected values")
    if not summary:
        raise NoVerdict("there is nothing to export: no selected case lies within what the adapter declares")
    for path in files:
        _refuse_to_overwrite(path)
    for path, content in files.items():
        write_whole(path, content)
    for line in (*summary, f"Wrote {len(files)} files to {one_line(str(folder))}, seed {settings.seed}"):
        terminal.say(line)
    return 0


def _offered(settings: Settings, families: list[AnyFamily]) -> Mapping[str, Support]:
    if settings.implementation is None:
        return {family.operation.name: family.operation.full_support for family in families}
    with Client(settings.implementation, settings.timeout) as client:
        return client.greeting.operations


def _make(family: AnyFamily, support: Support, settings: Settings) -> Vectors:
    operation, ids = family.operation, count(1)
    made: list[Vector] = []
    for case in sample(family, support, settings.seed, settings.examples or EXAMPLES):
        if family.beyond(case, support):
            continue
        requests = family.requests(case)
        limits: dict[str, int] = {}
        for limit, reached in (pair for request in requests for pair in operation.measure(request).items()):
            limits[limit] = (max if limit.startswith("max_") else min)(reached, limits.get(limit, reached))
        questions = [Question(family, case, request, settings.strict) for request in requests]
        made.append(
            Vector(
                format=cases.FORMAT,
                family=family.id,
                case=case,
                number=len(made) + 1,
                ids=tuple(islice(ids, len(requests))),
                features=tuple(sorted({*family.needs, *(name for one in requests for name in operation.needs(one))})),
                limits=limits,
                expected=tuple(expected(question, support) for question in questions),
            )
        )
    return Vectors(
        family=family.id,
        operation=operation.name,
        version=version("anfcheck"),
        seed=settings.seed,
        strict=settings.strict,
        support=support,
        parts_need=PARTS_NEED.get(operation.name, {}),
        cases=tuple(made),
    )


def _present(path: Path, size: int = -1) -> bytes:
    """The beginning of a plain file, with the line ends that we write, whatever a checkout made of them."""
    if not path.is_file() or path.is_symlink():
        return b""
    try:
        with path.open("rb") as file:
            return file.read(size).replace(b"\r\n", b"\n")
    except OSError as error:
        raise NoVerdict(f"{path}: {error.strerror}") from None


def _refuse_to_overwrite(path: Path) -> None:
    ours = _present(path, 100).startswith(tuple(beginning.encode() for beginning in _OWN_BEGINNINGS))
    if (path.exists() or path.is_symlink()) and not ours:
        raise NoVerdict(f"{path} is not from `anfcheck vectors`, so nothing was written; name another folder")


def _refuse_to_outdate(path: Path, requests: bytes) -> None:
    """Replies to other requests would be judged as answers to these."""
    if replies_path(path).exists() and _present(requests_path(path)) != requests:
        raise NoVerdict(f"{replies_path(path)} answers other requests, so nothing was written; remove it first")
