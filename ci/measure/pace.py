"""A run's programs for each CPU second, beside those of a plain script that only compiles and runs the same programs.

The first run also makes an unshrunk repro of each bug, and confirms it in a fresh process. The run is then accepted
until it passes, so that it only generates, runs and judges, as in CI. All include starting up. Linux only.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from anfcheck.conformance.runner.trials.generation import Search, batches
from anfcheck.conformance.targets.hosted.signature import dtype_of, nested
from anfcheck.conformance.targets.registry import targets
from anfcheck.strategies.runtime.families import STRUCTURED

from .cpu import cpu_seconds
from .installed import as_if_installed

ANFCHECK = str(Path(sys.executable).with_name("anfcheck"))
MOST_ACCEPTS = 4

PLAIN = """\
import json, os, runpy, signal, sys
import numpy as np

to_build, first_step, later_step = map(float, sys.argv[1:])
for path, dtypes, steps in json.load(open("programs.json")):
    if os.path.exists(path + ".begun"):  # The script is started again after a crash or a hang.
        continue
    open(path + ".begun", "w").close()
    try:
        signal.setitimer(signal.ITIMER_PROF, to_build)
        program = runpy.run_path(path)
        run = program["build"]()
        for number, arguments in enumerate(steps):
            signal.setitimer(signal.ITIMER_PROF, later_step if number else first_step)
            inputs = map(program["to_buffer"], map(np.array, arguments, dtypes))
            [program["to_array"](each) for each in run(*inputs)]
    except Exception:
        pass
"""


def seconds_of(command: list[str], folder: Path, variables: dict[str, str]) -> tuple[float, int]:
    """With its exit status. Inductor finds no kernel of the other side's."""
    environment = {**os.environ, **variables, "TORCHINDUCTOR_CACHE_DIR": str(folder / "inductor")}
    return cpu_seconds(lambda: subprocess.run(command, cwd=folder, env=environment, capture_output=True).returncode)


def write_programs(compiler: Any, examples: int | None, folder: Path) -> int:
    """Writes those of a run on seed 0 as scripts, and gives their number."""
    support, programs = compiler.supports[compiler.operation], []
    searches = (Search(STRUCTURED, support, 0, batch) for batch in batches(STRUCTURED, support, examples))
    for number, generated in enumerate(each for search in searches for each in search.cases()):
        path, request = folder / f"program{number}.py", generated.case
        path.write_text(compiler.standalone(compiler.operation, request)[".py"])
        inputs = compiler.signature(request).inputs
        programs.append((path.name, list(map(dtype_of, inputs)), [nested(step, inputs) for step in request.steps]))
    (folder / "programs.json").write_text(json.dumps(programs))
    return len(programs)


def plain_seconds(compiler: Any, folder: Path) -> float:
    """It gives up on a program after as much CPU time as the run does."""
    total, status, watch = 0.0, -1, compiler.watch
    compiles_late = watch.compiles_in_first_call or watch.run_starts
    first_step = watch.compile_cpu_seconds if compiles_late else watch.run_cpu_seconds
    limits = (watch.compile_cpu_seconds, first_step, watch.run_cpu_seconds)
    while status < 0:
        command = [compiler.requirement.find().python, "-c", PLAIN, *map(str, limits)]
        seconds, status = seconds_of(command, folder, dict(watch.log_switches))
        total += seconds
    if status:
        raise click.ClickException(f"the plain script exited with {status}")
    return total


def run_seconds(flags: list[str], folder: Path) -> tuple[float, bool]:
    """With whether it passed."""
    folder.mkdir()
    seconds, status = seconds_of([ANFCHECK, "run", "--workers=0", "--shrink-for=0", "--out=out", *flags], folder, {})
    if status not in (0, 1):
        raise click.ClickException(f"the run with {' '.join(flags)} exited with {status}")
    return seconds, status == 0


def both_runs(flags: list[str], folder: Path) -> tuple[float, float]:
    """A crash that depends on earlier programs may show only in a later run, which is then accepted too."""
    (first, _), known = run_seconds(flags, folder / "0"), f"--known={folder / 'known.json'}"
    for number in range(MOST_ACCEPTS):
        accept = [ANFCHECK, "accept", str(folder / str(number) / "out"), known, "--reason=measured"]
        subprocess.run([*accept, f"--regressions={folder / 'mended'}"], check=True, stdout=subprocess.DEVNULL)
        seconds, passed = run_seconds([*flags, known], folder / str(number + 1))
        if passed:
            return first, seconds
    raise click.ClickException(f"the run with {' '.join(flags)} still fails after it was accepted {MOST_ACCEPTS} times")


@click.command(help=__doc__)
@click.argument("adapters", nargs=-1, required=True)
@click.option("--examples", type=click.IntRange(1), help="By default, as many programs as the target's default run.")
def main(adapters: tuple[str, ...], examples: int | None) -> None:
    print(f"{'adapter':<20}{'programs':>9}{'plain/s':>9}{'first/s':>9}{'ratio':>7}{'accepted/s':>12}{'ratio':>7}")
    for adapter in adapters:
        name, _, options = adapter.partition("/")
        target = targets()[name]
        compiler, size = target.module.load(options), examples or int(target.defaults.get("examples", 0)) or None
        with tempfile.TemporaryDirectory() as scripts, tempfile.TemporaryDirectory() as runs, as_if_installed():
            programs, plain = write_programs(compiler, size, Path(scripts)), plain_seconds(compiler, Path(scripts))
            first, accepted = both_runs(["--adapter", adapter, *([f"--examples={size}"] if size else [])], Path(runs))
        ours = f"{programs / first:>9.2f}{plain / first:>7.0%}{programs / accepted:>12.2f}{plain / accepted:>7.0%}"
        print(f"{adapter:<20}{programs:>9}{programs / plain:>9.2f}{ours}", flush=True)


if __name__ == "__main__":
    main()
