"""The process that runs programs on a compiler, and how a hang is told from a slow run."""

import os
import select
import shutil
import signal
import subprocess
import tempfile
import weakref
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
import psutil

from ....oracle.data import Data
from ....oracle.runtime.model import Elements
from ...common.errors import NoVerdict
from ...protocol.guardian import SCRATCH
from . import worker

AWAKE_SAMPLE_SECONDS = 0.04
ASLEEP_SAMPLE_SECONDS = 0.01
SECONDS_TO_RAISE = 10
PROGRAMS_PER_CHILD = 200
"""A compiler keeps some memory for each program: MindSpore, about a megabyte."""


@dataclass(frozen=True)
class Watch:
    """When to give up on a program. None of this is wall-clock time, so a busy machine causes no false alarm."""

    compile_cpu_seconds: float = 20
    run_cpu_seconds: float = 5
    asleep_seconds: float = 2
    """A run hangs once every thread has been asleep, and the log silent, at each sample for this long. On a busy
    machine a thread that has work to do is runnable, not asleep."""
    compiles_in_first_call: bool = False
    """The first step counts as compiling, for its limit and for the kind of an error."""
    run_starts: str = ""
    """Or, more exactly: what such a compiler writes to stderr once compiling is over."""
    log_switches: Mapping[str, str] = field(default_factory=dict)
    """Environment variables for the compiler, such as those that make it log what the adapter reads."""
    traces_crashes: bool = True
    """Whether to log the native stack at a fault such as SIGSEGV, so that the kind can say where it was."""
    run_fails: str = ""
    """What the compiler writes to stderr when a run has failed, if it then sleeps before it raises the error."""


class Call(Data, frozen=True):
    """A call of the compiled program, and which buffers to read again."""

    arguments: list[Any]
    dtypes: list[str]
    inputs: bool = False
    """Whether to read the inputs after the call."""
    keep: int = 0
    """How many of the outputs to keep. The last step reads those of every step."""
    last: bool = False


Array = tuple[tuple[int, ...], Elements]
"""A shape, and the elements in row-major order."""


class Report(Data, frozen=True):
    """A line from the worker; or `asleep` or `busy`, when it gave none."""

    event: Literal["ready", "step", "raised", "ended", "asleep", "busy"]
    number: int = 0
    """With `ready`, the child's process id; with `ended`, its exit status, or its signal negated."""
    text: str = ""
    traceback: str = ""
    outputs: tuple[Array, ...] = ()
    inputs: tuple[Array, ...] = ()
    at_end: tuple[tuple[Array, ...], ...] = ()


class Process:
    def __init__(self, python: str, imports: str, watch: Watch) -> None:
        self._watch = watch
        self.folder = Path(tempfile.mkdtemp(prefix="anfcheck-compiler-", dir=os.environ.get(SCRATCH)))
        self._log = self.folder / "log"
        with self._log.open("ab") as log:
            self._parent = subprocess.Popen(
                [python, worker.__file__, msgspec.json.encode([imports, watch.traces_crashes]).decode()],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.folder,
                # What a compiler leaves behind when it crashes goes with the folder.
                env={**os.environ, "TMPDIR": str(self.folder), **watch.log_switches},
            )
        self.close = weakref.finalize(self, _clean_up, self._parent, self.folder)
        assert self._parent.stdin and self._parent.stdout
        self._requests, self._replies = self._parent.stdin, self._parent.stdout
        self._unread = b""
        self._serial = self._programs = 0
        self._compiled, self._searched = False, 0
        self._source: Path | None = None
        self._unsent = ""
        self._child = psutil.Process(self._read().number)

    def load(self, source: str) -> None:
        """The script for the steps that follow. The first of them compiles it."""
        if self._programs >= PROGRAMS_PER_CHILD:
            self.restart()
        if self._source:
            self._source.unlink()
        self._serial, self._programs = self._serial + 1, self._programs + 1
        self._source = self.folder / f"program{self._serial}.py"  # Some compilers read it, and cache by name.
        self._source.write_text(source, encoding="utf-8")
        os.truncate(self._log, 0)
        self._compiled, self._searched, self._unsent = False, 0, str(self._source)

    def step(self, step: Call) -> Report:
        """After any report but `step` or `raised`, read the log, and `restart` before the next program."""
        self._requests.write(msgspec.json.encode({"path": self._unsent, "step": step}) + b"\n")
        self._unsent, watch = "", self._watch
        if self._has_report(AWAKE_SAMPLE_SECONDS):  # Most steps end before it is worth reading the CPU time.
            return self._read()
        asleep, logged, running, start = 0, 0, False, self._cpu_seconds()
        while not self._has_report(ASLEEP_SAMPLE_SECONDS if asleep else AWAKE_SAMPLE_SECONDS):
            logged_before, logged = logged, self._log.stat().st_size
            if not running and self.has_compiled():
                running, start = True, self._cpu_seconds()
            if self._cpu_seconds() - start > (watch.run_cpu_seconds if running else watch.compile_cpu_seconds):
                return Report("busy")
            asleep = asleep + 1 if running and logged == logged_before and self._all_asleep() else 0
            if asleep * ASLEEP_SAMPLE_SECONDS >= watch.asleep_seconds:
                has_failed = watch.run_fails and watch.run_fails in self.log()
                return self._read() if has_failed and self._has_report(SECONDS_TO_RAISE) else Report("asleep")
        return self._read()

    def _has_report(self, seconds: float) -> bool:
        return bool(self._unread or select.select([self._replies], [], [], seconds)[0])

    def has_compiled(self) -> bool:
        if not self._compiled:
            watch = self._watch
            marker = (watch.run_starts or (worker.CALLED if watch.compiles_in_first_call else worker.BUILT)).encode()
            with self._log.open("rb") as log:
                log.seek(max(0, self._searched - len(marker)))
                self._compiled, self._searched = marker in log.read(), log.tell()
        return self._compiled

    def _cpu_seconds(self) -> float:
        """With that of the processes that the child has waited for, such as a C++ compiler."""
        with suppress(psutil.NoSuchProcess):
            return sum(self._child.cpu_times()[:4])
        return 0

    def _all_asleep(self) -> bool:
        """A child that waits for a process of its own, such as a linker, is not asleep."""
        with suppress(psutil.NoSuchProcess):
            threads = (psutil.Process(each.id) for each in self._child.threads())
            return all(each.status() == psutil.STATUS_SLEEPING for each in threads) and not self._child.children()
        return False

    def log(self) -> str:
        return self._log.read_text(encoding="utf-8", errors="replace")

    def restart(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._child.send_signal(signal.SIGKILL)
        while (report := self._read()).event != "ready":
            pass
        self._child, self._programs = psutil.Process(report.number), 0

    def _read(self) -> Report:
        while b"\n" not in self._unread:
            if not (chunk := self._replies.read(1 << 16)):
                last = "".join(self.log().strip().splitlines()[-1:])
                raise NoVerdict(f"the compiler's interpreter ended with status {self._parent.wait()}: {last}")
            self._unread += chunk
        line, _, self._unread = self._unread.partition(b"\n")
        return msgspec.json.decode(line, type=Report)


def _clean_up(parent: subprocess.Popen[bytes], folder: Path) -> None:
    with parent:
        parent.kill()
    shutil.rmtree(folder, ignore_errors=True)
