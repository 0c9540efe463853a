"""anfcheck as a library: a planner under a plain `@given`. Run it with `pytest test_stacking_planner.py`."""

from itertools import accumulate

from hypothesis import given

from anfcheck.api import somas

planner = somas.plan.within(features=["streams", "events"])


def plan(problem: somas.Problem) -> somas.Plan:
    """Put each tensor on top of the last."""
    *offsets, top = accumulate((tensor.size for tensor in problem.tensors), initial=0)
    return somas.Plan(tuple(offsets), footprint=top)


@given(planner.cases())
def test_the_plan_is_legal(problem: somas.Problem) -> None:
    planner.assert_conforms(problem, plan(problem))


@given(planner.cases())
def test_the_oracle_needs_no_more_memory(problem: somas.Problem) -> None:
    reference = planner.oracle(problem)
    assert isinstance(reference, somas.Plan)
    assert reference.footprint <= plan(problem).footprint
