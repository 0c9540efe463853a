"""How much of a run's CPU time is anfcheck's own, and how much goes to the process that holds the compiler."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import click
import psutil

from anfcheck.conformance.targets.hosted import worker

ANFCHECK = str(Path(sys.executable).with_name("anfcheck"))
SAMPLE_SECONDS = 0.2


def _role(process: psutil.Process) -> str:
    if any(worker.__file__ in each.cmdline() for each in (process, *process.parents())):
        return "compiler"
    return "adapter" if "anfcheck.conformance.targets.implementation" in process.cmdline() else "runner"


def cpu_seconds(command: list[str]) -> tuple[dict[str, float], int]:
    """By role, and the exit status. A killed child is never waited for, so each process is sampled while it lives."""
    run = psutil.Popen(command)
    latest: dict[psutil.Process, tuple[str, float]] = {}
    while run.poll() is None:
        with suppress(psutil.Error):
            for process in (run, *run.children(recursive=True)):
                role, _ = latest.get(process, ("runner", 0))  # Until it has started its own program, a child looks so.
                latest[process] = _role(process) if role == "runner" else role, sum(process.cpu_times()[:2])
        time.sleep(SAMPLE_SECONDS)
    totals = dict.fromkeys(("runner", "adapter", "compiler"), 0.0)
    for role, seconds in latest.values():
        totals[role] += seconds
    return totals, run.returncode


@click.command(help=__doc__)
@click.option("--adapter", default="onnxruntime/no-direct", show_default=True, help="Best one that passes.")
@click.option("--examples", default=1000, show_default=True)
@click.option("--cold", is_flag=True, help="Count a first run, in which Hypothesis reads a checkout's source.")
def main(adapter: str, examples: int, cold: bool) -> None:
    with tempfile.TemporaryDirectory() as out:
        run = [ANFCHECK, "run", "--adapter", adapter, "--workers", "0", "--out", out, "--examples"]
        if not cold:
            subprocess.run([*run, "10"], capture_output=True)
        totals, status = cpu_seconds([*run, str(examples)])
    for role, seconds in totals.items():
        print(f"{role:<10}{seconds:>7.1f} s")
    print(f"anfcheck's own share: {1 - totals['compiler'] / sum(totals.values()):.0%}. The run exited with {status}.")


if __name__ == "__main__":
    main()
