"""The CPU time of a command and of every process that it starts, killed ones too. Linux only."""

import ctypes
import os
import resource
from collections.abc import Callable
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36


def cpu_seconds(run: Callable[[], int]) -> tuple[float, int]:
    """`run` starts the command and gives its exit status, which is handed on."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)  # A process whose parent was killed becomes our child.
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    status = run()
    with suppress(ChildProcessError):
        while os.wait():
            pass
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, status
