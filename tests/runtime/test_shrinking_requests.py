"""Requests to a runtime shrink quickly, whatever they hold, and a wrong value is explained."""

import random
from itertools import islice

import pytest
from programs.samples import sample

from anfcheck.conformance.runner.trials.shrinker import shrink
from anfcheck.oracle.runtime.model import RunRequest, RunResult, StepResult
from anfcheck.properties.runtime import results
from anfcheck.properties.runtime.walkthrough import walkthrough
from anfcheck.strategies.dimensions import Stretch
from anfcheck.strategies.programs.parser import parse
from anfcheck.strategies.reduce import bisecting
from anfcheck.strategies.runtime.families import PROGRAMS
from support import cases, hunt, with_the_cases_of


def shrunk(family, case, fails, support=None):
    """The smallest case, and how many were tried."""
    tried = []

    def still_fails(variant):
        if not family.valid(variant) or (support and family.beyond(variant, support)):
            return False
        tried.append(variant)
        return fails(variant)

    return shrink(case, family.size, family.smaller, still_fails, 600).best, len(tried)


@pytest.mark.parametrize("threshold", [0, 1, 65, 1000, 2**31 - 1])
def test_a_number_is_bisected(threshold):
    tried = []
    found = shrink(2**31 - 1, lambda n: (0, n), bisecting, lambda n: tried.append(n) or n >= threshold, 600)
    assert found.best == threshold and len(tried) <= 45


@pytest.mark.parametrize("name", ["functions", "parameters", "tuple_width", "depth", "trips", "elements", "steps"])
def test_a_stretched_case_shrinks_to_its_threshold_by_halving(name):
    (dimension,) = (one for one in PROGRAMS.dimensions if one.name == name)
    case, _ = PROGRAMS.stretched("1", PROGRAMS.operation.full_support, Stretch(dimension, 70))
    best, tries = shrunk(PROGRAMS, case, lambda case: PROGRAMS.extent(case)[name] > 32)
    assert PROGRAMS.extent(best)[name] == 33 and tries < 300


def test_every_move_copes_with_whatever_the_others_leave():
    pick, validated = random.Random(0), 0
    for case in sorted(cases(PROGRAMS, 12), key=PROGRAMS.size)[4:7]:
        while (size := PROGRAMS.size(case)[0]) > 8:
            variants = list(islice(PROGRAMS.smaller(case), 200 if size < 16 else 25))
            for variant in variants:
                PROGRAMS.validate(variant)
            validated += len(variants)
            shorter = [one for one in variants if PROGRAMS.size(one)[0] < size]
            if not shorter:
                break
            case = pick.choice(shorter)
    assert validated > 100


@with_the_cases_of("runtime")
def test_shrinking_reports_a_smaller_case_that_fails_in_another_way():
    report = hunt("fault/runtime-empty-stack-keeps-its-id", "runtime", until=["runtime.no-deadlock"])
    stall = next(one.failure for one in report.failures if one.failure.property == "runtime.no-deadlock")
    assert min(one.failure.size for one in report.failures) == 2 < stall.size


def test_a_wrong_value_comes_with_the_right_value_of_each_step():
    program = parse("""
        w = 5
        def f(n): return load(w) if n < 1 else n * f(n - 1)
        def main(n): return f(n)
        main(1)
    """)
    violation = results.right_values.judge(RunRequest(program), [RunResult((StepResult((6,), (5,)),))])
    assert violation.details[1:] == (
        "  f(1):",
        "    1 < 1 gives False",
        "    1 - 1 gives 0",
        "    f(0):",
        "      0 < 1 gives True",
        "      load(w0) gives 5",
        "    f(0) returns 5",
        "    1 * 5 gives 5",
        "  f(1) returns 5",
        "  main(1) returns 5",
    )


def test_a_long_run_is_shown_by_its_ends():
    lines = walkthrough(sample("total", 1000))
    assert len(lines) == 30 and "more steps" in lines[15] and lines[-1] == "  main(1000) returns 500500"


def test_tensors_are_shown_in_a_walkthrough():
    program = parse("def main(a: Tensor[1, 2]) -> Tensor[2, 1]: return transpose(a, (1, 0))\nmain(tensor([[1, 2]]))")
    assert walkthrough(program)[1] == "  transpose([[1, 2]], order=(1, 0)) gives [[1], [2]]"


def test_weights_that_nothing_assigns_must_stay():
    request = RunRequest(parse("w = 5\ndef main(n): return load(w)\nmain(1)"))
    assert results.right_weights.judge(request, [RunResult((StepResult((5,), (5,)),))]) is None
    assert results.right_weights.judge(request, [RunResult((StepResult((5,), (1,)),))]).kind == "wrong-weight"


def test_the_many_inputs_of_a_later_step_are_lowered_together():
    program = parse(f"def main(a: Tensor[24]) -> Tensor[24]: return a\nmain(tensor({[0] * 24}))")
    case = RunRequest(program, later_inputs=(tuple(range(1000, 1024)),))
    best, _ = shrunk(PROGRAMS, case, lambda case: len(case.steps[-1]) == 24 and len(set(case.steps)) == 2)
    assert max(map(max, best.steps)) == 1
