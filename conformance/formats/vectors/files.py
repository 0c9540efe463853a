"""Vectors: one family's fixed cases, their request lines, and the replies that someone recorded (docs/vectors.md)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ....oracle.data import Data, Error
from ....strategies.family import AnyFamily
from ....strategies.operation import Support
from ...common import catalog
from ...common.errors import NoVerdict
from ...protocol.lines import HELLO, Greeting, Hello, Reply, call_line, value_of
from ..artefact import Artefact
from ..cases import StoredCase, restore
from ..stored import decode, format_of, read_text, require_format

FORMAT = "anfcheck-vectors/1"
REQUESTS_FORMAT = "anfcheck-requests/1"
_FIRST_LINE_CHARACTERS = 1 << 20


class Vector(StoredCase, frozen=True, kw_only=True, omit_defaults=True):
    """A stored case, with what a program needs to select it and to judge it. Cut out, it is a stored case still."""

    format: str
    number: int
    """Its place in the file, from 1."""
    ids: tuple[int, ...]
    """Those of its request lines."""
    features: tuple[str, ...]
    limits: dict[str, int]
    """The value that it reaches under each limit."""
    expected: tuple[dict[str, Any], ...]
    """For each request, the entries of the reply's normal form that the rules fix."""


class Vectors(Data, frozen=True, kw_only=True):
    format: str = FORMAT
    family: str
    operation: str
    version: str
    """Of the anfcheck that made it."""
    seed: int
    strict: bool
    support: Support
    """The features and limits within which the cases were made."""
    parts_need: dict[str, str]
    """The parts of `expected` that bind only an implementation with that feature."""
    cases: tuple[Vector, ...]


@dataclass(frozen=True, kw_only=True)
class Recorded(Artefact):
    """A case with the replies of an adapter, which is held to what it declared and no more."""

    greeting: Greeting


def requests_path(path: Path) -> Path:
    return path.with_suffix(".requests.jsonl")


def replies_path(path: Path) -> Path:
    return path.with_suffix(".replies.jsonl")


def vectors_path(replies: Path) -> Path:
    return replies.with_name(replies.name.removesuffix(".replies.jsonl") + ".json")


def vectors_text(vectors: Vectors) -> bytes:
    """JSON with one case to a line."""
    head = msgspec.json.encode(msgspec.structs.replace(vectors, cases=())).removesuffix(b"]}")
    return head + b"\n" + b",\n".join(map(msgspec.json.encode, vectors.cases)) + b"\n]}\n"


def requests_text(family: AnyFamily, vectors: Vectors) -> bytes:
    """The format is named in a field of the greeting's line, where an adapter ignores it."""
    hello = {"format": REQUESTS_FORMAT, "id": 0, "operation": HELLO, "request": Hello()}
    lines = [
        call_line(id, family.operation.name, request)
        for vector in vectors.cases
        for id, request in zip(vector.ids, family.requests(vector.case), strict=True)
    ]
    return msgspec.json.encode(hello) + b"\n" + b"".join(lines)


def recognises(text: str) -> bool:
    family = FORMAT.partition("/")[0]
    return family in text and text.lstrip().startswith("{") and format_of(text).partition("/")[0] == family


class _Line(Data, frozen=True):
    id: int
    operation: str = ""


def sort_of_lines(text: str) -> str:
    """`requests` or `replies` for lines of the protocol, and otherwise nothing."""
    try:
        first = msgspec.json.decode(text[:_FIRST_LINE_CHARACTERS].lstrip().partition("\n")[0], type=_Line)
    except (msgspec.DecodeError, RecursionError):
        return ""
    return "requests" if first.operation else "replies"


def parse(text: str) -> list[Artefact]:
    require_format(format_of(text), FORMAT)
    vectors = decode(text, Vectors)
    family = catalog.family(vectors.family)
    if not vectors.cases:
        raise NoVerdict("it holds no case")
    artefacts, last_id = [], 0
    for number, vector in enumerate(vectors.cases, start=1):
        try:
            artefact = restore(StoredCase(format=vector.format, family=vector.family, case=vector.case))
        except NoVerdict as error:
            raise NoVerdict(f"case {number}: {error}") from None
        ids = tuple(range(last_id + 1, last_id + 1 + len(artefact.family.requests(artefact.case))))
        if (artefact.family, vector.number, vector.ids) != (family, number, ids):
            raise NoVerdict(f"case {number} is out of place, so the file was edited; export it again")
        artefacts.append(artefact)
        last_id += len(ids)
    return artefacts


def with_replies(artefacts: Sequence[Artefact], path: Path) -> list[Artefact]:
    """Every request needs its reply, in order. Only a case that goes beyond the greeting may have been left out."""
    text = read_text(path)
    try:
        return list(_with_replies(artefacts, text))
    except NoVerdict as error:
        raise NoVerdict(f"{path}: {error}") from None


def _with_replies(artefacts: Sequence[Artefact], text: str) -> Iterator[Artefact]:
    family = artefacts[0].family
    counts = [len(family.requests(artefact.case)) for artefact in artefacts]
    lines = _lines_by_id(text, sum(counts))
    greeting = _reply(lines, 0, Greeting, "the greeting")
    if isinstance(greeting, Error):
        raise NoVerdict("the adapter refused the greeting")
    support = greeting.operations.get(family.operation.name)
    last_id = 0
    for number, (artefact, count) in enumerate(zip(artefacts, counts, strict=True), start=1):
        ids, last_id = range(last_id + 1, last_id + 1 + count), last_id + count
        if support is None or not all(map(support.has, family.needs)) or family.beyond(artefact.case, support):
            ids = range(0)  # The runner skips it, and says why.
        outcome = tuple(_reply(lines, id, family.operation.result_type, f"case {number}") for id in ids)
        yield Recorded(family, artefact.case, outcome, greeting=greeting)


def _lines_by_id(text: str, last_id: int) -> dict[int, tuple[int, str]]:
    lines: dict[int, tuple[int, str]] = {}
    previous = -1
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        found = _decode_line(number, line, _Line)
        if found.operation:
            raise NoVerdict(f"line {number}: this is a request, not a reply")
        if not 0 <= found.id <= last_id:
            raise NoVerdict(f"line {number}: no request has the id {found.id}; they end at {last_id}")
        if found.id <= previous:
            raise NoVerdict(f"line {number}: the id {found.id} follows {previous}; each must come once, in order")
        lines[found.id], previous = (number, line), found.id
    return lines


def _reply(lines: dict[int, tuple[int, str]], id: int, result_type: Any, purpose: str) -> Any:
    if id not in lines:
        ended = "; the replies end before it, so did the adapter crash?" if id > max(lines, default=-1) else ""
        raise NoVerdict(f"there is no reply with the id {id}, for {purpose}{ended}")
    number, line = lines[id]
    try:
        return value_of(_decode_line(number, line, Reply[result_type]))
    except msgspec.ValidationError as error:
        raise NoVerdict(f"line {number}: {error}") from None


def _decode_line(number: int, line: str, kind: Any) -> Any:
    try:
        return decode(line, kind)
    except NoVerdict as error:
        raise NoVerdict(f"line {number}: not a reply: {str(error).removeprefix('line 1: ')}") from None
