"""Running the blocks."""

from collections.abc import Generator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from anfcheck.oracle.programs.structured import DONATED, Block, Id, Instruction, StructuredRequest
from anfcheck.oracle.runtime.model import RunResult, StepResult

from . import kernels
from .buffers import Array, Buffer, Hold, arrays, elements, holding, zeros
from .liveness import Liveness
from .tape import Passage, Place, Record, Tape

Scope = dict[Id, Buffer]
Running = Generator[Any, Any, list[Buffer]]
"""It yields the run of each function that it calls, so that deep recursion does not use Python's stack."""


class Machine:
    """Constants, weights and the caller's inputs keep their buffers from step to step."""

    tape_type = Tape

    def __init__(self, request: StructuredRequest) -> None:
        self.request, self.root, self.liveness = request, request.functions[0], Liveness(request)
        self.inputs = [Buffer.new(zeros(parameter.type), "input") for parameter in self.root.parameters]
        self.weights = [Buffer.new(each, "weight") for each in arrays(request.types_of_weights, request.weights)]
        self.constants: dict[int, Buffer] = {}
        self.place: Place | None = None
        self.tape = self.tape_type()

    # Steps

    def run(self) -> RunResult:
        with np.errstate(all="ignore"):
            steps = list(map(self.step, self.request.steps))
        return RunResult(tuple(replace(step, values_at_end=elements(results)) for step, results in steps))

    def step(self, inputs: tuple[int, ...]) -> tuple[StepResult, list[Array]]:
        self.upload(inputs)
        self.tape = self.tape_type()
        results = _finished(self.block(self.root, {}, self.inputs))
        gradients = []
        if self.request.gradients:
            wanted = [each for each in (*self.inputs, *self.weights) if each.is_float]
            gradients = self.tape.backwards([each for each in results if each.is_float], wanted)
        handed = self.hand_over(results)
        return StepResult(
            elements(handed),
            elements(weight.array for weight in self.weights),
            gradients=elements(gradients),
            inputs=None if self.is_donated else elements(each.array for each in self.inputs),
        ), handed

    @property
    def is_donated(self) -> bool:
        return DONATED in self.request.spellings

    def upload(self, inputs: tuple[int, ...]) -> None:
        given = arrays([parameter.type for parameter in self.root.parameters], inputs)
        for buffer, array in zip(self.inputs, given, strict=True):
            buffer.array[...] = array

    def hand_over(self, results: list[Buffer]) -> list[Array]:
        """The caller keeps the results, so none may lie in memory that outlives the step."""
        return [each.array if each.storage.owner == "step" else each.array.copy() for each in results]

    # Who may write where

    def is_writable(self, buffer: Buffer) -> bool:
        """A broadcast is not, since its elements share memory."""
        owner = buffer.storage.owner
        return buffer.array.flags.writeable and (owner == "step" or (owner == "input" and self.is_donated))

    def holds(self, buffer: Buffer, writer: Instruction) -> list[Hold]:
        """Why the instruction may not write to this memory."""
        return buffer.storage.holds

    def is_spare(self, buffer: Buffer, writer: Instruction) -> bool:
        return self.is_writable(buffer) and not self.holds(buffer, writer)

    # Control flow

    def block(self, block: Block, scope: Scope, given: Sequence[Buffer] = ()) -> Running:
        scope.update(zip((parameter.id for parameter in block.parameters), given, strict=True))
        for instruction in block.instructions:
            operands = [scope[arg] for arg in instruction.args]
            with holding((scope[value] for value in self.liveness.later(instruction)), instruction, "later"):
                if instruction.blocks or instruction.op == "call":
                    self.place = place = Place(instruction, self.place)
                    results = yield from self.control(instruction, scope, operands)
                    self.place = place.outer
                else:
                    results = [self.simple(instruction, operands)]
            scope.update(zip((value.id for value in instruction.results), results, strict=True))
        return [scope[result] for result in block.results]

    def control(self, instruction: Instruction, scope: Scope, operands: list[Buffer]) -> Running:
        if instruction.op == "call":
            given = self.passed("argument", instruction, operands)
            results = yield self.block(self.request.functions[instruction.value], {}, given)
            return self.passed("return", instruction, results)
        if instruction.op in ("if", "case"):
            return self.passed("arm", instruction, (yield from self.choose(instruction, scope, int(operands[0].array))))
        with holding((scope[value] for value in self.liveness.captured(instruction)), instruction, "captured"):
            return (yield from (self.loop if instruction.op == "while" else self.scan)(instruction, scope, operands))

    def choose(self, choice: Instruction, scope: Scope, selector: int) -> Running:
        return self.block(self.arm(choice, selector), scope)

    def arm(self, choice: Instruction, selector: int) -> Block:
        return choice.blocks[1 - selector if choice.op == "if" else selector % len(choice.blocks)]

    def passed(
        self,
        passage: Passage,
        instruction: Instruction,
        sources: Sequence[Buffer],
        homes: Sequence[Buffer] | None = None,
    ) -> list[Buffer]:
        """New values that are equal to the sources. They lie where those do, or in homes that hold the same."""
        results = [Buffer(home.array, home.storage) for home in homes or sources]
        for source, result in zip(sources, results, strict=True):
            self.record(Record(passage, instruction, self.place, [source], result))
        return results

    def record(self, record: Record) -> None:
        if self.request.gradients and record.result.is_float:
            self.tape.push(record)

    # Loops. Each carried value has one buffer for all rounds.

    def loop(self, loop: Instruction, scope: Scope, first: list[Buffer]) -> Running:
        test, body = loop.blocks
        carried, rounds = self.passed("enter", loop, first, self.enter(loop, first)), 0
        while True:
            with holding(carried, loop, "looping"):
                (condition,) = yield from self.block(test, scope, carried)
            if not self.goes_on(bool(condition.array), rounds):
                return self.leave(loop, first, carried, rounds)
            results = yield from self.block(body, scope, carried)
            self.carry(carried, results)
            carried, rounds = self.passed("carry", loop, results, carried), rounds + 1

    def scan(self, scan: Instruction, scope: Scope, operands: list[Buffer]) -> Running:
        kept = scan.value
        first, tensors = operands[:kept], operands[kept:]
        stacks = [Buffer.new(zeros(result.type)) for result in scan.results[kept:]]
        rows, outputs = self.rows(scan, tensors), []
        with holding(tensors, scan, "looping"):
            carried = self.passed("enter", scan, first, self.enter(scan, first))
            for row in rows:
                given = [*carried, *(self.row(scan, tensor, row) for tensor in tensors)]
                results = yield from self.block(scan.blocks[0], scope, given)
                self.end_round(carried, stacks, row, results)
                carried = self.passed("carry", scan, results[:kept], carried)
                outputs.append(results[kept:])
        for stack, parts in zip(stacks, zip(*outputs, strict=True), strict=True):
            self.record(Record("stack", scan, self.place, parts, stack, rows))
        return [*self.leave(scan, first, carried, len(rows)), *stacks]

    def rows(self, scan: Instruction, tensors: list[Buffer]) -> range:
        return range(len(tensors[0].array))[:: scan.dims[0]]

    def row(self, scan: Instruction, tensor: Buffer, row: int) -> Buffer:
        result = Buffer(tensor.array[row, ...], tensor.storage)
        self.record(Record("row", scan, self.place, [tensor], result, [row]))
        return result

    def end_round(self, carried: list[Buffer], stacks: list[Buffer], row: int, results: list[Buffer]) -> None:
        for stack, output in zip(stacks, results[len(carried) :], strict=True):
            stack.array[row] = output.array
        self.carry(carried, results[: len(carried)])

    def enter(self, loop: Instruction, first: list[Buffer]) -> list[Buffer]:
        """A loop takes over the buffer of a first value that nobody else needs."""
        storages = [each.storage for each in first]
        return [
            each if storages.count(each.storage) == 1 and self.may_take(loop, each) else self.copied_in(each)
            for each in first
        ]

    def may_take(self, loop: Instruction, first: Buffer) -> bool:
        return not first.is_view and self.is_spare(first, loop)

    def copied_in(self, first: Buffer) -> Buffer:
        return Buffer.new(first.array.copy())

    def goes_on(self, condition: bool, rounds: int) -> bool:
        return condition

    def carry(self, carried: list[Buffer], results: list[Buffer]) -> None:
        for target, source in zip(carried, [each.array.copy() for each in results], strict=True):
            target.array[...] = source

    def leave(self, loop: Instruction, first: list[Buffer], carried: list[Buffer], rounds: int) -> list[Buffer]:
        return self.passed("leave", loop, carried)

    # Instructions without blocks

    def simple(self, instruction: Instruction, operands: list[Buffer]) -> Buffer:
        match instruction.op:
            case "constant":
                return self.constant(instruction)
            case "load":
                return self.weights[instruction.value]
            case "assign":
                self.assign(instruction, operands[0])
                return operands[0]
        result = Buffer(operands[0].array, operands[0].storage)
        if self.request.gradients and zeros(instruction.results[0].type).dtype == np.float32:
            self.tape.push(Record("kernel", instruction, self.place, operands, result))  # Before any is overwritten.
        made = self.kernel(instruction, operands)
        result.array, result.storage = made.array, made.storage
        return result

    def constant(self, instruction: Instruction) -> Buffer:
        if id(instruction) not in self.constants:
            (array,) = arrays([instruction.results[0].type], instruction.elements)
            self.constants[id(instruction)] = Buffer.new(array, "constant")
        return self.constants[id(instruction)]

    def assign(self, instruction: Instruction, source: Buffer) -> None:
        """A load is no copy. So the weight moves if its old contents are still needed."""
        weight = self.weights[instruction.value]
        if self.holds(weight, instruction) or source.storage is weight.storage:
            self.weights[instruction.value] = Buffer.new(source.array.copy(), "weight")
        else:
            weight.array[...] = source.array

    def kernel(self, node: Instruction, operands: list[Buffer]) -> Buffer:
        if node.op == "select":
            return operands[1 if operands[0].array else 2]
        if (view := self.view(node, operands)) is not None:
            return Buffer(view, operands[0].storage)
        if target := self.target(node, operands):
            self.write(node, operands, target)
            return target
        return Buffer.new(np.asarray(self.compute(node, [each.array for each in operands]), order="C"))

    def view(self, node: Instruction, operands: list[Buffer]) -> Array | None:
        return kernels.view(node, [each.array for each in operands])

    def target(self, node: Instruction, operands: list[Buffer]) -> Buffer | None:
        """The tensor that an elementwise kernel or an update may write its result over."""
        candidates = operands if node.op in (*kernels.ELEMENTWISE, "mod") else operands[:1] * (node.op == "update")
        for each in candidates:
            is_read = any(self.overlaps(node, each, other) for other in operands if other is not each)
            if each.array.shape and self.is_spare(each, node) and not is_read:
                return each
        return None

    def overlaps(self, node: Instruction, target: Buffer, other: Buffer) -> bool:
        return other.storage is target.storage

    def write(self, node: Instruction, operands: list[Buffer], target: Buffer) -> None:
        target.array[...] = self.compute(node, [each.array for each in operands])

    def compute(self, node: Instruction, operands: list[Array]) -> Any:
        return kernels.computed(node, operands)


def _finished(running: Running) -> list[Buffer]:
    stack: list[Running] = [running]
    results: list[Buffer] | None = None
    while stack:
        try:
            stack.append(stack[-1].send(results))
            results = None
        except StopIteration as end:
            stack.pop()
            results = end.value
    return results or []
