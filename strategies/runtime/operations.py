"""What an adapter can offer for the `runtime` component."""

from collections.abc import Iterator

from ...oracle.programs.structured import Block, Instruction, StructuredRequest, Value
from ...oracle.runtime.model import RunRequest, RunResult
from ...oracle.runtime.run import run_program, run_structured
from ..blocks import dimensions as block_dimensions, features as blocks
from ..dimensions import Dimension
from ..memo import once_per_case
from ..operation import AnyOperation, Operation
from ..programs import dimensions, features as programs
from ..programs.dimensions import STEPS

RUNTIME_FEATURES = {
    "steps": "several steps of one linked program, with the weights carried over",
    "schedule": "the request chooses the order of the runtime's moves",
    "pairwise": "messages may overtake each other, unless they have one sender and one receiver (ACT-3)",
    "trace": "each step's result has a trace, and says what is left at rest",
}


SCHEDULE_LENGTH = Dimension("schedule_length", "integers in a schedule", 1024, 100_000, ("schedule",), cases=2)


@once_per_case
def measure(request: RunRequest) -> dict[str, int]:
    own = {STEPS.limit: len(request.steps), SCHEDULE_LENGTH.limit: len(request.schedule)}
    return dimensions.measure(request.program, request.later_inputs) | own


def runtime_needs(request: RunRequest) -> Iterator[str]:
    if request.later_inputs:
        yield "steps"
    if request.schedule:
        yield "schedule"
    if request.delivery == "pairwise":
        yield "pairwise"
    if request.trace:
        yield "trace"


RUN_PROGRAM = Operation(
    name="run_program",
    component="runtime",
    summary="Run a recursive program, and give its result and its final weights.",
    request_type=RunRequest,
    result_type=RunResult,
    reference=run_program,
    example=RunRequest(programs.EXAMPLE),
    features=RUNTIME_FEATURES | programs.ALL_FEATURES,
    needs=lambda request: (*runtime_needs(request), *programs.needs(request.program)),
    dimensions=(*dimensions.DIMENSIONS, STEPS, SCHEDULE_LENGTH),
    other_limits=dimensions.OTHER_LIMITS,
    measure=measure,
)

_SQUARE = Block((Value(0, "int"),), (Instruction("mul", (0, 0), (Value(1, "int"),)),), results=(1,))

RUN_STRUCTURED: Operation[StructuredRequest, RunResult] = Operation(
    name="run_structured",
    component="runtime",
    summary="Run a program that has blocks for `if` and `while`, and give its results and its final weights.",
    request_type=StructuredRequest,
    result_type=RunResult,
    reference=run_structured,
    example=StructuredRequest((_SQUARE,), steps=((7,),)),
    features=blocks.FEATURES,
    needs=blocks.needs,
    dimensions=block_dimensions.DIMENSIONS,
    other_limits=dimensions.OTHER_LIMITS,
    measure=block_dimensions.measure,
)

OPERATIONS: tuple[AnyOperation, ...] = (RUN_PROGRAM, RUN_STRUCTURED)
