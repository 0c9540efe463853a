"""What the properties need to know of a request, whether it has functions or blocks."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ...oracle.programs.interpreter import Answer
from ...oracle.programs.model import ROOT, Type, dtype_of, leaves
from ...oracle.programs.structured import StructuredRequest
from ...oracle.runtime.model import RunRequest
from ...strategies.blocks import notation, validate as blocks
from ...strategies.programs.notation import launch
from ...strategies.runtime.validate import expected
from . import walkthrough as walks
from .block_walkthrough import block_walkthrough

Request = RunRequest | StructuredRequest


def answers(request: Request) -> Sequence[Answer]:
    """The interpreter's, one for each step."""
    return expected(request).answers if isinstance(request, RunRequest) else blocks.run_of(request).expected


class Types(NamedTuple):
    inputs: Sequence[Type]
    results: Sequence[Type]
    weights: Sequence[Type]

    @property
    def gradients(self) -> list[Type]:
        return [type_ for type_ in (*self.inputs, *self.weights) if dtype_of(type_) == "float"]


def types_of(request: Request) -> Types:
    if isinstance(request, RunRequest):
        function = request.program.functions[ROOT]
        return Types(function.parameters, leaves(function.result), ["int"] * len(request.program.weights))
    root, types = request.functions[ROOT], request.functions[ROOT].types()
    return Types([each.type for each in root.parameters], [types[id] for id in root.results], request.types_of_weights)


def run_of(request: Request, step: int) -> str:
    """Such as `main(3)`, or `main(2) in step 2`. `step` counts from 0."""
    call = (
        launch(request.program, request.steps[step])
        if isinstance(request, RunRequest)
        else notation.launch(request, step)
    )
    return f"{call} in step {step + 1}" if len(request.steps) > 1 else call


def walkthrough(request: Request, step: int) -> tuple[str, ...]:
    """Lines for a violation's details: the right values of that step, in the order in which they are computed."""
    first = request.program.weights if isinstance(request, RunRequest) else request.weights
    weights = answers(request)[step - 1].weights if step else first
    if isinstance(request, RunRequest):
        return walks.walkthrough(replace(request.program, inputs=request.steps[step], weights=weights))
    return block_walkthrough(request, request.steps[step], weights)
