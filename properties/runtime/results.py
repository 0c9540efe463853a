"""What every runtime is judged on: its results, against the interpreter's."""

import re
from collections.abc import Sequence

from ...oracle.programs.structured import StructuredRequest
from ...oracle.runtime.model import RunRequest, RunResult, StepResult
from ...strategies.runtime.families import PROGRAMS, SCHEDULES, STRUCTURED
from ..property import SKIP, Judgement, Violation, register
from .forms import Request, answers, run_of, types_of, walkthrough
from .wording import first_difference, holdings, numbers


@register("runtime.no-deadlock", PROGRAMS, SCHEDULES, STRUCTURED, rules=("RUN-2", "RUN-3"))
def no_deadlock(request: Request, outcome: Sequence[RunResult]) -> Judgement:
    """The first step gives a result, under every schedule."""
    steps = outcome[0].steps
    return _stalled(request, steps[0], 0) if steps else _miscounted(request, steps)


@register(
    "runtime.right-values",
    PROGRAMS,
    SCHEDULES,
    STRUCTURED,
    rules=(
        "RUN-1", "RUN-3", "RUN-10",
        "PRG-5", "PRG-6", "PRG-7", "PRG-8", "PRG-12", "PRG-15", "PRG-16", "PRG-18", "PRG-19", "PRG-22",
    ),
)  # fmt: skip
def right_values(request: Request, outcome: Sequence[RunResult]) -> Judgement:
    """The first step's result is the interpreter's, under every schedule."""
    steps = outcome[0].steps
    if len(steps) > len(request.steps):
        return _miscounted(request, steps)
    return _wrong_values(request, steps[0], 0) if steps and not steps[0].stall else SKIP


@register(
    "runtime.right-weights", PROGRAMS, SCHEDULES, STRUCTURED, rules=("RUN-1", "RUN-3", "PRG-7", "PRG-8", "PRG-21")
)
def right_weights(request: Request, outcome: Sequence[RunResult]) -> Judgement:
    """The weights after the first step are the interpreter's, under every schedule."""
    steps = outcome[0].steps
    if not steps or steps[0].stall:
        return SKIP
    return _wrong_weights(request, steps[0], 0) or (None if types_of(request).weights else SKIP)


@register("runtime.right-gradients", STRUCTURED, rules=("PRG-20",), needs=("float", "gradient"))
def right_gradients(request: StructuredRequest, outcome: Sequence[RunResult]) -> Judgement:
    """The first step's gradients are the interpreter's."""
    steps = outcome[0].steps
    return _wrong_gradients(request, steps[0], 0) if request.gradients and steps and not steps[0].stall else SKIP


@register(
    "runtime.later-steps",
    PROGRAMS,
    SCHEDULES,
    STRUCTURED,
    rules=("RUN-4",),
    needs=("steps",),
    shrinks_to=("runtime.right-values", "runtime.right-weights", "runtime.right-gradients"),
)
def later_steps(request: Request, outcome: Sequence[RunResult]) -> Judgement:
    """After a good first step, each further one behaves as a first step would, from the weights that were left."""
    steps = outcome[0].steps
    if len(request.steps) == 1 or not steps or _wrong(request, steps[0], 0):
        return SKIP
    for number in range(1, len(request.steps)):
        if violation := _wrong(request, steps[number], number) if number < len(steps) else _miscounted(request, steps):
            return violation
    return None


def _wrong(request: Request, step: StepResult, number: int) -> Violation | None:
    checks = (_stalled, _wrong_values, _wrong_weights, _wrong_gradients)
    return next(filter(None, (check(request, step, number) for check in checks)), None)


def _miscounted(request: Request, steps: Sequence[StepResult]) -> Violation:
    return Violation("step-count", f"one result for each step, {len(request.steps)} in all", f"{len(steps)} results")


def _stalled(request: Request, step: StepResult, number: int) -> Violation | None:
    if step.stall is None:
        return None
    return Violation(
        "-".join(["stalled", *re.findall("[a-z0-9]+", step.stall.where[:60].lower())]),
        f"{run_of(request, number)} gives {numbers(answers(request)[number].values)}",
        "it never gives a result",
        rule="RUN-4" if number else "RUN-2",
        details=holdings(step.stall.waiting, request if isinstance(request, RunRequest) else None),
    )


def _wrong_values(request: Request, step: StepResult, number: int) -> Violation | None:
    values = answers(request)[number].values
    if step.values == values:
        return None
    types = types_of(request).results
    required = f"{run_of(request, number)} gives {numbers(values, types)}"
    seen = f"it gives {numbers(step.values, types)}{first_difference(values, step.values)}"
    return Violation("wrong-value", required, seen, "RUN-4" if number else "RUN-1", walkthrough(request, number))


def _wrong_weights(request: Request, step: StepResult, number: int) -> Violation | None:
    weights = answers(request)[number].weights
    if step.weights == weights:
        return None
    types = types_of(request).weights
    required = f"after {run_of(request, number)} the weights are {numbers(weights, types)}"
    seen = f"they are {numbers(step.weights, types)}{first_difference(weights, step.weights)}"
    return Violation("wrong-weight", required, seen, "RUN-4" if number else "RUN-1", walkthrough(request, number))


def _wrong_gradients(request: Request, step: StepResult, number: int) -> Violation | None:
    gradients = answers(request)[number].gradients
    if not gradients or step.gradients == gradients:
        return None
    types = types_of(request).gradients
    required = f"for {run_of(request, number)} the gradients are {numbers(gradients, types)}"
    seen = f"they are {numbers(step.gradients, types)}{first_difference(gradients, step.gradients)}"
    meaning = "they are those of the sum of all float results: for each float input, then for each float weight"
    return Violation("wrong-gradient", required, seen, "PRG-20", (meaning, *walkthrough(request, number)))
