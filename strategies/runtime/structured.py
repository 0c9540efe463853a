"""A program with functions in the form with blocks."""

from ...oracle.programs.structured import StructuredRequest
from ...oracle.runtime.model import RunRequest
from ..programs.structure import structured


def to_request(case: RunRequest) -> StructuredRequest:
    return StructuredRequest(structured(case.program), case.steps, case.program.weights)
