"""Writing a function with blocks as text, in any language that has lines of the form `names = expression`.

A subclass gives a table of emitters, with a line for each op that its compiler takes.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, ClassVar

import numpy as np

from ....oracle.programs.structured import Block, Instruction, StructuredRequest, Value, ValueType
from ....strategies.blocks import editing
from ....strategies.blocks.features import CALLER_BUFFERS, OP_FEATURES
from .signature import Shape, dtype_of, shape_of, types_in

PLAIN_FEATURES = ("steps", "dynamic-slice", "constant-input", "float", CALLER_BUFFERS)
"""Those that bring no op of their own, and that most compilers can take."""


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def indented(lines: Iterable[str], by: str = "    ") -> list[str]:
    return [by + line for line in lines]


@dataclass(slots=True)
class Node:
    """An instruction as an emitter sees it."""

    instruction: Instruction
    args: list[str]
    """The names of its operands."""
    types: list[ValueType]
    """The types of its operands."""

    @property
    def value(self) -> int:
        return self.instruction.value

    @property
    def dims(self) -> tuple[int, ...]:
        return self.instruction.dims

    @property
    def blocks(self) -> tuple[Block, ...]:
        return self.instruction.blocks

    @property
    def result_types(self) -> list[ValueType]:
        return [result.type for result in self.instruction.results]

    @property
    def type(self) -> ValueType:
        """Of the first result, as are `shape` and `dtype`."""
        return self.instruction.results[0].type

    @property
    def shape(self) -> Shape:
        return shape_of(self.type)

    @property
    def dtype(self) -> str:
        return dtype_of(self.type)

    @property
    def literal(self) -> Any:
        """A constant's value, as a number, a bool or nested lists."""
        return np.array(self.instruction.elements, self.dtype).reshape(self.shape).tolist()

    def fill(self, template: str) -> str:
        fields = {name: _FIELDS[name](self) for name in _fields_in(template)}
        return template.format(*self.args, **fields)


_FIELDS: dict[str, Callable[[Node], object]] = {
    "args": lambda node: ", ".join(node.args),
    "value": lambda node: node.value,
    "dims": lambda node: list(node.dims),
    "shape": lambda node: list(node.shape),
    "dtype": lambda node: node.dtype,
}


@lru_cache
def _fields_in(template: str) -> list[str]:
    return [name for name in _FIELDS if "{" + name in template]


Emitter = str | Callable[[Any, Node], str | list[str]]
"""A template of an expression, in which `{0}`, `{1}`, ... are the operands, `{args}` is all of them, and `{value}`,
`{dims}`, `{shape}` and `{dtype}` are those of the `Node`. Or a function of the exporter and the node: it may add lines,
and returns an expression, or else a list of the names that hold the results already."""


class Exporter:
    """Writes one function of a request, into `lines`. Every value gets a new name, so a block may be written twice."""

    emitters: ClassVar[Mapping[str, Emitter]]
    prefix: ClassVar[str] = "v"

    def __init__(self, request: StructuredRequest, function: Block) -> None:
        self.request, self.function, self.spellings = request, function, request.spellings
        self.types = dict(types_in(function))
        self.names: dict[int, str] = {}
        self.lines: list[str] = []
        self._serials = count()

    @classmethod
    def features(cls) -> tuple[str, ...]:
        """Those that follow from the keys of the table."""
        lacking = {feature for op, feature in OP_FEATURES.items() if op not in cls.emitters}
        return tuple(feature for feature in dict.fromkeys(OP_FEATURES.values()) if feature not in lacking)

    def new_name(self) -> str:
        return f"{self.prefix}{next(self._serials)}"

    def parameters(self, block: Block) -> list[str]:
        """New names for a block's parameters."""
        return [self.new_name() for _ in block.parameters]

    def block(self, block: Block, arguments: Sequence[str] = ()) -> list[str]:
        """Writes a block's instructions, given the names of its parameters. Returns the names of its results."""
        self._name(block.parameters, arguments)
        for instruction in block.instructions:
            self._name(instruction.results, self.instruction(instruction))
        return [self.names[id] for id in block.results]

    def _name(self, values: Sequence[Value], names: Sequence[str]) -> None:
        for value, name in zip(values, names, strict=True):
            self.names[value.id] = name

    def instruction(self, instruction: Instruction) -> list[str]:
        if (emitter := self.emitters.get(instruction.op)) is None:
            raise NotImplementedError(f"{type(self).__name__} has no emitter for the op {instruction.op}")
        args = instruction.args
        node = Node(instruction, [*map(self.names.__getitem__, args)], [*map(self.types.__getitem__, args)])
        made = node.fill(emitter) if isinstance(emitter, str) else emitter(self, node)
        return self.bind(made, node.result_types) if isinstance(made, str) else made

    def bind(self, expression: str, types: Sequence[ValueType]) -> list[str]:
        """Writes the lines that give a name to each result of an expression, which may have several lines."""
        names = [self.new_name() for _ in types]
        self.lines += f"{', '.join(names)} = {expression}".splitlines()
        return names

    def emit(self, expression: str) -> str:
        """Names an expression that is one step of an emitter."""
        self.lines += f"{(name := self.new_name())} = {expression}".splitlines()
        return name

    @contextmanager
    def apart(self) -> Iterator[list[str]]:
        """Gives a list that takes the lines written meanwhile, such as those of an inner block."""
        outer, self.lines = self.lines, []
        try:
            yield self.lines
        finally:
            self.lines = outer


def captured(*blocks: Block) -> list[int]:
    """The ids of the values that blocks use of the blocks around them."""
    return sorted({id for block in blocks for id in editing.captured(block)})
