"""The interpreter's run of a program with blocks, to set beside an implementation that gives a wrong value."""

from collections.abc import Sequence
from itertools import count

from ...oracle.programs.structured import Block, Instruction, StructuredRequest
from ...oracle.programs.structured_interpreter import Interpreter, Running, Values
from ...oracle.programs.values import Content
from ...strategies.blocks.notation import expression
from ...strategies.programs.expressions import Expression
from .walkthrough import Lines
from .wording import content_text, listed


def block_walkthrough(request: StructuredRequest, inputs: Sequence[int], weights: Sequence[int]) -> tuple[str, ...]:
    """Lines for a violation's details: each call, arm, round and computed value of one step, in order."""
    walk = _Walk(request)
    walk.step(inputs, weights)
    return walk.lines.shown()


class _Walk(Interpreter):
    def __init__(self, request: StructuredRequest) -> None:
        super().__init__(request)
        self.lines = Lines()
        self.owners: list[tuple[Instruction, count[int]]] = []
        """The instructions under way, each with the numbers of its rounds."""

    def compute(self, instruction: Instruction, operands: list[Content]) -> Content:
        result = super().compute(instruction, operands)
        if instruction.op != "constant":
            type_ = instruction.results[0].type
            self.lines.add(
                len(self.owners), lambda: f"{_applied(instruction, operands)} gives {content_text(result, type_)}"
            )
        return result

    def control(self, instruction: Instruction, operands: list[Content], values: Values) -> Running:
        self.owners.append((instruction, count(1)))
        results = yield from super().control(instruction, operands, values)
        self.owners.pop()
        self.lines.add(len(self.owners), lambda: f"the {instruction.op} gives {_listed(results)}")
        return results

    def block(self, block: Block, given: Sequence[Content], values: Values) -> Running:
        if self.owners:
            (owner, rounds), depth = self.owners[-1], len(self.owners) - 1
            if owner.op == "call":
                self.lines.add(depth, lambda: f"{_applied(owner, given)}:")
            elif owner.op in ("if", "case"):
                arm = next(number for number, each in enumerate(owner.blocks) if each is block)
                self.lines.add(depth, lambda: f"case {arm}:" if owner.op == "case" else ("if:", "else:")[arm])
            elif block is owner.blocks[-1]:
                number = next(rounds)
                self.lines.add(depth, lambda: f"round {number}, with {_listed(given)}:")
            else:
                self.lines.add(depth, lambda: "while:")
        return super().block(block, given, values)


def _applied(instruction: Instruction, operands: Sequence[Content]) -> str:
    return expression(instruction, [Expression(content_text(each)) for each in operands]).text


def _listed(contents: Sequence[Content]) -> str:
    return listed([content_text(each) for each in contents])
