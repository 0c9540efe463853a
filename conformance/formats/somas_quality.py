"""How good a memory plan is, apart from whether it is legal (SOM-22, SOM-23)."""

from dataclasses import replace

from ...oracle.somas.model import Plan, Problem
from ...oracle.somas.planner import lower_bound
from .artefact import Artefact


def quality(problem: Problem, plan: Plan) -> str:
    bound = lower_bound(problem)
    ratio = f" ({plan.footprint / bound:.2f} times)" if bound and abs(plan.footprint) < 1 << 64 else ""
    return f"footprint {plan.footprint:,} bytes, lower bound {bound:,}{ratio}"


def with_quality(artefact: Artefact) -> Artefact:
    """The artefact, with the quality of its memory plan as the first note, if it holds one."""
    match artefact.case, artefact.outcome:
        case Problem() as problem, [Plan() as plan]:
            return replace(artefact, notes=(quality(problem, plan), *artefact.notes))
    return artefact
