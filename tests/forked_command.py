"""The command line in a process of its own, forked from a server that has imported it.

The tests run hundreds of commands, and most of a short one's time goes to imports. Tests of starting use a new Python.
So do tests of what is read at import, as Hypothesis reads the variable `CI`.
"""

import atexit
import gc
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path


def forked(command, cwd):
    """As `subprocess.run` with `capture_output` and `text`."""
    server = start()
    with tempfile.TemporaryDirectory() as folder:
        outputs = [os.path.join(folder, name) for name in ("stdout", "stderr")]
        print(json.dumps([command, os.path.abspath(cwd), dict(os.environ), outputs]), file=server.stdin, flush=True)
        code = int(server.stdout.readline())
        return subprocess.CompletedProcess(command, code, *(Path(each).read_text() for each in outputs))


@cache
def start():
    pipe = subprocess.PIPE
    server = subprocess.Popen([sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, text=True)
    atexit.register(server.communicate)
    return server


def _serve():
    import hypothesis  # noqa: F401
    import xdist.plugin  # noqa: F401

    import anfcheck.conformance.cli.run  # noqa: F401
    from anfcheck.conformance.cli.main import main
    from anfcheck.conformance.common import catalog

    catalog.properties()
    gc.freeze()
    for line in sys.stdin:
        if not (child := os.fork()):
            sys.argv, cwd, environment, outputs = json.loads(line)
            os.chdir(cwd)
            os.environ.clear()
            os.environ.update(environment)
            for descriptor, path in enumerate([os.devnull, *outputs]):
                with open(path, "a+b") as file:
                    os.dup2(file.fileno(), descriptor)
            main()
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
