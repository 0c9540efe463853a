"""Legal runtimes that take only the structured form. They reuse buffers as a compiler would."""

import struct
from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, cast

from anfcheck.oracle.programs.kernels import kernel
from anfcheck.oracle.programs.model import Op, Step, shape_of, wrap
from anfcheck.oracle.programs.structured import Block, Id, Instruction, StructuredRequest
from anfcheck.oracle.programs.values import Content, arguments, elements_of, shaped
from anfcheck.oracle.runtime.model import RunResult, StepResult
from anfcheck.strategies.operation import Support
from anfcheck.strategies.runtime.operations import RUN_STRUCTURED

from ..variant import legal


@dataclass(eq=False)
class Buffer:
    shape: tuple[int, ...]
    cells: list[int]
    """A reshape shares them with its operand."""

    @classmethod
    def of(cls, content: Content) -> "Buffer":
        return cls(getattr(content, "shape", ()), list(elements_of(content)))

    def copy(self) -> "Buffer":
        return Buffer(self.shape, list(self.cells))


Scope = dict[Id, Buffer]
Running = Generator[Any, Any, list[Buffer]]
"""It yields the run of each function that it calls, so that deep recursion does not use Python's stack."""


class Machine:
    """Constants and inputs keep their buffers from step to step. A kernel may write over an operand that it owns."""

    OWNED = frozenset({"add", "sub", "mul", "mod", "transpose", "slice", "update", "concat", "sum", "load"})
    """The ops whose result shares its buffer with no other value."""

    def __init__(self, request: StructuredRequest) -> None:
        self.request, self.weights = request, list(request.weights)
        self.constants: dict[int, Buffer] = {}
        self.inputs: list[Buffer] = []
        self.spare: dict[int, set[Id]] = {}
        """For each block, by its identity, the values that their one user may write over."""
        for function in request.functions:
            blocks = [function, *(block for each in function.walk() for block in each.blocks)]
            uses = Counter(arg for each in function.walk() for arg in each.args)
            uses.update(result for block in blocks for result in block.results)
            once = {value for value, count in uses.items() if count == 1}
            self.spare |= {id(block): once & self.owned(function, block) for block in blocks}

    def owned(self, function: Block, block: Block) -> set[Id]:
        return {value.id for each in block.instructions if each.op in self.OWNED for value in each.results}

    def run(self) -> RunResult:
        return RunResult(tuple(map(self.step, self.request.steps)))

    def step(self, inputs: tuple[int, ...]) -> StepResult:
        self.upload(inputs)
        stack = [self.block(self.request.functions[0], {}, self.inputs)]
        results = None
        while stack:
            try:
                stack.append(stack[-1].send(results))
                results = None
            except StopIteration as end:
                stack.pop()
                results = end.value
        return StepResult(self.download(cast(list[Buffer], results)), tuple(self.weights))

    def upload(self, inputs: tuple[int, ...]) -> None:
        types = [parameter.type for parameter in self.request.functions[0].parameters]
        self.inputs = list(map(Buffer.of, arguments(types, inputs)))

    def download(self, results: list[Buffer]) -> tuple[int, ...]:
        return tuple(cell for result in results for cell in result.cells)

    def block(self, block: Block, scope: Scope, given: Sequence[Buffer] = ()) -> Running:
        scope.update(zip((parameter.id for parameter in block.parameters), given, strict=True))
        for instruction in block.instructions:
            operands = [scope[arg] for arg in instruction.args]
            if instruction.op == "while":
                results = yield from self.loop(instruction, scope, operands)
            elif instruction.op == "call":
                results = yield self.block(self.request.functions[instruction.value], {}, operands)
            elif instruction.blocks:
                results = yield from self.choose(instruction, scope, operands[0].cells[0])
            else:
                results = [self.simple(instruction, operands, self.spare[id(block)])]
            scope.update(zip((value.id for value in instruction.results), results, strict=True))
        return [scope[result] for result in block.results]

    def choose(self, choice: Instruction, scope: Scope, selector: int) -> Running:
        return self.block(choice.blocks[1 - selector if choice.op == "if" else selector], scope)

    def loop(self, loop: Instruction, scope: Scope, first: list[Buffer]) -> Running:
        """Each carried value has one buffer for all rounds."""
        condition, body = loop.blocks
        carried, rounds = self.enter(first), 0
        while self.goes_on((yield from self.block(condition, scope, carried))[0].cells[0], rounds):
            self.carry(carried, (yield from self.block(body, scope, carried)))
            rounds += 1
        return self.leave(carried, rounds)

    def enter(self, first: list[Buffer]) -> list[Buffer]:
        return [each.copy() for each in first]

    def goes_on(self, condition: int, rounds: int) -> bool:
        return bool(condition)

    def carry(self, carried: list[Buffer], results: list[Buffer]) -> None:
        for target, source in zip(carried, [each.copy() for each in results], strict=True):
            target.cells[:] = source.cells

    def leave(self, carried: list[Buffer], rounds: int) -> list[Buffer]:
        return carried

    def simple(self, instruction: Instruction, operands: list[Buffer], spare: set[Id]) -> Buffer:
        shape = shape_of(instruction.results[0].type)
        match instruction.op:
            case "constant":
                return self.constants.setdefault(id(instruction), Buffer(shape, list(instruction.elements)))
            case "reshape":
                return Buffer(shape, operands[0].cells)
            case "select":
                return operands[2 - operands[0].cells[0]]
            case "load":
                return Buffer((), [self.weights[instruction.value]])
            case "assign":
                self.weights[instruction.value] = operands[0].cells[0]
                return operands[0]
        result = Buffer.of(self.compute(instruction, [shaped(each.shape, each.cells) for each in operands]))
        if shape and instruction.args[0] in spare and operands[0].shape == shape:
            operands[0].cells[:] = result.cells
            return operands[0]
        return result

    def compute(self, instruction: Instruction, operands: list[Content]) -> Content:
        return kernel(Step(cast(Op, instruction.op), (), instruction.value, instruction.dims), operands)


@legal("runtime-blocks", RUN_STRUCTURED)
def blocks(request: StructuredRequest) -> RunResult:
    """It runs the blocks, with views for reshapes, one buffer for each carried value, and kernels in place."""
    return Machine(request).run()


class Float32Machine(Machine):
    def compute(self, instruction: Instruction, operands: list[Content]) -> Content:
        if instruction.op not in ("add", "sub", "mul"):
            return super().compute(instruction, operands)
        exact = {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__}[instruction.op]
        size = max(len(elements_of(each)) for each in operands)
        results = [
            wrap(_float32(exact(*map(_float32, pair))))
            for pair in zip(*(elements_of(each) * (size // len(elements_of(each))) for each in operands), strict=True)
        ]
        return shaped(shape_of(instruction.results[0].type), results)


def _float32(number: int) -> int:
    return int(struct.unpack("f", struct.pack("f", number))[0])


NARROW = Support(tuple(RUN_STRUCTURED.features), {"max_call_sites": 0, "max_magnitude": 2**24, "max_nesting": 3})


@legal("runtime-blocks-float32", RUN_STRUCTURED, NARROW)
def blocks_in_float32(request: StructuredRequest) -> RunResult:
    """The same for one function only, with ints computed in float32. It declares the range in which that is exact."""
    [_] = request.functions
    return Float32Machine(request).run()
