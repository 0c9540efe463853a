"""A property of one's own: `anfcheck run --adapter oracle --properties house_rules.py --only 'somas.house-*'`."""

from anfcheck.api import Violation, somas


@somas.plan.property("somas.house-first-tensor-at-zero")
def first_tensor_at_zero(problem: somas.Problem, plan: somas.Plan) -> Violation | None:
    """Our loader expects tensor 0 at the start of the arena."""
    if plan.offsets and plan.offsets[0]:
        return Violation("moved", required="tensor 0 at offset 0", seen=f"offset {plan.offsets[0]}")
    return None
