"""The families of the `runtime` component. A case is one request."""

from dataclasses import replace as family_with

from ...oracle.programs.structured import StructuredRequest
from ...oracle.runtime.model import RunRequest
from ..blocks import (
    features as block_features,
    notation as block_notation,
    shrink as block_shrink,
    validate as block_validate,
)
from ..blocks.generate import OPENING, coverage, structured_requests
from ..blocks.rewrites import REWRITES as BLOCK_REWRITES
from ..family import Family
from ..programs import traits
from ..programs.dimensions import DEPTH, DIMENSIONS, LIVE_VALUES, STEPS
from .generate import requests, scheduled_requests
from .notation import show
from .operations import RUN_PROGRAM, RUN_STRUCTURED, SCHEDULE_LENGTH, runtime_needs
from .rewrites import REWRITES, without_spelling
from .shrink import size, smaller
from .validate import validate


def features(request: RunRequest) -> list[str]:
    """A trace changes nothing that the runtime does, so it is not among them."""
    return [*traits.features(request.program), *(name for name in runtime_needs(request) if name != "trace")]


PROGRAMS = Family(
    id="runtime.programs",
    summary="A program, mostly recursive, run for one or more steps in whatever order the runtime likes.",
    operation=RUN_PROGRAM,
    case_type=RunRequest,
    examples=200,
    extra=250,
    cases=requests,
    dimensions=(*DIMENSIONS, STEPS),
    validate=validate,
    size=size,
    smaller=smaller,
    show=show,
    features=features,
    rewrites=REWRITES,
)

SCHEDULES = family_with(
    PROGRAMS,
    id="runtime.schedules",
    summary="A recursive program under a skewed, PCT or repeating schedule, at times with pairwise delivery.",
    examples=130,
    extra=260,
    cases=scheduled_requests,
    dimensions=(SCHEDULE_LENGTH, family_with(DEPTH, reach=64, cases=2), family_with(LIVE_VALUES, reach=64, cases=2)),
    needs=("schedule",),
)

STRUCTURED = Family(
    id="runtime.structured",
    summary="A program with blocks: `if`s, loops and calls on scalars and tensors, run for several steps.",
    operation=RUN_STRUCTURED,
    case_type=StructuredRequest,
    examples=40,
    extra=230,
    opening=OPENING,
    cases=structured_requests,
    coverage=coverage,
    dimensions=RUN_STRUCTURED.dimensions,
    validate=block_validate.validate,
    size=block_shrink.size,
    smaller=block_shrink.smaller,
    narrowed=block_shrink.narrowed,
    rewrites=BLOCK_REWRITES,
    show=block_notation.show,
    features=block_features.features,
    without_spelling=without_spelling,
)
