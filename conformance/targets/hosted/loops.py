"""Recognises a `while` that only counts, which many compilers can also be given as a loop of so many rounds."""

from ....oracle.programs.structured import Block, Id, Instruction
from ....strategies.memo import once_per_case
from .signature import types_in


@once_per_case
def _makers(function: Block) -> dict[Id, Instruction]:
    return {each.results[0].id: each for each in function.walk()}


def counted_bounds(loop: Instruction, function: Block) -> tuple[Id, Id] | None:
    """The operands `low` and `high` of a test `low < high`, if each round brings them 1 closer, and only one moves.

    After the test is written once for the first carried values, the loop has `max(high - low, 0)` rounds.
    """
    test, body = loop.blocks
    makers = _makers(function)
    comparison = makers.get(test.results[0])
    if not comparison or comparison.op != "less" or comparison not in test.instructions:
        return None
    places = {parameter.id: place for place, parameter in enumerate(test.parameters)}
    own = test.types()

    def constant(id: Id) -> int | None:
        return makers[id].elements[0] if id in makers and makers[id].op == "constant" else None

    def change(id: Id) -> int | None:
        """What each round adds to an operand of the test."""
        if id not in places:
            return 0 if id not in own or constant(id) is not None else None
        before, after = body.parameters[places[id]].id, body.results[places[id]]
        if after == before:
            return 0
        step = makers.get(after)
        if step and step.op in ("add", "sub") and step.args[0] == before and (by := constant(step.args[1])):
            return by if step.op == "add" else -by
        return None

    low, high = comparison.args
    counts = types_in(function)[low] == "int" and (change(low), change(high)) in ((1, 0), (0, -1))
    return (low, high) if counts else None
