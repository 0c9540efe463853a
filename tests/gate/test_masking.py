"""A known failure hides no other bug, and does not itself turn the gate red."""

import json
from pathlib import Path
from random import Random

import pytest
from msgspec.structs import replace

from anfcheck.conformance.formats.pins import Share
from anfcheck.conformance.formats.stored import write_json
from anfcheck.conformance.runner.failures import failure_handling
from anfcheck.conformance.runner.failures.repro import Reducer
from anfcheck.conformance.runner.gate.comparison import growth
from anfcheck.oracle.data import Invalid
from anfcheck.oracle.programs.interpreter import interpret
from anfcheck.oracle.runtime.model import RunResult, StepResult
from anfcheck.oracle.somas.model import Plan
from anfcheck.properties.property import REGISTERED, Violation
from anfcheck.strategies.operation import Support

OVERLAP = "somas.no-live-overlap"
PROGRAMS = Support(("loop", "tuple", "select", "weight-read", "weight-assign", "constant-argument"), {"max_nodes": 200})


def tail_call_overwrites_an_argument(function, value, node):
    if value == function.output and node.op == "call" and len(node.args) > 2:
        *others, one, other = node.args
        if all(function.node(arg) and function.node(arg).op in ("add", "sub", "mul") for arg in (one, other)):
            return replace(node, args=(*others, one, one))
    return node


def every_assign_writes_weight_0(function, value, node):
    return replace(node, value=0) if node.op == "assign" else node


def multiply_adds(function, value, node):
    return replace(node, op="add") if node.op == "mul" else node


def miscompile(gate, *bugs, seed=0):
    def run_program(request):
        program = request.program
        for bug in bugs:
            functions = [
                replace(one, nodes=tuple(bug(one, *pair) for pair in one.numbered())) for one in program.functions
            ]
            program = replace(program, functions=tuple(functions))
        try:
            answer = interpret(program)
        except (Invalid, IndexError):  # The bug made it endless, or put an index out of range.
            return RunResult((StepResult((), program.weights),))
        return RunResult((StepResult(answer.values, answer.weights),))

    return gate.run("run_program", run_program, "runtime.right-values", support=PROGRAMS, examples=120, seed=seed)


def test_an_accepted_tail_call_bug_does_not_hide_a_wrong_assign(gate):
    assert miscompile(gate, tail_call_overwrites_an_argument).exit_code == 1
    gate.accept()
    assert miscompile(gate, tail_call_overwrites_an_argument).exit_code == 0
    both = miscompile(gate, tail_call_overwrites_an_argument, every_assign_writes_weight_0)
    assert both.exit_code == 1 and {"new", "grown"} & {change.what for change in both.changes}


def test_an_accepted_multiply_bug_stays_green_on_the_next_seed(gate):
    assert miscompile(gate, multiply_adds).exit_code == 1
    gate.accept()
    assert [entry.features for entry in gate.known.entries] == [()]
    report = miscompile(gate, multiply_adds, seed=1)
    assert report.exit_code == 0 and report.known[0].excused > 10


def has_streams(problem):
    return any(node.stream for node in problem.nodes)


def has_lifelong(problem):
    return any(tensor.lifelong != "none" for tensor in problem.tensors)


BOTH = ("streams", "lifelong")


def test_an_entry_keeps_the_features_that_its_failure_needs_and_no_others(gate):
    gate.plan(OVERLAP, overlaps=has_streams, features=BOTH, shrink_for=0)
    gate.accept()
    (entry,) = gate.known.entries
    assert "streams" in entry.features and "lifelong" not in entry.features and entry.tested


def only_when_shrunk(gate, **settings):
    """A bug that shows with streams, and on any problem that the run does not generate, so only by shrinking."""
    generated = []
    gate.plan(OVERLAP, overlaps=has_streams, first=generated.append, features=BOTH, **settings)
    return lambda problem: has_streams(problem) or problem not in generated


def test_a_bug_that_shows_only_in_shrunk_excused_cases_is_found(gate):
    gate.plan(OVERLAP, overlaps=has_streams, features=BOTH)
    gate.accept()
    overlaps = only_when_shrunk(gate, shrink_for=0)
    (found,) = gate.plan(OVERLAP, overlaps=overlaps, features=BOTH, shrinks=False).failures
    assert "streams" not in found.failure.features

    listed = json.loads(Path("known.json").read_text())
    first_version = [{key: value for key, value in one.items() if key != "tested"} for one in listed["entries"]]
    write_json(Path("known.json"), {"format": "anfcheck-known/1", "entries": first_version})
    assert gate.plan(OVERLAP, overlaps=overlaps, features=BOTH).exit_code == 0


def test_the_run_that_finds_a_failure_makes_the_same_experiments_so_that_its_gate_stays_green(gate, monkeypatch):
    """Shrinking is made to stop at once, as it may in a local minimum, so only an experiment can remove the feature."""
    monkeypatch.setattr(failure_handling, "Reducer", lambda client, seconds: Reducer(client, 0))
    overlaps = only_when_shrunk(gate, shrinks=False)
    (found,) = gate.plan(OVERLAP, overlaps=overlaps, features=BOTH).failures
    assert "streams" in found.failure.features and "streams" not in found.needs
    gate.accept()
    assert gate.plan(OVERLAP, overlaps=overlaps, features=BOTH).exit_code == 0


def test_cases_are_steered_away_from_a_known_failure_at_a_bounded_cost(gate):
    gate.plan(OVERLAP, overlaps=has_streams, features=BOTH)
    gate.accept()
    unsteered = gate.plan(OVERLAP, features=BOTH)
    report = gate.plan(OVERLAP, overlaps=has_streams, features=BOTH)
    steered = sum(family.sources.get("steered", 0) for family in report.families)
    assert report.exit_code == 0 and 10 < steered == report.cases - unsteered.cases < 0.45 * unsteered.cases
    assert [one.features["streams"] for one in report.families] == [
        one.features["streams"] for one in unsteered.families
    ]
    assert report.cases < gate.requests <= 1.2 * report.cases + 120


@pytest.mark.parametrize("seed", [0, 1])
def test_a_bug_with_all_the_features_of_a_known_one_shows_in_the_share(gate, seed):
    gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) == 2)
    gate.accept()
    assert gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) == 2, seed=seed).exit_code == 0
    report = gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) >= 2, seed=seed)
    assert (report.exit_code, report.failures) == (1, ()) and "may hide behind the known one" in report.problems[0]


def test_a_rare_side_effect_of_a_known_failure_is_excused_on_other_seeds_only(gate):
    """The planner overlaps problems of three tensors or more, and lets some of them reach past the footprint."""

    def run(seed, beyond, alone=False):
        spoilt = []

        def planner(problem):
            sizes = [tensor.size for tensor in problem.tensors]
            offsets = [sum(sizes[:number]) for number in range(len(sizes))]
            plan = Plan((0,) * len(sizes) if len(sizes) > 2 else tuple(offsets), sum(sizes))
            overlaps = isinstance(REGISTERED[OVERLAP].judge(problem, [plan]), Violation)
            if overlaps and len(spoilt) < beyond and gate.requests > 1:  # The first is the known repro.
                spoilt.append(gate.requests)
            is_spoilt = gate.requests in spoilt or (alone and spoilt and gate.requests < spoilt[0] + 8)
            return replace(plan, footprint=0) if is_spoilt else plan

        support = Support((), {"max_tensors": 12, "max_nodes": 12})
        return gate.run("plan", planner, OVERLAP, "somas.in-bounds", support=support, seed=seed, shrinks=False)

    run(seed=0, beyond=0)
    gate.accept()
    rare = run(seed=1, beyond=1)
    assert rare.exit_code == 0 and any("taken for the same bug" in note for note in rare.notes)
    for report in (run(seed=0, beyond=1), run(seed=1, beyond=100), run(seed=1, beyond=1, alone=True)):
        assert [one.failure.property for one in report.failures] == ["somas.in-bounds"]


@pytest.mark.parametrize("times", [1, 100])
def test_one_more_failing_case_of_the_accepted_run_fails_it_unless_that_is_chance(gate, times):
    generated = []
    gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) == 2, first=generated.append)
    gate.accept()
    one, sent = max(generated, key=lambda problem: (len(problem.tensors), len(problem.nodes))), []

    def overlaps(problem):
        return len(problem.tensors) == 2 or (problem == one and sent.count(one) <= times)

    report = gate.plan(OVERLAP, overlaps=overlaps, first=sent.append)
    assert ["now fails every time" in problem for problem in report.problems] == [True] * (times > 1)
    assert report.exit_code == (times > 1)


def test_shares_of_other_cases_are_not_compared_and_the_run_says_so(gate):
    gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) == 2)
    gate.accept()
    report = gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) >= 2, features=("streams",))
    assert report.exit_code == 0 and any("were not compared" in note for note in report.notes)


def test_a_regression_is_not_excused_by_a_broader_entry(gate):
    problem = {"nodes": [{}], "tensors": [{"size": 12345, "producer": 0}] * 3}
    write_json(Path("fixed/old.json"), problem)
    gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) == 2, regressions="fixed")
    gate.accept()
    report = gate.plan(
        OVERLAP,
        overlaps=lambda problem: len(problem.tensors) == 2 or any(one.size == 12345 for one in problem.tensors),
        regressions="fixed",
    )
    assert report.exit_code == 1 and "regression-1-old passed when the run was accepted" in report.problems[0]


def share(failing, cases, batch="", features=None):
    return Share(
        family="f",
        property="p",
        kind="k",
        generator="g",
        cases={"random": cases},
        failed={"random": len(failing)},
        features=features or {},
        batches={batch: f"{sum(1 << one for one in failing):x}"} if batch else {},
    )


@pytest.mark.parametrize(
    ("rate", "then", "now"), [(0.002, 2000, 2000), (0.05, 2000, 30), (0.05, 30, 2000), (0.5, 200, 200)]
)
@pytest.mark.parametrize("same_cases", [False, True])
def test_a_failure_that_comes_by_chance_at_a_steady_rate_is_seldom_taken_to_grow(rate, then, now, same_cases):
    random = Random(0)

    def drawn(cases):
        return share([one for one in range(cases) if random.random() < rate], cases, "b" * (same_cases and then == now))

    assert sum(bool(growth(drawn(then), drawn(now), {})) for _ in range(300)) <= 0.03 * 300


def test_growth_is_seen_in_the_whole_in_one_feature_and_among_the_same_cases():
    assert "6.2% of 1,000 cases failed in this way, against 0.2%" in growth(
        share(range(2), 1000), share(range(62), 1000), {}
    )
    then, now = share(range(300), 1000, features={"x": 2}), share(range(340), 1000, features={"x": 42})
    assert "and had `x`" in growth(then, now, {}) and not growth(then, replace(now, features={"x": 2}), {})
    assert "5 more" in growth(share(range(300), 1000, "b"), share(range(305), 1000, "b"), {})
    assert not growth(share(range(300), 1000, "b"), share(range(20, 325), 1000, "b"), {})
