"""What variants declare that take less than everything."""

from anfcheck.strategies.operation import AnyOperation, Support
from anfcheck.strategies.runtime.operations import RUN_PROGRAM
from anfcheck.strategies.somas.operations import PLAN


def without(operation: AnyOperation, *features: str) -> Support:
    assert set(features) <= set(operation.features)
    return Support(tuple(name for name in operation.features if name not in features))


PLAIN_PROBLEMS = without(PLAN, "overwrites", "views", "arenas", "branches", "loops", "explicit-waits")
"""One arena, no control flow, and no tensor that lies in another."""
SCALAR_PROGRAMS = without(RUN_PROGRAM, "tensor", "dynamic-slice", "constant-input")
