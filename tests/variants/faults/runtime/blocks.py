"""Runtimes for the structured form that share a buffer, run a loop or fold a constant wrongly (RUN-10)."""

import math

from msgspec.structs import replace

from anfcheck.oracle.data import Refusal
from anfcheck.oracle.programs.structured import Block, Id, Instruction
from anfcheck.oracle.programs.values import Content
from anfcheck.oracle.runtime.model import RunResult
from anfcheck.strategies.runtime.operations import RUN_STRUCTURED

from ...legal.runtime_blocks import Buffer, Float32Machine, Machine, Running, Scope
from ..subclassing import Subclassing

wrong = Subclassing({Machine: (RUN_STRUCTURED, lambda machine, request: machine(request).run())})


class Counting(Machine):
    done = 0
    allowed = math.inf

    def simple(self, instruction: Instruction, operands: list[Buffer], spare: set[Id]) -> Buffer:
        self.done += 1
        if self.done > self.allowed:
            raise Refusal("endless")
        return super().simple(instruction, operands, spare)


class Faulty(Counting):
    """A wrong counter can make a run endless. One that takes far longer than the right run is refused."""

    def run(self) -> RunResult:
        right = Counting(self.request)
        right.run()
        self.allowed = 8 * right.done + 1_000
        return super().run()


# Buffers


@wrong("branch-result-overwritten", "RUN-10 PRG-15", "right-values")
class BranchResultOverwritten(Faulty):
    """The result of an `if` is taken for a new buffer, although a branch may give a value from outside."""

    OWNED = Machine.OWNED | {"if", "case", "select"}


@wrong("view-overwritten", "RUN-10 PRG-15", "right-values")
class ViewOverwritten(Faulty):
    """A kernel writes over the result of a reshape, which shares its buffer with a value that is still needed."""

    OWNED = Machine.OWNED | {"reshape"}


@wrong("constant-overwritten", "RUN-4 PRG-15", "later-steps")
class ConstantOverwritten(Faulty):
    """A kernel writes over a constant of the root that it alone uses, so the next step has another constant."""

    def owned(self, function: Block, block: Block) -> set[Id]:
        constants = [
            each for each in block.instructions if each.op == "constant" and block is self.request.functions[0]
        ]
        return super().owned(function, block) | {each.results[0].id for each in constants}


@wrong("last-use-in-a-loop", "RUN-10 PRG-15", "right-values")
class LastUseInALoop(Faulty):
    """A value from outside is written over at its only use, although that is in a loop's body."""

    def owned(self, function: Block, block: Block) -> set[Id]:
        return {value.id for each in function.walk() if each.op in self.OWNED for value in each.results}


@wrong("argument-overwritten", "RUN-10 PRG-15", "right-values")
class ArgumentOverwritten(Faulty):
    """A callee writes over a parameter, which its caller still needs."""

    def owned(self, function: Block, block: Block) -> set[Id]:
        is_callee = block is function and function is not self.request.functions[0]
        return super().owned(function, block) | {each.id for each in block.parameters if is_callee}


@wrong("input-overwritten", "RUN-4 PRG-15", "later-steps")
class InputOverwritten(Faulty):
    """The root writes over an input, and inputs that are the same as in the step before are not uploaded again."""

    latest: tuple[int, ...] | None = None

    def owned(self, function: Block, block: Block) -> set[Id]:
        return super().owned(function, block) | {
            each.id for each in block.parameters if block is self.request.functions[0]
        }

    def upload(self, inputs: tuple[int, ...]) -> None:
        if inputs != self.latest:
            super().upload(inputs)
        self.latest = inputs


@wrong("repeated-output-moved", "RUN-10 PRG-15", "right-values")
class RepeatedOutputMoved(Faulty):
    """A result's buffer is moved to the caller, so a value that is returned twice is zeros the second time."""

    def download(self, results: list[Buffer]) -> tuple[int, ...]:
        return tuple(cell * (each not in results[:at]) for at, each in enumerate(results) for cell in each.cells)


# Loops


@wrong("carried-one-by-one", "RUN-10 PRG-16", "right-values")
class CarriedOneByOne(Faulty):
    """The carried values are copied one after another, so two that trade places become one."""

    def carry(self, carried: list[Buffer], results: list[Buffer]) -> None:
        for target, source in zip(carried, results, strict=True):
            target.cells[:] = source.cells


@wrong("carried-share-a-buffer", "RUN-10 PRG-16", "right-values")
class CarriedShareABuffer(Faulty):
    """Two carried values that start as one value get one buffer."""

    def enter(self, first: list[Buffer]) -> list[Buffer]:
        copies = {each: each.copy() for each in first}
        return [copies[each] for each in first]


@wrong("first-carried-not-copied", "RUN-10 PRG-16", "right-values")
class FirstCarriedNotCopied(Faulty):
    """A loop carries a tensor in the buffer of its first value, which is still needed after the loop."""

    def enter(self, first: list[Buffer]) -> list[Buffer]:
        return [each if each.shape and each not in first[:at] else each.copy() for at, each in enumerate(first)]


@wrong("loop-runs-at-least-once", "RUN-10 PRG-16", "right-values")
class LoopRunsAtLeastOnce(Faulty):
    """The condition is moved to the end of the body, with no test before the first round."""

    def goes_on(self, condition: int, rounds: int) -> bool:
        return bool(condition) or not rounds


@wrong("no-round-no-tensor", "RUN-10 PRG-16", "right-values")
class NoRoundNoTensor(Faulty):
    """Only a round writes a loop's tensor results, so after none they are zeros."""

    def leave(self, carried: list[Buffer], rounds: int) -> list[Buffer]:
        return [Buffer(each.shape, [0] * len(each.cells)) if each.shape and not rounds else each for each in carried]


@wrong("load-hoisted", "RUN-10 PRG-7", "right-values")
class LoadHoisted(Faulty):
    """A load has no operands, so it is moved out of a loop, although the loop assigns that weight."""

    before: list[int] | None = None

    def loop(self, loop: Instruction, scope: Scope, first: list[Buffer]) -> Running:
        outer, self.before = self.before, self.before or list(self.weights)
        results = yield from super().loop(loop, scope, first)
        self.before = outer
        return results

    def simple(self, instruction: Instruction, operands: list[Buffer], spare: set[Id]) -> Buffer:
        if instruction.op == "load" and self.before:
            return Buffer((), [self.before[instruction.value]])
        return super().simple(instruction, operands, spare)


# Folding


@wrong("constant-false-is-true", "RUN-10 PRG-16", "right-values")
class ConstantFalseIsTrue(Faulty):
    """An `if` on a constant is folded to its first block, whichever the constant is."""

    def choose(self, choice: Instruction, scope: Scope, selector: int) -> Running:
        is_folded = choice.op == "if" and scope[choice.args[0]] in self.constants.values()
        return super().choose(choice, scope, 1 if is_folded else selector)


@wrong("unrolled-once-too-few", "RUN-10 PRG-16", "right-values")
class UnrolledOnceTooFew(Faulty):
    """A loop that counts down from a constant is unrolled, and loses its last round."""

    def enter(self, first: list[Buffer]) -> list[Buffer]:
        carried = super().enter(first)
        if first[0] in self.constants.values() and first[0].cells[0] > 1:
            carried[0].cells[0] -= 1
        return carried


@wrong("both-branches-run", "RUN-10 PRG-7 PRG-16", "right-weights")
class BothBranchesRun(Faulty):
    """An `if` with no call or block in it becomes a `select`, although a branch assigns a weight."""

    def choose(self, choice: Instruction, scope: Scope, selector: int) -> Running:
        inside = [each for block in choice.blocks for each in block.instructions]
        if choice.op == "if" and not any(each.blocks or each.op == "call" for each in inside):
            yield from super().choose(choice, scope, 1 - selector)
        return (yield from super().choose(choice, scope, selector))


# Kernels


@wrong("transpose-inverted", "RUN-10 PRG-12", "right-values")
class TransposeInverted(Faulty):
    """A transpose takes its `dims` as where each axis goes. That differs only from three axes on."""

    def simple(self, instruction: Instruction, operands: list[Buffer], spare: set[Id]) -> Buffer:
        if instruction.op != "transpose":
            return super().simple(instruction, operands, spare)
        inverse = tuple(map(instruction.dims.index, range(len(instruction.dims))))
        cells = super().simple(replace(instruction, dims=inverse), operands, set()).cells
        return Buffer(tuple(operands[0].shape[axis] for axis in instruction.dims), cells)


@wrong("update-ignores-its-offset", "RUN-10 PRG-12", "right-values")
class UpdateIgnoresItsOffset(Faulty):
    """An update starts at the fixed part of its position."""

    def compute(self, instruction: Instruction, operands: list[Content]) -> Content:
        return super().compute(instruction, operands[:2] if instruction.op == "update" else operands)


@wrong("computes-in-float32", "RUN-10 PRG-5", "right-values")
class ComputesInFloat32(Faulty, Float32Machine):
    """Ints are computed in float32, and no limit on their range is declared."""


# Sizes


@wrong("rounds-counted-in-8-bits", "RUN-10 PRG-16", "right-values", needs_size=True)
class RoundsCountedIn8Bits(Faulty):
    """A loop ends after 255 rounds."""

    def goes_on(self, condition: int, rounds: int) -> bool:
        return bool(condition) and rounds < 255


@wrong("carried-mask-of-64", "RUN-10 PRG-16", "right-values", needs_size=True)
class CarriedMaskOf64(Faulty):
    """Which carried values change is kept in one 64-bit word, so any later one keeps its first value."""

    def carry(self, carried: list[Buffer], results: list[Buffer]) -> None:
        super().carry(carried[:64], results[:64])


@wrong("tile-of-256", "RUN-10 PRG-12", "right-values", needs_size=True)
class TileOf256(Faulty):
    """A sum adds only the first tile of 256 elements."""

    def simple(self, instruction: Instruction, operands: list[Buffer], spare: set[Id]) -> Buffer:
        if instruction.op == "sum":
            operands = [Buffer((len(tile := operands[0].cells[:256]),), tile)]
        return super().simple(instruction, operands, spare)
