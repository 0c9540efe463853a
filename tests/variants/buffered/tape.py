"""Gradients in reverse mode: the forward pass pushes a record for each float that it makes, and these are popped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from anfcheck.oracle.programs.structured import Instruction

from . import kernels
from .buffers import Array, Buffer

Passage = Literal["arm", "argument", "return", "enter", "carry", "leave"]
"""How a value crosses the edge of a block: out of an arm, into or out of a call, or into, round or out of a loop."""


@dataclass(eq=False)
class Place:
    """One run of an instruction that has blocks, or of a call."""

    instruction: Instruction
    outer: "Place | None"

    def outwards(self) -> Iterator["Place"]:
        place: Place | None = self
        while place:
            yield place
            place = place.outer


@dataclass(eq=False)
class Record:
    kind: Literal["kernel", "row", "stack"] | Passage
    instruction: Instruction
    place: Place | None
    operands: Sequence[Buffer]
    result: Buffer
    rows: Sequence[int] = ()
    """The row that a scan read, or those at which it stacked the operands."""
    saved: Sequence[Array] = ()
    """A kernel's operands, as the backward pass finds them."""

    def within(self, *ops: str) -> list[Place]:
        """The runs of these ops that were under way, from the innermost."""
        return [place for place in self.place.outwards() if place.instruction.op in ops] if self.place else []


class Tape:
    def __init__(self) -> None:
        self.records: list[Record] = []
        self.gradients: dict[Buffer, Array] = {}

    def push(self, record: Record) -> None:
        if record.kind == "kernel":
            reads_floats = record.instruction.op in ("mul", "matmul")
            record.saved = [
                self.save(record, at) if reads_floats or not operand.is_float else operand.array
                for at, operand in enumerate(record.operands)
            ]
        self.records.append(record)

    def save(self, record: Record, at: int) -> Array:
        """An operand whose contents the backward pass reads. By then its buffer may hold something else."""
        return record.operands[at].array.copy()

    def backwards(self, results: Sequence[Buffer], wanted: Sequence[Buffer]) -> list[Array]:
        for result in results:
            self.gradients[result] = self.gradient_of(result) + 1
        for record in reversed(self.records):
            self.pop(record)
        return list(map(self.gradient_of, wanted))

    def gradient_of(self, buffer: Buffer) -> Array:
        return self.gradients[buffer] if buffer in self.gradients else np.zeros(buffer.array.shape, np.float32)

    def pop(self, record: Record) -> None:
        if record.result in self.gradients:
            parts = self.pull(record, np.asarray(self.gradients[record.result]))
            for operand, part in zip(record.operands, parts, strict=False):
                if part is not None:
                    self.accumulate(record, operand, part)

    def pull(self, record: Record, gradient: Array) -> Sequence[Array | None]:
        match record.kind:
            case "kernel":
                return kernels.pulled(record.instruction, record.saved, gradient)
            case "row":
                spread = np.zeros(record.operands[0].array.shape, np.float32)
                spread[record.rows[0]] = gradient
                return [spread]
            case "stack":
                return [gradient[row, ...] for row in record.rows]
        return [gradient]

    def accumulate(self, record: Record, operand: Buffer, part: Array) -> None:
        self.gradients[operand] = self.gradient_of(operand) + part
