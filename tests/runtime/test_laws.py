"""The properties on literal replies: what they accept, what they refuse, and what they do not count as judged."""

import pytest
from hypothesis import given, settings, strategies as st

from anfcheck.oracle.runtime.model import (
    Allocated,
    Called,
    Freed,
    Holding,
    Kept,
    Popped,
    Pushed,
    Returned,
    RunRequest,
    RunResult,
    Stall,
    StepResult,
    Used,
)
from anfcheck.properties.property import Skip, Violation
from anfcheck.properties.runtime.results import later_steps, no_deadlock, right_values, right_weights
from anfcheck.properties.runtime.traces import memory_safe, no_leak, nothing_left, returns_once, stacks_balanced
from anfcheck.strategies.programs.features import EXAMPLE

TRACE_LAWS = (returns_once, stacks_balanced, memory_safe, no_leak, nothing_left)
TWO_STEPS = RunRequest(EXAMPLE, ((3,),), trace=True)


def verdict(property, *steps, request=TWO_STEPS):
    judgement = property.judge(request, [RunResult(steps)])
    return judgement.kind if isinstance(judgement, Violation) else "skip" if isinstance(judgement, Skip) else "holds"


@pytest.mark.parametrize(
    ("property", "traces", "expected"),
    [
        (returns_once, [[Called("a"), Called("b"), Returned("a"), Returned("b")]], "holds"),
        (returns_once, [[Called("a"), Returned("b")]], "unawaited-return"),
        (returns_once, [[Called("a"), Returned("a"), Returned("a")]], "unawaited-return"),
        (returns_once, [[Called("a")], [Returned("a")]], "never-returned"),
        (stacks_balanced, [[Pushed("s", 1), Pushed("t", 2), Popped("s", 1), Popped("t", 2)]], "holds"),
        (stacks_balanced, [[Pushed("s", 1), Pushed("s", 2), Popped("s", 1)]], "wrong-entry"),
        (stacks_balanced, [[Popped("s", 1)]], "popped-empty"),
        (stacks_balanced, [[Pushed("s", 1)]], "never-popped"),
        (
            stacks_balanced,
            [[Pushed("s", 1), Popped("s", 1)] * 2 + [Pushed("s", 1, "b"), Popped("s", 1, "b")]],
            "uneven-slots",
        ),
        (memory_safe, [[Used(9), Allocated(1), Freed(1), Allocated(1), Used(1), Freed(1)]], "holds"),
        (memory_safe, [[Allocated(1), Kept(1)], [Used(1), Freed(1)]], "holds"),
        (memory_safe, [[Allocated(1), Kept(1)], [Allocated(1)]], "holds"),
        (memory_safe, [[Allocated(1), Kept(1), Allocated(1)]], "allocated-twice"),
        (memory_safe, [[Allocated(1), Freed(1)], [Freed(1)]], "double-free"),
        (memory_safe, [[Freed(1)]], "never-allocated"),
        (memory_safe, [[Allocated(1), Freed(1), Used(1)]], "use-after-free"),
        (memory_safe, [[Allocated(1), Freed(1), Kept(1)]], "use-after-free"),
        (no_leak, [[Allocated(1), Allocated(2), Kept(1), Freed(2)]], "holds"),
        (no_leak, [[], [Allocated(1), Freed(1), Allocated(1)]], "leak"),
    ],
)
def test_a_trace(property, traces, expected):
    assert verdict(property, *(StepResult(trace=tuple(trace)) for trace in traces)) == expected


@pytest.mark.parametrize("property", TRACE_LAWS, ids=lambda property: property.id)
def test_what_a_runtime_does_not_report_is_not_passed(property):
    assert verdict(property, StepResult((49,)), StepResult((9,))) == "skip"


def test_a_stalled_step_is_one_failure():
    step = StepResult(
        stall=Stall("At a Stack!"), trace=(Called("a"), Pushed("s", 1), Allocated(1)), left=(Holding("s"),)
    )
    assert verdict(no_deadlock, step) == "stalled-at-a-stack"
    assert {verdict(one, step) for one in (right_values, right_weights, later_steps, *TRACE_LAWS)} <= {"skip", "holds"}


def test_a_wrong_number_of_steps_fails():
    assert verdict(no_deadlock) == "step-count"
    assert verdict(later_steps, StepResult((49,))) == "step-count"
    assert verdict(right_values, StepResult((49,)), StepResult((9,)), StepResult((9,))) == "step-count"


NUMBERS = st.sampled_from([0, 1, -1, 49, 2**70])
NAMES = st.sampled_from(["", "function 1", "function 99", "{0}\\1"])
EVENTS = st.one_of(
    *(st.builds(kind, NAMES) for kind in (Called, Returned)),
    *(st.builds(kind, NAMES, NUMBERS, NAMES) for kind in (Pushed, Popped)),
    *(st.builds(kind, NUMBERS) for kind in (Allocated, Used, Freed, Kept)),
)


def tuples(items):
    return st.lists(items, max_size=5).map(tuple)


HOLDINGS = tuples(st.builds(Holding, NAMES, NAMES, NAMES))
STALLS = st.none() | st.builds(Stall, NAMES, HOLDINGS)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(tuples(st.builds(StepResult, tuples(NUMBERS), tuples(NUMBERS), STALLS, tuples(EVENTS), st.none() | HOLDINGS)))
def test_an_absurd_reply_is_a_violation_and_no_property_raises(steps):
    verdicts = {verdict(one, *steps) for one in (no_deadlock, right_values, right_weights, later_steps, *TRACE_LAWS)}
    assert verdicts - {"holds", "skip"}
