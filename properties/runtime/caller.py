"""The caller's buffers: those that it passed as inputs, and those that it was given as results."""

from collections.abc import Sequence

from ...oracle.programs.model import Type
from ...oracle.programs.structured import DONATED, StructuredRequest
from ...oracle.runtime.model import Elements, RunResult
from ...strategies.blocks.features import CALLER_BUFFERS
from ...strategies.runtime.families import STRUCTURED
from ..property import SKIP, Judgement, Violation, register
from .forms import run_of, types_of
from .wording import first_difference, numbers


@register("runtime.inputs-kept", STRUCTURED, rules=("RUN-11",), needs=(CALLER_BUFFERS,))
def inputs_kept(request: StructuredRequest, outcome: Sequence[RunResult]) -> Judgement:
    """A step leaves its inputs as they were, unless they were donated."""
    if DONATED in request.spellings:
        return SKIP
    ended = [(inputs, step) for inputs, step in zip(request.steps, outcome[0].steps, strict=False) if not step.stall]
    for number, (inputs, step) in enumerate(ended):
        if step.inputs != inputs:
            what = f"after {run_of(request, number)} the caller's inputs"
            return _changed("input-overwritten", what, types_of(request).inputs, inputs, step.inputs)
    return None if ended else SKIP


@register("runtime.results-kept", STRUCTURED, rules=("RUN-12",), needs=(CALLER_BUFFERS, "steps"))
def results_kept(request: StructuredRequest, outcome: Sequence[RunResult]) -> Judgement:
    """The results of a step still hold their values after the later steps."""
    steps = outcome[0].steps[: len(request.steps)]
    if len(steps) < 2 or any(step.stall for step in steps):
        return SKIP
    for number, step in enumerate(steps):
        if step.values_at_end != step.values:
            what = f"after the last step, the results of {run_of(request, number)}"
            return _changed("result-overwritten", what, types_of(request).results, step.values, step.values_at_end)
    return None


def _changed(kind: str, what: str, types: Sequence[Type], before: Elements, after: Elements | None) -> Violation:
    required = f"{what} still hold {numbers(before, types)}"
    if after is None:
        seen = f"`{CALLER_BUFFERS}` is declared, but the reply lacks `inputs` or `values_at_end`"
        return Violation("buffers-not-reported", required, seen)
    return Violation(kind, required, f"they hold {numbers(after, types)}{first_difference(before, after)}")
