"""The kinds of case for a stack actor. Each case is one request; some families derive more requests from it."""

from collections.abc import Iterator
from dataclasses import replace

from ...oracle.stack.model import BranchMessage, Partial, PartialMessage, StackRequest, WeightUpdate
from ..dimensions import Dimension
from ..family import Family, Outcome
from .dimensions import CONTROL_GROUPS, DATA_ARROWS, DEPTH, DIMENSIONS, MAGNITUDES, NESTING, PARTS, SLOTS, STEPS
from .generate.flaws import doubtful_configurations, malformed_requests
from .generate.sequences import interleavings, sequences, well_formed_sequences
from .nesting import alone, reordered, step_ids
from .notation import show
from .operations import STACK, needs
from .prediction import predict
from .rewrites import ACTOR_REWRITES, REWRITES
from .shrink.moves import configuration_size, size, smaller
from .validate import carried, validate_configuration, validate_malformed, validate_sequence, validate_well_formed


def features(request: StackRequest) -> Iterator[str]:
    yield from needs(request)
    if any(len(senders) > 1 for senders in request.config.control_groups):
        yield "shared-group"
    if WeightUpdate in map(type, request.messages):
        yield "weight-update"
    partials = [message for message in request.messages if type(message) is PartialMessage]
    if any(isinstance(argument, Partial) for message in partials for argument in message.partial.arguments):
        yield "nested-partial"
    if any(message.then_cleared for message in partials):
        yield "cleared-partial"
    if any(type(message) is BranchMessage and message.id == 0 for message in request.messages):
        yield "branch-id-0"
    used = list(carried(request))
    if len(set(used)) < len(used):
        yield "repeated-tensor"
    if request.messages:
        prediction = predict(request)
        deepest = max((due.depth for due in prediction.due.values()), default=0)
        yield from (f"depth-{depth}" for depth in (2, 3) if deepest >= depth)
        if prediction.stuck:
            yield "surplus"
        if prediction.flaw:
            yield prediction.flaw.kind


def counts(request: StackRequest, outcome: Outcome) -> Iterator[str]:
    for due in predict(request).due.values():
        yield f"firings with {due.depth if due.depth < 3 else '3 or more'} branch ids held"


def _stretching(cases: int, *dimensions: Dimension) -> tuple[Dimension, ...]:
    return tuple(replace(dimension, cases=cases) for dimension in dimensions)


SEQUENCE = Family(
    id="stack.sequence",
    summary="Nested activations in one step or several; in about half of the steps, messages are moved, lost or added.",
    operation=STACK,
    case_type=StackRequest,
    examples=1000,
    extra=1400,
    cases=sequences,
    dimensions=DIMENSIONS,
    validate=validate_sequence,
    size=size,
    smaller=smaller,
    show=show,
    features=features,
    rewrites=REWRITES,
    counts=counts,
)

REORDERING = replace(
    SEQUENCE,
    id="stack.reordering",
    summary="A well-formed sequence, and the same with the messages of each group of STK-18 in reverse order.",
    examples=60,
    extra=150,
    cases=well_formed_sequences,
    dimensions=_stretching(2, DEPTH, CONTROL_GROUPS, PARTS["stacked data"], PARTS["direct data"]),
    validate=validate_well_formed,
    requests=lambda case: (case, reordered(case)),
    counts=None,
)

INTERLEAVING = replace(
    SEQUENCE,
    id="stack.interleaving",
    summary="The messages of several steps together, and then each step's alone.",
    examples=90,
    extra=150,
    cases=interleavings,
    dimensions=(*_stretching(2, DEPTH, STEPS), *_stretching(8, MAGNITUDES["step_id"])),
    requests=lambda case: (case, *(alone(case, step) for step in step_ids(case))),
    needs=("steps",),
    counts=None,
)

INIT = replace(
    SEQUENCE,
    id="stack.init",
    summary="A configuration without messages, which is sound or which Init must refuse.",
    examples=100,
    extra=150,
    cases=doubtful_configurations,
    dimensions=_stretching(24, SLOTS, PARTS["weight"], PARTS["local tensor"], DATA_ARROWS),
    validate=validate_configuration,
    size=configuration_size,
    rewrites=ACTOR_REWRITES,
    needs=("errors",),
    errors=("init",),
    counts=None,
)

MALFORMED = replace(
    SEQUENCE,
    id="stack.malformed",
    summary="A configuration or a sequence with one flaw, such as a null tensor or two inputs for one slot.",
    examples=200,
    extra=400,
    cases=malformed_requests,
    dimensions=(
        *_stretching(6, DEPTH, STEPS),
        *_stretching(24, PARTS["direct data"], PARTS["direct partial"], PARTS["weight"]),
        *_stretching(48, NESTING, MAGNITUDES["tensor_id"]),
    ),
    validate=validate_malformed,
    needs=("errors",),
    errors=("init",),
    counts=None,
)
