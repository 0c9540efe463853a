"""Moves to smaller tensors, fewer rounds and plainer numbers."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from ....oracle.data import Invalid
from ....oracle.programs.model import ROOT, FunctionId, Tensor, dtype_of, shape_of, size_of, type_with
from ....oracle.programs.structured import Instruction, StructuredRequest, ValueType
from ...programs.tensors import Shape, smaller_shapes
from ...reduce import Move, bisecting, replaced, spread
from ..editing import Edit
from . import retyping
from .facts import FEW, Change, Facts, Variant

_SHORT = 9
"""A number of one digit is plain enough."""


def smaller_types(facts: Facts) -> Iterator[Variant]:
    """Tensors lose an axis or get shorter, and floats become ints."""

    def make(change: retyping.Change) -> StructuredRequest | None:
        try:
            return retyping.retyped(facts.request, change)
        except Invalid:
            return None

    def reshaped(change: Callable[[Shape], Shape], type_: ValueType) -> ValueType:
        return type_with(type_, change(type_.shape)) if isinstance(type_, Tensor) else type_

    types = [type_ for function in facts.types for type_ in function.values()]
    for name, change in smaller_shapes(list(map(shape_of, types))):
        yield Move(frozenset([name]), partial(make, partial(reshaped, change)))
    if "float" in map(dtype_of, types):
        yield Move(frozenset(["ints"]), partial(make, retyping.of_ints))


class _Numbers(NamedTuple):
    """An input in one step, a weight or a constant."""

    name: Hashable
    type: ValueType
    elements: Sequence[int]
    put: Callable[[Sequence[int], Edit], None]

    def change(self, elements: Sequence[int], *name: Hashable) -> Change:
        return Change((self.name, *name), partial(self.put, elements))


def fewer_rounds(facts: Facts) -> Iterator[Variant]:
    """An int is lowered if the run is then shorter."""

    def shorter(change: Change) -> StructuredRequest | None:
        run = (variant := facts.variant([change])) and facts.run_of(variant)
        return variant if run and run.times.total() < facts.run.times.total() else None

    if any(each.op in ("while", "call") for _, each in facts.instructions):
        for change in _lowered([each for each in _numbers(facts) if each.type == "int"]):
            yield Move(frozenset([change.name]), partial(shorter, change))


def plainer_numbers(facts: Facts) -> Iterator[Variant]:
    """Long numbers become 1, 2, 3 and so on: a wrong value shows best where all differ. Else they are lowered."""
    changes, stubborn, start = [], [], 1
    for numbers in _numbers(facts):
        plain = range(start, start + len(numbers.elements))
        if max(map(abs, numbers.elements)) > max(_SHORT, plain[-1]):
            changes.append(numbers.change(plain, "plain"))
            stubborn += [numbers] * (len(plain) == 1)
        start += len(plain) * (isinstance(numbers.type, Tensor) or abs(numbers.elements[0]) > _SHORT)
    yield from facts.halving(changes)
    yield from facts.singly(list(_lowered(stubborn)))


def _lowered(scalars: Sequence[_Numbers]) -> Iterator[Change]:
    for numbers in spread(scalars, 4 * FEW):
        yield from (numbers.change([less], less) for less in bisecting(numbers.elements[0]))


def _numbers(facts: Facts) -> Iterator[_Numbers]:
    request = facts.request

    def put_input(step: int, start: int, elements: Sequence[int], edit: Edit) -> None:
        steps = edit.request.steps
        edit.request = replace(edit.request, steps=replaced(steps, step, _overwritten(steps[step], start, elements)))

    def put_weight(start: int, elements: Sequence[int], edit: Edit) -> None:
        edit.request = replace(edit.request, weights=_overwritten(edit.request.weights, start, elements))

    def put_constant(function: FunctionId, constant: Instruction, elements: Sequence[int], edit: Edit) -> None:
        edit.put(function, constant, [replace(constant, elements=tuple(elements))])

    for step, inputs in enumerate(request.steps):
        start = 0
        for value in request.functions[ROOT].parameters:
            elements = inputs[start : start + size_of(value.type)]
            yield _Numbers(("input", step, value.id), value.type, elements, partial(put_input, step, start))
            start += len(elements)
    start = 0
    for number, type_ in enumerate(request.types_of_weights):
        elements = request.weights[start : start + size_of(type_)]
        yield _Numbers(("weight", number), type_, elements, partial(put_weight, start))
        start += len(elements)
    for function, each in reversed(facts.instructions):
        if each.op == "constant":
            (result,) = each.results
            yield _Numbers((function, result.id), result.type, each.elements, partial(put_constant, function, each))


def _overwritten(numbers: Sequence[int], start: int, elements: Sequence[int]) -> tuple[int, ...]:
    return (*numbers[:start], *elements, *numbers[start + len(elements) :])
