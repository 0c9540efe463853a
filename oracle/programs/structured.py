"""A program in structured form: blocks for `if` and `while`, a type on every value, no tuples (PRG-14 to PRG-22)."""

from collections.abc import Iterator
from typing import Literal

from ..data import Data
from .model import Tensor

Id = int
"""Names a value. No two values of one function have the same id, whichever blocks they are in."""

ValueType = Literal["int", "bool", "float"] | Tensor

DONATED = "donated"
"""The spelling under which an implementation may overwrite its inputs (RUN-11)."""


class Value(Data, frozen=True):
    """Where a value is defined: as a block's parameter, or as an instruction's result."""

    id: Id
    type: ValueType


class Instruction(Data, frozen=True):
    """One operation."""

    op: str
    """A kernel (PRG-12), or one of these. `constant`: the scalar or tensor with these `elements`.
    `load`: weight number `value`, as it is now. `assign` (a): stores a there, and is a.
    `if` (c): runs the first block if c, else the second. `case` (i): runs block i, from the end if i is negative.
    `while` (first carried values): for as long as the first block gives true, the second gives the next carried
    values. Both take the carried values as parameters, and the results are the last ones.
    `scan` (`value` first carried values, then tensors): runs the block once for each row of the tensors, from the
    first row if `dims` is [1] and from the last if it is [-1] (PRG-19).
    `call` (arguments): runs function number `value`."""
    args: tuple[Id, ...]
    """Values defined earlier, in this block or in one around it."""
    results: tuple[Value, ...]
    """One, except that `if`, `case`, `while`, `scan` and `call` have one or more."""
    value: int = 0
    """A modulus, an axis, a weight, a function, or how many values a `scan` carries."""
    dims: tuple[int, ...] = ()
    """A shape, an order of axes, the bounds of a slice, or the direction of a `scan`."""
    elements: tuple[int, ...] = ()
    """Those of a `constant`, in row-major order. A scalar has one, and a bool is 0 or 1."""
    blocks: tuple["Block", ...] = ()
    """Those of an `if` or a `case` have no parameters. The first of a `while` has no `assign`, no `call` and no
    blocks within it, so it may be evaluated more often than the loop needs."""


class Block(Data, frozen=True):
    """Instructions that run in order. They may use the values of the blocks around them."""

    parameters: tuple[Value, ...]
    instructions: tuple[Instruction, ...]
    results: tuple[Id, ...]
    """What the block gives. It may name a parameter, a value from outside, or one value twice."""

    def walk(self) -> Iterator[Instruction]:
        """Every instruction, at any depth. Each comes before those of its blocks."""
        pending = list(reversed(self.instructions))
        while pending:
            yield (instruction := pending.pop())
            for block in reversed(instruction.blocks):
                pending += reversed(block.instructions)

    def types(self) -> dict[Id, ValueType]:
        """The type of every value that is defined in the block, at any depth."""
        values = list(self.parameters)
        for instruction in self.walk():
            values += instruction.results
            for block in instruction.blocks:
                values += block.parameters
        return {value.id: value.type for value in values}


class StructuredRequest(Data, frozen=True):
    """Compile the functions once, and run function 0 for each step."""

    functions: tuple[Block, ...]
    """Function 0 takes and gives no bool. Under the limit `max_call_sites` = 0, it is the only one."""
    steps: tuple[tuple[int, ...], ...]
    """For each step, the elements of all the arguments, from left to right and in row-major order. There is one step,
    or with the feature `steps` one or more."""
    weights: tuple[int, ...] = ()
    """The elements of all weights before the first step. Each further step starts with what the one before left."""
    weight_types: tuple[ValueType, ...] = ()
    """Each weight's type. Without the feature `tensor-weight` this is empty, which means that all are ints."""
    gradients: bool = False
    """Whether `gradients` are wanted in each step's result (PRG-20). Feature `gradient`."""
    spellings: tuple[str, ...] = ()
    """Which of the adapter's own spellings to use (PRG-22). One that the adapter does not know is ignored."""

    @property
    def types_of_weights(self) -> tuple[ValueType, ...]:
        return self.weight_types or tuple("int" for _ in self.weights)
