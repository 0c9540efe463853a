"""The text of a scheduled HLO module, as far as memory depends on it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod
from typing import NamedTuple

from ...common.errors import NoVerdict
from ...common.text import one_line

Index = tuple[int, ...]
"""A place in a result that may be a tuple of tuples. The whole is ()."""

_NAME = r"[\w.-]+"
_COMPUTATION = re.compile(rf"(ENTRY )?%?({_NAME}) .*\{{")
_INSTRUCTION = re.compile(rf"(ROOT )?%?({_NAME}) = (.+?) ([a-z][a-z0-9-]*)\((.*)")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|/\*[^*]*\*/')
_SHAPE_PART = re.compile(r"[()]|\b(\w+)\[([^\[\]]*)\](?:\{([\d,]*)([^{}]*)\})?")
_TILES = re.compile(r"T(?:\([\d,*]*\))+")
_ALIAS = re.compile(r"\{([\d, ]{0,200})\}: \((\d{1,9}), \{([\d, ]{0,200})\}")


class Layout(NamedTuple):
    """Where each element of an array lies. Axes of length 1 make no difference, and nor does the memory space."""

    dims: tuple[int, ...]
    minor_to_major: tuple[int, ...]
    tiles: tuple[str, ...]


class Shape(NamedTuple):
    layout: Layout
    least_bytes: int


@dataclass(frozen=True, eq=False)
class Instruction:
    line: int
    name: str
    shapes: dict[Index, Shape | None]
    """For each part of the result. A tuple has None."""
    opcode: str
    arguments: str
    attributes: str
    operands: list[str]

    @property
    def layout(self) -> Layout | None:
        return shape.layout if (shape := self.shapes.get(())) else None

    def called(self, *attributes: str) -> list[str]:
        """The computations that these attributes name, in their order."""
        found = (re.search(rf", {name}=(\{{[^}}]*|%?{_NAME})", self.attributes) for name in attributes)
        return [name for match in found if match for name in re.findall(_NAME, match[1])]

    def number(self) -> int:
        """Which parameter it is, or which element it gets."""
        match = re.search(r"^(\d{1,9}) |\bindex=(\d{1,9})", f"{self.arguments} {self.attributes}")
        if match is None:
            raise NoVerdict(f"line {self.line} of the module: {self.name} has no number")
        return int(match[1] or match[2])


@dataclass(eq=False)
class Computation:
    instructions: dict[str, Instruction] = field(default_factory=dict)
    """By name, in the order in which they run."""
    root: str = ""
    end: int = 0
    """Its last line."""


@dataclass(frozen=True)
class Module:
    computations: dict[str, Computation]
    entry: Computation
    donated: set[tuple[int, Index]]
    """The parameters, and the parts of them, whose bytes the caller gives up."""

    def called_by(self, instruction: Instruction, *attributes: str) -> list[Computation]:
        called = [self.computations.get(name) for name in instruction.called(*attributes)]
        earlier = [each for each in called if each and each.end < instruction.line]
        if not called or earlier != called:
            raise NoVerdict(f"line {instruction.line} of the module: it lacks what {instruction.name} calls")
        return earlier


def recognises(text: str) -> bool:
    return text[:1000].lstrip().startswith(("HloModule ", "HloLiveRange "))


def index_of(text: str) -> Index:
    return tuple(map(int, re.findall(r"\d{1,19}", text)))


def aliases(text: str) -> list[tuple[Index, int, Index]]:
    """Each `{1}: (0, {})`: a part of the result, and the operand and its part whose bytes that may take."""
    return [(index_of(output), int(number), index_of(part)) for output, number, part in _ALIAS.findall(text)]


def parse(text: str) -> Module:
    heading = text.lstrip().partition("\n")[0]
    if not heading.startswith("HloModule ") or "is_scheduled=true" not in heading:
        raise NoVerdict("line 1: this is not an HLO module with is_scheduled=true")
    computations: dict[str, Computation] = {}
    entry = current = None
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if current is None:
            if match := _COMPUTATION.fullmatch(line):
                if match[2] in computations:
                    raise NoVerdict(f"line {number}: an earlier computation is named {match[2]} too")
                current = computations[match[2]] = Computation()
                entry = current if match[1] else entry
        elif line.startswith("}"):
            if not current.root:
                raise NoVerdict(f"line {number}: this computation has no ROOT")
            current.end, current = number, None
        elif match := _INSTRUCTION.fullmatch(_STRING_OR_COMMENT.sub("", line)):
            arguments, attributes = _split(match[5])
            names = "" if match[4] in ("parameter", "constant") else _SHAPE_PART.sub("", arguments)
            instruction = Instruction(
                number, match[2], _shapes(match[3]), match[4], arguments, attributes, re.findall(_NAME, names)
            )
            if missing := [name for name in instruction.operands if name not in current.instructions]:
                raise NoVerdict(f"line {number}: no earlier instruction is named {missing[0]}")
            if current.instructions.setdefault(instruction.name, instruction) is not instruction:
                raise NoVerdict(f"line {number}: an earlier instruction is named {instruction.name} too")
            current.root = instruction.name if match[1] else current.root
        elif line:
            raise NoVerdict(f"line {number}: `{one_line(line, 80)}` is not an instruction")
    if entry is None or current is not None:
        raise NoVerdict("the file ends before its ENTRY computation does")
    return Module(computations, entry, {(number, part) for _, number, part in aliases(heading)})


def _split(text: str) -> tuple[str, str]:
    """What stands before the bracket that closes the operands, and what stands after it."""
    depth = 1
    for bracket in re.finditer("[()]", text):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return text[: bracket.start()], text[bracket.end() :]
    return text, ""


@lru_cache(maxsize=1024)
def _shapes(text: str) -> dict[Index, Shape | None]:
    shapes: dict[Index, Shape | None] = {}
    place: list[int] = []
    for part in _SHAPE_PART.finditer(text):
        if part[0] == "(":
            shapes[tuple(place)] = None
            place.append(0)
            continue
        if part[0] == ")":
            del place[-1:]
        else:
            shapes[tuple(place)] = _shape(*part.groups(""))
        if place:
            place[-1] += 1
    return shapes


def _shape(element: str, lengths: str, order: str, more: str) -> Shape:
    """Of `f32[4,4]{1,0:T(2,2)}`. The first number in the name of an element type is its bits."""
    dims = index_of(lengths)
    long_axes = {axis for axis, length in enumerate(dims) if length != 1}
    axes = tuple(axis for axis in index_of(order) or reversed(range(len(dims))) if axis in long_axes)
    bits = next(iter(index_of(element)), element == "pred")
    return Shape(Layout(dims, axes, tuple(_TILES.findall(more))), -(-prod(dims) * bits // 8))
