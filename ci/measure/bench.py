"""The runner's speed, its gain from a second worker, and its memory, each as a ratio within this one run."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median

import click
import hypothesis
import psutil
from hypothesis import strategies as st

from anfcheck.conformance.common import catalog
from anfcheck.conformance.runner.planning.job import Item, plan
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.running.worker import Worker
from anfcheck.conformance.runner.trials.generation import Batch, sample
from anfcheck.conformance.targets.implementation import Implementation

ANFCHECK = str(Path(sys.executable).with_name("anfcheck"))
ORACLE = shlex.join([ANFCHECK, "serve"])

FAMILIES = ("stack.sequence", "labels.graphs", "labels.programs", "anf.calls", "runtime.programs", "somas.problems")
DRAWS_PER_PART = 4
"""As for a message's kind, slot, tensor and step, or a node's op, two inputs and value or stream."""


def _cpu_seconds() -> float:
    """Of this process and its living children."""
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def plain_hypothesis_rate(parts: int, count: int) -> float:
    part = st.tuples(*[st.integers(0, 50)] * DRAWS_PER_PART)

    @hypothesis.seed(0)
    @hypothesis.settings(
        max_examples=count, database=None, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    @hypothesis.given(st.lists(part, min_size=parts, max_size=parts))
    def empty(case: object) -> None:
        pass

    started = time.process_time()
    empty()
    return count / (time.process_time() - started)


def speed(rounds: int, count: int) -> None:
    """Judged cases for each CPU second, from either source, as a multiple of what plain Hypothesis only generates."""
    print(f"{'family':<20}{'size':>6}{'plain/s':>9}{'drawn':>8}{'random':>8}")
    for id in FAMILIES:
        family = catalog.family(id)
        parts = round(mean(family.size(case)[0] for case in sample(family, family.operation.full_support, 0, count)))
        worker = Worker(plan(Settings(Implementation(cmd=ORACLE), only=(family.component,)), 1), lambda result: None)
        _rate(worker, id, Batch(drawn=20))  # To warm up.
        rates = []
        for number in range(1, rounds + 1):
            plain = plain_hypothesis_rate(parts, count)
            batches = Batch(number, drawn=count), Batch(number, random=count)
            rates.append((plain, *(_rate(worker, id, batch) / plain for batch in batches)))
        worker.close()
        plain, drawn, random = map(median, zip(*rates, strict=True))
        print(f"{id:<20}{parts:>6}{plain:>9.0f}{drawn:>8.2f}{random:>8.2f}", flush=True)


def _rate(worker: Worker, family: str, batch: Batch) -> float:
    started = _cpu_seconds()
    return worker.run(Item("timed", family, batch)).tally.cases / (_cpu_seconds() - started)


def _run(*flags: str) -> tuple[int, int]:
    """The cases that a run judged, and its main process's peak memory in bytes."""
    with tempfile.TemporaryDirectory() as folder:
        process = psutil.Popen([ANFCHECK, "run", "--cmd", ORACLE, *flags], cwd=folder, stdout=subprocess.DEVNULL)
        peak = 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.1)
        if process.returncode:
            sys.exit(f"anfcheck run {shlex.join(flags)} exited with {process.returncode}")
        return json.loads(Path(folder, "anfcheck-out", "report.json").read_text())["cases"], peak


def workers() -> None:
    """The same cases on one worker and on two, so that the two runs do the same work."""
    one, two = (_seconds("--only", "stack", "-n", n) for n in "12")
    print(f"The default run of `stack`: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f} times as fast")


def _seconds(*flags: str) -> float:
    started = time.monotonic()
    _run(*flags)
    return time.monotonic() - started


def memory(examples: int) -> None:
    (few, low), (many, high) = (_run("--examples", str(count), "-n", "1") for count in (examples, 10 * examples))
    print(f"Peak memory: {low >> 20} MiB for {few:,} cases, {high >> 20} MiB for {many:,}: {high / low:.2f} times")


def against(other: str) -> None:
    """The default run on the oracle, by another release's command and by this one."""
    seconds = []
    for command in (other, ANFCHECK):
        with tempfile.TemporaryDirectory() as folder:
            before = sum(os.times()[2:4])
            run = [command, "run", "--adapter", "oracle", "--workers", "0"]
            subprocess.run(run, cwd=folder, stdout=subprocess.DEVNULL, check=True)
            seconds.append(sum(os.times()[2:4]) - before)
    then, now = seconds
    print(f"The default run: {then:.0f} CPU-seconds there, {now:.0f} here: {now / then:.2f} times as much")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["speed", "workers", "memory"]))
@click.option("--against", "other", help="Only compare the default run with that of this other `anfcheck` command.")
def main(parts: tuple[str, ...], other: str | None) -> None:
    if other:
        against(other)
        return
    if "speed" in parts or not parts:
        speed(rounds=3, count=200)
    if "workers" in parts or not parts:
        workers()
    if "memory" in parts or not parts:
        memory(examples=200)


if __name__ == "__main__":
    main()
