"""A problem's tensors as NumPy columns, for the sweep."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

from ...oracle.somas.model import Problem

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Integers: TypeAlias = "NDArray[Any]"
Flags: TypeAlias = "NDArray[np.bool_]"

_ROOMY = 1 << 61
"""Three numbers below this add up within 64 bits."""


def integers(values: Sequence[int]) -> Integers:
    """A read-only array, of Python's own integers if 64 bits leave no room for sums."""
    import numpy as np

    try:
        array = np.frombuffer(struct.Struct(f"{len(values)}q").pack(*values), np.int64)  # Twice as fast as np.array.
    except struct.error:
        return np.array(values, object)
    return array if array.min(initial=0) > -_ROOMY and array.max(initial=0) < _ROOMY else array.astype(object)


def spans(start: Integers, count: Integers) -> tuple[Integers, Integers]:
    """All the positions of the ranges [start, start + count): for each, the number of its range, and itself."""
    import numpy as np

    which = np.repeat(np.arange(len(count)), count)
    return which, (start + count - np.cumsum(count))[which] + np.arange(len(which))


@dataclass(frozen=True)
class Tensors:
    size: Integers
    producer: Integers
    consumer_count: Integers
    consumers: Integers
    """Those of each tensor in turn."""

    @staticmethod
    def of(problem: Problem) -> Tensors:
        consumers = [tensor.consumers for tensor in problem.tensors]
        return Tensors(
            integers([tensor.size for tensor in problem.tensors]),
            integers([tensor.producer for tensor in problem.tensors]),
            integers(list(map(len, consumers))),
            integers(list(chain.from_iterable(consumers))),
        )
