"""A problem's tensors as NumPy columns, for the sweep."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....oracle.somas.model import Problem

Integers = NDArray[Any]
Flags = NDArray[np.bool_]

_ROOMY = 1 << 61
"""Three numbers below this add up within 64 bits."""


def integers(values: Sequence[int]) -> Integers:
    """An array, of Python's own integers if 64 bits leave no room for sums."""
    try:
        array = np.fromiter(values, np.int64, len(values))
    except OverflowError:
        return np.array(values, object)
    return array if array.min(initial=0) > -_ROOMY and array.max(initial=0) < _ROOMY else array.astype(object)


def spans(start: Integers, count: Integers) -> tuple[Integers, Integers]:
    """All the positions of the ranges [start, start + count): for each, the number of its range, and itself."""
    which = np.repeat(np.arange(len(count)), count)
    return which, (start + count - np.cumsum(count))[which] + np.arange(len(which))


def roots(parent: Integers) -> Integers:
    """In a forest whose roots are their own parents, the root of each entry."""
    while (parent[parent] != parent).any():
        parent = parent[parent]
    return parent


@dataclass(frozen=True)
class TensorColumns:
    size: Integers
    producer: Integers
    consumer_count: Integers
    consumers: Integers
    """Those of each tensor in turn."""

    @staticmethod
    def of(problem: Problem) -> TensorColumns:
        consumers = [tensor.consumers for tensor in problem.tensors]
        return TensorColumns(
            integers([tensor.size for tensor in problem.tensors]),
            integers([tensor.producer for tensor in problem.tensors]),
            integers(list(map(len, consumers))),
            integers(list(chain.from_iterable(consumers))),
        )
