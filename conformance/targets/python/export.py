"""A program with blocks as Python, in which each block is a nested `def` that a library's control flow is given."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar

from ....oracle.programs.model import Type
from ....oracle.programs.structured import Block, StructuredRequest
from ..hosted.exporter import PLAIN_FEATURES, Emitter, Exporter, Node, indented, listed
from ..hosted.signature import dtype_of, first_weights

FEATURES = (*PLAIN_FEATURES, "tensor-weight")
"""Those that all these targets have, besides those that follow from their tables."""

OPERATORS: dict[str, Emitter] = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "mod": "{0} % {value}",
    "less": "{0} < {1}",
    "equal": "{0} == {1}",
    "matmul": "{0} @ {1}",
}


def packed(items: Sequence[object]) -> str:
    """A tuple, which may have one item or none."""
    return f"({items[0]},)" if len(items) == 1 else f"({listed(items)})"


def window(axis: int, start: int, length: int) -> str:
    """A subscript such as `[:, 1:3]`."""
    return f"[{':, ' * axis}{start}:{start + length}]"


def shifted(start: int, offset: str) -> str:
    return f"{offset} + {start}" if start else offset


def weight_names(request: StructuredRequest) -> list[str]:
    return [f"w{number}" for number in range(len(request.types_of_weights))]


def float_places(types: Iterable[Type]) -> list[int]:
    return [place for place, type_ in enumerate(types) if dtype_of(type_) == "float32"]


class PythonExporter(Exporter):
    constant: ClassVar[str]
    """A template of a tensor, from its `{literal}` and its `{dtype}`."""
    assignment: ClassVar[str]
    """A template of the statement that assigns `{0}` to the weight `w{value}`."""
    cond: ClassVar[str]
    switch: ClassVar[str]
    """The library's functions for an `if` and for a `case`."""

    @classmethod
    def functions(cls, request: StructuredRequest, decorator: str = "") -> str:
        """Function 0 is `main`. The others are `f1`, `f2` and so on, and get the decorator."""
        texts = []
        for number, function in enumerate(request.functions):
            exporter = cls(request, function)
            exporter.top_level(f"f{number}" if number else "main")
            texts.append("\n".join([decorator, *exporter.lines] if number and decorator else exporter.lines))
        return "\n\n\n".join(reversed(texts)) + "\n"

    @classmethod
    def first_weights(cls, request: StructuredRequest) -> list[str]:
        return [cls.constant.format(literal=value, dtype=dtype_of(type_)) for value, type_ in first_weights(request)]

    def top_level(self, name: str) -> None:
        parameters = self.parameters(self.function)
        with self.definition(name, parameters):
            self.give(packed(self.body(self.function, parameters)))

    @contextmanager
    def definition(self, name: str, parameters: Sequence[str]) -> Iterator[None]:
        with self.apart() as lines:
            yield
        self.lines += [f"def {name}({listed(parameters)}):", *indented(lines)]

    def body(self, block: Block, parameters: Sequence[str]) -> list[str]:
        """Writes a block that has a `def` to itself. Returns the names of its results."""
        return self.block(block, parameters)

    def give(self, expression: str) -> None:
        self.lines.append(f"return {expression}")

    def define(self, role: str, block: Block, takes: Sequence[str] = ()) -> str:
        """Writes a block as a `def`, and returns its name. A loop's `test` gives a bool, and any other a tuple.

        If `takes` names its parameters, the last of them is a tuple of the block's.
        """
        name, parameters = self.name_for(role), self.parameters(block)
        with self.definition(name, takes or parameters):
            if takes:
                self.lines.append(f"{packed(parameters)} = {takes[-1]}")
            results = self.body(block, parameters)
            self.give(results[0] if role == "test" else packed(results))
        return name

    def define_step(self, node: Node, state: str = "{}") -> str:
        """Writes the block of a `scan`. `state` is a pattern that finds the carried values in its first parameter."""
        name, parameters, count = self.name_for("step"), self.parameters(node.blocks[0]), node.value
        with self.definition(name, ["carried", "rows"]):
            self.lines.append(f"{state.format(packed(parameters[:count]))} = carried")
            self.lines.append(f"{packed(parameters[count:])} = rows")
            results = self.body(node.blocks[0], parameters)
            self.give(f"{packed(results[:count])}, {packed(results[count:])}")
        return name

    def name_for(self, role: str) -> str:
        return role + self.new_name().removeprefix(self.prefix)

    def unpack(self, node: Node, expression: str) -> list[str]:
        """Names the results of control flow. Those of a `scan` come as the carried values and the stacked ones."""
        names = [self.new_name() for _ in node.result_types]
        groups = [names[: node.value], names[node.value :]] if node.instruction.op == "scan" else [names]
        self.lines.append(f"{listed(map(packed, groups))} = {expression}")
        return names

    def literal(self, node: Node) -> str:
        return self.constant.format(literal=node.literal, dtype=node.dtype)

    def call(self, node: Node) -> list[str]:
        return self.unpack(node, node.fill("f{value}({args})"))

    def statement(self, line: str, result: str) -> list[str]:
        self.lines.append(line)
        return [result]

    def assign(self, node: Node) -> list[str]:
        return self.statement(node.fill(self.assignment), node.args[0])

    def if_(self, node: Node) -> list[str]:
        then, otherwise = map(self.define, ("then", "otherwise"), node.blocks)
        return self.unpack(node, f"{self.cond}({node.args[0]}, {then}, {otherwise})")

    def case(self, node: Node) -> list[str]:
        """A negative index counts from the end."""
        arms = [self.define("arm", block) for block in node.blocks]
        return self.unpack(node, f"{self.switch}({node.args[0]} % {len(arms)}, [{listed(arms)}])")
