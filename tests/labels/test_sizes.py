"""Stretched cases, limits, and the further inputs on which lowered code is run."""

import pytest
from msgspec.structs import replace

from anfcheck.conformance.runner.trials.shrinker import shrink
from anfcheck.oracle.data import Refusal
from anfcheck.oracle.labels.code import Code, Kernel
from anfcheck.oracle.labels.lowering import lower
from anfcheck.oracle.labels.machine import execute
from anfcheck.oracle.programs.interpreter import interpret
from anfcheck.oracle.programs.model import Program
from anfcheck.properties.labels import lowering, numbering
from anfcheck.properties.labels.jumps import targets_kept
from anfcheck.properties.property import SKIP, Violation
from anfcheck.strategies.dimensions import Stretch
from anfcheck.strategies.labels import dimensions
from anfcheck.strategies.labels.families import GRAPHS, IRREGULAR, MALFORMED_GRAPHS, PROGRAMS
from anfcheck.strategies.labels.inputs import trials
from anfcheck.strategies.labels.operations import ASSIGN_LABELS, LOWER, lower_request
from anfcheck.strategies.operation import Support
from anfcheck.strategies.programs.dimensions import CALL_SITES, PASSED_INTS
from anfcheck.strategies.programs.features import EXAMPLE, FIRST_ORDER_FEATURES
from anfcheck.strategies.programs.parser import parse
from support import cases
from variants.variant import variants

CHOICE = parse("def main(n): return n * 3 if n < 2 else n * 5\nmain(7)")


def fault(name, operation):
    return variants("labels")[f"fault/labels-{name}"].handlers[operation]


def stretched(family, dimension, value, seed="0", support=None):
    return family.stretched(seed, support or family.operation.full_support, Stretch(dimension, value))[0]


@pytest.mark.parametrize("family", [GRAPHS, IRREGULAR, MALFORMED_GRAPHS], ids=lambda family: family.id)
def test_each_dimension_is_stretched_in_a_valid_case(family):
    for dimension in family.dimensions:
        reached = []
        for seed in "0123":
            family.validate(case := stretched(family, dimension, 40, seed))
            reached.append(family.extent(case)[dimension.name])
        assert max(reached) >= 40, dimension.name


@pytest.mark.parametrize(
    ("name", "property", "dimension", "threshold"),
    [
        ("sixty-four-children", numbering.unique, dimensions.CHILDREN, 65),
        ("depth-in-a-byte", numbering.unique, dimensions.DEPTH, 256),
        ("switch-width-in-a-byte", targets_kept, dimensions.SWITCH_WIDTH, 256),
        ("counts-of-sixty-four-roots", numbering.count, dimensions.ROOTS, 65),
    ],
)
def test_a_stretched_case_shrinks_to_the_threshold(name, property, dimension, threshold):
    wrong, calls = fault(name, ASSIGN_LABELS), []

    def fails(case):
        if not GRAPHS.valid(case):
            return False
        calls.append(None)
        try:
            return isinstance(property.judge(case, [wrong(case)]), Violation)
        except Refusal:  # A jump leads to a label that was passed over.
            return True

    start = stretched(GRAPHS, dimension, threshold * 5 // 4)
    assert fails(start)
    best = shrink(start, GRAPHS.size, GRAPHS.smaller, fails, seconds=600).best
    assert GRAPHS.extent(best)[dimension.name] == threshold
    assert GRAPHS.size(best)[0] <= threshold + 5
    assert len(calls) < 1_000


def test_only_programs_that_fit_go_to_a_device():
    free = Support(tuple(FIRST_ORDER_FEATURES))
    large = stretched(PROGRAMS, CALL_SITES, 300, support=free)
    assert PROGRAMS.extent(large)["call_sites"] >= 300
    assert (PROGRAMS.beyond(large, free), PROGRAMS.beyond(large, LOWER.full_support)) == ([], ["label-limit"])
    assert 128 < PROGRAMS.extent(stretched(PROGRAMS, CALL_SITES, 300))["call_sites"] <= 250


def test_a_lowering_for_a_device_still_has_to_make_long_code():
    program = stretched(PROGRAMS, PASSED_INTS, PASSED_INTS.reach, support=LOWER.full_support)
    assert PROGRAMS.extent(program)["passed_ints"] >= PASSED_INTS.reach
    assert len(lower(lower_request(program)).instructions) > 2**13


def test_a_limit_on_depth_holds_on_every_input():
    program = parse("def f(n): return 1 if n < 1 else n * f(n - 1)\ndef main(n): return f(n)\nmain(0)")
    support = replace(LOWER.full_support, limits={"max_depth": 1})
    assert PROGRAMS.beyond(program, support) == ["max_depth"]


def test_a_wrong_branch_fails_although_the_cases_input_does_not_take_it():
    right = lower(lower_request(CHOICE))
    changed = [replace(each, value=4) if getattr(each, "value", 0) == 3 else each for each in right.instructions]
    wrong = replace(right, instructions=tuple(changed))
    assert execute(wrong, CHOICE.inputs, (), 1_000) == interpret(CHOICE)
    violation = lowering.computes_the_answer.judge(CHOICE, [wrong])
    assert violation.required == "on other inputs than the case's own, namely [1], the code ends with the result [3]"
    assert violation.details[0] == "the right values, step by step:"
    assert list(PROGRAMS.counts(CHOICE, [right])) == ["branches taken"] * 2


def test_inputs_on_which_the_program_is_invalid_are_left_out():
    endless_if_odd = parse("def f(n): return 1 if n == 0 else f(n - 2)\ndef main(n): return f(n)\nmain(6)")
    assert [trial.program.inputs for trial in trials(endless_if_odd)] == [(6,), (2,)]


def test_code_with_nothing_to_decide_is_not_judged():
    straight = Code((Kernel("y", "mul", ("x", "x")),), 0, ("x",), ("y",))
    for property in (lowering.stack_ends_empty, lowering.exclusive_switch_ids, lowering.within_label_limit):
        assert property.judge(Program(EXAMPLE.functions[1:], EXAMPLE.inputs), [straight]) == SKIP


def test_a_wrong_count_gives_no_hint_about_earlier_requests():
    wrong = fault("children-inherit-the-count", ASSIGN_LABELS)
    found = [numbering.count.judge(case, [wrong(case)]) for case in cases(GRAPHS, 30)]
    assert {each.details for each in found if isinstance(each, Violation)} == {()}
