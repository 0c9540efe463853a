"""The lines of the adapter protocol (docs/protocol.md)."""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import msgspec

from ...oracle.data import Data, Error
from ...strategies.operation import Support

VERSION = 1
HELLO = "hello"
MAX_LINE_BYTES = 64 << 20

Body = TypeVar("Body")


class Hello(Data, frozen=True):
    """The request of the operation `hello`, which always comes first."""

    protocol: int = VERSION


class Greeting(Data, frozen=True):
    """The result of `hello`."""

    name: str
    """What reports call this implementation."""
    operations: dict[str, Support]
    """The operations it offers, by name."""


class Call(Data, Generic[Body], frozen=True, omit_defaults=True):
    """A line that anfcheck sends."""

    id: int
    operation: str
    request: Body
    switch: str = ""
    """One of the switches that the adapter declared: that part is turned off for this request."""


class Answer(Data, Generic[Body], frozen=True, omit_defaults=True):
    """A result or an error. Stored outcomes are lists of these."""

    result: Body | None = None
    error: Error | None = None


class Reply(Data, Generic[Body], frozen=True, omit_defaults=True):
    """A line that the adapter sends: the id of the request, with exactly one of `result` and `error`."""

    id: int
    result: Body | None = None
    error: Error | None = None


def value_of(answer: Answer[Body] | Reply[Body]) -> Body | Error:
    if answer.error is None and answer.result is not None:
        return answer.result
    if answer.error is not None and answer.result is None:
        return answer.error
    raise msgspec.ValidationError("Expected exactly one of `result` and `error`")


def answer(value: Any) -> Answer[Any]:
    return Answer(error=value) if isinstance(value, Error) else Answer(result=value)


def call_line(id: int, operation: str, request: Any, switch: str = "") -> bytes:
    return msgspec.json.encode(Call(id, operation, request, switch)) + b"\n"


def opening_lines(
    operation: str, requests: list[Any], earlier: Iterable[tuple[str, Any]] = (), switch: str = ""
) -> bytes:
    """What a freshly started adapter is sent for one case, after any earlier requests with their operations."""
    asked = [*((name, request, "") for name, request in earlier), *((operation, one, switch) for one in requests)]
    calls = (call_line(id, *call) for id, call in enumerate(asked, start=1))
    return call_line(0, HELLO, Hello()) + b"".join(calls)
