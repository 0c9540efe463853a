"""A program with blocks as people read it."""

from ...oracle.programs.structured import StructuredRequest


def show(request: StructuredRequest) -> str:
    return repr(request)
