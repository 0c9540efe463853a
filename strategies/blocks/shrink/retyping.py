"""Giving each value its type anew, after a change of shapes or operands. Only the kernels' type rules are used."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from ....oracle.data import Invalid
from ....oracle.programs.kernels import KERNELS
from ....oracle.programs.model import ROOT, shape_of, type_with
from ....oracle.programs.structured import Block, Id, Instruction, StructuredRequest, Value, ValueType
from ....oracle.programs.values import Content, arguments, flattened
from ...programs.tensors import Shape, cropped, fitted
from ..editing import with_weights
from ..quick import result_type

Change = Callable[[ValueType], ValueType]


def retyped(request: StructuredRequest, change: Change = lambda type_: type_) -> StructuredRequest:
    """The change is made to each function's parameters, and to constants and weights. All other types follow.

    Raises `Invalid` if some kernel cannot be made to fit. Other things may still be ill-typed.
    """
    inputs, weights = [each.type for each in request.functions[ROOT].parameters], request.types_of_weights
    functions = (
        _Retyper(change).block(function, [change(each.type) for each in function.parameters])
        for function in request.functions
    )
    steps = (flattened(_changed(change, inputs, step)) for step in request.steps)
    request = with_weights(request, list(map(change, weights)), _changed(change, weights, request.weights))
    return replace(request, functions=tuple(functions), steps=tuple(steps))


def of_ints(type_: ValueType) -> ValueType:
    return type_ if type_ == "bool" else type_with("int", shape_of(type_))


def _changed(change: Change, types: Sequence[ValueType], elements: Sequence[int]) -> list[Content]:
    contents = zip(arguments(types, elements), types, strict=True)
    return [one if change(type_) == type_ else cropped(one, shape_of(change(type_))) for one, type_ in contents]


@lru_cache(maxsize=2048)
def _fitted(op: str, value: int, dims: Shape, wanted: ValueType, *operands: ValueType) -> tuple[int, Shape, ValueType]:
    kernel = fitted(Instruction(op, (), (), value, dims), operands, wanted)
    return kernel.value, kernel.dims, result_type(op, kernel.value, kernel.dims, *operands)


class _Retyper:
    """Goes through one function."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self.types: dict[Id, ValueType] = {}

    def define(self, values: Sequence[Value], types: Sequence[ValueType]) -> tuple[Value, ...]:
        for value, type_ in zip(values, types, strict=True):
            self.types[value.id] = type_
        return tuple([Value(value.id, self.types[value.id]) for value in values])

    def of(self, used: Sequence[Id]) -> list[ValueType]:
        return [self.types[id] for id in used]

    def block(self, block: Block, given: Sequence[ValueType]) -> Block:
        return Block(
            self.define(block.parameters, given), tuple(map(self.instruction, block.instructions)), block.results
        )

    def instruction(self, instruction: Instruction) -> Instruction:
        operands, old = self.of(instruction.args), [result.type for result in instruction.results]
        types = list(map(self.change, old))
        if instruction.op in KERNELS:
            value, dims, types[0] = _fitted(instruction.op, instruction.value, instruction.dims, types[0], *operands)
            instruction = replace(instruction, value=value, dims=dims)
        elif instruction.op == "constant" and types != old:
            instruction = replace(instruction, elements=flattened(_changed(self.change, old, instruction.elements)))
        elif instruction.op == "scan":
            carried, tensors = operands[: instruction.value], operands[instruction.value :]
            if not all(map(shape_of, tensors)):
                raise Invalid("a scan needs tensors")
            body = self.block(instruction.blocks[0], [*carried, *(type_with(it, shape_of(it)[1:]) for it in tensors)])
            rows = self.of(body.results[len(carried) :])
            types = [*carried, *(type_with(row, (shape_of(tensors[0])[0], *shape_of(row))) for row in rows)]
            instruction = replace(instruction, blocks=(body,))
        elif instruction.blocks:
            blocks = tuple(self.block(block, operands[: len(block.parameters)]) for block in instruction.blocks)
            instruction, types = replace(instruction, blocks=blocks), self.of(blocks[-1].results)
        return replace(instruction, results=self.define(instruction.results, types))
