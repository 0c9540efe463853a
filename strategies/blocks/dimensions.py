"""The ways in which a program with blocks can be large, and how large a given one is."""

from dataclasses import replace

from ...oracle.programs.model import shape_of, size_of
from ...oracle.programs.structured import Block, Id, Instruction, StructuredRequest, ValueType
from ..memo import once_per_case
from ..programs import dimensions as shared
from ..programs.callgraph import reachable
from .validate import run_of

NODES = replace(shared.NODES, meaning="instructions in all blocks together", reach=1024)
CONTROL_OPS = replace(shared.CONTROL_OPS, meaning="`if`s, `case`s and loops in the code", needs=())
NESTING = replace(shared.NESTING, meaning="`if`s, `case`s and loops within each other", needs=())
BRANCHES = replace(shared.BRANCHES, meaning="blocks of one `case`")

DIMENSIONS = (
    NODES, shared.FUNCTIONS, shared.CALL_SITES, CONTROL_OPS, NESTING, shared.PARAMETERS, shared.LIVE_VALUES, BRANCHES,
    shared.WEIGHTS, shared.DEPTH, shared.TRIPS, shared.MAGNITUDE, shared.RANK, shared.ELEMENTS, shared.STEPS,
)  # fmt: skip


@once_per_case
def contents(request: StructuredRequest) -> tuple[list[Instruction], set[ValueType]]:
    """All its instructions, and the types of its values and weights."""
    instructions = [each for function in request.functions for each in function.walk()]
    blocks = [*request.functions, *(block for each in instructions for block in each.blocks)]
    types = {value.type for each in instructions for value in each.results}
    return instructions, types.union(request.weight_types, (each.type for block in blocks for each in block.parameters))


@once_per_case
def measure(request: StructuredRequest) -> dict[str, int]:
    """The value that a valid request reaches under each limit, in its code or in any of its steps."""
    run, functions, (instructions, types) = run_of(request), request.functions, contents(request)
    control = [each for each in instructions if each.blocks]
    blocks = [*functions, *(block for each in control for block in each.blocks)]
    written = [each.value for each in instructions if each.op == "mod"]
    written += [element for each in instructions for element in each.elements]
    reached = {
        NODES: len(instructions),
        shared.FUNCTIONS: len(functions),
        shared.CALL_SITES: sum(each.op == "call" for each in instructions),
        CONTROL_OPS: len(control),
        NESTING: max(map(_nesting, functions)),
        shared.PARAMETERS: max(len(block.parameters) for block in blocks),
        shared.LIVE_VALUES: max(map(_live_values, functions)),
        BRANCHES: max((len(each.blocks) for each in control if each.op == "case"), default=0),
        shared.WEIGHTS: len(request.types_of_weights),
        shared.DEPTH: run.depth,
        shared.TRIPS: run.trips,
        shared.MAGNITUDE: max([run.magnitude, *map(abs, written)]),
        shared.RANK: max(len(shape_of(type_)) for type_ in types),
        shared.ELEMENTS: max((size_of(type_) for type_ in types if shape_of(type_)), default=0),
        shared.STEPS: len(request.steps),
    }
    limits = {dimension.limit: value for dimension, value in reached.items()}
    return limits | {shared.MAX_RECURSIVE_CALLS: recursive_calls(request)}


@once_per_case
def recursive_calls(request: StructuredRequest) -> int:
    callees = [[each.value for each in function.walk() if each.op == "call"] for function in request.functions]
    reach = reachable(list(map(set, callees)))
    return sum(caller in reach[callee] for caller, each in enumerate(callees) for callee in each)


def _nesting(block: Block) -> int:
    return max((1 + _nesting(inner) for each in block.instructions for inner in each.blocks), default=0)


def _live_values(function: Block) -> int:
    """The most values, constants aside, that a block computed or was given before a call, an `if` or a loop of its
    own, and needs after it."""
    constants = {each.results[0].id for each in function.walk() if each.op == "constant"}
    most = 0

    def needed_by(block: Block) -> set[Id]:
        nonlocal most
        live = set(block.results)
        for instruction in reversed(block.instructions):
            for result in instruction.results:
                live.discard(result.id)
            if instruction.blocks or instruction.op == "call":
                live = live - constants
                most = max(most, len(live))
                live.update(*map(needed_by, instruction.blocks))
            live.update(instruction.args)
        return live.difference(parameter.id for parameter in block.parameters)

    needed_by(function)
    return most
