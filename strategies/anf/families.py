"""The families of `anf`."""

from collections.abc import Iterator
from dataclasses import replace

from ...oracle.anf.calls import Answers, Script
from ..family import Family, Outcome
from .dimensions import DIMENSIONS
from .features import needs
from .generate.programs import program_scripts
from .generate.scripts import scripts
from .notation import show
from .operations import ANF
from .rewrites import REWRITES
from .shrink.moves import size, smaller
from .signatures import SIGNATURES
from .validate import validate


def _counts(script: Script, outcome: Outcome) -> Iterator[str]:
    """Each call under its function's name; and again under `NAME: true`, `NAME: false` or `NAME: error`."""
    if isinstance(reply := outcome[0], Answers):
        for call, answer in zip(script.calls, reply.answers, strict=False):
            yield call.function
            if answer.failed:
                yield f"{call.function}: error"
            elif SIGNATURES[call.function].result == "bool" and isinstance(answer.value, bool):
                yield f"{call.function}: {str(answer.value).lower()}"


CALLS = Family(
    id="anf.calls",
    summary="A module, and calls of the declared functions on it, mutations and failing calls included.",
    operation=ANF,
    case_type=Script,
    examples=1900,
    extra=2000,
    cases=scripts,
    dimensions=DIMENSIONS,
    validate=validate,
    size=size,
    smaller=smaller,
    show=show,
    features=lambda script: sorted(needs(script)),
    rewrites=REWRITES,
    counts=_counts,
)

PROGRAMS = replace(
    CALLS,
    id="anf.programs",
    summary="The graphs of a recursive program, and queries about its calls, switches, tuples and monads.",
    examples=40,
    extra=100,
    cases=program_scripts,
    dimensions=(),
    needs=("subgraphs", "indirect_calls"),
)
