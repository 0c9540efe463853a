"""The large part of a stretched program: one statement for each dimension, on all of which the result depends."""

from collections.abc import Callable

from ....oracle.programs.model import ValueId
from ...dimensions import Dimension
from .. import dimensions
from ..builders import FunctionBuilder
from .body import Body
from .loops import loop
from .statements import BodyGenerator

Statement = Callable[[BodyGenerator, Body, int], None]


def _scaled(builder: FunctionBuilder, value: ValueId, addend: int) -> ValueId:
    """`3 * value + addend`, which loses nothing, and does not commute with its like."""
    tripled = builder.add("mul", [value, builder.add("constant", value=3)])
    return builder.add("add", [tripled, builder.add("constant", value=addend)])


def _small_function(generator: BodyGenerator, addend: int, then: FunctionBuilder | None = None) -> FunctionBuilder:
    function = generator.program_builder.new(["int"])
    function.finish(_scaled(function, function.add("call", [function.closure(then), 0]) if then else 0, addend))
    return function


def _call(block: Body, callee: FunctionBuilder, *args: ValueId) -> ValueId:
    return block.add("call", [block.closure(callee), *args])


def _if(block: Body, condition: ValueId, value: ValueId, *branches: FunctionBuilder) -> ValueId:
    block.ifs += 1
    return block.add("call", [block.add("switch", [condition, *(block.closure(each, [value]) for each in branches)])])


def _always(block: Body, value: ValueId) -> ValueId:
    """A true condition that is no constant."""
    return block.add("less", [block.add("mod", [value], 5), block.constant(5, 5)])


def _nodes(generator: BodyGenerator, block: Body, count: int) -> None:
    """Straight code, at times as the branch of an `if`, so that jumps must cross it."""
    pick, argument = block.pick, block.early()
    is_branch = generator.may_branch(block) and pick.chance(0.6)
    inner = generator.block(["int"], "int", within=block) if is_branch else block
    value = start = 0 if is_branch else argument
    stop = len(inner.builder.nodes) + count
    while len(inner.builder.nodes) < stop:
        value = inner.add("add", [inner.add("mul", [value, inner.multiplier()]), inner.constant()])
        value = inner.add("sub", [value, start]) if pick.chance(0.3) else value
    if is_branch:
        inner.builder.finish(value)
        branches = [inner.builder, _small_function(generator, 1)]
        if pick.chance(0.5):
            value = _if(block, _always(block, argument), argument, *branches)
        else:
            value = _if(block, block.add("less", [argument, argument]), argument, *branches[::-1])
    block.keep(value)


def _functions(generator: BodyGenerator, block: Body, count: int) -> None:
    """Each calls the one before, or all are called from here."""
    value, is_chain, last = block.number(), block.pick.chance(0.5), None
    for number in range(count if generator.calls else 0):
        last = _small_function(generator, number, last if is_chain else None)
        value = value if is_chain and number < count - 1 else _call(block, last, value)
    block.keep(value)


def _call_sites(generator: BodyGenerator, block: Body, count: int) -> None:
    value = block.number()
    if generator.calls:
        callee = _small_function(generator, 1)
        for number in range(count):  # What follows each call differs, so a return to another site shows.
            value = block.add("add", [_call(block, callee, value), block.constant(number, number)])
    block.keep(value)


def _control_ops(generator: BodyGenerator, block: Body, count: int) -> None:
    start = value = block.early()
    for number in range(count):
        source = value if "branch-on-result" in block.on else block.add("add", [start, block.constant()])
        condition = block.add("less", [block.add("mod", [source], 7), block.constant(3, 4)])
        if block.sometimes("loop", 0.2):
            value = _call(
                block, _once(generator, _small_function(generator, number)), block.add("mod", [source], 2), value
            )
        else:
            value = _if(block, condition, value, *(_small_function(generator, each) for each in (number, -1 - number)))
    block.keep(value)


def _once(generator: BodyGenerator, body: FunctionBuilder) -> FunctionBuilder:
    """The header of a loop `(rounds, x)`, made of the finished function `body(x)`, whose place it takes."""
    header, after = generator.program_builder.new(["int", "int"]), generator.program_builder.new(["int"])
    body.add_last_parameter("int")
    fewer = body.add("sub", [1, body.add("constant", value=1)])
    body.finish(body.add("call", [body.closure(header), fewer, body.output]))
    goes_on = header.add("less", [header.add("constant"), 0])
    header.finish(
        header.add("call", [header.add("switch", [goes_on, header.closure(body, [1, 0]), header.closure(after, [1])])])
    )
    return header


def _nesting(generator: BodyGenerator, block: Body, count: int) -> None:
    """Every level is entered, and has work left for afterwards."""
    inner = _small_function(generator, 0)
    for level in range(count - block.depth, 0, -1):
        outer = generator.block(["int"], "int", is_branch=True) if level > 1 else block
        value = 0 if level > 1 else block.early()
        if outer.sometimes("loop", 0.25):
            one = outer.add("add", [outer.add("mod", [value], 1), outer.constant(1, 1)])
            result = _call(outer, _once(generator, inner), one, value)
        else:
            result = _if(outer, _always(outer, value), value, inner, _small_function(generator, level))
        result = outer.mix([value, result])
        if level > 1:
            outer.builder.finish(result)
        else:
            block.keep(result)
        inner = outer.builder


def _mixer(generator: BodyGenerator, count: int) -> FunctionBuilder:
    callee = generator.block(["int"] * count, "int")
    callee.builder.finish(callee.fold(range(count)))
    return callee.builder


def _parameters(generator: BodyGenerator, block: Body, count: int) -> None:
    if "loop" in block.on:
        loop(generator, block, width=count)
    if generator.calls:
        block.keep(_call(block, _mixer(generator, count), *block.distinct(count)))


def _bound_arguments(generator: BodyGenerator, block: Body, count: int) -> None:
    if generator.calls:
        *bound, last = block.distinct(count + 1)
        block.keep(block.add("call", [block.closure(_mixer(generator, count + 1), bound), last]))


def _live_values(generator: BodyGenerator, block: Body, count: int) -> None:
    """Within a recursive function, the recursive call comes between their making and their use."""
    values = block.distinct(count)
    if block.counter is not None:
        generator.recurse(block)
    elif generator.calls and block.pick.chance(0.5):
        block.keep(_call(block, _small_function(generator, 1), values[0]))
    elif "loop" in block.on:
        loop(generator, block, trips=2)
    else:
        source = block.early()
        block.keep(_if(block, _always(block, source), source, *(_small_function(generator, each) for each in (1, 2))))
    block.keep(block.fold(values))


def _branches(generator: BodyGenerator, block: Body, count: int) -> None:
    """The index is as far from 0 as it can be, on either side."""
    pick, value = block.pick, block.early()
    low = pick.among((count - 2, -count)) if count > 1 else -1
    index = block.add("add", [block.add("mod", [value], 2), block.constant(low, low)])
    branches = [block.closure(_small_function(generator, number)) for number in range(count)]
    block.keep(block.add("call", [block.add("switch_layer", [index, *branches]), value]))
    if generator.calls:  # To take any branch as well, they must be functions that two places enter.
        anywhere = block.add("mod", [block.add("mul", [value, block.multiplier()])], count)
        block.keep(block.add("call", [block.add("switch_layer", [anywhere, *branches]), value]))


def _passed_through(generator: BodyGenerator, block: Body, value: ValueId) -> ValueId:
    """The value, as an argument and then as a result."""
    if not generator.calls:
        return value
    same = generator.program_builder.new([block.builder.types[value]], block.builder.types[value])
    return _call(block, same, value)


def _tuple_width(generator: BodyGenerator, block: Body, count: int) -> None:
    whole = _passed_through(generator, block, block.add("tuple", block.distinct(count)))
    block.keep(block.fold([block.add("item", [whole], position) for position in range(count)]))


def _tuple_depth(generator: BodyGenerator, block: Body, count: int) -> None:
    whole, *others = block.distinct(count + 1)
    sides = [block.pick.below(2) for _ in others]
    for other, side in zip(others, sides, strict=True):
        whole = block.add("tuple", [other, whole] if side else [whole, other])
    whole, found = _passed_through(generator, block, whole), []
    for side in reversed(sides):
        found.append(block.add("item", [whole], 1 - side))
        whole = block.add("item", [whole], side)
    block.keep(block.fold([*found, whole]))


def _passed_ints(generator: BodyGenerator, block: Body, count: int) -> None:
    """A tuple goes through one function again and again, which turns it by one place and changes an element."""
    if not generator.calls:
        return
    width = max(1, generator.support.cap(dimensions.TUPLE_WIDTH.limit, block.pick.between(26, 30)))
    whole = block.add("tuple", block.distinct(width))
    turn = generator.program_builder.new([block.builder.types[whole]])
    first, *rest = (turn.add("item", [0], position) for position in range(width))
    turn.finish(turn.add("tuple", [*rest, _scaled(turn, first, 1)]))
    for _ in range(-(-count // (2 * width))):
        whole = _call(block, turn, whole)
    block.keep(block.fold([block.add("item", [whole], position) for position in range(width)]))


def _weights(generator: BodyGenerator, block: Body, count: int) -> None:
    generator.weights = max(generator.weights, count)
    if "weight-assign" in block.on:
        for weight, value in zip(block.pick.shuffled(range(count)), block.distinct(count), strict=True):
            block.add("assign", [block.add("add", [block.add("load", value=weight), value])], weight)
    block.keep(block.fold([block.add("load", value=weight) for weight in range(count)]))


def _trips(generator: BodyGenerator, block: Body, count: int) -> None:
    loop(generator, block, trips=count)


def _magnitude(generator: BodyGenerator, block: Body, size: int) -> None:
    """A sum that reaches the size, or past int32 a product that does, and a comparison with a neighbour."""
    pick = block.pick
    largest = 2**31 - 8
    size = min(size, largest * (largest - 1))
    factor = size if size < largest else pick.between(size // largest + 1, largest)
    offset = block.add("mod", [block.early()], 2)
    near = (
        block.add("sub", [block.constant(factor, factor), offset])
        if pick.chance(0.7)
        else block.add("sub", [offset, block.constant(factor, factor)])
    )
    other = size // factor + (factor < size)
    product = block.add("mul", [near, block.add("add", [offset, block.constant(other, other)])]) if other > 1 else near
    block.keep(block.add("mod", [product], pick.between(3, 99)))
    block.keep(_passed_through(generator, block, product))
    if "select" in block.on:
        neighbour = block.add("sub", [near, block.constant(1, 1)])
        condition = block.add(pick.among(("less", "equal")), [neighbour, near])
        block.keep(block.add("switch", [condition, offset, block.constant(2)]))


STATEMENTS: dict[Dimension, Statement] = {
    dimensions.NODES: _nodes,
    dimensions.FUNCTIONS: _functions,
    dimensions.CALL_SITES: _call_sites,
    dimensions.CONTROL_OPS: _control_ops,
    dimensions.NESTING: _nesting,
    dimensions.PARAMETERS: _parameters,
    dimensions.BOUND_ARGUMENTS: _bound_arguments,
    dimensions.LIVE_VALUES: _live_values,
    dimensions.BRANCHES: _branches,
    dimensions.TUPLE_WIDTH: _tuple_width,
    dimensions.TUPLE_DEPTH: _tuple_depth,
    dimensions.PASSED_INTS: _passed_ints,
    dimensions.WEIGHTS: _weights,
    dimensions.TRIPS: _trips,
    dimensions.MAGNITUDE: _magnitude,
}
"""`DEPTH` needs no statement: it is the first input."""
