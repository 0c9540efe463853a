"""Shorter ways through the oracle's commonest work on programs with blocks. The tests compare the two."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count, islice, repeat
from math import prod
from typing import cast

from ...oracle.programs.interpreter import BUDGET
from ...oracle.programs.kernel_types import Shape
from ...oracle.programs.kernels import KERNELS, kernel_type, unwrapped, wrapped
from ...oracle.programs.model import wrap
from ...oracle.programs.structured import Block, Instruction, StructuredRequest, ValueType
from ...oracle.programs.structured_interpreter import Interpreter, Running, Values
from ...oracle.programs.values import Array, Content, elements_of, shaped
from ..programs.dimensions import largest, largest_partial_sum

_INT_MAX = 2**31 - 1
_ELEMENTWISE = ("add", "sub", "mul")
_MOVING = {
    **dict.fromkeys(("reshape", "transpose", "slice", "broadcast", "reverse", "gather"), slice(1)),
    "update": slice(2),
    "concat": slice(None),
}
"""Kernels that only move elements, and the operands that these come from. Any further operand says where."""


@lru_cache(maxsize=2048)
def result_type(op: str, value: int, dims: Shape, *operands: ValueType) -> ValueType:
    """As `kernel_type`."""
    return cast(ValueType, kernel_type(Instruction(op, (), (), value, dims), operands))


class QuickInterpreter(Interpreter):
    def __init__(self, request: StructuredRequest, budget: int = BUDGET) -> None:
        super().__init__(request, budget)
        self.magnitude = 0
        """The largest absolute value that a kernel has computed, had nothing wrapped around."""

    def block(self, block: Block, given: Sequence[Content], values: Values) -> Running:
        self.spend(1)
        for parameter, content in zip(block.parameters, given, strict=True):
            values[parameter.id] = content
        value_of = values.__getitem__
        for instruction in block.instructions:
            operands = [*map(value_of, instruction.args)]
            if instruction.blocks or instruction.op == "call":
                results = yield from self.control(instruction, operands, values)
                for result, content in zip(instruction.results, results, strict=True):
                    self.spend(len(elements_of(content)))
                    values[result.id] = content
            else:
                values[instruction.results[0].id] = content = self.compute(instruction, operands)
                self.spend(len(content.elements) if type(content) is Array else 1)
        return [*map(value_of, block.results)]

    def compute(self, instruction: Instruction, operands: list[Content]) -> Content:
        op = instruction.op
        if not (kernel := KERNELS.get(op)):
            is_int = op == "constant" and instruction.results[0].type == "int"
            return instruction.elements[0] if is_int else super().compute(instruction, operands)
        if not kernel.feature and type(operands[0]) is type(operands[-1]) is int:
            number: int = kernel.meaning(*operands, instruction.value) if kernel.value else kernel.meaning(*operands)
            if abs(number) > self.magnitude:
                self.magnitude = abs(number)
            return wrap(number)
        if op in _MOVING:
            return _moved(instruction, operands)
        exact = _elementwise(kernel.meaning, *operands) if op in _ELEMENTWISE else unwrapped(instruction, operands)
        reached = largest(exact)
        self.magnitude = max(self.magnitude, reached, largest_partial_sum(instruction, operands))
        return exact if reached <= _INT_MAX and type(exact) is Array else wrapped(exact)


def _elementwise(meaning: Callable[[int, int], int], first: Content, second: Content) -> Content:
    if isinstance(first, Array):
        others = second.elements if isinstance(second, Array) else repeat(second)
        return Array(first.shape, tuple(map(meaning, first.elements, others)))
    if isinstance(second, Array):
        return Array(second.shape, tuple(map(meaning, repeat(first), second.elements)))
    return meaning(first, second)


def _moved(instruction: Instruction, operands: list[Content]) -> Content:
    data = operands[_MOVING[instruction.op]]
    shapes = tuple([each.shape if isinstance(each, Array) else () for each in data])
    shape, places = _places(instruction.op, instruction.value, instruction.dims, shapes, *operands[len(data) :])
    elements = elements_of(data[0]) if len(data) == 1 else [one for each in data for one in elements_of(each)]
    return shaped(shape, [*map(elements.__getitem__, places)])


@lru_cache(maxsize=2048)
def _places(op: str, value: int, dims: Shape, shapes: tuple[Shape, ...], *where: Content) -> tuple[Shape, Shape]:
    """The result's shape, and the place of each of its elements among the operands'. The oracle moves the numbers."""
    numbers = count()
    numbered = [shaped(shape, tuple(islice(numbers, prod(shape)))) for shape in shapes]
    result = unwrapped(Instruction(op, (), (), value, dims), [*numbered, *where])
    return result.shape if isinstance(result, Array) else (), elements_of(result)
