"""Mistakes about where the elements of a view lie. Each needs several things to meet in one program."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from anfcheck.oracle.programs.structured import Instruction

from ...buffered import kernels
from ...buffered.buffers import Array, Buffer
from ...buffered.faulty import Faulty, wrong
from ...buffered.machine import Running, Scope
from ...buffered.tape import Passage


def _addresses(buffer: Buffer) -> Array:
    """Where each element lies in its allocation."""
    array = buffer.array
    start = array.ctypes.data - buffer.storage.array.ctypes.data
    steps = (index * stride for index, stride in zip(np.indices(array.shape), array.strides, strict=True))
    return np.asarray((start + sum(steps)) // array.itemsize)


def _read_at(buffer: Buffer, addresses: Array) -> Buffer:
    return Buffer.new(np.array(buffer.storage.array.take(addresses, mode="wrap")))


def _as_dense(buffer: Buffer) -> Buffer:
    """What one finds who has only the address of the first element."""
    if buffer.array.flags.c_contiguous:
        return buffer
    return _read_at(buffer, _addresses(buffer).flat[0] + np.arange(buffer.array.size).reshape(buffer.array.shape))


@wrong("hazard-loop-copies-in-memory-order", "RUN-10 PRG-16", "right-values", blind=True)
class LoopCopiesInMemoryOrder(Faulty):
    """A first carried value is copied in the order in which it lies in memory, although it is a transposed view."""

    def copied_in(self, first: Buffer) -> Buffer:
        return Buffer.new(first.array.ravel("K").reshape(first.array.shape).copy())


@wrong("hazard-layout-of-the-first-arm", "RUN-10 PRG-16", "right-values", blind=True)
class LayoutOfTheFirstArm(Faulty):
    """If the first arm makes no view for a result, it is read as dense, although another arm makes a strided one."""

    def choose(self, choice: Instruction, scope: Scope, selector: int) -> Running:
        results = yield from super().choose(choice, scope, selector)
        first, arm = choice.blocks[0], self.arm(choice, selector)
        homes = [
            _as_dense(scope[id]) if id in kernels.views_in(arm) and model not in kernels.views_in(first) else scope[id]
            for model, id in zip(first.results, arm.results, strict=True)
        ]
        return self.passed("arm", choice, results, homes)


@wrong("hazard-argument-loses-its-offset", "RUN-10 PRG-16", "right-values", blind=True)
class ArgumentLosesItsOffset(Faulty):
    """A callee gets a tensor's allocation, shape and strides, but not where in the allocation it begins."""

    def passed(
        self,
        passage: Passage,
        instruction: Instruction,
        sources: Sequence[Buffer],
        homes: Sequence[Buffer] | None = None,
    ) -> list[Buffer]:
        if passage == "argument":
            homes = list(map(self.from_the_start, sources))
        return super().passed(passage, instruction, sources, homes)

    def from_the_start(self, buffer: Buffer) -> Buffer:
        if not (buffer.is_view and buffer.array.shape):
            return buffer
        addresses = _addresses(buffer)
        return _read_at(buffer, addresses - addresses.min())


@wrong("hazard-matmul-row-length", "RUN-10 PRG-12", "right-values", blind=True)
class MatmulRowLength(Faulty):
    """A matrix product takes a row's length for the distance between rows, also in a slice of some columns."""

    def kernel(self, node: Instruction, operands: list[Buffer]) -> Buffer:
        if node.op == "matmul":
            operands = [_as_dense(each) if self.has_gaps(each.array) else each for each in operands]
        return super().kernel(node, operands)

    def has_gaps(self, matrix: Array) -> bool:
        return matrix.strides[1] == matrix.itemsize and matrix.strides[0] > matrix.shape[1] * matrix.itemsize


@wrong("hazard-broadcast-written-in-place", "RUN-10 PRG-12", "right-values", blind=True)
class BroadcastWrittenInPlace(Faulty):
    """A kernel writes over a broadcast of a value that nobody else needs, although its elements share memory."""

    def view(self, node: Instruction, operands: list[Buffer]) -> Array | None:
        view = super().view(node, operands)
        if node.op == "broadcast" and view is not None and operands[0].array.flags.writeable:
            return as_strided(operands[0].array, view.shape, view.strides)
        return view


@wrong("hazard-reverse-folded-into-a-scan", "RUN-10 PRG-19", "right-values", blind=True)
class ReverseFoldedIntoAScan(Faulty):
    """A scan of reversed tensors runs the other way on the originals, and does not reverse its outputs."""

    def scan(self, scan: Instruction, scope: Scope, operands: list[Buffer]) -> Running:
        results = yield from super().scan(scan, scope, operands)
        if all(tensor.array.strides[0] < 0 for tensor in operands[scan.value :]):
            for stack in results[scan.value :]:
                stack.array[...] = stack.array[::-1]
        return results
