"""How much of a run's CPU time is anfcheck's own, and how much goes to the process that holds the compiler.

The total is exact. The compiler's part is sampled, and whatever the samples miss counts as ours. Linux only.
Flags after `--` go to the run.
"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import click
import psutil

from .cpu import cpu_seconds
from .installed import as_if_installed

ANFCHECK = str(Path(sys.executable).with_name("anfcheck"))
SAMPLE_SECONDS = 0.1


def _watched(command: list[str], compilers: dict[psutil.Process, float]) -> int:
    """Runs the command, and notes the CPU time of each process that has imported the compiler, with its forks."""
    run = psutil.Popen(command)
    while run.poll() is None:
        with suppress(psutil.Error):
            for process in (each for adapter in run.children() for each in adapter.children()):
                if any(word.endswith("hosted/worker.py") for word in process.cmdline()):
                    # The parent comes first, so a fork that ends meanwhile is not counted twice.
                    family = (process, *process.children(recursive=True))
                    compilers[process] = sum(sum(each.cpu_times()[:4]) for each in family)
        time.sleep(SAMPLE_SECONDS)
    return int(run.returncode)


@click.command(help=__doc__)
@click.option("--adapter", default="onnxruntime/no-direct", show_default=True)
@click.option("--examples", default=1000, show_default=True)
@click.argument("flags", nargs=-1)
def main(adapter: str, examples: int, flags: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as out, as_if_installed():
        run = [ANFCHECK, "run", "--adapter", adapter, "--workers", "0", "--out", out, "--examples", str(examples)]
        compilers: dict[psutil.Process, float] = {}
        total, status = cpu_seconds(lambda: _watched([*run, *flags], compilers))
    own = total - sum(compilers.values())
    print(f"anfcheck's own share: {own:.1f} of {total:.1f} s, or {own / total:.0%}. The run exited with {status}.")


if __name__ == "__main__":
    main()
