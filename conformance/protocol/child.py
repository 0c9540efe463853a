"""A child process with which we exchange one line at a time, whatever it does."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Sequence

from ..common.errors import NoVerdict
from ..common.text import one_line
from .guardian import Guardian, kill_group
from .lines import MAX_LINE_BYTES

KEPT_STDERR_BYTES = 1 << 16
_FLOOD_BYTES = 1 << 20
"""An unfinished line of this length, when time runs out, is a flood and not a hang."""
_GLANCE_SECONDS = 0.1
"""How often to look whether the child is dead. Its pipes do not say so while a grandchild holds them."""
_PAUSE_SECONDS = 0.5
"""Of a longer time between two looks only this much counts, since we were stopped, as by Ctrl-Z, and the child may
have been waiting for us to read."""
_BAD_ENDING = "bad-ending:"


class NoReply(Exception):
    """The adapter gave no usable reply, or did not end cleanly."""

    def __init__(self, kind: str, seen: str) -> None:
        super().__init__(seen)
        self.kind = kind
        self.seen = seen


def is_bad_ending(kind: str) -> bool:
    return kind.startswith(_BAD_ENDING)


def _hint(program: str, folder: str | None, error: OSError) -> str:
    """What to do about a program that does not start."""
    is_here = os.path.isfile(os.path.join(folder or ".", program))
    if not is_here and "=" in program:
        return f"; no shell runs the command, so write `env {program} ...`"
    if is_here and "/" not in program:
        return f"; for the file in this folder, write ./{program}"
    if is_here and isinstance(error, PermissionError):
        return "; make it executable, or put its interpreter before it"
    if is_here:  # The system also says "No such file" when it is a script's interpreter that is missing.
        return "; if it is a script, check its #! line and its line ends"
    return f" (looked for from {folder}, the folder of pyproject.toml)" if folder else ""


class Child:
    def __init__(self, command: Sequence[str], folder: str | None, guardian: Guardian) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                bufsize=0,
                cwd=folder,
                env=guardian.environment,
                start_new_session=True,
            )
        except OSError as error:
            raise NoVerdict(f"cannot start {command[0]}: {error.strerror}{_hint(command[0], folder, error)}") from None
        self._guardian = guardian
        guardian.watch(self._process.pid)
        self._pipes = [pipe for pipe in (self._process.stdin, self._process.stdout, self._process.stderr) if pipe]
        self._stdin, self._stdout, self._stderr = (pipe.fileno() for pipe in self._pipes)
        self._poll = select.poll()
        for descriptor in (self._stdin, self._stdout, self._stderr):
            os.set_blocking(descriptor, False)
        self._poll.register(self._stdout, select.POLLIN)
        self._poll.register(self._stderr, select.POLLIN)
        self._log = bytearray()

    def exchange(self, line: bytes, timeout: float | None) -> bytes:
        """Send a line and return the line that answers it."""
        waited, looked = 0.0, time.monotonic()
        unsent = self._write(memoryview(line))
        reply = bytearray()
        while True:
            ready = dict(self._poll.poll(1 if unsent else _GLANCE_SECONDS * 1000))
            if unsent:
                unsent = self._write(unsent)
            if self._stderr in ready:
                self._read_stderr()
            if self._stdout in ready:
                chunk = os.read(self._stdout, 1 << 16)
                if not chunk:
                    raise NoReply("crash", self._how_it_ended())
                reply += chunk
                if b"\n" in chunk:
                    return self._single_line(reply)
                if len(reply) > MAX_LINE_BYTES:
                    raise NoReply("flood", f"more than {MAX_LINE_BYTES >> 20} MiB of output without a line end")
            elif self._process.poll() is not None and not select.select([self._stdout], [], [], 0)[0]:
                raise NoReply("crash", self._how_it_ended())
            now = time.monotonic()
            waited, looked = waited + min(now - looked, _PAUSE_SECONDS), now
            if timeout and waited > timeout:
                partial = f", only {len(reply):,} bytes without a line end" if reply else ""
                kind = "flood" if len(reply) > _FLOOD_BYTES else "hang"
                raise NoReply(kind, f"no reply within {timeout:g} s{partial}")

    def take_stderr(self) -> str:
        """The end of what the child has logged since the last call."""
        text = self._log.decode(errors="replace")
        self._log.clear()
        return text

    def end(self, timeout: float) -> None:
        """End the child's input, and wait for it to exit cleanly. One that a sanitizer finds a leak in does not."""
        self._pipes[0].close()
        deadline = time.monotonic() + timeout
        while (code := self._process.poll()) is None:
            if time.monotonic() > deadline:
                raise NoReply(f"{_BAD_ENDING}never", f"the adapter still ran {timeout:g} s after the end of its input")
            with contextlib.suppress(BlockingIOError):
                os.read(self._stdout, 1 << 16)
            if not self._read_stderr():
                time.sleep(0.005)
        if code:
            how = f"signal-{-code}" if code < 0 else f"code-{code}"
            raise NoReply(f"{_BAD_ENDING}{how}", f"at the end of its input, {self._how_it_ended()}")

    def close(self) -> None:
        """Kill the child's whole process group."""
        kill_group(self._process.pid)
        self._process.wait()
        self._guardian.watch(0)
        self._read_stderr()
        for pipe in self._pipes:
            pipe.close()

    def _write(self, data: memoryview) -> memoryview:
        try:
            return data[os.write(self._stdin, data) :]
        except BlockingIOError:
            return data
        except BrokenPipeError:
            return data[:0]

    def _read_stderr(self) -> bool:
        """Whether there was anything to read."""
        chunk = b""
        with contextlib.suppress(BlockingIOError, KeyError):
            chunk = os.read(self._stderr, 1 << 16)
            self._log += chunk
            del self._log[:-KEPT_STDERR_BYTES]
            if not chunk:
                self._poll.unregister(self._stderr)
        return bool(chunk)

    @staticmethod
    def _single_line(output: bytearray) -> bytes:
        line, _, rest = bytes(output).partition(b"\n")
        if rest.strip():
            shown = one_line(output.decode(errors="replace"), 120)
            raise NoReply("malformed", f"more than one line on stdout (logs belong on stderr): {shown}")
        return line

    def _how_it_ended(self) -> str:
        try:
            code = self._process.wait(1)
        except subprocess.TimeoutExpired:
            return "the adapter closed its stdout"
        if code < 0:
            return f"the adapter was killed by signal {-code} ({signal.strsignal(-code)})"
        return f"the adapter exited with code {code}"
