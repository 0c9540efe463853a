"""What a program asks of an implementation, beyond `if`, calls and a function that calls itself once."""

from collections.abc import Iterator

from ...oracle.programs.model import (
    Function,
    FunctionId,
    Program,
    Signature,
    Step,
    Tensor,
    Tuple,
    Type,
    ValueId,
    leaves,
)
from ...oracle.programs.typecheck import types_of
from ..memo import once_per_case
from .callgraph import CallGraph, call_graph, reachable

HIGHER_ORDER_FEATURES = {
    "function-argument": "a function is an argument",
    "function-result": "a function is a result",
    "function-in-tuple": "a tuple holds a function",
    "partial": "a function made by a partial or a switch is passed on, returned, bound further or chosen again",
}

FIRST_ORDER_FEATURES = {
    "mutual-recursion": "two functions call each other, not counting the branches of an `if` or a `switch_layer`",
    "several-recursive-calls": "a function makes two or more recursive calls",
    "nested-recursive-calls": "a recursive call depends on the result of another",
    "loop": "a function reaches itself by tail calls alone",
    "if-in-a-row": "a function has two or more `if`s",
    "nested-if": "a branch has an `if` of its own",
    "branch-on-result": "a condition or an index depends on the result of a call",
    "switch-layer": "an index chooses among functions",
    "select": "a switch chooses between two ints, bools or tensors, not between functions",
    "tuple": "tuples",
    "nested-tuple": "a tuple holds a tuple",
    "unused-argument": "a parameter is not used",
    "repeated-argument": "a function is given one value twice",
    "constant-argument": "a function is given a constant",
    "unused-result": "the result of a call, or of any other node but an assign, is not used",
    "repeated-result": "a function returns a tuple that holds one value twice",
    "constant-result": "a function returns a constant, alone or in a tuple",
    "weight-read": "a weight is read",
    "weight-assign": "a weight is assigned",
}

FEATURES = FIRST_ORDER_FEATURES | HIGHER_ORDER_FEATURES

RUNTIME_ONLY_FEATURES = {
    "tensor": "int32 tensors of static shape, and the ops on them",
    "dynamic-slice": "a slice or an update starts at a position that is computed",
    "constant-input": "a condition may be the constant true or false, and any input may be a constant instead",
}
"""Those that only the `runtime` component has."""

ALL_FEATURES = FEATURES | RUNTIME_ONLY_FEATURES

OP_FEATURES = {
    "switch_layer": "switch-layer",
    "tuple": "tuple",
    "load": "weight-read",
    "assign": "weight-assign",
    "boolean": "constant-input",
}
CONSTANT_OPS = ("constant", "boolean", "tensor")

EXAMPLE = Program(
    functions=(
        Function(("int",), "int", (Step("function", (), 1), Step("call", (1, 0))), output=2),
        Function(("int",), "int", (Step("mul", (0, 0)),), output=1),
    ),
    inputs=(7,),
)
"""`main(x) = square(x)`, which needs no feature."""


value_types = once_per_case(types_of)


@once_per_case
def needs(program: Program) -> list[str]:
    """The features that a well-typed program uses, in the order of `ALL_FEATURES`."""
    types = value_types(program)
    graph = call_graph(program)
    found = set(_recursion(graph))
    for number, function in enumerate(program.functions):
        found.update(_control(graph, number), _data(function, types[number]), _tensors(function, types[number]))
    return [name for name in ALL_FEATURES if name in found]


def is_first_order(program: Program) -> bool:
    """PRG-10. Every call of such a program is a `site`."""
    return HIGHER_ORDER_FEATURES.keys().isdisjoint(needs(program))


def _recursion(graph: CallGraph) -> Iterator[str]:
    cyclic = [each for each, reach in enumerate(graph.reach) if each in reach and each not in graph.blocks]
    if len({frozenset(graph.reach[each]) for each in cyclic}) < len(cyclic):  # Those in one cycle reach the same.
        yield "mutual-recursion"
    tails = [set(graph.callees[each].get(function.output, ())) for each, function in enumerate(graph.functions)]
    if any(each in reach for each, reach in enumerate(reachable(tails))):
        yield "loop"


def _control(graph: CallGraph, number: FunctionId) -> Iterator[str]:
    if graph.ifs[number] > 1:
        yield "if-in-a-row"
    if graph.ifs[number] and number in graph.blocks:
        yield "nested-if"
    after_call: set[ValueId] = set()
    after_recursion: set[ValueId] = set()
    for value, node in graph.functions[number].numbered():
        if node.op in ("switch", "switch_layer") and node.args[0] in after_call:
            yield "branch-on-result"
        if node.op == "call" or not after_call.isdisjoint(node.args):
            after_call.add(value)
        dependent = not after_recursion.isdisjoint(node.args)
        recursive = node.op == "call" and graph.is_recursive(number, value)
        if recursive and after_recursion:
            yield "several-recursive-calls"
        if recursive and dependent:
            yield "nested-recursive-calls"
        if recursive or dependent:
            after_recursion.add(value)


def _tensors(function: Function, types: list[Type]) -> Iterator[str]:
    if _mentions_tensor(Signature(function.parameters, function.result)) or Tensor in map(type, types):
        yield "tensor"
    if any(is_dynamic(node.op, node.args) for node in function.nodes):
        yield "dynamic-slice"


def _mentions_tensor(type_: Type) -> bool:
    if isinstance(type_, Signature):
        return any(map(_mentions_tensor, (*type_.parameters, type_.result)))
    return any(map(_mentions_tensor, type_.elements)) if isinstance(type_, Tuple) else isinstance(type_, Tensor)


def is_dynamic(op: str, args: tuple[int, ...]) -> bool:
    """Whether it is a slice or an update that has the optional offset."""
    return (op, len(args)) in (("slice", 2), ("update", 3))


def _data(function: Function, types: list[Type]) -> Iterator[str]:
    ops = ["parameter"] * len(function.parameters) + [node.op for node in function.nodes]
    used = {function.output, *(arg for node in function.nodes for arg in node.args)}
    for value, op in enumerate(ops):
        if value not in used and op != "assign":
            yield "unused-argument" if op == "parameter" else "unused-result"
    if any(isinstance(leaf, Signature) for type_ in function.parameters for leaf in leaves(type_)):
        yield "function-argument"
    if any(isinstance(leaf, Signature) for leaf in leaves(function.result)):
        yield "function-result"

    returned = [function.output]
    for value in returned:
        if ops[value] == "tuple":
            returned += function.nodes[value - len(function.parameters)].args
    if len(set(returned)) < len(returned):
        yield "repeated-result"
    if any(ops[value] in CONSTANT_OPS for value in returned):
        yield "constant-result"

    passed_on = {function.output}
    for value, node in function.numbered():
        if node.op in OP_FEATURES:
            yield OP_FEATURES[node.op]
        if node.op in ("call", "partial"):
            given = node.args[1:]
            passed_on.update(given if node.op == "call" else node.args)
            if len(set(given)) < len(given):
                yield "repeated-argument"
            if any(ops[arg] in CONSTANT_OPS for arg in given):
                yield "constant-argument"
        elif node.op in ("switch", "switch_layer"):
            passed_on.update(arg for arg in node.args if ops[arg] != "partial")
            if not isinstance(types[value], Signature):
                yield "select"
        elif node.op == "tuple":
            passed_on.update(node.args)
            if any(isinstance(types[arg], Tuple) for arg in node.args):
                yield "nested-tuple"
            if any(isinstance(types[arg], Signature) for arg in node.args):
                yield "function-in-tuple"
    made = (each for each in passed_on if ops[each] in ("partial", "switch", "switch_layer"))
    if any(isinstance(types[each], Signature) for each in made):
        yield "partial"
