"""A run's programs for each CPU second, beside those of a plain script that only compiles and runs the same programs.

Both figures include starting up, and the run shrinks nothing. Linux only.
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

PLAIN = """\
import json, os, runpy
import numpy as np

for path, dtypes, steps in json.load(open("programs.json")):
    if os.path.exists(path + ".begun"):  # The script is started again after a crash.
        continue
    open(path + ".begun", "w").close()
    try:
        program = runpy.run_path(path)
        run = program["build"]()
        for arguments in steps:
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
    total, status = 0.0, -1
    while status < 0:
        command = [compiler.requirement.find().python, "-c", PLAIN]
        seconds, status = seconds_of(command, folder, dict(compiler.watch.log_switches))
        total += seconds
    if status:
        raise click.ClickException(f"the plain script exited with {status}")
    return total


@click.command(help=__doc__)
@click.argument("adapters", nargs=-1, required=True)
@click.option("--examples", type=click.IntRange(1), help="By default, as many programs as the target's default run.")
def main(adapters: tuple[str, ...], examples: int | None) -> None:
    print(f"{'adapter':<20}{'programs':>9}{'plain/s':>9}{'run/s':>9}{'ratio':>7}")
    for adapter in adapters:
        name, _, options = adapter.partition("/")
        target = targets()[name]
        compiler, size = target.module.load(options), examples or int(target.defaults.get("examples", 0)) or None
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second, as_if_installed():
            programs, plain = write_programs(compiler, size, Path(first)), plain_seconds(compiler, Path(first))
            flags = ["--adapter", adapter, "--workers=0", "--shrink-for=0", *([f"--examples={size}"] if size else [])]
            ours, status = seconds_of([ANFCHECK, "run", *flags], Path(second), {})
        if status not in (0, 1):
            raise click.ClickException(f"the run on {adapter} exited with {status}")
        rates = f"{programs / plain:>9.2f}{programs / ours:>9.2f}"
        print(f"{adapter:<20}{programs:>9}{rates}{plain / ours:>7.0%}", flush=True)


if __name__ == "__main__":
    main()
