"""A program with functions in the form with blocks."""

from ...oracle.data import Invalid
from ...oracle.programs.structured import StructuredRequest
from ...oracle.runtime.model import RunRequest
from ..programs.structure import structured


def to_request(case: RunRequest) -> StructuredRequest:
    if case.schedule or case.trace or case.delivery != "mailbox":
        raise Invalid("a structured request has no schedule, no delivery and no trace")
    return StructuredRequest(structured(case.program), case.steps, case.program.weights)
