"""`anfcheck.api` under a user's plain `@given`."""

import re
import subprocess
import sys

import msgspec
import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings, strategies as st

from anfcheck.api import Error, anf, labels, runtime, somas, stack
from anfcheck.conformance.common import catalog
from anfcheck.strategies.components import operations
from support import cases
from variants.variant import variants

SUBJECTS = {
    "stack": stack.stack,
    "run_program": runtime.run_program,
    "run_structured": runtime.run_structured,
    "assign_labels": labels.assign_labels,
    "lower": labels.lower,
    "anf": anf.anf,
    "plan": somas.plan,
    "ancestors": somas.ancestors,
    "stream_summary": somas.stream_summary,
    "may_share": somas.may_share,
}
# Only the health checks that depend on the machine's load are off.
PLAIN = settings(database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow], max_examples=25)


@pytest.mark.parametrize("name", SUBJECTS)
def test_the_oracle_conforms_and_a_refusal_or_nonsense_does_not(name):
    subject = SUBJECTS[name]

    @seed(0)
    @PLAIN
    @given(subject.cases())
    def check(case):
        subject.assert_conforms(case, subject.oracle(case), strict=True)
        with pytest.raises(AssertionError, match="refusal:busy"):
            subject.assert_conforms(case, Error("busy"))
        with pytest.raises(AssertionError, match="malformed"):
            subject.assert_conforms(case, "nonsense")

    check()


def test_hypothesis_shrinks_a_failure_to_a_few_parts():
    planner = somas.plan.within(features=["streams"])

    @seed(0)
    @settings(PLAIN, max_examples=200)
    @given(st.data())
    def check(data):
        problem = data.draw(planner.cases())
        sizes.append(len(problem.tensors))
        planner.assert_conforms(problem, {"offsets": [0] * len(problem.tensors), "footprint": 2**40})

    sizes = []
    with pytest.raises(AssertionError, match=r"somas\.no-live-overlap"):
        check()
    assert sizes[-1] == 2


def drawn(strategy, examples=25):
    found = []

    @seed(0)
    @settings(PLAIN, max_examples=examples)
    @given(strategy)
    def collect(case):
        found.append(case)

    collect()
    return found


def test_every_generated_family_is_reachable():
    reachable = {id for subject in SUBJECTS.values() for id in subject.families}
    assert reachable == {family.id for family in catalog.families(catalog.properties()) if family.examples}


@pytest.mark.parametrize("name", SUBJECTS)
def test_the_oracle_answers_and_passes_every_case_that_a_run_sends(name):
    subject, operation = SUBJECTS[name], operations()[name]
    for id in subject.families:
        for case in cases(catalog.family(id), 15):
            subject.oracle(case)
            subject.family(id).check(case, operation.reference, strict=True)
        assert drawn(subject.within(operation.features).family(id).cases(), 3)


def test_a_family_of_several_requests_fails_a_fault_that_only_it_shows():
    fault = next(one for one in variants("stack").values() if "stack.steps-are-isolated" in one.caught_by)
    (handler,) = fault.handlers.values()
    interleaving = stack.stack.family("interleaving")
    with pytest.raises(AssertionError, match="FAILED stack"):
        for case in cases(catalog.family("stack.interleaving"), 500):
            interleaving.check(case, handler)
    with pytest.raises(ValueError, match="several requests"):
        interleaving.assert_conforms(case, interleaving.oracle(case))


def test_without_within_the_cases_use_every_feature():
    plan = operations()["plan"]
    assert {"views", "arenas", "loops"} <= {
        name for case in drawn(SUBJECTS["plan"].cases(), 150) for name in plan.needs(case)
    }


def test_check_shrinks_as_far_as_a_run_does():
    (handler,) = variants("stack")["fault/stack-first-in-first-out"].handlers.values()

    @seed(0)
    @settings(PLAIN, max_examples=200, phases=[Phase.generate])
    @given(stack.stack.cases())
    def check(case):
        stack.stack.check(case, handler)

    with pytest.raises(AssertionError) as failure:
        check()
    assert re.search(r"case \(size 4\b", str(failure.value))


def test_an_exception_is_shrunk_too_and_keeps_its_traceback():
    def planner(problem):
        return somas.plan.oracle(problem) if len(problem.tensors) < 3 else 1 // 0

    large = max(cases(catalog.family("somas.problems"), 20), key=lambda problem: len(problem.tensors))
    with pytest.raises(AssertionError, match=r"(?s)refusal:exception.*ZeroDivisionError.*in planner"):
        somas.plan.check(large, planner)
    assert len(somas.plan.shrink(large, lambda problem: len(problem.tensors) >= 3).tensors) == 3
    with pytest.raises(ValueError, match="does not fail"):
        somas.plan.shrink(large, lambda problem: False)


def test_the_size_of_cases_can_be_chosen():
    assert all(len(problem.nodes) <= 4 for problem in drawn(somas.plan.within(limits={"max_nodes": 4}).cases()))
    assert all(70 <= len(problem.nodes) < 140 for problem in drawn(somas.plan.cases(nodes=70), 5))
    assert all(len(problem.nodes) >= 30 for problem in drawn(somas.plan.cases(nodes=st.integers(30, 40)), 5))
    assert max(len(request.messages) for request in drawn(stack.stack.large_cases(), 60)) > 64
    for mistake in ({"nodez": 3}, {"nodes": 3, "tensors": 4}, {"nodes": 10**9}):
        with pytest.raises(ValueError, match="nodes"):
            somas.plan.cases(**mistake)


def test_a_feature_alone_and_a_case_as_a_dict_just_work():
    assert somas.plan.within("streams") == somas.plan.within(["streams"])
    problem = {"nodes": [{}], "tensors": [{"size": 8, "producer": 0}]}
    somas.plan.assert_conforms(problem, msgspec.to_builtins(somas.plan.oracle(problem)))
    with pytest.raises(ValueError, match="did you mean `consumers`"):
        somas.plan.oracle({"nodes": [{}], "tensors": [{"size": 8, "producer": 0, "consumer": []}]})
    with pytest.raises(ValueError, match="not a Problem"):
        somas.plan.oracle(object())
    with pytest.raises(ValueError, match="features schedule"):
        runtime.run_program.within().family("schedules").cases()


def test_cases_draw_only_the_spellings_that_are_declared():
    subject = runtime.run_structured.within("tensor", spellings="donated")
    assert {case.spellings for case in drawn(subject.cases())} == {(), ("donated",)}


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="no feature or limit named stream"):
        somas.plan.within(features=["stream"])
    with pytest.raises(ValueError, match="already a property"):
        somas.plan.property("somas.answers")(lambda problem, plan: None)
    with pytest.raises(ValueError, match=r"\w"):
        somas.plan.oracle(somas.Problem(nodes=(), tensors=(somas.Tensor(size=1, producer=3),)))


def test_importing_the_library_changes_no_global_setting():
    script = (
        "import random, sys, hypothesis\n"
        "state = lambda: (repr(hypothesis.settings()), sys.getrecursionlimit(), random.getstate(), list(sys.path))\n"
        "before = state()\n"
        "from anfcheck.api import anf, labels, runtime, somas, stack\n"
        "assert state() == before\n"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
