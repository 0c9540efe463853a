"""The workarounds of a program with functions. Each changes every node of one kind, and keeps the types."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from ...oracle.programs.model import Function, Program, Signature, Step, Tensor, Tuple, Type, ValueId, size_of
from ..family import Rewrite
from .callgraph import reachable
from .features import value_types
from .shrink.editing import Edit, FunctionEdit

_SMALL = 7


class _Place(NamedTuple):
    """One node, in the function that is being edited."""

    edit: FunctionEdit
    value: ValueId
    node: Step
    types: Sequence[Type]

    def before(self, node: Step) -> ValueId:
        return self.edit.insert(node, self.value)

    def becomes(self, node: Step) -> None:
        self.edit.nodes[self.value] = node

    def fresh(self, value: ValueId) -> ValueId:
        """A value of the same type in a buffer of its own. An int keeps its number, since it may end a recursion."""
        if isinstance(self.types[value], Tensor):
            return self.before(Step("add", (value, value)))
        return self.before(Step("add", (value, self.before(Step("constant"))))) if self.types[value] == "int" else value


def _each(ops: Sequence[str], change: Callable[[_Place], None], program: Program) -> Program:
    places = [
        (number, value, node)
        for number, function in enumerate(program.functions)
        for value, node in function.numbered()
        if node.op in ops
    ]
    if not places:
        return program
    edit, types = Edit(program), value_types(program)
    for number, value, node in places:
        change(_Place(edit[number], value, node, types[number]))
    return edit.finished()


def _fresh_first_operand(place: _Place) -> None:
    place.becomes(replace(place.node, args=(place.fresh(place.node.args[0]), *place.node.args[1:])))


def _fresh_arguments(place: _Place) -> None:
    place.becomes(replace(place.node, args=tuple(map(place.fresh, place.node.args))))


def _fresh_result(place: _Place) -> None:
    original = place.before(place.node)
    if isinstance(place.types[place.value], Tensor):
        place.becomes(Step("add", (original, original)))
    elif place.types[place.value] == "int":
        place.becomes(Step("add", (original, place.before(Step("constant")))))
    else:
        place.edit.substitute(place.value, original)
        place.edit.kept.add(original)


def _index_from_the_front(place: _Place) -> None:
    index, *functions = place.node.args
    place.becomes(Step("switch_layer", (place.before(Step("mod", (index,), len(functions))), *functions)))


def _chain_of_switches(place: _Place) -> None:
    index, chosen, *others = place.node.args
    index = place.before(Step("mod", (index,), 1 + len(others)))
    for position, function in enumerate(others, start=1):
        is_it = place.before(Step("equal", (index, place.before(Step("constant", (), position)))))
        chosen = place.before(Step("switch", (is_it, function, chosen)))
    place.edit.substitute(place.value, chosen)


def _constant_instead(place: _Place) -> None:
    if place.types[place.value] == "int":
        place.becomes(Step("constant", (), 1))


def _small_constant(place: _Place) -> None:
    place.becomes(replace(place.node, value=_small(place.node.value)))


def _small(number: int) -> int:
    return number if abs(number) < 256 else number % _SMALL


def _with_small_numbers(program: Program) -> Program:
    program = _each(["constant"], _small_constant, program)
    return replace(program, inputs=tuple(map(_small, program.inputs)), weights=tuple(map(_small, program.weights)))


def _with_small_inputs(program: Program) -> Program:
    return replace(program, inputs=tuple(min(max(number, -2), 2) for number in program.inputs))


def _without_dead_nodes(program: Program) -> Program:
    edit = Edit(program)
    for number in range(len(program.functions)):
        edit[number].kept = {value for value, node in edit[number].nodes.items() if node.op == "assign"}
    return edit.finished()


def _without_recursion(program: Program) -> Program:
    """Where a function names one that leads back to it and does not come after it, it names a stand-in instead."""
    named = [{node.value for node in one.nodes if node.op == "function"} for one in program.functions]
    reach, functions = reachable(named), list(program.functions)
    for number, function in enumerate(program.functions):
        nodes = list(function.nodes)
        for position, node in enumerate(nodes):
            if node.op == "function" and node.value <= number and number in reach[node.value]:
                nodes[position] = replace(node, value=len(functions))
                _add_stand_in(functions, functions[node.value].parameters, functions[node.value].result)
        functions[number] = replace(function, nodes=tuple(nodes))
    return replace(program, functions=tuple(functions))


def _add_stand_in(functions: list[Function], parameters: tuple[Type, ...], result: Type) -> None:
    """A function that returns constants."""
    number, nodes = len(functions), list[Step]()
    functions.append(Function(parameters, result, (), 0))

    def made(type_: Type) -> ValueId:
        if isinstance(type_, Signature):
            node = Step("function", (), len(functions))
            _add_stand_in(functions, type_.parameters, type_.result)
        elif isinstance(type_, Tuple):
            node = Step("tuple", tuple(map(made, type_.elements)))
        elif isinstance(type_, Tensor):
            node = Step("tensor", dims=type_.shape, elements=tuple(range(size_of(type_))))
        else:
            node = Step("constant", (), 1) if type_ == "int" else Step("less", (made("int"), made("int")))
        nodes.append(node)
        return len(parameters) + len(nodes) - 1

    output = made(result)
    functions[number] = Function(parameters, result, tuple(nodes), output)


def _rewrite(name: str, words: str, ops: str, change: Callable[[_Place], None]) -> Rewrite[Program]:
    return Rewrite(name, words, partial(_each, ops.split(), change))


REWRITES = (
    Rewrite("small-numbers", "no input, constant or weight is 256 or more", _with_small_numbers),
    _rewrite("index-from-front", "no layer index is negative", "switch_layer", _index_from_the_front),
    _rewrite("no-switch-layers", "each switch_layer is a chain of switches", "switch_layer", _chain_of_switches),
    _rewrite("fresh-destination", "each update gets a fresh destination", "update", _fresh_first_operand),
    _rewrite("no-views", "each reshape, slice and transpose is copied", "reshape slice transpose", _fresh_result),
    _rewrite("copied-loads", "each load of a weight is copied", "load", _fresh_result),
    _rewrite("no-assigns", "no weight is assigned", "assign", lambda at: at.edit.substitute(at.value, at.node.args[0])),
    Rewrite("no-dead-nodes", "each node's value is used", _without_dead_nodes),
    _rewrite("fresh-elements", "each element of a tuple is a fresh value", "tuple", _fresh_arguments),
    _rewrite("fresh-arguments", "each argument is a fresh value", "call partial", _fresh_arguments),
    _rewrite("fresh-results", "each call's result is copied", "call", _fresh_result),
    _rewrite("no-products", "each product is a sum", "mul", lambda at: at.becomes(replace(at.node, op="add"))),
    Rewrite("small-inputs", "each input lies between -2 and 2", _with_small_inputs),
    Rewrite("no-recursion", "no function calls itself", _without_recursion),
    _rewrite("no-loads", "a constant takes the place of each load", "load", _constant_instead),
    _rewrite("no-items", "a constant takes the place of each int from a tuple", "item", _constant_instead),
)
