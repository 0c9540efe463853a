"""What a program means (PRG-5 to PRG-9)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..data import Data, Invalid
from .kernels import kernel
from .model import ROOT, FunctionId, Program, Step
from .values import Array, Content, arguments, elements_of

BUDGET = 1_000_000
"""The most nodes that a valid program evaluates in one run. A tensor counts once more for each element."""
MAX_CLOSURE_SIZE = 50_000


class OutOfBudget(Invalid):
    """The program did not end in time, or grew too large."""


class Answer(Data, frozen=True):
    values: tuple[int, ...]
    """The root's result, with its tuples flattened from left to right and its tensors in row-major order."""
    weights: tuple[int, ...] = ()
    """Each weight's value after the run."""
    gradients: tuple[int, ...] = ()
    """PRG-20, where they are wanted."""


@dataclass(frozen=True, slots=True)
class Closure:
    function: FunctionId
    bound: tuple[Any, ...] = ()
    size: int = 1
    """Itself and all that it holds, with repeats: what a runtime that counts references has to visit."""


class Activation(NamedTuple):
    function: FunctionId
    values: list[Any]
    """Its arguments, then the value of each node so far. While it waits for a call, that call's id is `len(values)`."""


def interpret(
    program: Program,
    budget: int = BUDGET,
    on_call: Callable[[Sequence[Activation]], None] | None = None,
    on_return: Callable[[Activation], None] | None = None,
) -> Answer:
    """Run a well-typed program.

    `on_call` is shown the stack each time that a callee has been put on it, and `on_return` each activation that ends.
    """
    weights = list(program.weights)
    stack = [Activation(ROOT, arguments(program.functions[ROOT].parameters, program.inputs))]
    remaining = budget
    while True:
        function, values = program.functions[stack[-1].function], stack[-1].values
        position = len(values) - len(function.parameters)
        if position == len(function.nodes):
            ended = stack.pop()
            if on_return:
                on_return(ended)
            if not stack:  # PRG-8
                return Answer(_flattened(values[function.output]), tuple(weights))
            stack[-1].values.append(values[function.output])
            continue
        remaining -= 1
        if remaining < 0:  # PRG-9
            raise OutOfBudget(f"the program does not end within {budget:,} evaluated nodes")
        node = function.nodes[position]  # PRG-7: every node, in order.
        operands = [values[arg] for arg in node.args]
        if node.op == "call":  # PRG-6
            stack.append(Activation(operands[0].function, [*operands[0].bound, *operands[1:]]))
            if on_call:
                on_call(stack)
        else:
            values.append(_evaluate(node, operands, weights))
            remaining -= len(values[-1].elements) if isinstance(values[-1], Array) else 0


def _evaluate(node: Step, operands: list[Any], weights: list[int]) -> Any:
    match node.op:
        case "function":
            return Closure(node.value)
        case "partial":
            closure = Closure(operands[0].function, (*operands[0].bound, *operands[1:]), sum(map(_size, operands)))
            if closure.size > MAX_CLOSURE_SIZE:
                raise OutOfBudget(f"a partial holds more than {MAX_CLOSURE_SIZE:,} values")
            return closure
        case "switch":  # PRG-6
            return operands[1] if operands[0] else operands[2]
        case "switch_layer":
            index, *branches = operands
            if not -len(branches) <= index < len(branches):
                raise Invalid(f"a switch_layer of {len(branches)} branches gets the index {index}")
            return branches[index]
        case "tuple":
            return tuple(operands)
        case "item":
            return operands[0][node.value]
        case "load":
            return weights[node.value]
        case "assign":
            weights[node.value] = operands[0]
            return operands[0]
        case _:
            return computed(node, operands)


def computed(node: Step, operands: Sequence[Any]) -> Content:
    """The result of a constant or of a kernel."""
    if node.op in ("constant", "boolean"):
        return node.value
    return Array(node.dims, node.elements) if node.op == "tensor" else kernel(node, operands)


def _size(value: Any) -> int:
    return value.size if isinstance(value, Closure) else sum(map(_size, value)) if isinstance(value, tuple) else 1


def _flattened(value: Any) -> tuple[int, ...]:
    return (
        tuple(leaf for item in value for leaf in _flattened(item)) if isinstance(value, tuple) else elements_of(value)
    )
