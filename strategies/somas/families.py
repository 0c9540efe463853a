"""The kinds of case of `somas`. In each, the case is a `Problem`, and is also the one request."""

from collections.abc import Callable
from dataclasses import replace

from ...oracle.data import Invalid
from ...oracle.somas.model import DOES_NOT_FIT, Problem
from ..family import Family
from ..operation import AnyOperation
from .dimensions import MAX_ORDER_PARTS, NODES, STREAMS, TENSORS, measure
from .generate.problems import SMALL, order_problems, problems, small_problems
from .notation import features, show
from .operations import ANCESTORS, MAY_SHARE, PLAN, STREAM_SUMMARY
from .rewrites import REWRITES
from .shrink.moves import size, smaller
from .shrink.recorded import smaller_recorded
from .validate import validate

PROBLEMS: Family[Problem] = Family(
    id="somas.problems",
    summary="A scheduled graph to plan.",
    operation=PLAN,
    case_type=Problem,
    examples=900,
    extra=2500,
    cases=problems,
    dimensions=PLAN.dimensions,
    validate=validate,
    size=size,
    smaller=smaller,
    show=show,
    features=features,
    rewrites=REWRITES,
    errors=(DOES_NOT_FIT,),
    smaller_recorded=smaller_recorded,
)


def _validate_small(problem: Problem) -> None:
    if len(problem.tensors) > SMALL or len(problem.nodes) > MAX_ORDER_PARTS:
        raise Invalid(f"a small problem has at most {SMALL} tensors and {MAX_ORDER_PARTS} nodes")
    validate(problem)


SMALL_PROBLEMS: Family[Problem] = replace(
    PROBLEMS,
    id="somas.small-problems",
    summary="A graph to plan that is small enough for z3 to find the least footprint.",
    examples=120,
    extra=100,
    cases=small_problems,
    dimensions=(),
    validate=_validate_small,
)


def _validate_for(operation: AnyOperation) -> Callable[[Problem], None]:
    def validate_order_problem(problem: Problem) -> None:
        if max(measure((NODES, TENSORS, STREAMS), problem).values()) > MAX_ORDER_PARTS:
            raise Invalid(f"{operation.name} takes at most {MAX_ORDER_PARTS} nodes, tensors and streams")
        validate(problem)
        if foreign := operation.beyond(problem, operation.full_support):
            raise Invalid(f"{operation.name} takes no problem with {', '.join(foreign)}")

    return validate_order_problem


def _order_family(id: str, summary: str, operation: AnyOperation) -> Family[Problem]:
    return Family(
        id=id,
        summary=summary,
        operation=operation,
        case_type=Problem,
        examples=200,
        extra=300,
        cases=order_problems,
        dimensions=operation.dimensions,
        validate=_validate_for(operation),
        size=size,
        smaller=smaller,
        show=show,
        features=features,
        rewrites=REWRITES,
    )


ANCESTRIES = _order_family("somas.ancestors", "A graph whose nodes' ancestors are asked for.", ANCESTORS)
SUMMARIES = _order_family("somas.summaries", "A graph whose per-stream summary is asked for.", STREAM_SUMMARY)
SHARING = _order_family("somas.sharing", "A graph whose may-share relation is asked for.", MAY_SHARE)
