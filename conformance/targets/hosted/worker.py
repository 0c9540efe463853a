"""Runs in the compiler's interpreter, which may have nothing of ours, so it imports only the standard library.

The parent imports the compiler once, and forks a child whenever the last one has ended. It must never run a program
itself, since a fork loses the runtime's threads. The child reads a line for each step, and writes a line when it ends.
"""

import ctypes
import gc
import json
import math
import os
import signal
import sys
import traceback
from typing import Any, TextIO

BUILT = "anfcheck: build() has returned"
CALLED = "anfcheck: a call has returned"
CRASHED = "anfcheck: the stack at the crash"
PR_SET_PDEATHSIG = 1

libc = ctypes.CDLL(None)
frames = (ctypes.c_void_p * 40)()


def end_with_parent() -> None:
    """A process that hangs in the compiler would never see the end of its input."""
    if sys.platform == "linux":
        libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


@ctypes.CFUNCTYPE(None, ctypes.c_int)  # type: ignore[untyped-decorator]
def print_stack(number: int) -> None:
    """A C signal handler, since Python's own would run only after the faulting instruction had succeeded."""
    libc.signal(number, None)
    os.write(2, f"\n{CRASHED}\n".encode())
    libc.backtrace_symbols_fd(frames, libc.backtrace(frames, len(frames)), 2)
    os.kill(os.getpid(), number)


class Program:
    """A script's module, and the buffers that its steps have returned."""

    def __init__(self, path: str) -> None:
        self.script: Any = type(sys)(os.path.basename(path).removesuffix(".py"))
        self.script.__file__ = path
        sys.modules[self.script.__name__] = self.script
        with open(path, encoding="utf-8") as source:
            exec(compile(source.read(), path, "exec"), vars(self.script))
        self.run = self.script.build()
        self.kept: list[Any] = []
        os.write(2, f"{BUILT}\n".encode())

    def step(self, arguments: list[Any], dtypes: list[str], inputs: bool, keep: int, last: bool) -> dict[str, Any]:
        arrays = map(self.script.np.array, arguments, dtypes)
        given = [self.script.to_buffer(array) for array in arrays]
        outputs = list(self.run(*given))
        os.write(2, f"{CALLED}\n".encode())
        self.kept.append(outputs[:keep])
        return {
            "outputs": self.read(outputs),
            "inputs": self.read(given) if inputs else [],
            "at_end": [self.read(results) for results in self.kept] if last else [],
        }

    def read(self, buffers: list[Any]) -> list[Any]:
        arrays = map(self.script.to_array, buffers)
        return [(array.shape, elements_of(array)) for array in arrays]


def elements_of(array: Any) -> list[float | None]:
    elements: list[Any] = array.ravel().tolist()
    return elements if array.dtype.kind == "i" else list(map(whole, elements))


def whole(element: float) -> float | None:
    """As a reply has it: an integer as an int, and null for what is not finite."""
    if not math.isfinite(element):
        return None
    return int(element) if abs(element) < 2**63 and element % 1 == 0 else element


def say(replies: TextIO, **fields: Any) -> None:
    print(json.dumps(fields), file=replies, flush=True)


def innermost(error: BaseException) -> BaseException:
    """The error that another was raised `from` says what happened."""
    for _ in range(100):  # Causes can form a circle.
        error = error.__cause__ or error
    return error


def traceback_of(error: BaseException) -> str:
    """From the script inwards. This file's frames would only be noise in a bug report."""
    frame = error.__traceback__
    while frame and frame.tb_next and frame.tb_frame.f_code.co_filename == __file__:
        frame = frame.tb_next
    return "".join(traceback.format_exception(type(error), error, frame))


def child(replies: TextIO, traces_crashes: bool) -> None:
    end_with_parent()
    if traces_crashes and hasattr(libc, "backtrace"):
        libc.backtrace(frames, 1)  # The first call loads a library, which a handler must not do.
        for number in (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL):
            libc.signal(number, print_stack)
    say(replies, event="ready", number=os.getpid())
    for line in sys.stdin:
        request = json.loads(line)
        try:
            if request["path"]:
                program = Program(request["path"])
            say(replies, event="step", **program.step(**request["step"]))
        except Exception as error:
            cause = innermost(error)
            say(replies, event="raised", text=f"{type(cause).__name__}: {cause}", traceback=traceback_of(error))


def main(imports: str, traces_crashes: bool) -> None:
    end_with_parent()
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(os.path.realpath(__file__))]
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    kept: dict[str, Any] = {}
    exec(imports, kept)
    gc.freeze()
    status = 1
    while status:
        if not (pid := os.fork()):
            child(replies, traces_crashes)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        say(replies, event="ended", number=status)


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
