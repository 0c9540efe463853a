"""An implementation under test: started on demand, greeted, asked, and started afresh after it breaks."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any, Protocol, Self

import msgspec

from ...oracle.data import Error
from ...strategies.operation import AnyOperation
from ..common.errors import NoVerdict
from ..common.text import one_line
from .child import KEPT_STDERR_BYTES, Child, NoReply
from .guardian import Guardian
from .history import History
from .lines import HELLO, Greeting, Hello, Reply, call_line, value_of
from .server import Server

GREETING_TIMEOUTS = 5
"""The greeting may take this many times as long as a reply."""


class Startable(Protocol):
    """How to start an adapter: as a child process, or as an object in ours."""

    @property
    def cmd(self) -> str: ...
    @property
    def in_process(self) -> bool: ...
    @property
    def folder(self) -> str | None: ...
    def command(self) -> list[str]: ...
    def server(self) -> Server: ...


class Connection(Protocol):
    def exchange(self, line: bytes, timeout: float | None) -> bytes: ...
    def take_stderr(self) -> str: ...
    def close(self, grace: float = 0) -> str: ...


class _InProcess:
    """The same lines without a child, for a debugger. Nothing can time it out."""

    def __init__(self, server: Server) -> None:
        self._server = server

    def exchange(self, line: bytes, timeout: float | None) -> bytes:
        try:
            return self._server.respond(line)
        except SystemExit as error:
            raise NoReply(
                "crash", f"the adapter called sys.exit({'' if error.code is None else repr(error.code)})"
            ) from None

    def take_stderr(self) -> str:
        return ""

    def close(self, grace: float = 0) -> str:
        return ""


class Client:
    def __init__(self, implementation: Startable, timeout: float) -> None:
        self.implementation = implementation
        self.timeout = timeout
        self.on_exchange: Callable[[str, bytes], None] | None = None
        """Is shown each line, with ">" for one sent and "<" for one received."""
        self.history = History()
        """The cases that the latest process was sent."""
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
    def short_timeout(self) -> float:
        """A time-out well above every reply so far, for where mistaking a slow reply for a hang does no harm."""
        return min(self.timeout, max(0.3, 5 * self._slowest_reply) if self._slowest_reply else 1.0)

    def ask(
        self,
        operation: AnyOperation,
        request: Any,
        short_wait: bool = False,
        timeout: float | None = None,
        switch: str = "",
    ) -> Any:
        """The result or the `Error`. Raises `NoReply`, after which the next request starts a new process."""
        if self._connection is None:
            self._start()
        started = time.monotonic()
        wait = self.short_timeout if short_wait else timeout or self.timeout
        reply = self._call(operation.name, request, operation.result_type, wait, switch)
        self._slowest_reply = max(self._slowest_reply, time.monotonic() - started)
        return reply

    def take_stderr(self) -> str:
        """The end of what the adapter has logged since the last call."""
        text, self._stderr = self._stderr + (self._connection.take_stderr() if self._connection else ""), ""
        return text[-KEPT_STDERR_BYTES:]

    def stop(self, grace: float = 0) -> str:
        connection, self._connection = self._connection, None
        if connection is None:
            return ""
        ending = connection.close(grace)
        self._stderr += connection.take_stderr()
        return ending

    def close(self, grace: float = 1) -> str:
        """End the adapter's input. Returns how it ended, if that was badly; its last words are in `take_stderr`."""
        try:
            return self.stop(grace)
        finally:
            guardian, self._guardian = self._guardian, None
            if guardian:
                guardian.close()

    def _start(self) -> Greeting:
        if self.implementation.in_process:
            self._connection = _InProcess(self.implementation.server())
        else:
            self._guardian = self._guardian or Guardian()
            self._connection = Child(self.implementation.command(), self.implementation.folder, self._guardian)
        self._next_id, self.history = 0, History()
        try:
            greeting = self._call(HELLO, Hello(), Greeting, GREETING_TIMEOUTS * self.timeout)
        except NoReply as no_reply:
            raise NoVerdict(self._why_no_greeting(no_reply)) from None
        if isinstance(greeting, Error):
            self.stop()
            raise NoVerdict(f"the adapter refused the greeting: {one_line(greeting.message or greeting.kind)}")
        assert isinstance(greeting, Greeting)
        self._greeting = greeting
        return greeting

    def _why_no_greeting(self, no_reply: NoReply) -> str:
        said = [one_line(line) for line in self.take_stderr().splitlines() if line.strip()][-3:]
        if said and no_reply.kind == "crash" and not self.implementation.cmd:
            return said[-1]  # Our own server says in one line why it could not load the adapter.
        hint = ". Does it flush stdout after each line?" if no_reply.kind == "hang" else ""
        name = one_line(self.implementation.cmd or self.implementation.command()[-1], 80)
        return "\n".join([f"{name} did not greet: {no_reply.seen}{hint}", *(f"  | {line}" for line in said)])

    def _call(self, operation: str, request: Any, result_type: type, timeout: float, switch: str = "") -> Any:
        assert self._connection is not None
        id, self._next_id = self._next_id, self._next_id + 1
        sent = call_line(id, operation, request, switch)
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
        hint = "" if line.lstrip().startswith(b"{") else " (logs belong on stderr)"
        raise NoReply(
            "malformed", f"{error}, in the line{hint}: {one_line(line.decode(errors='replace'), 160)}"
        ) from None
