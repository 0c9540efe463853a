"""Mistakes about sharing buffers across control flow. Each needs several things to meet in one program."""

from collections.abc import Sequence

import numpy as np

from anfcheck.oracle.programs.structured import Instruction

from ...buffered import kernels
from ...buffered.buffers import Array, Buffer, Hold
from ...buffered.faulty import Faulty, wrong
from ...buffered.machine import Running, Scope
from ...buffered.tape import Passage, Place


def _copy_one_by_one(target: Array, source: Array) -> None:
    """NumPy's own copy would notice that the two overlap."""
    for index in np.ndindex(target.shape):
        target[index] = source[index]


@wrong("hazard-arm-gives-a-view", "RUN-10 PRG-15", "right-values", blind=True)
class ArmGivesAView(Faulty):
    """Whatever an instruction of an arm makes is taken for a new buffer, even a view of a value from outside."""

    def choose(self, choice: Instruction, scope: Scope, selector: int) -> Running:
        results = yield from super().choose(choice, scope, selector)
        arm = self.arm(choice, selector)
        homes = [Buffer.new(scope[id].array) if id in kernels.views_in(arm) else scope[id] for id in arm.results]
        return self.passed("arm", choice, results, homes)


@wrong("hazard-call-gives-its-argument", "RUN-10 PRG-15", "right-values", blind=True)
class CallGivesItsArgument(Faulty):
    """The result of a call is taken for a new buffer, although the callee may give back what it was given."""

    def control(self, instruction: Instruction, scope: Scope, operands: list[Buffer]) -> Running:
        results = yield from super().control(instruction, scope, operands)
        if instruction.op != "call":
            return results
        given = [each.storage for each in operands]
        homes = [Buffer.new(each.array) if each.storage in given else each for each in results]
        return self.passed("return", instruction, results, homes)


@wrong("hazard-arguments-taken-as-distinct", "RUN-10 PRG-15", "right-values", blind=True)
class ArgumentsTakenAsDistinct(Faulty):
    """A callee gets each argument that its caller no longer needs as its own, even two that share a buffer."""

    def passed(
        self,
        passage: Passage,
        instruction: Instruction,
        sources: Sequence[Buffer],
        homes: Sequence[Buffer] | None = None,
    ) -> list[Buffer]:
        if passage == "argument":
            homes = [Buffer.new(each.array) if self.is_spare(each, instruction) else each for each in sources]
        return super().passed(passage, instruction, sources, homes)


@wrong("hazard-update-copies-forwards", "RUN-10 PRG-12", "right-values", blind=True)
class UpdateCopiesForwards(Faulty):
    """An update in place copies from the lowest address up, even if its part is a view of the same tensor."""

    def overlaps(self, node: Instruction, target: Buffer, other: Buffer) -> bool:
        return node.op != "update" and super().overlaps(node, target, other)

    def write(self, node: Instruction, operands: list[Buffer], target: Buffer) -> None:
        if node.op != "update":
            return super().write(node, operands, target)
        return _copy_one_by_one(
            target.array[kernels.window(node, [each.array for each in operands])], operands[1].array
        )


@wrong("hazard-same-shape-same-order", "RUN-10 PRG-12", "right-values", blind=True)
class SameShapeSameOrder(Faulty):
    """An elementwise kernel runs in place although its other operand is the same memory in another order."""

    def overlaps(self, node: Instruction, target: Buffer, other: Buffer) -> bool:
        in_step = node.op in kernels.ELEMENTWISE and other.array.shape == target.array.shape
        return not in_step and super().overlaps(node, target, other)

    def write(self, node: Instruction, operands: list[Buffer], target: Buffer) -> None:
        if node.op not in kernels.ELEMENTWISE or operands[0].storage is not operands[1].storage:
            return super().write(node, operands, target)
        for index in np.ndindex(target.array.shape):
            target.array[index] = self.compute(node, [each.array[(*index, ...)] for each in operands])
        return None


@wrong("hazard-no-round-gives-the-first-value", "RUN-10 PRG-16", "right-values", blind=True)
class NoRoundGivesTheFirstValue(Faulty):
    """A loop of no rounds gives its first values uncopied, and a loop's results are taken for new buffers."""

    def leave(self, loop: Instruction, first: list[Buffer], carried: list[Buffer], rounds: int) -> list[Buffer]:
        return self.passed("leave", loop, carried, carried if rounds else [Buffer.new(each.array) for each in first])


@wrong("hazard-carried-view-of-itself", "RUN-10 PRG-16", "right-values", blind=True)
class CarriedViewOfItself(Faulty):
    """A next carried value goes by way of a copy only if it lies in another's buffer, and not if in its own."""

    def carry(self, carried: list[Buffer], results: list[Buffer]) -> None:
        pairs = list(zip(carried, results, strict=True))
        sources = [each.array if each.storage is target.storage else each.array.copy() for target, each in pairs]
        for (target, result), source in zip(pairs, sources, strict=True):
            if result.storage is target.storage and result.is_view:
                _copy_one_by_one(target.array, source)
            else:
                target.array[...] = source


@wrong("hazard-inner-loop-takes-outer-value", "RUN-10 PRG-16", "right-values", blind=True)
class InnerLoopTakesOuterValue(Faulty):
    """A loop takes over the buffer of a tensor at its last use, although a loop around it comes there again."""

    def holds(self, buffer: Buffer, writer: Instruction) -> list[Hold]:
        holds = super().holds(buffer, writer)
        if not (writer.blocks and buffer.array.shape):
            return holds
        return [hold for hold in holds if hold.reason != "captured" or hold.instruction is writer]


@wrong("hazard-carried-and-captured", "RUN-10 PRG-16", "right-values", blind=True)
class CarriedAndCaptured(Faulty):
    """A loop takes over the buffer of a tensor that nothing after it needs, although its own body reads that too."""

    def holds(self, buffer: Buffer, writer: Instruction) -> list[Hold]:
        holds = super().holds(buffer, writer)
        if not buffer.array.shape:
            return holds
        return [hold for hold in holds if hold.reason != "captured" or hold.instruction is not writer]


@wrong("hazard-scan-output-stored-late", "RUN-10 PRG-19", "right-values", blind=True)
class ScanOutputStoredLate(Faulty):
    """A scan stores its outputs after the next carried values, although an output may lie in a carried buffer."""

    def end_round(self, carried: list[Buffer], stacks: list[Buffer], row: int, results: list[Buffer]) -> None:
        self.carry(carried, results[: len(carried)])
        super().end_round([], stacks, row, results[len(carried) :])


@wrong("hazard-constant-filled-before-the-loop", "RUN-10 PRG-15", "right-values", blind=True)
class ConstantFilledBeforeTheLoop(Faulty):
    """A constant tensor in a loop's body gets a buffer that may be written, but is filled only before the loop."""

    filled: dict[tuple[int, Place], Buffer] | None = None

    def constant(self, instruction: Instruction) -> Buffer:
        constant = super().constant(instruction)
        if not (constant.array.shape and self.place and self.place.instruction.op in ("while", "scan")):
            return constant
        self.filled = self.filled or {}
        return self.filled.setdefault((id(instruction), self.place), Buffer.new(constant.array.copy()))


@wrong("hazard-assign-under-an-outer-load", "RUN-10 PRG-7 PRG-21", "right-values", blind=True)
class AssignUnderAnOuterLoad(Faulty):
    """An assign looks only in its own block for a loaded tensor that still needs the weight's old contents."""

    def holds(self, buffer: Buffer, writer: Instruction) -> list[Hold]:
        holds = super().holds(buffer, writer)
        if writer.op != "assign" or not buffer.array.shape:
            return holds
        return [hold for hold in holds if hold.instruction is writer]


@wrong("hazard-view-of-a-weight-returned", "RUN-12", "results-kept", blind=True)
class ViewOfAWeightReturned(Faulty):
    """A result is copied if it is a weight, but not if it is a view of one, which a later step assigns."""

    def hand_over(self, results: list[Buffer]) -> list[Array]:
        return [
            result.array if result.storage.owner == "weight" and result.is_view else safe
            for result, safe in zip(results, super().hand_over(results), strict=True)
        ]


@wrong("hazard-result-put-in-a-donated-input", "RUN-10 RUN-11", "right-values", blind=True)
class ResultPutInADonatedInput(Faulty):
    """A result goes into a donated input of its type that is no result itself, although a view of it is one."""

    def hand_over(self, results: list[Buffer]) -> list[Array]:
        returned = [each.storage for each in results if not each.is_view]
        free = [each.array for each in self.inputs if self.is_donated and each.storage not in returned]
        homes = {(array.shape, array.dtype): array for array in reversed(free) if array.shape}
        for result in results:
            type_ = result.array.shape, result.array.dtype
            if result.storage.owner == "step" and type_ in homes:
                homes.pop(type_)[...] = result.array
        return super().hand_over(results)
