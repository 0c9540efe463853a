"""An implementation under test: started on demand, greeted, asked, and started afresh after it breaks."""

import shlex
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol, Self

import msgspec

from ...oracle.operation import AnyOperation, Data, Error
from ..errors import NoVerdict
from ..text import one_line
from . import loading
from .child import KEPT_STDERR_BYTES, Broke, Child
from .guardian import Guardian
from .protocol import HELLO, Greeting, Hello, Reply, call_line, value_of
from .server import Server

GREETING_TIMEOUTS = 5
"""The greeting may take this many times as long as a reply."""


class Implementation(Data, frozen=True):
    """How to start it: as a Python adapter or as a command."""

    adapter: str = ""
    cmd: str = ""
    in_process: bool = False
    folder: str | None = None
    """Where to start it, if a settings file in another folder named it."""

    def flags(self) -> list[str]:
        return ["--cmd", self.cmd] if self.cmd else ["--adapter", self.adapter]

    def command(self) -> list[str]:
        return shlex.split(self.cmd) if self.cmd else [sys.executable, "-P", "-m", Server.__module__, self.adapter]

    def extra(self, method: str) -> Callable[..., Any] | None:
        """A method that a built-in adapter offers outside the protocol: `prepare` or `script`."""
        built_in = self.adapter.partition("/")[0] in loading.BUILT_IN
        return getattr(loading.load(self.adapter), method, None) if built_in else None


class Connection(Protocol):
    def exchange(self, line: bytes, timeout: float | None) -> bytes: ...
    def take_stderr(self) -> str: ...
    def close(self, grace: float = 0) -> None: ...


class _InProcess:
    """The same lines without a child, for a debugger. Nothing can time it out."""

    def __init__(self, name: str) -> None:
        self._server = Server(name)

    def exchange(self, line: bytes, timeout: float | None) -> bytes:
        return self._server.respond(line)

    def take_stderr(self) -> str:
        return ""

    def close(self, grace: float = 0) -> None:
        pass


class Client:
    def __init__(self, implementation: Implementation, timeout: float) -> None:
        self.implementation = implementation
        self.timeout = timeout
        self.on_exchange: Callable[[str, bytes], None] | None = None
        """Is shown each line, with ">" for one sent and "<" for one received."""
        self._guardian: Guardian | None = None
        self._connection: Connection | None = None
        self._greeting: Greeting | None = None
        self._next_id = 0
        self._slowest_reply = 0.0
        self._stderr = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def greeting(self) -> Greeting:
        return self._greeting or self._start()

    @property
    def hasty_timeout(self) -> float:
        """A time-out well above every reply so far, for where mistaking a slow reply for a hang does no harm."""
        return min(self.timeout, max(0.3, 5 * self._slowest_reply) if self._slowest_reply else 1.0)

    def ask(self, operation: AnyOperation, request: Any, hasty: bool = False) -> Any:
        """The result or the `Error`. Raises `Broke`, after which the next request starts a new process."""
        if self._connection is None:
            self._start()
        started = time.monotonic()
        reply = self._call(
            operation.name, request, operation.result_type, self.hasty_timeout if hasty else self.timeout
        )
        self._slowest_reply = max(self._slowest_reply, time.monotonic() - started)
        return reply

    def take_stderr(self) -> str:
        """The end of what the adapter has logged since the last call."""
        text, self._stderr = self._stderr + (self._connection.take_stderr() if self._connection else ""), ""
        return text[-KEPT_STDERR_BYTES:]

    def stop(self, grace: float = 0) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close(grace)
            self._stderr += connection.take_stderr()

    def close(self) -> None:
        try:
            self.stop(grace=1)
        finally:
            guardian, self._guardian = self._guardian, None
            if guardian:
                guardian.close()

    def _start(self) -> Greeting:
        if self.implementation.in_process:
            self._connection = _InProcess(self.implementation.adapter)
        else:
            self._guardian = self._guardian or Guardian()
            self._connection = Child(self.implementation.command(), self.implementation.folder, self._guardian)
        self._next_id = 0
        try:
            greeting = self._call(HELLO, Hello(), Greeting, GREETING_TIMEOUTS * self.timeout)
        except Broke as broke:
            raise NoVerdict(self._why_no_greeting(broke)) from None
        if isinstance(greeting, Error):
            self.stop()
            raise NoVerdict(f"the adapter refused the greeting: {one_line(greeting.message or greeting.kind)}")
        assert isinstance(greeting, Greeting)
        self._greeting = greeting
        return greeting

    def _why_no_greeting(self, broke: Broke) -> str:
        said = [one_line(line) for line in self.take_stderr().splitlines() if line.strip()][-3:]
        if said and broke.kind == "crash" and not self.implementation.cmd:
            return said[-1]  # Our own server says in one line why it could not load the adapter.
        hint = ". Does it flush stdout after each line?" if broke.kind == "hang" else ""
        name = one_line(self.implementation.flags()[1], 80)
        return "\n".join([f"{name} did not greet: {broke.seen}{hint}", *(f"  | {line}" for line in said)])

    def _call(self, operation: str, request: Any, result_type: type, timeout: float) -> Any:
        assert self._connection is not None
        id, self._next_id = self._next_id, self._next_id + 1
        sent = call_line(id, operation, request)
        try:
            if self.on_exchange:
                self.on_exchange(">", sent)
            received = self._connection.exchange(sent, timeout)
            if self.on_exchange:
                self.on_exchange("<", received)
            return _decode(received, id, result_type)
        except BaseException:
            self.stop()
            raise


@cache
def _decoder(result_type: Any) -> "msgspec.json.Decoder[Reply[Any]]":
    return msgspec.json.Decoder(Reply[result_type])


def _decode(line: bytes, id: int, result_type: type) -> Any:
    try:
        reply = _decoder(result_type).decode(line)
        if reply.id != id:
            raise msgspec.ValidationError(f"Expected the id {id}, got {reply.id}")
        return value_of(reply)
    except (ValueError, RecursionError) as error:
        raise Broke("malformed", f"{error}, in the line: {one_line(line.decode(errors='replace'), 160)}") from None
