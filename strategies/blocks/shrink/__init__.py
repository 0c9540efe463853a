"""The size of a program with blocks, and its smaller variants in the order in which they are tried."""

from collections.abc import Iterator
from functools import partial

from ....oracle.programs.model import dtype_of, shape_of, size_of
from ....oracle.programs.structured import Block, Id, StructuredRequest
from ....oracle.runtime.model import RunResult
from ...family import Outcome, Size
from ...memo import once_per_case
from ...reduce import Move, Passes
from ..editing import instructions
from . import control, numbers, surroundings, values
from .facts import Facts, Variant

_SHORTENING = (
    surroundings.fewer_steps,
    surroundings.without_unused,
    surroundings.fewer_results,
    surroundings.plainer_settings,
    values.without_assigns,
    control.as_it_ran,
    control.one_by_one,
    surroundings.earlier_result,
    values.in_bulk,
    values.one_by_one,
)
_POLISHING = (
    values.on_its_own,
    values.fewer_operands,
    values.folded,
    control.plainer,
    numbers.fewer_rounds,
    numbers.smaller_types,
    numbers.plainer_numbers,
    values.constants_in_place,
)

_facts = once_per_case(Facts)


def size(request: StructuredRequest) -> Size:
    code = [instruction for _, instruction in instructions(request)]
    types = [*request.types_of_weights, *(type_ for each in request.functions for type_ in each.types().values())]
    blocks = [*request.functions, *(block for each in code for block in each.blocks)]
    written = [*request.weights, *(number for step in request.steps for number in step)]
    written += (number for each in code for number in (*each.elements, *each.dims))
    return (
        len(code),
        len(request.steps) + len(request.spellings) + request.gradients,
        sum(each.op != "constant" for each in code),
        len(types) + sum(len(each.args) for each in code) + sum(1 + len(block.results) for block in blocks),
        sum(size_of(type_) + len(shape_of(type_)) + (dtype_of(type_) == "float") for type_ in types),
        sum(len(_given_away(block)) for block in blocks),
        sum(2 * abs(number) + (number < 0) for number in written),
    )


def _given_away(block: Block) -> set[Id]:
    """Its constants that it does not use itself."""
    constants = {each.results[0].id for each in block.instructions if each.op == "constant"}
    return constants.difference(block.results, *(each.args for each in block.instructions))


def smaller(request: StructuredRequest) -> Passes[StructuredRequest]:
    facts = _facts(request)
    return Passes([partial(moves, facts) for moves in (*_SHORTENING, *_POLISHING, _once_more)], facts.is_usable)


def narrowed(request: StructuredRequest, outcome: Outcome) -> Iterator[Variant]:
    if isinstance(outcome[0], RunResult):
        yield from surroundings.first_wrong(_facts(request), outcome[0])


def _once_more(facts: Facts) -> Iterator[Variant]:
    """What the failure needed in a larger program, it may no longer need. So these moves take things under new names,
    and are tried again: each step, setting, result and instruction that is left is needed in this very program."""
    for moves in _SHORTENING:
        yield from (Move(frozenset([object()]), move.make) for move in moves(facts) if len(move.takes) == 1)
