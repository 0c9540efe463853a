"""A function as the linker sees it: no tuples, and its kernels in groups (ACT-11, LNK-1)."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from msgspec.structs import replace

from ..data import Data
from ..programs.interpreter import computed
from ..programs.model import Function, Signature, Step, Tuple, Type, ValueId, leaves
from ..programs.values import Content
from ..stack.model import Partial


class Wire(Data, frozen=True):
    """One leaf of a parameter or of a node's result. It carries a tensor or a partial."""

    value: ValueId
    leaf: int
    is_partial: bool


Operand = Wire | Content | Partial
"""A content is a constant tensor, and a partial a constant function."""


class Node(Data, frozen=True):
    """What becomes one actor."""

    kind: Literal["kernels", "partial", "switch", "call"]
    inputs: tuple[Operand, ...]
    outputs: tuple[Wire, ...]
    kernels: tuple[Step, ...] = ()
    """One for each output. Their `args` count through the inputs and then the outputs."""

    @property
    def has_effects(self) -> bool:
        return any(step.op in ("load", "assign") for step in self.kernels)


class FlatFunction(Data, frozen=True):
    parameters: tuple[Wire, ...]
    nodes: tuple[Node, ...]
    results: tuple[Operand, ...]


def flatten(function: Function, types: Sequence[Type]) -> FlatFunction:
    """Each kernel is a group of its own as yet. Constants, `tuple` and `item` leave no node."""

    def wires(value: ValueId) -> tuple[Wire, ...]:
        return tuple(Wire(value, leaf, isinstance(type_, Signature)) for leaf, type_ in enumerate(leaves(types[value])))

    parameters = [wires(value) for value in range(len(function.parameters))]
    operands: list[tuple[Operand, ...]] = [*parameters]
    nodes = []
    for value, step in function.numbered():
        inputs = tuple(operand for arg in step.args for operand in operands[arg])
        match step.op:
            case "constant" | "boolean" | "tensor":
                operands.append((computed(step, ()),))
            case "function":
                operands.append((Partial(step.value),))
            case "tuple":
                operands.append(inputs)
            case "item":
                operands.append(_element(inputs, types[step.args[0]], step.value))
            case _:
                nodes.append(_node(step, inputs, wires(value)))
                operands.append(nodes[-1].outputs)
    return FlatFunction(sum(parameters, ()), tuple(nodes), operands[function.output])


def _element(operands: tuple[Operand, ...], type_: Type, index: int) -> tuple[Operand, ...]:
    assert isinstance(type_, Tuple)
    start = sum(len(leaves(element)) for element in type_.elements[:index])
    return operands[start : start + len(leaves(type_.elements[index]))]


def _node(step: Step, inputs: tuple[Operand, ...], outputs: tuple[Wire, ...]) -> Node:
    match step.op:
        case "partial" | "call":
            return Node(step.op, inputs, outputs)
        case "switch":  # ACT-9: false is 0.
            condition, if_true, if_false = inputs
            return Node("switch", (condition, if_false, if_true), outputs)
        case "switch_layer":
            return Node("switch", inputs, outputs)
        case _:
            return Node("kernels", inputs, outputs, (replace(step, args=tuple(range(len(inputs)))),))


def grouped(function: FlatFunction) -> FlatFunction:
    """ACT-11: the kernels between two control nodes form one group."""
    nodes: list[Node] = []
    for kind, members in groupby(function.nodes, lambda node: node.kind):
        adjacent = list(members)
        nodes += [_group(adjacent)] if kind == "kernels" else adjacent
    return FlatFunction(function.parameters, tuple(nodes), function.results)


def _group(nodes: list[Node]) -> Node:
    outputs = tuple(node.outputs[0] for node in nodes)
    inside = set(outputs)
    inputs = tuple(dict.fromkeys(operand for node in nodes for operand in node.inputs if operand not in inside))
    position = {operand: position for position, operand in enumerate((*inputs, *outputs))}
    kernels = tuple(
        replace(node.kernels[0], args=tuple(position[operand] for operand in node.inputs)) for node in nodes
    )
    return Node("kernels", inputs, outputs, kernels)
