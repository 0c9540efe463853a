"""A program lifted from blocks passes no function around. A detour does, so that closures hold tensors too."""

from msgspec.structs import replace

from ...oracle.programs.model import Function, Op, Program, Signature, Step, Type
from ..choices import Choices
from ..programs.features import value_types
from ..programs.shrink.editing import FunctionEdit


def with_a_detour(pick: Choices, program: Program) -> Program:
    """One call, `f(x)`, is written in another way that means the same."""
    calls = [
        (number, value, node)
        for number, function in enumerate(program.functions)
        for value, node in function.numbered()
        if node.op == "call"
    ]
    if not calls:
        return program
    number, value, call = pick.among(calls)
    functions, edit = list(program.functions), FunctionEdit(program.functions[number])
    callee, *args = call.args
    signature = value_types(program)[number][callee]
    assert isinstance(signature, Signature)

    def through_a_function(op: Op, result: Type) -> Step:
        """A call of a new function, which is given `f` and `x` and has this one node."""
        parameters = (signature, *signature.parameters)
        node = Step(op, tuple(range(len(parameters))))
        functions.append(Function(parameters, result, (node,), len(parameters)))
        return Step("call", (edit.insert(Step("function", (), len(functions) - 1), value), *call.args))

    match pick.among(("argument", "tuple", "closure")):
        case "argument":  # apply(f, x)
            edit.nodes[value] = through_a_function("call", signature.result)
        case "tuple":  # (f,)[0](x)
            held = edit.insert(Step("tuple", (callee,)), value)
            edit.nodes[value] = Step("call", (edit.insert(Step("item", (held,)), value), *args))
        case _:  # bind(f, x)(), in which x outlives the function that bound it
            closure = through_a_function("partial", Signature((), signature.result))
            edit.nodes[value] = Step("call", (edit.insert(closure, value),))
    functions[number] = edit.finished()
    return replace(program, functions=tuple(functions))
