"""The families of the component `labels`."""

from collections.abc import Iterator
from dataclasses import replace

from ...oracle.labels.assign import MALFORMED
from ...oracle.labels.graphs import LabelRequest
from ...oracle.programs.model import Program
from ..family import Family, Outcome
from ..operation import Support
from ..programs import notation as source, rewrites as program_rewrites, traits
from ..programs.shrink import moves as shrinking
from . import dimensions, facts, generate, notation, programs, rewrites, shrink, validate
from .inputs import branches_taken
from .operations import ASSIGN_LABELS, LOWER, lower_request

GRAPHS: Family[LabelRequest] = Family(
    id="labels.graphs",
    summary="Well-formed graphs with shared and cyclic children, and one run on each root.",
    operation=ASSIGN_LABELS,
    case_type=LabelRequest,
    examples=300,
    extra=400,
    cases=generate.well_formed_requests,
    dimensions=dimensions.WELL_FORMED_DIMENSIONS,
    validate=validate.validate_well_formed,
    size=shrink.size,
    smaller=shrink.smaller,
    show=notation.show,
    features=facts.features,
    rewrites=rewrites.REWRITES,
)

IRREGULAR = replace(
    GRAPHS,
    id="labels.irregular",
    summary="Second runs, roots that share graphs, ops that are labelled already, and odd jumps. An error is allowed.",
    examples=200,
    extra=250,
    cases=generate.irregular_requests,
    dimensions=(
        *(replace(each, cases=2) for each in dimensions.WELL_FORMED_DIMENSIONS),
        dimensions.RUNS,
        dimensions.GIVEN_ID,
    ),
    validate=validate.validate_irregular,
    errors=(MALFORMED,),
)

_BEFORE_AN_ERROR = (
    dimensions.DEPTH, dimensions.CHILDREN, dimensions.ORDER_LENGTH, dimensions.LABELS, dimensions.SWITCH_WIDTH
)  # fmt: skip

MALFORMED_GRAPHS = replace(
    GRAPHS,
    id="labels.malformed",
    summary="Graphs on which the pass must fail.",
    examples=80,
    extra=100,
    cases=generate.malformed_requests,
    dimensions=tuple(replace(each, reach=256, cases=6) for each in _BEFORE_AN_ERROR),
    validate=validate.validate_malformed,
    errors=(MALFORMED,),
)


class _Programs(Family[Program]):
    """The request withholds the inputs, so only the case tells how deep a run goes. And one feature narrows."""

    def extent(self, case: Program) -> dict[str, int]:
        reached = programs.measure(case)
        return {dimension.name: reached[dimension.limit] for dimension in self.operation.dimensions}

    def beyond(self, case: Program, support: Support) -> list[str]:
        found = set(super().beyond(case, Support(support.features)))
        if support.limits:
            reached = programs.measure(case)
            found.update(limit for limit, bound in support.limits.items() if reached.get(limit, 0) > bound)
        if support.has(programs.LABEL_LIMIT) and not programs.fits_a_device(case):
            found.add(programs.LABEL_LIMIT)
        return sorted(found)


def _branch_counts(program: Program, outcome: Outcome) -> Iterator[str]:
    return ("branches taken" if taken else "branches not taken" for taken in branches_taken(program))


PROGRAMS: Family[Program] = _Programs(
    id="labels.programs",
    summary="First-order recursive programs, to be lowered and then run on the label machine.",
    operation=LOWER,
    case_type=Program,
    examples=380,
    extra=170,
    cases=programs.first_order_programs,
    dimensions=programs.DIMENSIONS,
    counts=_branch_counts,
    validate=validate.validate_program,
    size=shrinking.size,
    smaller=shrinking.smaller,
    rewrites=program_rewrites.REWRITES,
    show=source.show,
    features=traits.features,
    requests=lambda program: (lower_request(program),),
)
