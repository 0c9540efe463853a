"""What one step of a program takes and gives, as NumPy sees it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from math import prod
from typing import Any

import numpy as np

from ....oracle.programs.model import Tensor, Type
from ....oracle.programs.structured import Block, StructuredRequest, ValueType
from ....strategies.memo import once_per_case

Shape = tuple[int, ...]

_DTYPES = {"int": "int32", "float": "float32", "bool": "bool"}

types_in = once_per_case(Block.types)


def shape_of(type_: Type) -> Shape:
    """A scalar's is ()."""
    return type_.shape if isinstance(type_, Tensor) else ()


def dtype_of(type_: Type) -> str:
    """NumPy's name for the elements: `int32`, `float32` or `bool`."""
    return _DTYPES[type_.dtype if isinstance(type_, Tensor) else str(type_)]


def nested(elements: Iterable[Any], types: Iterable[Type]) -> list[Any]:
    """A flat list of elements as a number or nested lists for each type."""
    rest, shapes = iter(elements), map(shape_of, types)
    return [np.array([*islice(rest, prod(shape))]).reshape(shape).tolist() if shape else next(rest) for shape in shapes]


@dataclass(frozen=True)
class Signature:
    inputs: Sequence[Type]
    results: Sequence[Type]
    weights: Sequence[Type] = ()
    gradients: Sequence[Type] = ()
    """If they are asked for: the type of each float input, and then of each float weight."""

    @property
    def outputs(self) -> list[Type]:
        """The types of all that a step returns, in order."""
        return [*self.results, *self.weights, *self.gradients]


def signature_of(request: StructuredRequest) -> Signature:
    main = request.functions[0]
    types = types_in(main)
    inputs = [parameter.type for parameter in main.parameters]
    weights = request.types_of_weights
    floats = [type_ for type_ in (*inputs, *weights) if dtype_of(type_) == "float32"]
    return Signature(inputs, [types[result] for result in main.results], weights, floats if request.gradients else ())


def first_weights(request: StructuredRequest) -> list[tuple[Any, ValueType]]:
    """Each weight's value before the first step, as a number or nested lists, with its type."""
    types = request.types_of_weights
    return list(zip(nested(request.weights, types), types, strict=True))
