"""Two changes to a finished program and its steps: inputs become constants, and values are kept within a range."""

import math
from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from ....oracle.programs.interpreter import Activation, interpret
from ....oracle.programs.model import ROOT, Function, FunctionId, Program, Step, ValueId, size_of
from ....oracle.programs.values import Array, Content, arguments, elements_of
from ..dimensions import magnitude
from ..features import value_types

SMALLEST_RANGE = 64
"""Within less, the counters that end a program would have to change too."""


class Runs(NamedTuple):
    program: Program
    later_inputs: tuple[tuple[int, ...], ...] = ()


def specialised(runs: Runs, fixed: Collection[int]) -> Runs:
    """These parameters of the root become constants, with their values in the first step."""
    program, root = runs.program, runs.program.functions[ROOT]
    kept = [position for position in range(len(root.parameters)) if position not in fixed]
    ids = {old: new for new, old in enumerate([*kept, *fixed])}
    given = [arguments(root.parameters, inputs) for inputs in (program.inputs, *runs.later_inputs)]
    nodes = [_constant(given[0][position]) for position in fixed]
    nodes += (replace(node, args=tuple(ids.get(arg, arg) for arg in node.args)) for node in root.nodes)
    parameters = tuple(root.parameters[position] for position in kept)
    root = Function(parameters, root.result, tuple(nodes), ids.get(root.output, root.output))
    first, *later = (tuple(each for position in kept for each in elements_of(step[position])) for step in given)
    return Runs(Program((root, *program.functions[1:]), first, program.weights), tuple(later))


def _constant(content: Content) -> Step:
    if isinstance(content, Array):
        return Step("tensor", dims=content.shape, elements=content.elements)
    return Step("constant", (), content)


def within_range(runs: Runs, limit: int) -> Runs:
    """Where a kernel would pass the limit, its operands are first reduced by a `mod`. The others stay as they are."""
    program, rounds = runs.program, 0
    while limit >= SMALLEST_RANGE and (excessive := _excessive(Runs(program, runs.later_inputs), limit, rounds < 4)):
        types = value_types(program)
        functions = list(program.functions)
        for number, values in excessive.items():
            sizes = [size_of(type_) for type_ in types[number]]
            functions[number] = _reduced(functions[number], values, sizes, limit)
        program, rounds = replace(program, functions=tuple(functions)), rounds + 1
    return Runs(program, runs.later_inputs)


def _excessive(runs: Runs, limit: int, first_only: bool) -> dict[FunctionId, set[ValueId]]:
    """With `first_only`, not those that merely pass on an excess, since they may be fine once it is gone."""
    program = runs.program
    found: dict[FunctionId, set[ValueId]] = {}

    def on_return(activation: Activation) -> None:
        number, values = activation
        for value, node in program.functions[number].numbered():
            if magnitude(node, values) > limit and not (
                first_only and any(abs(each) > limit for arg in node.args for each in elements_of(values[arg]))
            ):
                found.setdefault(number, set()).add(value)

    for inputs in (program.inputs, *runs.later_inputs):
        program = replace(program, weights=interpret(replace(program, inputs=inputs), on_return=on_return).weights)
    return found


def _reduced(function: Function, values: Collection[ValueId], sizes: list[int], limit: int) -> Function:
    ids = list(range(len(function.parameters)))
    nodes: list[Step] = []
    for value, node in function.numbered():
        args = [ids[arg] for arg in node.args]
        modulus = (math.isqrt(limit) - 1) | 1
        for position, arg in enumerate(node.args if value in values else ()):
            source = function.node(arg)
            if not (source and source.op == "constant" and abs(source.value) <= modulus):
                for_sum = max(1, limit // sizes[arg]) if node.op == "sum" else modulus
                nodes.append(Step("mod", (args[position],), min(modulus, for_sum)))
                args[position] = len(function.parameters) + len(nodes) - 1
        ids.append(len(function.parameters) + len(nodes))
        nodes.append(replace(node, args=tuple(args)))
    return replace(function, nodes=tuple(nodes), output=ids[function.output])
