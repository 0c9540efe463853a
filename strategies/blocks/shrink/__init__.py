"""The size of a program with blocks, and its smaller variants."""

from collections.abc import Iterator

from msgspec.structs import replace

from ....oracle.programs.structured import StructuredRequest
from ...family import Size


def size(request: StructuredRequest) -> Size:
    return sum(1 for function in request.functions for _ in function.walk()), len(request.steps)


def smaller(request: StructuredRequest) -> Iterator[StructuredRequest]:
    yield replace(request, steps=request.steps[:-1])
