"""The values that programs compute with: ints, exact floats, and tensors of either (PRG-5, PRG-12, PRG-18)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from ..data import Invalid
from .model import Type, shape_of, size_of

LARGEST_FLOAT = 2**24
"""float32 holds every integer up to this one."""


class Float(int):
    """PRG-18: a float that holds an integer. It carries its derivatives, and the proof that nothing was rounded.

    Every kernel only moves, adds, subtracts and multiplies elements. So these three operators give the derivative of
    every kernel, and of every program (PRG-20).
    """

    slopes: Mapping[int, int]
    """The derivative with respect to each element for which a gradient is wanted, by its number; 0 where absent."""
    bound: int
    """What the value would be if every input and constant were positive, at least 1, and never subtracted. However a
    compiler regroups the sums and products that lead here, no intermediate value is larger."""
    slope_bound: int
    """The sum of the slopes, computed in that same way. No intermediate value of a backward pass is larger."""

    def __new__(cls, value: int, slopes: Mapping[int, int], bound: int, slope_bound: int) -> "Float":
        if max(bound, slope_bound) > LARGEST_FLOAT:
            raise Invalid("a float may be rounded: in some order of evaluation, a value or a gradient passes 2^24")
        made = super().__new__(cls, value)
        made.slopes, made.bound, made.slope_bound = slopes, bound, slope_bound
        return made

    @classmethod
    def given(cls, value: int, number: int | None = None) -> "Float":
        """A constant, an input or a weight. It has a number if its gradient is wanted."""
        slopes = {} if number is None else {number: 1}
        return cls(value, slopes, max(1, abs(value)), len(slopes))

    def __add__(self, other: int) -> "Float":
        assert isinstance(other, Float)
        slopes = _combined(1, self, 1, other)
        return Float(int(self) + int(other), slopes, self.bound + other.bound, self.slope_bound + other.slope_bound)

    def __sub__(self, other: int) -> "Float":
        assert isinstance(other, Float)
        slopes = _combined(1, self, -1, other)
        return Float(int(self) - int(other), slopes, self.bound + other.bound, self.slope_bound + other.slope_bound)

    def __mul__(self, other: int) -> "Float":
        assert isinstance(other, Float)
        slopes = _combined(int(other), self, int(self), other)
        slope_bound = other.bound * self.slope_bound + self.bound * other.slope_bound
        return Float(int(self) * int(other), slopes, self.bound * other.bound, slope_bound)


def _combined(times_first: int, first: Float, times_second: int, second: Float) -> dict[int, int]:
    return {
        number: times_first * first.slopes.get(number, 0) + times_second * second.slopes.get(number, 0)
        for number in {**first.slopes, **second.slopes}
    }


@dataclass(frozen=True, slots=True)
class Array:
    """The value of a tensor."""

    shape: tuple[int, ...]
    elements: tuple[int, ...]
    """In row-major order: the last axis runs fastest."""


Content = int | Array
"""An int, a `Float`, a bool as 0 or 1, or a tensor."""


def shaped(shape: tuple[int, ...], elements: Sequence[int]) -> Content:
    """With no axis, it is a scalar."""
    return Array(shape, tuple(elements)) if shape else elements[0]


def elements_of(content: Content) -> tuple[int, ...]:
    return content.elements if isinstance(content, Array) else (content,)


def flattened(contents: Iterable[Content]) -> tuple[int, ...]:
    """PRG-8: all elements, from left to right, as plain ints."""
    return tuple(int(element) for content in contents for element in elements_of(content))


def arguments(parameters: Sequence[Type], inputs: Iterable[int]) -> list[Content]:
    """PRG-4: each of the root's parameters takes as many of the inputs as it has elements."""
    rest = iter(inputs)
    return [shaped(shape_of(type_), tuple(islice(rest, size_of(type_)))) for type_ in parameters]
