"""The running of programs as a library."""

from ..conformance.formats.to_blocks import to_blocks
from ..oracle.programs.model import Tensor as Tensor
from ..oracle.programs.structured import (
    Block as Block,
    Instruction as Instruction,
    StructuredRequest as StructuredRequest,
    Value as Value,
)
from ..oracle.runtime.model import RunRequest as RunRequest, RunResult as RunResult, StepResult as StepResult
from ..strategies.runtime import families
from .subject import Subject

run_program: Subject[RunRequest, RunResult] = Subject(families.PROGRAMS)
run_structured: Subject[StructuredRequest, RunResult] = Subject(families.STRUCTURED)


def structured(case: RunRequest | StructuredRequest) -> StructuredRequest:
    """A case of either operation, in the form with blocks. Raises `ValueError` if it passes functions as values."""
    return case if isinstance(case, StructuredRequest) else to_blocks(case)
