"""Values in memory, and who still needs that memory."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anfcheck.oracle.programs.model import dtype_of, shape_of, size_of
from anfcheck.oracle.programs.structured import Instruction, ValueType
from anfcheck.oracle.runtime.model import Elements

Array = NDArray[Any]
Owner = Literal["step", "input", "constant", "weight"]
Reason = Literal["later", "captured", "looping"]
"""It is used after the instruction; or that is a loop, whose blocks use it, or which itself goes through it."""

_DTYPES = {"int": np.int32, "float": np.float32, "bool": np.bool_}


class Hold(NamedTuple):
    instruction: Instruction
    reason: Reason


@dataclass(eq=False)
class Storage:
    """One allocation."""

    array: Array
    owner: Owner = "step"
    holds: list[Hold] = field(default_factory=list)
    """One for each instruction under way during which the contents must stay."""


@dataclass(eq=False)
class Buffer:
    """One value of one run. A scalar is an array with no axis."""

    array: Array
    storage: Storage

    @classmethod
    def new(cls, array: Array, owner: Owner = "step") -> "Buffer":
        """It takes the array for an allocation of its own."""
        return cls(array, Storage(array, owner))

    @property
    def is_view(self) -> bool:
        return self.array is not self.storage.array

    @property
    def is_float(self) -> bool:
        return bool(self.array.dtype == np.float32)


@contextmanager
def holding(buffers: Iterable[Buffer], instruction: Instruction, reason: Reason) -> Iterator[None]:
    storages, hold = {buffer.storage for buffer in buffers}, Hold(instruction, reason)
    for storage in storages:
        storage.holds.append(hold)
    yield
    for storage in storages:
        storage.holds.pop()


def zeros(type_: ValueType) -> Array:
    return np.zeros(shape_of(type_), _DTYPES[str(dtype_of(type_))])


def arrays(types: Sequence[ValueType], elements: Iterable[int]) -> list[Array]:
    rest, made = iter(elements), list(map(zeros, types))
    for type_, array in zip(types, made, strict=True):
        array.flat = list(islice(rest, size_of(type_)))
    return made


def elements(arrays: Iterable[Array]) -> Elements:
    """As a reply has them."""
    return tuple(each if each - each == 0 else None for array in arrays for each in array.ravel().tolist())
