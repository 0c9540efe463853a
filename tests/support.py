"""What the tests share: generated cases, in-process searches, and the command line."""

import json
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.trials.generation import Search, batches, sample
from anfcheck.conformance.targets.implementation import Implementation
from ci.measure import hunting
from forked_command import forked
from variant_adapters import adapter

CHECKOUT = Path(__file__).resolve().parent.parent
ANFCHECK = str(Path(sys.executable).with_name("anfcheck"))


def cases(family, count, seed=0, support=None):
    return list(sample(family, support or family.operation.full_support, seed, count))


def default_cases(family, seed=0, support=None):
    """Those of the default run, in its order. Each batch is generated when its first case is asked for."""
    support = support or family.operation.full_support
    for batch in batches(family, support, None):
        yield from (generated.case for generated in Search(family, support, seed, batch).cases())


def with_the_cases_of(component):
    """A mark for tests that hunt through a component's default run. On one worker, its cases are generated once."""
    return pytest.mark.xdist_group(component)


def hunt(name, *only, until=(), in_process=True, shrinks=True, source=None, **settings):
    """The report of a run without pytest, such as `hunt("fault/ID", "stack.*", examples=100, strict=True)`.

    With `until`, it stops after the case on which the last of those properties fails. Each of `report.failures` has
    `.failure` (property, violation, size, notation) and `.repro`, which `formats.cases.restore` turns into a case.
    With `source`, such as "stretched", the other cases are left out.
    """
    return hunting.hunt(
        Settings(Implementation(adapter=adapter(name), in_process=in_process), only=only, **settings),
        lambda found: bool(until) and set(until) <= {one.failure.property for one in found},
        shrinks,
        lambda item, examine: lambda generated: source in (None, generated.source) and examine(generated),
    )


def anfcheck(*arguments, cwd, **options):
    """Run the command line. No output may hold a traceback of ours."""
    command = [ANFCHECK, *map(str, arguments)]
    if options:
        result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    else:
        result = forked(command, cwd)
    assert "Traceback" not in result.stderr and "internal error" not in result.stderr, result.stderr
    return result


def heed_ctrl_c():
    """For `preexec_fn`. A shell's background job ignores SIGINT, and so would a child of the tests."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def report_in(folder):
    return json.loads((Path(folder) / "anfcheck-out" / "report.json").read_text())


def verdicts(report):
    return {property["id"]: property["verdict"] for property in report["properties"]}


def moody(*moods):
    """The command of a planner that misbehaves in these ways."""
    return shlex.join([sys.executable, "-S", str(CHECKOUT / "tests" / "runner" / "moody_planner.py"), *moods])


def run_moody(folder, *moods, flags=(), examples=30):
    """`anfcheck run` on that planner, in one process."""
    counted = ["--examples", examples] if examples else []
    return anfcheck("run", "--cmd", moody(*moods), "--only", "somas", "-n", 0, *counted, *flags, cwd=folder)


def repros_in(folder):
    return [json.loads(path.read_text()) for path in sorted(Path(folder).glob("anfcheck-out/repros/*.json"))]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
