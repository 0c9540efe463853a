"""The text of `*-buffer-assignment.txt`: allocations, and where in them each value lies."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ....oracle.somas.model import Bytes
from ...common.errors import NoVerdict
from ...common.text import one_line
from .hlo import Index, index_of

SUFFIX = "-buffer-assignment.txt"

_HEADING = "BufferAssignment:"
_NUMBER = r"-?\d{1,19}"
_ALLOCATION = re.compile(rf"allocation (\d{{1,9}}):(?: 0x\w+,)? size ({_NUMBER})(.*):")
_VALUE = re.compile(
    rf"value: <\d+ ([^\s{{]+)(?:\{{([\d,]{{0,200}})\}})?(?: \(phi\))?(?: ?@\d+)?> "
    rf"\(size=({_NUMBER}), ?offset=({_NUMBER})\).*"
)
_ENDINGS = ("Total bytes used", "Used values")


@dataclass(frozen=True)
class Value:
    line: int
    allocation: int
    size: Bytes
    offset: Bytes


@dataclass
class Assignment:
    sizes: dict[int, Bytes] = field(default_factory=dict)
    """Of each allocation, by its number."""
    temporary: int | None = None
    """The first allocation that is for temporaries."""
    local: set[int] = field(default_factory=set)
    """The allocations that may serve the inside of one kernel: its stack, and constants."""
    values: dict[tuple[str, Index], Value] = field(default_factory=dict)
    """By the instruction that defines each, and its place in that instruction's result."""


def module_path(path: Path) -> Path:
    return path.with_name(path.name.removesuffix(SUFFIX) + ".txt")


def recognises(text: str) -> bool:
    return text[:1000].lstrip().startswith(_HEADING)


def parse(text: str) -> Assignment:
    found, allocation = Assignment(), None
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if line.startswith(_ENDINGS):
            break
        if match := _ALLOCATION.fullmatch(line):
            if (allocation := int(match[1])) in found.sizes:
                raise NoVerdict(f"line {number}: allocation {allocation} is listed twice")
            found.sizes[allocation] = int(match[2])
            if re.search(", (thread-local|constant)", match[3]):
                found.local.add(allocation)
            if found.temporary is None and "preallocated-temp" in match[3]:
                found.temporary = allocation
        elif allocation is not None and (match := _VALUE.fullmatch(line)):
            value = Value(number, allocation, int(match[3]), int(match[4]))
            if (earlier := found.values.setdefault((match[1], index_of(match[2] or "")), value)) is not value:
                raise NoVerdict(f"line {number}: {match[1]} has its place already, on line {earlier.line}")
        elif line and line != _HEADING:
            raise NoVerdict(f"line {number}: `{one_line(line, 80)}` is neither an allocation nor a value in one")
    return found
