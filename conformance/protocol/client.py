"""An implementation under test: started on demand, greeted, asked, and started afresh after it breaks."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Protocol, Self

import msgspec

from ...oracle.data import Error
from ...strategies.operation import AnyOperation
from ..common.errors import NoVerdict
from ..common.text import one_line
from .child import KEPT_STDERR_BYTES, Child, NoReply
from .greeting import read_greeting
from .guardian import Guardian
from .history import History
from .lines import HELLO, Greeting, Hello, Reply, call_line, value_of
from .server import Server

GREETING_TIMEOUTS = 5
"""The greeting may take this many times as long as a reply."""
SECONDS_TO_START, SECONDS_TO_END = 30, 5
"""An adapter has at least this long, however quick its replies must be."""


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

    def end(self, timeout: float) -> None:
        pass

    def close(self) -> None:
        pass


class Client:
    def __init__(self, implementation: Startable, timeout: float) -> None:
        self.implementation = implementation
        self.timeout = timeout
        self.on_exchange: Callable[[str, bytes], None] | None = None
        """Is shown each line, with ">" for one sent and "<" for one received."""
        self.history = History()
        """The cases that the latest process was sent."""
        self.ends_each_case = False
        """Whether each case gets a process of its own, whose ending is judged with it."""
        self.latest_reply = self.slowest_reply = self.seconds_to_greet = 0.0
        self._guardian: Guardian | None = None
        self._connection: Child | _InProcess | None = None
        self._greeting: Greeting | None = None
        self._next_id = 0
        self._stderr = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def greeting(self) -> Greeting:
        return self._greeting or self._start()

    @property
    def is_running(self) -> bool:
        return self._connection is not None

    @property
    def short_timeout(self) -> float:
        """A time-out well above every reply so far, for where mistaking a slow reply for a hang does no harm."""
        return min(self.timeout, max(0.3, 5 * self.slowest_reply) if self.slowest_reply else 1.0)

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
        self.latest_reply = time.monotonic() - started
        self.slowest_reply = max(self.slowest_reply, self.latest_reply)
        return reply

    def take_stderr(self) -> str:
        """The end of what the adapter has logged since the last call."""
        text, self._stderr = self._stderr + (self._connection.take_stderr() if self._connection else ""), ""
        return text[-KEPT_STDERR_BYTES:]

    def stop(self) -> None:
        """Kill the process. The next request starts another."""
        connection, self._connection = self._connection, None
        if connection:
            connection.close()
            self._stderr += connection.take_stderr()

    def end(self, seconds: float = 0) -> None:
        """End the process's input. Raises `NoReply` unless it exits cleanly; its last words are in `take_stderr`."""
        try:
            if self._connection:
                self._connection.end(seconds or max(SECONDS_TO_END, self.timeout or math.inf))
        finally:
            self.stop()

    @contextmanager
    def ending_each_case(self, wanted: bool = True) -> Iterator[None]:
        """For shrinking and replaying a bad ending."""
        before, self.ends_each_case = self.ends_each_case, wanted
        try:
            yield
        finally:
            self.ends_each_case = before

    def close(self) -> None:
        """Let the adapter go, without judging how it ends."""
        try:
            with suppress(NoReply):
                self.end(seconds=1)
        finally:
            guardian, self._guardian = self._guardian, None
            if guardian:
                guardian.close()

    def _start(self) -> Greeting:
        started = time.monotonic()
        if self.implementation.in_process:
            self._connection = _InProcess(self.implementation.server())
        else:
            self._guardian = self._guardian or Guardian()
            self._connection = Child(self.implementation.command(), self.implementation.folder, self._guardian)
        self._next_id, self.history = 0, History()
        try:
            wait = self.timeout and max(SECONDS_TO_START, GREETING_TIMEOUTS * self.timeout)
            greeting = self._call(HELLO, Hello(), dict[str, Any], wait)
        except NoReply as no_reply:
            raise NoVerdict(self._why_no_greeting(no_reply)) from None
        if isinstance(greeting, Error):
            self.stop()
            raise NoVerdict(f"the adapter refused the greeting: {one_line(greeting.message or greeting.kind)}")
        self._greeting, self.seconds_to_greet = read_greeting(greeting), time.monotonic() - started
        return self._greeting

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
