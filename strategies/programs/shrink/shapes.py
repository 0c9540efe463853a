"""Smaller tensors. A shape changes in the whole program at once, since most ops need their operands to agree."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from ....oracle.data import Invalid
from ....oracle.programs.kernel_types import with_axis
from ....oracle.programs.model import ROOT, Function, Program, Signature, Step, Tensor, Type, shape_of, size_of
from ....oracle.programs.typecheck import node_type
from ....oracle.programs.values import Array, arguments, elements_of
from ...reduce import bisecting, replaced, spread
from ..tensors import cropped
from .editing import Edit, retyped, with_node
from .facts import MANY, Facts

Shape = tuple[int, ...]


def smaller_shapes(facts: Facts) -> Iterator[Program]:
    """Tensors become ints, lose an axis, or get shorter: first all of them, then those of one shape."""
    shapes = list(dict.fromkeys(type_.shape for types in facts.types for type_ in types if isinstance(type_, Tensor)))
    changes: list[Callable[[Shape], Shape]] = [lambda shape: ()] if shapes else []
    changes += [partial(_without_axis, axis) for axis in range(max(map(len, shapes), default=0))]
    for length in sorted({length for shape in shapes for length in shape}, reverse=True)[:MANY]:
        changes += [partial(_with_length, length, less) for less in _shorter(length)]
    for old in spread(shapes, MANY):
        for axis, length in enumerate(old):
            news = [_without_axis(axis, old), *(with_axis(old, axis, less) for less in _shorter(length))]
            changes += [partial(_in_place_of, old, new) for new in news]
    for change in changes:
        with suppress(Invalid):
            yield _reshaped(facts, change)


def plainer_tensor_ops(facts: Facts) -> Iterator[Program]:
    """A `concat` loses a part, and a slice or an update loses its computed offset or moves to the front."""
    for number, value, node in facts.nodes:
        variants = []
        if node.op == "concat" and len(node.args) > 2:
            positions = spread(range(len(node.args)), MANY)
            variants += [replace(node, args=node.args[:at] + node.args[at + 1 :]) for at in positions]
        if node.op in ("slice", "update"):
            variants.append(replace(node, args=node.args[: 1 + (node.op == "update")]))
            variants.append(replace(node, dims=tuple(bound - node.dims[0] for bound in node.dims)))
        for variant in variants:
            with suppress(Invalid):
                yield _mended(with_node(facts.program, number, value, variant))


def _shorter(length: int) -> list[int]:
    return [less + 1 for less in bisecting(length - 1)]


def _without_axis(axis: int, shape: Shape) -> Shape:
    return shape[:axis] + shape[axis + 1 :]


def _with_length(old: int, new: int, shape: Shape) -> Shape:
    return tuple(new if length == old else length for length in shape)


def _in_place_of(old: Shape, new: Shape, shape: Shape) -> Shape:
    return new if shape == old else shape


def _type(shape: Shape) -> Type:
    return Tensor(shape) if shape else "int"


def _reshaped(facts: Facts, change: Callable[[Shape], Shape]) -> Program:
    program = facts.program
    given = arguments(program.functions[ROOT].parameters, program.inputs)
    inputs = [cropped(each, change(each.shape)) if isinstance(each, Array) else each for each in given]

    def changed(node: Step) -> Step:
        if node.op == "tensor":
            content = cropped(Array(node.dims, node.elements), change(node.dims))
            if isinstance(content, int):
                return Step("constant", (), content)
            return Step("tensor", dims=content.shape, elements=content.elements)
        return replace(node, dims=change(node.dims)) if node.op == "reshape" else node

    program = retyped(program, lambda type_: _type(change(type_.shape)) if isinstance(type_, Tensor) else type_)
    functions = tuple(replace(each, nodes=tuple(map(changed, each.nodes))) for each in program.functions)
    return _mended(Program(functions, tuple(x for each in inputs for x in elements_of(each)), program.weights))


def _mended(program: Program) -> Program:
    """Each op on tensors is made to fit its operands, or else is left out. The root returns whatever comes of it."""
    edit = Edit(program)
    for number, function in enumerate(program.functions):
        types = list(function.parameters)
        for value, node in function.numbered():
            operands = [types[arg] for arg in node.args]
            if node.op == "function":
                types.append(_signature(program.functions[node.value]))
                continue
            edit[number].nodes[value] = fitted = _fitted(node, operands)
            try:
                types.append(node_type(fitted, operands))
            except Invalid:
                if node.op not in ("reshape", "transpose", "slice", "update", "concat", "sum", "add", "sub", "mul"):
                    raise
                edit[number].substitute(value, node.args[0])
                types.append(operands[0])
        if number == ROOT:
            edit[ROOT].result = types[function.output]
    return edit.finished()


def _signature(function: Function) -> Signature:
    return Signature(function.parameters, function.result)


def _fitted(node: Step, operands: list[Type]) -> Step:
    shape = shape_of(operands[0]) if operands else ()
    if node.op == "reshape" and size_of(Tensor(node.dims)) != (count := size_of(operands[0])):
        first = node.dims[:-1] if count % size_of(Tensor(node.dims[:-1])) == 0 else ()
        return replace(node, dims=(*first, count // size_of(Tensor(first))))
    if node.op == "transpose":
        return replace(node, dims=tuple(axis for axis in node.dims if axis < len(shape)))
    if not shape or node.op not in ("slice", "update", "concat"):
        return node
    node = replace(node, value=min(node.value, len(shape) - 1))
    length = shape[node.value]
    if node.op == "slice":
        return replace(node, dims=(min(node.dims[0], length - 1), min(node.dims[1], length)))
    if node.op == "update" and len(part := shape_of(operands[1])) == len(shape):
        return replace(node, dims=replaced(node.dims, 0, min(node.dims[0], length - part[node.value])))
    return node
