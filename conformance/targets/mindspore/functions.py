"""A program with functions as Python for MindSpore's graph mode, with a line for each node."""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Any

from ....oracle.programs.model import ROOT, Function, FunctionId, Program, Step, Type, ValueId
from ....oracle.programs.sites import Branch, site
from ....oracle.programs.structured import Instruction, Value
from ....oracle.programs.typecheck import types_of
from ..hosted.exporter import Node, indented, listed
from .words import KERNELS, Words, expression

BUILD = """\
def leaves(value):
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, (tuple, list)) else [value]


def build():
    np.seterr(over="ignore")
    function = main if PLAIN else ms.jit(main, backend="ms_backend")
    return lambda *arguments: leaves([function(*arguments), WEIGHTS])
"""

NAMES: dict[str, Any] = {
    "constant": lambda words, node: words.constant(node.value),
    "boolean": lambda words, node: words.constant(bool(node.value), "bool"),
    "tensor": lambda words, node: words.constant(node.literal),
    "function": "f{value}",
}
"""The ops that only name something, and need no line."""

EMITTERS = {
    **KERNELS,
    **NAMES,
    "tuple": "({args},)",
    "item": "{0}[{value}]",
    "partial": lambda words, node: words.call("partial", *node.args),
    "switch": KERNELS["select"],
    "switch_layer": lambda words, node: f"({listed(node.args[1:])},)[{node.args[0]}]",
    "call": lambda words, node: f"{node.args[0]}({listed(node.args[1:])})",
}


def source(program: Program) -> str:
    writer = _Writer(program)
    definitions = [writer.definition(number) for number in writer.wanted]
    weights: list[tuple[int, Type]] = [(value, "int") for value in program.weights]
    return "\n\n".join([*writer.words.definitions(weights), *reversed(definitions), BUILD])


def _ifs(function: Function) -> dict[ValueId, list[ValueId]]:
    """Each call of a switch that can be written as an `if`, with the switch, partials and functions that it hides."""
    uses = Counter([function.output, *(arg for node in function.nodes for arg in node.args)])
    ifs = {}
    for value, _ in function.numbered():
        if (found := site(function, value)) and found.kind == "switch":
            parts = [value]
            for part in parts:
                node = function.nodes[part - len(function.parameters)]
                parts += node.args[1:] if node.op == "switch" else node.args[:1]
            if all(uses[part] == 1 for part in parts[1:]):
                ifs[value] = parts[1:]
    return ifs


class _Writer:
    def __init__(self, program: Program) -> None:
        self.functions, self.types, self.words = program.functions, types_of(program), Words()
        self.named = Counter(node.value for each in self.functions for node in each.nodes if node.op == "function")
        self.wanted = [ROOT]
        """The functions that need a `def`. It grows as they are written."""
        self.variables = (f"v{serial}" for serial in count())

    def definition(self, number: FunctionId) -> str:
        parameters = [next(self.variables) for _ in self.functions[number].parameters]
        head = f"def {'main' if number == ROOT else f'f{number}'}({listed(parameters)}):"
        return "\n".join([head, *indented(self.body(number, parameters, "return ")), ""])

    def body(self, number: FunctionId, arguments: Sequence[str], ending: str) -> list[str]:
        """The function's statements. The last is its result, after `ending`."""
        function, names, lines = self.functions[number], dict(enumerate(arguments)), []
        ifs = _ifs(function)
        hidden = {part for parts in ifs.values() for part in parts}
        for value, step in function.numbered():
            if value in ifs:
                found, names[value] = site(function, value), next(self.variables)
                assert found and found.selector is not None
                then, otherwise = (self.arm(each, names, f"{names[value]} = ") for each in found.branches)
                lines += [f"if {names[found.selector]}:", *indented(then), "else:", *indented(otherwise)]
            elif value not in hidden:
                text = self.expression(number, value, step, names)
                names[value] = text if step.op in NAMES else next(self.variables)
                lines += [] if step.op in NAMES else [f"{names[value]} = {text}"]
        return [*lines, ending + names[function.output]]

    def arm(self, branch: Branch, names: dict[ValueId, str], ending: str) -> list[str]:
        """A function that nothing else names is written in place, as its author would have written it."""
        arguments = [names[arg] for arg in branch.args]
        if self.named[branch.function] == 1:
            return self.body(branch.function, arguments, ending)
        self.want(branch.function)
        return [f"{ending}f{branch.function}({listed(arguments)})"]

    def want(self, number: FunctionId) -> None:
        if number not in self.wanted:
            self.wanted.append(number)

    def expression(self, number: FunctionId, value: ValueId, step: Step, names: dict[ValueId, str]) -> str:
        if step.op == "function":
            self.want(step.value)
        types: Sequence[Any] = self.types[number]
        instruction = Instruction(
            step.op, step.args, (Value(value, types[value]),), step.value, step.dims, step.elements
        )
        node = Node(instruction, [names[arg] for arg in step.args], [types[arg] for arg in step.args])
        return expression(self.words, node, EMITTERS)
