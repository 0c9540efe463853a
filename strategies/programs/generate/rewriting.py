"""Keeps the values of a finished program within a range."""

import math
from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from ....oracle.programs.interpreter import Activation, interpret
from ....oracle.programs.model import Function, FunctionId, Program, Step, ValueId
from ....oracle.programs.values import elements_of
from ..dimensions import magnitude

SMALLEST_RANGE = 64
"""Within less, the counters that end a program would have to change too."""


class Runs(NamedTuple):
    program: Program
    later_inputs: tuple[tuple[int, ...], ...] = ()


def within_range(runs: Runs, limit: int) -> Runs:
    """Where a kernel would pass the limit, its operands are first reduced by a `mod`. The others stay as they are."""
    program, rounds = runs.program, 0
    while limit >= SMALLEST_RANGE and (excessive := _excessive(Runs(program, runs.later_inputs), limit, rounds < 4)):
        functions = list(program.functions)
        for number, values in excessive.items():
            functions[number] = _reduced(functions[number], values, limit)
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


def _reduced(function: Function, values: Collection[ValueId], limit: int) -> Function:
    ids = list(range(len(function.parameters)))
    nodes: list[Step] = []
    for value, node in function.numbered():
        args = [ids[arg] for arg in node.args]
        modulus = (math.isqrt(limit) - 1) | 1
        for position, arg in enumerate(node.args if value in values else ()):
            source = function.node(arg)
            if not (source and source.op == "constant" and abs(source.value) <= modulus):
                nodes.append(Step("mod", (args[position],), modulus))
                args[position] = len(function.parameters) + len(nodes) - 1
        ids.append(len(function.parameters) + len(nodes))
        nodes.append(replace(node, args=tuple(args)))
    return replace(function, nodes=tuple(nodes), output=ids[function.output])
