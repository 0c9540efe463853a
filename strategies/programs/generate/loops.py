"""Loops: functions that end by calling themselves (PRG-13)."""

from collections.abc import Sequence

from ....oracle.programs.model import Type, ValueId
from ..builders import FunctionBuilder
from .body import Body
from .statements import BodyGenerator

MOST_TRIPS = 3


def loop(generator: BodyGenerator, block: Body, trips: int = 0, width: int = 0) -> None:
    """A counter, carried values that may trade places, and values from outside. At times it makes no round.

    `trips` asks for at least so many rounds, and `width` for so many carried ints.
    """
    pick, types = block.pick, block.builder.types
    carried: list[Type] = ["int"] * (width or pick.weighted({2: 5, 1: 3, 3: 2}))
    rounds = _rounds(generator, block, trips or bool(width))
    counts_up = block.sometimes("constant-argument", 0.6)
    counter = [block.constant(0, 0), rounds] if counts_up else [rounds]
    first = block.distinct(width) if width else generator.arguments(block, carried)
    data = [each for each in block.values[-3:] if types[each] == "int"]
    outside = [each for each in pick.some(data, 0.3) if each not in first or "repeated-argument" in block.on]

    parameters = [types[value] for value in (*counter, *first, *outside)]
    places = range(len(counter), len(counter) + len(carried))
    after = _after(generator, carried)
    header = generator.program_builder.new(parameters, after.result)
    body = generator.block(parameters, after.result, within=block)
    _body(generator, body, header, places, counts_up, is_long=trips > MOST_TRIPS)
    goes_on = header.add("less", [0, 1] if counts_up else [header.add("constant"), 0])
    left = [0, *places][-len(after.parameters) :]
    branches = [header.closure(body.builder, range(len(parameters))), header.closure(after, left)]
    header.finish(header.add("call", [header.add("switch", [goes_on, *branches])]))

    generator.loops += 1
    result = block.add("call", [block.closure(header), *counter, *first, *outside])
    block.offer(result)
    block.unpack(result)


def _rounds(generator: BodyGenerator, block: Body, at_least: int) -> ValueId:
    most = generator.support.cap("max_trips", MOST_TRIPS)
    if at_least:
        return block.add("add", [block.add("mod", [block.number()], 1), block.constant(at_least, at_least)])
    return block.add("mod", [block.number()], most + 1)


def _after(generator: BodyGenerator, carried: Sequence[Type]) -> FunctionBuilder:
    """It gives the carried values as they are or, for want of tuples, one value that depends on all."""
    if len(carried) == 1 or (generator.has_tuples(len(carried)) and generator.pick.chance(0.85)):
        plain = generator.program_builder.new(carried)
        plain.finish(plain.add("tuple", range(len(carried))) if len(carried) > 1 else 0)
        return plain
    after = generator.block(["int", *carried], carried[0], is_branch=True)
    generator.finish(after)
    return after.builder


def _body(
    generator: BodyGenerator, body: Body, header: FunctionBuilder, places: range, counts_up: bool, *, is_long: bool
) -> None:
    pick = body.pick
    if not is_long:
        generator.statements(body, 0.4)
    if body.sometimes("weight-assign", 0.4):
        generator.assign(body)
    again, outside = list(places), range(places.stop, len(header.parameters))
    if pick.stretch or pick.chance(0.6):  # Each takes the value of the next, so all must be read before any is set.
        again = [*again[1:], again[0]]
    only_moves = again != list(places) and not body.builder.nodes and pick.chance(0.25)
    changing = pick.below(len(again))
    for slot in range(min(len(again), 3)):
        if slot != changing and not only_moves and pick.chance(0.3):
            body.keep(again[slot])
            [again[slot]] = generator.arguments(body, ["int"], avoid=[*range(places.start), *again, *outside])
    if not only_moves:
        body.pending = [value for value in body.pending if value not in again]
        again[changing] = body.mix(list(dict.fromkeys([*body.drain(), 0, again[changing]])))
    stride = body.constant(1, 1)
    if not is_long and pick.chance(0.1):  # The number of rounds depends on what is carried.
        stride = body.add("add", [body.add("mod", [body.number()], 2), stride])
    counter = [body.add("add", [0, stride]), 1] if counts_up else [body.add("sub", [0, stride])]
    body.builder.finish(body.add("call", [body.closure(header), *counter, *again, *outside]))
