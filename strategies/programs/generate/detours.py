"""A detour writes one node in another way that means the same.

The generators pass around only some kinds of value. After a detour, any kind may be an argument, a bound value, a
result or an element of a tuple: a bool, say, or a function that takes tensors.
"""

from collections.abc import Callable

from msgspec.structs import replace

from ....oracle.programs.model import Function, Program, Signature, Step, Type
from ...choices import Choices
from ..features import value_types
from ..shrink.editing import FunctionEdit

_TRIES = 3
_WEIGHTS = {"call": 8, "partial": 4, "switch": 4, "less": 4, "equal": 4}
"""The ops that make or read a bool or a function. Any other has the weight 1."""


def with_detours(pick: Choices, program: Program, fits: Callable[[Program], bool]) -> Program:
    """One that needs a feature which the adapter lacks, or passes a limit, is left out."""
    for _ in range(_TRIES):
        if fits(detoured := with_a_detour(pick, program)):
            program = detoured
    return program


def with_a_detour(pick: Choices, program: Program) -> Program:
    nodes = [
        (number, value, node)
        for number, function in enumerate(program.functions)
        for value, node in function.numbered()
        if node.args
    ]
    if not nodes:
        return program
    op = pick.weighted({node.op: _WEIGHTS.get(node.op, 1) for _, _, node in nodes})
    number, value, node = pick.among([each for each in nodes if each[2].op == op])
    functions, edit = list(program.functions), FunctionEdit(program.functions[number])
    types = value_types(program)[number]

    def new(step: Step) -> int:
        return edit.insert(step, value)

    def as_function(step: Step, result: Type) -> int:
        """A new function, which is given the node's operands and has this one step."""
        parameters = tuple(types[arg] for arg in node.args)
        inner = replace(step, args=tuple(range(len(parameters))))
        functions.append(Function(parameters, result, (inner,), len(parameters)))
        return new(Step("function", (), len(functions) - 1))

    ways = ["call", "partial", "tuple", *["callee", "closure"] * (op == "call"), *["select"] * (types[value] == "bool")]
    match pick.among(ways):
        case "call":  # g(a, b)
            changed = Step("call", (as_function(node, types[value]), *node.args))
        case "partial":  # partial(g, a, b)()
            changed = Step("call", (new(Step("partial", (as_function(node, types[value]), *node.args))),))
        case "tuple":  # (a < b,)[0]
            changed = Step("item", (new(Step("tuple", (new(node),))),))
        case "callee":  # (f,)[0](x)
            changed = Step("call", (new(Step("item", (new(Step("tuple", node.args[:1])),))), *node.args[1:]))
        case "closure":  # bind(f, x)(), in which x outlives the function that bound it
            bind = as_function(Step("partial"), Signature((), types[value]))
            changed = Step("call", (new(Step("call", (bind, *node.args))),))
        case _:  # switch(a < b, 0 == 0, 0 < 0)
            zeros = (new(Step("constant")),) * 2
            changed = Step("switch", (new(node), new(Step("equal", zeros)), new(Step("less", zeros))))
    edit.nodes[value] = changed
    functions[number] = edit.finished()
    return replace(program, functions=tuple(functions))
