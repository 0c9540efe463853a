"""Runtimes for programs with blocks that share a buffer, run a loop or fold a constant wrongly (RUN-10)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from anfcheck.oracle.programs.structured import Block, Instruction

from ...buffered.buffers import Array, Buffer, Hold, holding
from ...buffered.faulty import Faulty, wrong
from ...buffered.machine import Running, Scope
from ...buffered.tape import Record, Tape
from ...legal.runtime_blocks import Float32Machine

# Buffers


@wrong("branch-result-overwritten", "RUN-10 PRG-15", "right-values")
class BranchResultOverwritten(Faulty):
    """The result of an `if` is taken for a new buffer, although a branch may give a value from outside."""

    def choose(self, choice: Instruction, scope: Scope, selector: int) -> Running:
        results = yield from super().choose(choice, scope, selector)
        return self.passed("arm", choice, results, [Buffer.new(each.array) for each in results])


@wrong("view-overwritten", "RUN-10 PRG-15", "right-values")
class ViewOverwritten(Faulty):
    """A kernel writes over the result of a reshape, which shares its buffer with a value that is still needed."""

    def kernel(self, node: Instruction, operands: list[Buffer]) -> Buffer:
        result = super().kernel(node, operands)
        return Buffer.new(result.array) if node.op == "reshape" else result


@wrong("constant-overwritten", "RUN-4 PRG-15", "later-steps")
class ConstantOverwritten(Faulty):
    """A kernel writes over a constant of the root at its last use, so the next step has another constant."""

    def constant(self, instruction: Instruction) -> Buffer:
        result = super().constant(instruction)
        return result if self.place else Buffer.new(result.array)


@wrong("last-use-in-a-loop", "RUN-10 PRG-15", "right-values")
class LastUseInALoop(Faulty):
    """A value from outside is written over at its last use, although that is in a loop's body."""

    def holds(self, buffer: Buffer, writer: Instruction) -> list[Hold]:
        return [hold for hold in super().holds(buffer, writer) if hold.reason != "captured" or writer.blocks]


@wrong("argument-overwritten", "RUN-10 PRG-15", "right-values")
class ArgumentOverwritten(Faulty):
    """A callee writes over a parameter, which its caller still needs."""

    def holds(self, buffer: Buffer, writer: Instruction) -> list[Hold]:
        return [hold for hold in super().holds(buffer, writer) if hold.instruction.op != "call"]


class OverwritesInputs(Faulty):
    def is_writable(self, buffer: Buffer) -> bool:
        return buffer.array.flags.writeable and buffer.storage.owner in ("step", "input")


@wrong("input-overwritten", "RUN-4 PRG-15", "later-steps")
class InputOverwritten(OverwritesInputs):
    """The root writes over an input, and inputs that are the same as in the step before are not uploaded again."""

    latest: tuple[int, ...] | None = None

    def upload(self, inputs: tuple[int, ...]) -> None:
        if inputs != self.latest:
            super().upload(inputs)
        self.latest = inputs


@wrong("inputs-always-donated", "RUN-11", "inputs-kept")
class InputsAlwaysDonated(OverwritesInputs):
    """The root writes over an input at its last use, whether or not the caller donated it."""


@wrong("repeated-output-moved", "RUN-10 PRG-15", "right-values")
class RepeatedOutputMoved(Faulty):
    """A result's buffer is moved to the caller, so a value that is returned twice is zeros the second time."""

    def hand_over(self, results: list[Buffer]) -> list[Array]:
        handed = super().hand_over(results)
        return [np.zeros_like(each) if results[at] in results[:at] else each for at, each in enumerate(handed)]


@wrong("result-buffers-reused", "RUN-12", "results-kept")
class ResultBuffersReused(Faulty):
    """Every step puts its results in the same buffers."""

    handed: list[Array] | None = None

    def hand_over(self, results: list[Buffer]) -> list[Array]:
        self.handed = self.handed or [each.array.copy() for each in results]
        for array, result in zip(self.handed, results, strict=True):
            array[...] = result.array
        return self.handed


@wrong("donated-input-freed-early", "RUN-10 PRG-22", "right-values")
class DonatedInputFreedEarly(Faulty):
    """With the spelling `donated`, the inputs are cleared before the results that lie in them are read."""

    def hand_over(self, results: list[Buffer]) -> list[Array]:
        for each in self.inputs * self.is_donated:
            each.array[...] = 0
        return super().hand_over(results)


# Loops


@wrong("carried-one-by-one", "RUN-10 PRG-16", "right-values")
class CarriedOneByOne(Faulty):
    """The carried values are copied one after another, so two that trade places become one."""

    def carry(self, carried: list[Buffer], results: list[Buffer]) -> None:
        for target, source in zip(carried, results, strict=True):
            target.array[...] = source.array


@wrong("carried-share-a-buffer", "RUN-10 PRG-16", "right-values")
class CarriedShareABuffer(Faulty):
    """Two carried values that start as one value get one buffer."""

    def enter(self, loop: Instruction, first: list[Buffer]) -> list[Buffer]:
        homes = dict(zip(first, super().enter(loop, first), strict=True))
        return [homes[each] for each in first]


@wrong("first-carried-not-copied", "RUN-10 PRG-16", "right-values")
class FirstCarriedNotCopied(Faulty):
    """A loop carries a tensor in the buffer of its first value, which is still needed after the loop."""

    def may_take(self, loop: Instruction, first: Buffer) -> bool:
        return bool(first.array.shape) and not first.is_view


@wrong("loop-runs-at-least-once", "RUN-10 PRG-16", "right-values")
class LoopRunsAtLeastOnce(Faulty):
    """The condition is moved to the end of the body, with no test before the first round."""

    def goes_on(self, condition: bool, rounds: int) -> bool:
        return condition or not rounds


@wrong("trip-count-rounds-down", "RUN-10 PRG-16", "right-values")
class TripCountRoundsDown(Faulty):
    """A loop that counts up by a constant makes `distance // step` rounds, which is one too few if some is left."""

    steps: dict[Instruction, int] = {}
    """By the comparison of a loop's counter with its bound."""

    def loop(self, loop: Instruction, scope: Scope, first: list[Buffer]) -> Running:
        test, body = loop.blocks
        makers = {each.results[0].id: each for each in (*test.instructions, *body.instructions)}
        match makers.get(test.results[0]), makers.get(body.results[0]):
            case Instruction("less", (low, _)) as comparison, Instruction("add", (counter, step)) if (low, counter) == (
                test.parameters[0].id,
                body.parameters[0].id,
            ) and step in makers:
                self.steps = self.steps | {comparison: makers[step].elements[0] if makers[step].op == "constant" else 1}
        return super().loop(loop, scope, first)

    def kernel(self, node: Instruction, operands: list[Buffer]) -> Buffer:
        if node.op == "less" and node in self.steps:
            operands = [Buffer.new(operands[0].array + self.steps[node] - 1), operands[1]]
        return super().kernel(node, operands)


@wrong("carried-bool-starts-true", "RUN-10 PRG-16", "right-values")
class CarriedBoolStartsTrue(Faulty):
    """A carried bool is taken for the loop's own flag, which is true until a round sets it."""

    def enter(self, loop: Instruction, first: list[Buffer]) -> list[Buffer]:
        carried = zip(loop.results, super().enter(loop, first), strict=False)
        return [Buffer.new(np.array(True)) if value.type == "bool" else each for value, each in carried]


@wrong("no-round-no-tensor", "RUN-10 PRG-16", "right-values")
class NoRoundNoTensor(Faulty):
    """Only a round writes a loop's tensor results, so after none they are zeros."""

    def leave(self, loop: Instruction, first: list[Buffer], carried: list[Buffer], rounds: int) -> list[Buffer]:
        for each in carried:
            if each.array.shape and not rounds:
                each.array[...] = 0
        return super().leave(loop, first, carried, rounds)


@wrong("load-hoisted", "RUN-10 PRG-7", "right-values")
class LoadHoisted(Faulty):
    """A load has no operands, so it is moved out of a loop, although the loop assigns that weight."""

    before: list[Array] | None = None

    def loop(self, loop: Instruction, scope: Scope, first: list[Buffer]) -> Running:
        outer, self.before = self.before, self.before or [each.array.copy() for each in self.weights]
        results = yield from super().loop(loop, scope, first)
        self.before = outer
        return results

    def simple(self, instruction: Instruction, operands: list[Buffer]) -> Buffer:
        result = super().simple(instruction, operands)
        if instruction.op == "load" and self.before:
            return self.passed("enter", instruction, [result], [Buffer.new(self.before[instruction.value], "weight")])[
                0
            ]
        return result


@wrong("scan-always-forwards", "RUN-10 PRG-19", "right-values")
class ScanAlwaysForwards(Faulty):
    """A scan ignores its direction."""

    def rows(self, scan: Instruction, tensors: list[Buffer]) -> range:
        return range(len(tensors[0].array))


@wrong("scan-stacks-by-round", "RUN-10 PRG-19", "right-values")
class ScanStacksByRound(Faulty):
    """A scan appends each output to those before, so in reverse they come out upside down."""

    def scan(self, scan: Instruction, scope: Scope, operands: list[Buffer]) -> Running:
        results = yield from super().scan(scan, scope, operands)
        for stack in results[scan.value :]:
            stack.array[...] = stack.array[:: scan.dims[0]]
        return results


# Weights


@wrong("tensor-weight-not-kept", "RUN-4 PRG-21", "later-steps")
class TensorWeightNotKept(Faulty):
    """A weight that is a tensor is uploaded with the inputs, so each step starts from its first contents."""

    first: list[Array] | None = None

    def upload(self, inputs: tuple[int, ...]) -> None:
        super().upload(inputs)
        self.first = self.first or [each.array.copy() for each in self.weights]
        for weight, array in zip(self.weights, self.first, strict=True):
            if array.shape:
                weight.array[...] = array


@wrong("assign-copies-one-row", "RUN-10 PRG-21", "right-weights")
class AssignCopiesOneRow(Faulty):
    """An assign takes the length of a tensor's first axis for its number of elements."""

    def assign(self, instruction: Instruction, source: Buffer) -> None:
        mixed = self.weights[instruction.value].array.copy()
        length = len(mixed) if mixed.shape else 1
        mixed.flat[:length] = source.array.flat[:length]
        super().assign(instruction, Buffer.new(mixed))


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

    def enter(self, loop: Instruction, first: list[Buffer]) -> list[Buffer]:
        carried = super().enter(loop, first)
        if loop.op == "while" and first[0] in self.constants.values() and first[0].array.flat[0] > 1:
            carried[0].array.flat[0] -= 1
        return carried


@wrong("both-branches-run", "RUN-10 PRG-7 PRG-16", "right-weights")
class BothBranchesRun(Faulty):
    """An `if` with no call or block in it becomes a `select`, although a branch assigns a weight."""

    def choose(self, choice: Instruction, scope: Scope, selector: int) -> Running:
        inside = [each for block in choice.blocks for each in block.instructions]
        if choice.op == "if" and not any(each.blocks or each.op == "call" for each in inside):
            with holding(scope.values(), choice, "later"):
                yield from super().choose(choice, scope, 1 - selector)
        return (yield from super().choose(choice, scope, selector))


# Kernels


@wrong("transpose-inverted", "RUN-10 PRG-12", "right-values")
class TransposeInverted(Faulty):
    """A transpose takes its `dims` as where each axis goes. That differs only from three axes on."""

    def kernel(self, node: Instruction, operands: list[Buffer]) -> Buffer:
        result = super().kernel(node, operands)
        if node.op != "transpose":
            return result
        return Buffer.new(operands[0].array.transpose(np.argsort(node.dims)).copy().reshape(result.array.shape))


@wrong("update-ignores-its-offset", "RUN-10 PRG-12", "right-values")
class UpdateIgnoresItsOffset(Faulty):
    """An update starts at the fixed part of its position."""

    def compute(self, node: Instruction, operands: list[Array]) -> Any:
        return super().compute(node, operands[:2] if node.op == "update" else operands)


@wrong("matmul-reads-columns-as-rows", "RUN-10 PRG-12", "right-values")
class MatmulReadsColumnsAsRows(Faulty):
    """A matrix product takes its second operand to be stored column by column."""

    def compute(self, node: Instruction, operands: list[Array]) -> Any:
        if node.op == "matmul":
            operands = [operands[0], operands[1].reshape(operands[1].shape[::-1]).T]
        return super().compute(node, operands)


@wrong("broadcast-tiles", "RUN-10 PRG-12", "right-values")
class BroadcastTiles(Faulty):
    """A broadcast repeats all its operand's elements in turn, which is right only for leading axes."""

    def kernel(self, node: Instruction, operands: list[Buffer]) -> Buffer:
        if node.op == "broadcast":
            return Buffer.new(np.resize(operands[0].array, node.dims).copy())
        return super().kernel(node, operands)


@wrong("reverse-ignores-its-axis", "RUN-10 PRG-12", "right-values")
class ReverseIgnoresItsAxis(Faulty):
    """A reverse always turns the first axis round."""

    def view(self, node: Instruction, operands: list[Buffer]) -> Array | None:
        return super().view(replace(node, value=0) if node.op == "reverse" else node, operands)


@wrong("sum-axis-adds-neighbours", "RUN-10 PRG-12", "right-values")
class SumAxisAddsNeighbours(Faulty):
    """A sum along an axis adds elements that lie side by side, as if that axis were the last."""

    def compute(self, node: Instruction, operands: list[Array]) -> Any:
        if node.op == "sum_axis":
            shape = np.moveaxis(operands[0], node.value, -1).shape
            node, operands = replace(node, value=len(shape) - 1), [operands[0].reshape(shape)]
        return super().compute(node, operands)


@wrong("gather-sorts-its-indices", "RUN-10 PRG-12", "right-values")
class GatherSortsItsIndices(Faulty):
    """A gather sorts its indices, to read memory in order, and does not put the results back in theirs."""

    def compute(self, node: Instruction, operands: list[Array]) -> Any:
        return super().compute(node, [operands[0], np.sort(operands[1])] if node.op == "gather" else operands)


@wrong("computes-in-float32", "RUN-10 PRG-5", "right-values")
class ComputesInFloat32(Faulty, Float32Machine):
    """Ints are computed in float32, and no limit on their range is declared."""


@wrong("floats-compared-as-bits", "RUN-10 PRG-18", "right-values")
class FloatsComparedAsBits(Faulty):
    """Floats are compared by the kernel for ints, which gets two negative ones the wrong way round."""

    def compute(self, node: Instruction, operands: list[Array]) -> Any:
        return super().compute(node, [each.view(np.int32) for each in operands] if node.op == "less" else operands)


@wrong("floats-in-bfloat16", "RUN-10 PRG-18", "right-values")
class FloatsInBfloat16(Faulty):
    """The result of a kernel on floats keeps only its first 8 bits, as in bfloat16."""

    def compute(self, node: Instruction, operands: list[Array]) -> Any:
        result = np.asarray(super().compute(node, operands), order="C")
        return (result.view(np.int32) & -(2**16)).view(np.float32) if result.dtype == np.float32 else result


# Gradients


@wrong("gradient-of-sub-not-negated", "PRG-20", "right-gradients")
class GradientOfSubNotNegated(Tape):
    """A subtraction has the gradient of an addition."""

    def push(self, record: Record) -> None:
        if record.instruction.op == "sub":
            record.instruction = replace(record.instruction, op="add")
        super().push(record)


@wrong("gradient-stops-at-a-loop", "PRG-20", "right-gradients")
class GradientStopsAtALoop(Tape):
    """No gradient reaches the first values of a `while`."""

    def pop(self, record: Record) -> None:
        if (record.kind, record.instruction.op) != ("enter", "while"):
            super().pop(record)


@wrong("weight-gradients-pile-up", "RUN-4 PRG-20", "later-steps")
class WeightGradientsPileUp(Faulty):
    """The gradients of the weights are not cleared between steps."""

    def block(self, block: Block, scope: Scope, given: Sequence[Buffer] = ()) -> Running:
        if block is self.root:
            self.tape.gradients |= {each: self.before.gradient_of(each) for each in self.weights}
        return super().block(block, scope, given)

    def upload(self, inputs: tuple[int, ...]) -> None:
        super().upload(inputs)
        self.before = self.tape


# Sizes


@wrong("rounds-counted-in-8-bits", "RUN-10 PRG-16", "right-values", needs_size=True)
class RoundsCountedIn8Bits(Faulty):
    """A loop ends after 255 rounds."""

    def goes_on(self, condition: bool, rounds: int) -> bool:
        return condition and rounds < 255


@wrong("carried-mask-of-64", "RUN-10 PRG-16", "right-values", needs_size=True)
class CarriedMaskOf64(Faulty):
    """Which carried values change is kept in one 64-bit word, so any later one keeps its first value."""

    def carry(self, carried: list[Buffer], results: list[Buffer]) -> None:
        super().carry(carried[:64], results[:64])


@wrong("tile-of-256", "RUN-10 PRG-12", "right-values", needs_size=True)
class TileOf256(Faulty):
    """A sum adds only the first tile of 256 elements."""

    def compute(self, node: Instruction, operands: list[Array]) -> Any:
        return super().compute(node, [operands[0].ravel()[:256]] if node.op == "sum" else operands)
