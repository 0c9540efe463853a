"""The caller's buffers: those that it passed as inputs, and those that it was given as results."""

from collections.abc import Sequence

from ...oracle.programs.structured import DONATED, StructuredRequest
from ...oracle.runtime.model import Elements, RunResult
from ...strategies.blocks.features import CALLER_BUFFERS
from ...strategies.runtime.families import STRUCTURED
from ..property import SKIP, Judgement, Violation, register
from .forms import run_of
from .wording import first_difference, numbers


@register("runtime.inputs-kept", STRUCTURED, rules=("RUN-11",), needs=(CALLER_BUFFERS,))
def inputs_kept(request: StructuredRequest, outcome: Sequence[RunResult]) -> Judgement:
    """A step leaves its inputs as they were, unless they were donated."""
    if DONATED in request.spellings:
        return SKIP
    ended = [(inputs, step) for inputs, step in zip(request.steps, outcome[0].steps, strict=False) if not step.stall]
    for number, (inputs, step) in enumerate(ended):
        if step.inputs != inputs:
            required = f"after {run_of(request, number)} the caller's inputs still hold {numbers(inputs)}"
            return _changed("input-overwritten", required, inputs, step.inputs, "inputs")
    return None if ended else SKIP


@register("runtime.results-kept", STRUCTURED, rules=("RUN-12",), needs=(CALLER_BUFFERS, "steps"))
def results_kept(request: StructuredRequest, outcome: Sequence[RunResult]) -> Judgement:
    """The results of a step still hold their values after the later steps."""
    steps = outcome[0].steps[: len(request.steps)]
    if len(steps) < 2 or any(step.stall for step in steps):
        return SKIP
    for number, step in enumerate(steps):
        if step.values_at_end != step.values:
            required = f"{run_of(request, number)} gave {numbers(step.values)}, and later steps leave that as it is"
            return _changed("result-overwritten", required, step.values, step.values_at_end, "values_at_end")
    return None


def _changed(kind: str, required: str, before: Elements, after: Elements | None, field: str) -> Violation:
    if after is None:
        return Violation("buffers-not-reported", required, f"`{CALLER_BUFFERS}` is declared, but `{field}` is missing")
    return Violation(kind, required, f"those buffers then hold {numbers(after)}{first_difference(before, after)}")
