"""Logs that the installed MindSpore writes now."""

import os
import subprocess
import time

from support import anfcheck

PROGRAM = """
import mindspore as ms

def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)

compiled = ms.jit(fib, backend="ms_backend")
for n in 3, 4:
    print(int(compiled(ms.Tensor(n, ms.int32))), flush=True)
"""
SWITCHES = {
    "MS_SUBMODULE_LOG_v": "{RUNTIME_FRAMEWORK:0}",
    "VLOG_v": "(12901,12905)",
    "MS_DEV_SAVE_GRAPHS": "1",
    "MS_DEV_SAVE_GRAPHS_PATH": "dumps",
}


def test_the_log_of_fib_4_gets_its_deadlock_explained(installation, tmp_path):
    (tmp_path / "fib.py").write_text(PROGRAM)
    log = tmp_path / "fib.log"
    with (
        log.open("w") as stderr,
        subprocess.Popen(
            [installation.python, "fib.py"],
            cwd=tmp_path,
            env=os.environ | SWITCHES,
            stdout=subprocess.PIPE,
            stderr=stderr,
        ) as process,
    ):
        try:
            assert process.stdout.readline() == b"2\n"
            size = 0
            while size != (size := log.stat().st_size):  # A hung run writes nothing more.
                time.sleep(2)
            assert process.poll() is None
        finally:
            process.kill()
    (dump,) = tmp_path.glob("dumps/actor_set/3_*.ir")
    result = anfcheck("check", log, dump, cwd=tmp_path)
    said = " ".join(result.stdout.split())
    assert result.returncode == 1
    assert "2 runs, 2 stack actors" in said
    assert said.count("FAILED stack.") == 1
    assert "kernel_graph_3_StackActor is stuck: too-shallow: slot 0 is 1 deep, not 2" in said
    assert "it holds 2 branch ids" in said
