"""The Hypothesis strategies of programs with blocks."""

from ....oracle.programs.structured import StructuredRequest
from ...choices import Choices, composite
from ...operation import Support
from ...runtime import generate
from ...runtime.structured import to_request


@composite
def structured_requests(pick: Choices, support: Support) -> StructuredRequest:
    return to_request(generate.structured_requests.build(pick, support))
