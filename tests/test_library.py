"""`anfcheck.api` under a user's plain `@given`."""

import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from anfcheck.api import Error, anf, labels, runtime, somas, stack

SUBJECTS = {
    "stack": stack.stack,
    "run_program": runtime.run_program,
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
