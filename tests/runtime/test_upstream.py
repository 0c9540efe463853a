"""Upstream's wiring: right where MindSpore is, hanging where it hangs, and found without help."""

import pytest
from programs.samples import sample

from anfcheck.conformance.formats.cases import restore
from anfcheck.oracle.programs.interpreter import interpret
from anfcheck.oracle.runtime.model import RunRequest
from anfcheck.strategies.programs.parser import parse
from anfcheck.strategies.runtime.families import PROGRAMS
from anfcheck.strategies.runtime.generate import STOCK
from support import hunt
from variants.faults.runtime.upstream import upstream


@pytest.mark.parametrize("name", ["factorial", "mutual", "loop", "tuples", "weights"])
def test_it_is_right_with_one_recursive_call(name):
    program = sample(name)
    for schedule in ((), *STOCK):
        first, second = upstream(RunRequest(program, (program.inputs,), schedule)).steps
        assert first.values == interpret(program).values and not second.stall


@pytest.mark.parametrize(
    ("body", "threshold"),
    [("f(n - 2) + f(n - 1)", 4), ("f(n - 1) + f(n - 2)", 3), ("f(f(n - 1) - 1) + n", 3)],
)
def test_it_hangs_from_the_depth_at_which_mindspore_does(body, threshold):
    for n in range(threshold + 1):
        program = parse(f"def f(n): return n if n < 2 else {body}\ndef main(n): return f(n)\nmain({n})")
        step = upstream(RunRequest(program)).steps[0]
        assert step.stall.where == "stack-too-shallow" if n == threshold else step.values == interpret(program).values


def test_the_suite_finds_the_hang_and_shrinks_it_to_no_more_than_fibonacci():
    only = "runtime.no-deadlock"
    reports = (hunt("fault/runtime-upstream", only, until=[only], seed=seed, shrink_for=600) for seed in range(3))
    failures = (one for report in reports for one in report.failures)
    found = next(one for one in failures if one.failure.violation.kind == "stalled-stack-too-shallow")
    assert PROGRAMS.size(restore(found.repro).case) <= PROGRAMS.size(RunRequest(sample("fibonacci")))
    assert "is 1 deep, not 2" in found.failure.violation.details[0]
