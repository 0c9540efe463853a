"""What the properties say of wrong replies to a program with blocks."""

import pytest
from msgspec.structs import replace

from anfcheck.oracle.runtime.model import RunResult
from anfcheck.oracle.runtime.run import run_structured
from anfcheck.properties.property import SKIP
from anfcheck.properties.runtime.caller import inputs_kept, results_kept
from anfcheck.properties.runtime.results import later_steps, right_gradients, right_values, right_weights
from anfcheck.strategies.blocks.parser import parse

CASE = parse("""# form: blocks
# gradients: yes
def main(n, a: FloatTensor[2]):
    i, b = n, a
    while 0 < i:
        i, b = i - 1, b * b
    return b, i
main(1, tensor([2.0, 3.0]))
main(0, tensor([4.0, 5.0]))
""")


def judged(property, step=0, case=CASE, **wrong):
    steps = list(run_structured(case).steps)
    steps[step] = replace(steps[step], **wrong)
    return property.judge(case, [RunResult(tuple(steps))])


def test_a_wrong_value_is_shown_in_its_shape_beside_the_right_run():
    violation = judged(right_values, values=(4.0, None, 0))
    assert violation.required == "main(1, tensor([2.0, 3.0])) in step 1 gives ([4, 9], 0)"
    assert violation.seen == "it gives ([4, not finite], 0)"
    assert violation.details[3:6] == (
        "  round 1, with 1, [2, 3]:",
        "    1 - 1 gives 0",
        "    [2, 3] * [2, 3] gives [4, 9]",
    )


def test_floats_are_compared_with_no_tolerance():
    assert judged(right_values, values=(4.0, 9.0, 0)) is None
    assert judged(right_values, values=(4.0, 9.000001, 0)).kind == "wrong-value"


@pytest.mark.parametrize(
    ("property", "step", "wrong", "kind"),
    [
        (right_gradients, 0, {"gradients": ()}, "wrong-gradient"),
        (later_steps, 1, {"gradients": (0, 0)}, "wrong-gradient"),
        (inputs_kept, 1, {"inputs": (0, 4, 6)}, "input-overwritten"),
        (inputs_kept, 0, {"inputs": None}, "buffers-not-reported"),
        (results_kept, 0, {"values_at_end": (4, 5, 0)}, "result-overwritten"),
        (results_kept, 0, {"values_at_end": None}, "buffers-not-reported"),
    ],
)
def test_each_wrong_field_fails(property, step, wrong, kind):
    assert judged(property) is None
    assert judged(property, step, **wrong).kind == kind


def test_weights_that_are_only_read_are_judged_whatever_the_adapter_declares():
    case = parse("w0 = 5\ndef main(n):\n    return load(w0) + n\nmain(1)")
    assert not right_weights.needs
    assert judged(right_weights, case=case) is None
    assert judged(right_weights, case=case, weights=()).kind == "wrong-weight"


def test_donated_inputs_may_hold_anything():
    assert judged(inputs_kept, case=replace(CASE, spellings=("donated",)), inputs=None) is SKIP
