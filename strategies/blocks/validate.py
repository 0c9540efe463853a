"""Which programs with blocks are valid, and what happens when one runs."""

from collections import Counter
from collections.abc import Sequence

from ...oracle.programs.interpreter import Answer
from ...oracle.programs.structured import Block, Instruction, StructuredRequest
from ...oracle.programs.structured_interpreter import Running, Values
from ...oracle.programs.structured_typecheck import check_request
from ...oracle.programs.values import Content
from ..memo import once_per_case
from .quick import QuickInterpreter


class Run(QuickInterpreter):
    """The interpreter's answers, and how large the run became."""

    def __init__(self, request: StructuredRequest) -> None:
        super().__init__(request)
        self.depth = self.trips = 0
        self.skips_a_loop = False
        self.magnitude = max(map(abs, (0, *request.weights, *(each for step in request.steps for each in step))))
        self._running: Counter[int] = Counter()
        self._blocks_run = [0]
        """For each instruction that is under way, how many of its blocks have begun."""
        self.expected: list[Answer] = self.answers()

    def block(self, block: Block, given: Sequence[Content], values: Values) -> Running:
        self._blocks_run[-1] += 1
        return super().block(block, given, values)

    def control(self, instruction: Instruction, operands: list[Content], values: Values) -> Running:
        is_call = instruction.op == "call"
        self._running[instruction.value] += is_call
        self.depth = max(self.depth, self._running[instruction.value])
        self._blocks_run.append(0)
        results = yield from super().control(instruction, operands, values)
        self._running[instruction.value] -= is_call
        blocks = self._blocks_run.pop()
        if instruction.op in ("while", "scan"):
            rounds = blocks // len(instruction.blocks)
            self.trips = max(self.trips, rounds)
            self.skips_a_loop |= rounds == 0
        return results


check_types = once_per_case(check_request)


@once_per_case
def run_of(request: StructuredRequest) -> Run:
    """Of a well-typed request. Raises `Invalid` if the run breaks a rule."""
    return Run(request)


def validate(request: StructuredRequest) -> None:
    check_types(request)
    run_of(request)
