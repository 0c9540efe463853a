"""A small process that ends an adapter's processes when we end, however we end.

An adapter has a session of its own, so that one signal reaches all its children and Ctrl-C reaches none. We kill that
group when we are done with it. The guardian covers what that misses: our own sudden death, which it notices as the end
of its input, and daemons that left the group, which it knows by a variable that they inherited.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid

SCRATCH = "ANFCHECK_SCRATCH"
"""Names a folder that the guardian removes, since an adapter that is killed cannot clear up after itself."""


class Guardian:
    def __init__(self) -> None:
        variable, scratch = f"ANFCHECK_CHILD_{uuid.uuid4().hex}", tempfile.mkdtemp(prefix="anfcheck-")
        self.environment = {**os.environ, variable: "1", SCRATCH: scratch}
        """The environment to give each child."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, variable, scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def watch(self, group: int) -> None:
        """Name the one process group that is alive now, or 0 for none."""
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(b"%d\n" % group)

    def close(self) -> None:
        self._process.communicate()


def kill_group(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _guard(variable: str, scratch: str) -> None:
    import psutil

    group = 0
    for line in sys.stdin:
        group = int(line)
    if group:
        kill_group(group)
    killed: set[int] = set()
    # Look again after each round, since a process may have forked just before it died.
    while marked := [
        process
        for process in psutil.process_iter(["environ"])
        if variable in (process.info["environ"] or ()) and process.pid not in killed
    ]:
        for process in marked:
            killed.add(process.pid)
            with contextlib.suppress(psutil.Error):
                process.kill()
    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    _guard(*sys.argv[1:])
