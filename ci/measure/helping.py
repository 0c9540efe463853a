"""How much sooner is a repro made if idle workers help? The adapter is a fault that sleeps before each reply."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

import variant_adapters
from anfcheck.conformance.formats.stored import write_json
from anfcheck.conformance.reports.reading import read_run
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.targets.implementation import Implementation
from variants.variant import component_of, variants

from .hunting import hunt

_SLEEP = "ANFCHECK_BENCHMARK_SLEEP"
_FAULTS = ("runtime-last-use-in-a-loop", "runtime-load-hoisted", "runtime-hazard-view-of-carried-not-saved")


def __getattr__(name: str) -> SimpleNamespace:
    """As an adapter, `fault/ID` is that fault made slow."""
    fault = getattr(variant_adapters, name)

    def slowed(handler: Any) -> Any:
        def slow(request: Any) -> Any:
            time.sleep(float(os.environ[_SLEEP]))
            return handler(request)

        return slow

    return SimpleNamespace(**vars(fault) | {one: slowed(getattr(fault, one)) for one in fault.supports})


@click.command(help=__doc__)
@click.argument("faults", nargs=-1)
@click.option("--workers", default=2)
@click.option("--sleep", default=1.0, help="The seconds that a reply takes.")
def main(faults: Sequence[str], workers: int, sleep: float) -> None:
    for name in (f"fault/{fault}" for fault in faults or _FAULTS):
        only = variants(component_of(name))[name].caught_by[0]
        implementation = Implementation(variant_adapters.adapter(name), in_process=True)
        (first, *_) = hunt(Settings(implementation, only=(only,)), bool, shrinks=False).failures
        with tempfile.TemporaryDirectory() as folder:
            write_json(Path(folder, "cases", "first.json"), first.repro)
            command = [str(Path(sys.executable).with_name("anfcheck")), "run", f"--adapter=ci.measure.helping:{name}"]
            command += [f"--only={only}", "--regressions=cases", "--examples=1", "--shrink-for=1h", "--out=out"]
            runs = []
            for number in (1, workers):
                environment = os.environ | {_SLEEP: str(sleep)}
                subprocess.run([*command, f"--workers={number}"], cwd=folder, env=environment, capture_output=True)
                runs.append(read_run(Path(folder, "out", "report.json")))
        alone, helped = runs
        same = [one.repro for one in alone.failures] == [one.repro for one in helped.failures]
        ratio = alone.shrinking_seconds / helped.shrinking_seconds
        print(f"{name}: {ratio:.2f} times as fast, and {'the same' if same else 'ANOTHER'} repro", flush=True)


if __name__ == "__main__":
    main()
