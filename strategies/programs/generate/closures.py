"""A recursive local function after lambda lifting: it calls itself through a partial that binds outer values."""

from ....oracle.programs.model import Type
from .body import Body
from .statements import UNARY, BodyGenerator


def recursive_closure(generator: BodyGenerator, block: Body) -> None:
    """`f(outer, n)` makes `partial(f, outer)` anew in each activation, and calls that with `n - 1`.

    The partial is made in the branch that calls it or, as the features allow, before the `if`. It binds the outer
    values as they came, or one of them changed, so that an older partial would give another answer.
    """
    pick, count = block.pick, block.pick.between(1, 2)
    is_handed_in = "partial" in block.on and block.sometimes("function-argument", 0.6)
    parameters: list[Type] = ["int"] * (count + 1)
    function = generator.block(parameters, "int")
    step = generator.block([*parameters, *[UNARY] * is_handed_in], "int", within=function)
    base = generator.block(parameters[:count], "int", within=function)
    *outer, counter = range(count + 1)

    maker = function if is_handed_in else step
    first = maker.add("add", [0, counter]) if pick.chance(0.4) else 0
    itself = maker.closure(function.builder, [first, *outer[1:]])
    result = step.add(
        "call", [counter + 1 if is_handed_in else itself, step.add("sub", [counter, step.constant(1, 1)])]
    )
    step.builder.finish(step.mix([*outer, counter, result]))
    base.builder.finish(base.mix(outer))

    branches = [
        function.closure(base.builder, outer),
        function.closure(step.builder, [*outer, counter, *[itself] * is_handed_in]),
    ]
    ends = function.add("less", [counter, function.constant(1, 1)])
    function.builder.finish(function.add("call", [function.add("switch", [ends, *branches])]))

    depth = block.add("add", [block.add("mod", [block.early()], 2), block.constant(1, 1)])
    block.offer(block.add("call", [block.closure(function.builder, block.distinct(count)), depth]))
