"""Smaller tensors, and kernels with fewer operands."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from ....oracle.data import Invalid
from ....oracle.programs.kernels import KERNELS
from ....oracle.programs.model import ROOT, Program, Signature, Step, Tensor, Type, shape_of, type_with
from ....oracle.programs.typecheck import node_type
from ....oracle.programs.values import Array, arguments, flattened
from ...reduce import spread
from .. import tensors
from ..tensors import Shape, cropped, fitted
from .editing import Edit, retyped, with_node
from .facts import MANY, Facts


def smaller_shapes(facts: Facts) -> Iterator[Program]:
    """All tensors become ints; or else they lose an axis, or get shorter."""
    shapes = [type_.shape for types in facts.types for type_ in types if isinstance(type_, Tensor)]
    for change in (lambda shape: (), *(change for _, change in tensors.smaller_shapes(shapes))) if shapes else ():
        with suppress(Invalid):
            yield _reshaped(facts, change)


def fewer_operands(facts: Facts) -> Iterator[Program]:
    """A kernel loses one that its type rule does not ask for, such as an offset."""
    for number, value, node in facts.nodes:
        for gone in spread(range(len(node.args)), MANY) if node.op in KERNELS else ():
            fewer = replace(node, args=node.args[:gone] + node.args[gone + 1 :])
            with suppress(Invalid):
                node_type(fewer, [facts.types[number][arg] for arg in fewer.args])
                yield _mended(with_node(facts.program, number, value, fewer))


def _reshaped(facts: Facts, change: Callable[[Shape], Shape]) -> Program:
    def changed_type(type_: Type) -> Type:
        return type_with(type_, change(type_.shape)) if isinstance(type_, Tensor) else type_

    def changed(node: Step) -> Step:
        if node.op != "tensor":
            return node
        content = cropped(Array(node.dims, node.elements), change(node.dims))
        if isinstance(content, int):
            return Step("constant", (), content)
        return Step("tensor", dims=content.shape, elements=content.elements)

    parameters = facts.program.functions[ROOT].parameters
    given = zip(arguments(parameters, facts.program.inputs), parameters, strict=True)
    inputs = flattened(cropped(content, shape_of(changed_type(type_))) for content, type_ in given)
    program = retyped(facts.program, changed_type)
    functions = tuple(replace(each, nodes=tuple(map(changed, each.nodes))) for each in program.functions)
    wanted = [list(map(changed_type, types)) for types in facts.types]
    return _mended(Program(functions, inputs, program.weights), wanted)


def _mended(program: Program, wanted: Sequence[Sequence[Type]] = ()) -> Program:
    """Each kernel is made to fit its operands, or else is left out. The root returns whatever comes of it."""
    edit = Edit(program)
    for number, function in enumerate(program.functions):
        types = list(function.parameters)
        for value, node in function.numbered():
            operands = [types[arg] for arg in node.args]
            if node.op == "function":
                types.append(Signature(program.functions[node.value].parameters, program.functions[node.value].result))
            elif node.op not in KERNELS:
                types.append(node_type(node, operands))
            else:
                try:
                    edit[number].nodes[value] = fitted(node, operands, wanted[number][value]) if wanted else node
                    types.append(node_type(edit[number].nodes[value], operands))
                except Invalid:
                    edit[number].substitute(value, node.args[0])
                    types.append(operands[0])
        if number == ROOT:
            edit[ROOT].result = types[function.output]
    return edit.finished()
