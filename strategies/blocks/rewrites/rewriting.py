"""Putting other code in the place of each instruction of some kind."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import cast

from msgspec.structs import replace

from ....oracle.programs.kernels import kernel_type
from ....oracle.programs.model import ROOT, FunctionId, dtype_of, type_with
from ....oracle.programs.structured import Block, Id, Instruction, StructuredRequest, Value, ValueType
from ....oracle.programs.typecheck import MAX_VALUES
from ...programs.callgraph import reachable
from ..editing import Edit
from ..shrink.facts import Facts

Code = list[Instruction]
Change = Callable[["Rewriting", Instruction], Code]
"""Gives the code that takes an instruction's place. The instruction's own blocks have been rewritten already."""

_LEEWAY = 100
"""A rewritten program may run so many times as long. Beyond that, the rewrite has made a loop endless."""


def rewritten(ops: Collection[str], change: Change, request: StructuredRequest) -> StructuredRequest:
    rewriting = Rewriting(request, ops, change)
    return rewriting.finished([rewriting.function(number) for number in range(len(request.functions))])


class Rewriting:
    def __init__(self, request: StructuredRequest, ops: Collection[str], change: Change) -> None:
        self.facts, self.edit = Facts(request), Edit(request)
        self.number: FunctionId = ROOT
        """The function that is being rewritten."""
        self._ops, self._change = ops, change
        self._zeros: dict[ValueType, Value] = {}
        self._types: dict[Id, ValueType] = {}
        """Those of the new values."""
        self.room = MAX_VALUES
        """How many more instructions may be made by copying blocks."""

    @cached_property
    def recursive(self) -> set[FunctionId]:
        callees = [{each.value for each in it.walk() if each.op == "call"} for it in self.facts.request.functions]
        return {number for number, reach in enumerate(reachable(callees)) if number in reach}

    def function(self, number: FunctionId) -> Block:
        self.number = number
        return self._block(self.facts.request.functions[number])

    def _block(self, block: Block) -> Block:
        code: Code = []
        for old in block.instructions:
            args, blocks = self.edit.resolved(self.number, old.args), tuple(map(self._block, old.blocks))
            instruction = replace(old, args=args, blocks=blocks)
            code += self._change(self, instruction) if instruction.op in self._ops else [instruction]
        return Block(block.parameters, tuple(code), self.edit.resolved(self.number, block.results))

    def type_of(self, id: Id) -> ValueType:
        return self._types.get(id) or self.facts.types[self.number][id]

    def new(self, type_: ValueType) -> Value:
        value = self.edit.new(type_)
        self._types[value.id] = type_
        return value

    def kernel(self, code: Code, op: str, args: Sequence[Id], value: int = 0, dims: tuple[int, ...] = ()) -> Id:
        """Adds it to the code, and gives its result."""
        kernel = Instruction(op, tuple(args), (), value, dims)
        type_ = cast(ValueType, kernel_type(kernel, list(map(self.type_of, args))))
        code.append(replace(kernel, results=(self.new(type_),)))
        return code[-1].results[0].id

    def copy(self, code: Code, block: Block, given: Sequence[Id]) -> tuple[Id, ...]:
        """Adds the block's instructions on these arguments to the code, and gives its results."""
        copied = self.edit.copy(block, given)
        self._types |= copied.types()
        self.room -= len(copied.types())
        code += copied.instructions
        return copied.results

    def zero(self, like: ValueType) -> Id:
        """A new input that is 0 in every step, and that every function is handed. No compiler can fold it away."""
        dtype = type_with(dtype_of(like), ())
        if dtype not in self._zeros:
            self._zeros[dtype] = Value(self.edit.input(dtype, [0] * len(self.facts.request.steps)), dtype)
            self._types[self._zeros[dtype].id] = dtype
        return self._zeros[dtype].id

    def fresh(self, code: Code, values: Iterable[Id]) -> tuple[Id, ...]:
        """A copy of each value, in a buffer that nothing else knows. A bool cannot be copied.

        No two copies of one type add the same zero, or a compiler that finds their values equal would merge them.
        """
        zeros: dict[ValueType, Id] = {}
        copies = []
        for id in values:
            if (type_ := self.type_of(id)) != "bool":
                zero = self.zero(type_)
                zeros[type_] = self.kernel(code, "add", [zeros[type_], zero]) if type_ in zeros else zero
                id = self.kernel(code, "add", [id, zeros[type_]])
            copies.append(id)
        return tuple(copies)

    def finished(self, functions: Sequence[Block]) -> StructuredRequest:
        """The request with these functions, or as it was if they make no valid one."""
        zeros = tuple(self._zeros.values())
        if any(not {zero.id for zero in zeros}.isdisjoint(each.args) for it in functions[1:] for each in it.walk()):
            functions = [_handing_on(zeros, function, number != ROOT) for number, function in enumerate(functions)]
        self.edit.request = replace(self.edit.request, functions=tuple(functions))
        request = self.edit.finished()
        is_usable = request != self.facts.request and self.room > 0 and self.facts.run_of(request, _LEEWAY)
        return request if is_usable else self.facts.request


def _handing_on(zeros: tuple[Value, ...], block: Block, takes_them: bool) -> Block:
    code = (
        replace(each, args=(*each.args, *(zero.id for zero in zeros)))
        if each.op == "call"
        else replace(each, blocks=tuple(_handing_on(zeros, inner, False) for inner in each.blocks))
        for each in block.instructions
    )
    return Block(block.parameters + zeros * takes_them, tuple(code), block.results)
