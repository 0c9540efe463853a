"""What the interpreter says of a request, and which requests are valid."""

from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from ...oracle.data import Invalid
from ...oracle.programs.interpreter import BUDGET, Answer, interpret
from ...oracle.programs.model import Program, wrap
from ...oracle.programs.structured_typecheck import MAX_STEPS
from ...oracle.runtime.model import RunRequest
from ..programs.features import value_types

MAX_SCHEDULE = 1_000_000


class Expected(NamedTuple):
    answers: tuple[Answer, ...]
    """One for each step."""
    calls: int


def expected(request: RunRequest) -> Expected:
    return _expected(request.program, request.steps)


@lru_cache(maxsize=2)
def _expected(program: Program, steps: tuple[tuple[int, ...], ...]) -> Expected:
    answers: list[Answer] = []
    calls = 0

    def on_call(_: object) -> None:
        nonlocal calls
        calls += 1

    for inputs in steps:
        weights = answers[-1].weights if answers else program.weights
        answers.append(interpret(replace(program, inputs=inputs, weights=weights), BUDGET // len(steps), on_call))
    return Expected(tuple(answers), calls)


def validate(request: RunRequest) -> None:
    value_types(request.program)
    if len(request.steps) > MAX_STEPS:
        raise Invalid(f"a request may have {MAX_STEPS:,} steps")
    for number, inputs in enumerate(request.later_inputs, 2):
        if len(inputs) != len(request.program.inputs) or any(wrap(value) != value for value in inputs):
            raise Invalid(f"step {number} needs one int32 for each of the root's {len(request.program.inputs)} inputs")
    if len(request.schedule) > MAX_SCHEDULE or not all(0 <= choice < 2**53 for choice in request.schedule):
        raise Invalid(f"a schedule may have {MAX_SCHEDULE:,} integers, each from 0 to 2^53 - 1")
    expected(request)
