"""Changing a program with blocks. Values keep their ids, so a value has one name for as long as it is shrunk."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from msgspec.structs import replace

from ...oracle.programs.model import ROOT, FunctionId
from ...oracle.programs.structured import Block, Id, Instruction, StructuredRequest, Value, ValueType
from ...oracle.programs.values import Content, flattened

Name = tuple[FunctionId, Id]
"""A value of the program. An instruction goes by the name of its first result."""


def instructions(request: StructuredRequest) -> Iterator[tuple[FunctionId, Instruction]]:
    return ((number, each) for number, function in enumerate(request.functions) for each in function.walk())


def ids(values: Sequence[Value]) -> tuple[Id, ...]:
    return tuple([value.id for value in values])


def count_uses(block: Block) -> Counter[Id]:
    """How often each value is used in the block, at any depth."""
    uses = Counter(block.results)
    for instruction in block.walk():
        uses.update((*instruction.args, *(id for inner in instruction.blocks for id in inner.results)))
    return uses


def captured(block: Block) -> list[Id]:
    """The values from outside that the block uses."""
    return sorted(count_uses(block).keys() - block.types().keys())


def with_weights(
    request: StructuredRequest, types: Sequence[ValueType], weights: Sequence[Content]
) -> StructuredRequest:
    are_ints = all(type_ == "int" for type_ in types)
    return replace(request, weights=flattened(weights), weight_types=() if are_ints else tuple(types))


class Edit:
    """Changes that are noted one by one, and then made all at once."""

    def __init__(self, request: StructuredRequest) -> None:
        self.request = request
        """Its settings, steps and weights may be changed directly."""
        self._code: dict[Name, Sequence[Instruction]] = {}
        self._substitutes: dict[Name, Id] = {}
        self._inputs: list[tuple[Value, Sequence[Content]]] = []
        self._ids = count(1 + max((id for function in request.functions for id in function.types()), default=0))

    def new(self, type_: ValueType) -> Value:
        return Value(next(self._ids), type_)

    def input(self, type_: ValueType, contents: Sequence[Content]) -> Id:
        """A new parameter of the root, with its content in each step."""
        self._inputs.append((self.new(type_), contents))
        return self._inputs[-1][0].id

    def put(self, function: FunctionId, instruction: Instruction, code: Sequence[Instruction]) -> None:
        """The code takes the instruction's place."""
        self._code[function, instruction.results[0].id] = code

    def put_before(self, function: FunctionId, instruction: Instruction, code: Sequence[Instruction]) -> None:
        self.put(function, instruction, [*code, *self._code.get((function, instruction.results[0].id), [instruction])])

    def with_root(self, **fields: object) -> None:
        root = replace(self.request.functions[ROOT], **fields)
        self.request = replace(self.request, functions=(root, *self.request.functions[1:]))

    def substitute(self, function: FunctionId, values: Sequence[Value], others: Sequence[Id]) -> None:
        """Whatever used one of the values now uses the other in its place."""
        self._substitutes.update(((function, value.id), other) for value, other in zip(values, others, strict=True))

    def copy(self, block: Block, given: Sequence[Id]) -> Block:
        """The block's instructions and results on these arguments, with new ids."""
        new = {id: id for id in captured(block)} | {id: next(self._ids) for id in block.types()}
        new |= dict(zip(ids(block.parameters), given, strict=True))

        def values(old: Sequence[Value]) -> tuple[Value, ...]:
            return tuple(Value(new[value.id], value.type) for value in old)

        def instruction(old: Instruction) -> Instruction:
            args, blocks = tuple(new[arg] for arg in old.args), tuple(map(copied, old.blocks))
            return replace(old, args=args, results=values(old.results), blocks=blocks)

        def copied(old: Block) -> Block:
            code = tuple(map(instruction, old.instructions))
            return Block(values(old.parameters), code, tuple(new[id] for id in old.results))

        return copied(block)

    def finished(self) -> StructuredRequest:
        functions = [self._block(number, function) for number, function in enumerate(self.request.functions)]
        parameters = (*functions[ROOT].parameters, *(value for value, _ in self._inputs))
        functions[ROOT] = replace(functions[ROOT], parameters=parameters)
        steps = tuple(
            inputs + flattened(contents[step] for _, contents in self._inputs)
            for step, inputs in enumerate(self.request.steps)
        )
        return replace(self.request, functions=tuple(functions), steps=steps)

    def _block(self, function: FunctionId, block: Block) -> Block:
        code, pending = [], list(reversed(block.instructions))
        while pending:
            instruction = pending.pop()
            if (instead := self._code.pop((function, instruction.results[0].id), None)) is not None:
                pending += reversed(instead)
            else:
                blocks = tuple(self._block(function, inner) for inner in instruction.blocks)
                code.append(replace(instruction, args=self.resolved(function, instruction.args), blocks=blocks))
        return Block(block.parameters, tuple(code), self.resolved(function, block.results))

    def resolved(self, function: FunctionId, used: Sequence[Id]) -> tuple[Id, ...]:
        """The values, or what has been substituted for them."""
        found = []
        for id in used:
            while (function, id) in self._substitutes:
                id = self._substitutes[function, id]
            found.append(id)
        return tuple(found)
