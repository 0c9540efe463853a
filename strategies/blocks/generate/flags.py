"""A flag is a bool that crosses the edge of a block. The statements make none, so they are put in afterwards.

A loop may carry one, an arm may use it from outside or give it, and a function may take or give it. The answers stay.
"""

from collections.abc import Collection

from msgspec.structs import replace

from ....oracle.programs.structured import Block, Id, Instruction, StructuredRequest, Value
from ...choices import Choices
from ..editing import ids
from ..rewrites.rewriting import Code, Rewriting
from .draft import CALL

_COMPARISONS = ("less", "equal")


def with_flags(pick: Choices, able: Collection[str], request: StructuredRequest) -> StructuredRequest:
    return _Flags(pick, able, request).finished()


class _Flags:
    def __init__(self, pick: Choices, able: Collection[str], request: StructuredRequest) -> None:
        self._pick, self._able, self._count = pick, able, len(request.functions)
        self._rewriting = Rewriting(request, ("if", "case", "while", "scan", "select"), self._changed)
        self._new_functions: list[Block] = []
        self._comparisons = {
            (number, each.results[0].id): each
            for number, each in self._rewriting.facts.instructions
            if each.op in _COMPARISONS
        }

    def finished(self) -> StructuredRequest:
        functions = [self._rewriting.function(number) for number in range(self._count)]
        return self._rewriting.finished([*functions, *self._new_functions])

    def _changed(self, rewriting: Rewriting, instruction: Instruction) -> Code:
        code: Code = []
        if instruction.blocks and self._pick.chance(0.6):
            instruction = self._hoisted(code, instruction)
        if instruction.op == "while" and self._pick.chance(0.6):
            instruction = self._rotated(code, instruction)
        comparison = self._comparisons.get((rewriting.number, instruction.args[0]))
        if instruction.op in ("if", "select") and comparison and self._pick.chance(0.6):
            code.append(self._relayed(code, comparison))
            instruction = replace(instruction, args=(code[-1].results[0].id, *instruction.args[1:]))
        return [*code, instruction]

    def _hoisted(self, code: Code, instruction: Instruction) -> Instruction:
        """The last block's comparisons of values from outside are made before it. A loop may carry them."""
        *others, block = instruction.blocks
        constants = {each.results[0].id for each in block.instructions if each.op == "constant"}
        inside = block.types().keys() - constants
        moved = [each for each in block.instructions if each.op in _COMPARISONS and inside.isdisjoint(each.args)]
        needed = {arg for each in moved for arg in each.args}
        code += [*(each for each in block.instructions if each.results[0].id in needed), *moved]
        block = replace(block, instructions=tuple(each for each in block.instructions if each not in code))
        instruction = replace(instruction, blocks=(*others, block))
        if moved and instruction.op in ("while", "scan") and self._pick.chance(0.6):
            (flag,) = moved[-1].results
            code[-1] = replace(moved[-1], results=(first := self._flag(),))
            return self._carrying(instruction, first.id, flag, flag.id)
        return instruction

    def _rotated(self, code: Code, loop: Instruction) -> Instruction:
        """`go = test(x)`, and then `while go: x = body(x); go = test(x)`."""
        test, body = loop.blocks
        instructions = list(body.instructions)
        (first,) = self._rewriting.copy(code, test, loop.args)
        (again,) = self._rewriting.copy(instructions, test, body.results)
        loop = replace(loop, blocks=(test, replace(body, instructions=tuple(instructions))))
        test, body = (loop := self._carrying(loop, first, self._flag(), again)).blocks
        return replace(loop, blocks=(Block(test.parameters, (), ids(test.parameters[:1])), body))

    def _carrying(self, loop: Instruction, first: Id, parameter: Value, next_: Id) -> Instruction:
        """The loop with a flag before its other carried values."""
        *tests, body = loop.blocks
        blocks = (
            *(replace(test, parameters=(self._flag(), *test.parameters)) for test in tests),
            Block((parameter, *body.parameters), body.instructions, (next_, *body.results)),
        )
        carried = loop.value + (loop.op == "scan")
        return replace(
            loop, args=(first, *loop.args), results=(self._flag(), *loop.results), value=carried, blocks=blocks
        )

    def _relayed(self, code: Code, comparison: Instruction) -> Instruction:
        """An instruction whose result is the same bool."""
        condition, again = ids(comparison.results), replace(comparison, results=(self._flag(),))
        computes, hands_on = Block((), (again,), ids(again.results)), Block((), (), condition)
        ways = ["if", *["select"] * ("select" in self._able), *["argument", "result"] * (CALL in self._able)]
        match self._pick.among(ways):
            case "if":  # As `and` or `or` is written.
                return Instruction(
                    "if", condition, (self._flag(),), blocks=(*self._pick.shuffled([computes, hands_on]),)
                )
            case "select":
                code.append(again)
                return Instruction("select", (*condition, *ids(again.results), *condition), (self._flag(),))
            case "argument":
                return self._call(replace(hands_on, parameters=comparison.results))
        operands = (Value(id, self._rewriting.type_of(id)) for id in dict.fromkeys(comparison.args))
        return self._call(replace(computes, parameters=tuple(operands)))

    def _call(self, function: Block) -> Instruction:
        """Its parameters have the ids of the arguments."""
        self._new_functions.append(function)
        number = self._count + len(self._new_functions) - 1
        return Instruction("call", ids(function.parameters), (self._flag(),), number)

    def _flag(self) -> Value:
        return self._rewriting.new("bool")
