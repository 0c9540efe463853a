"""Programs with blocks shrink by general moves, in few calls, to what the failure needs."""

import random
from itertools import islice

import pytest
from msgspec.structs import replace
from programs.typed_blocks import EVERYTHING

from anfcheck.conformance.runner.trials.shrinker import shrink
from anfcheck.oracle.programs.kernels import KERNELS
from anfcheck.oracle.runtime.model import RunResult, StepResult
from anfcheck.strategies.blocks.editing import instructions
from anfcheck.strategies.blocks.notation import show
from anfcheck.strategies.blocks.parser import parse
from anfcheck.strategies.blocks.shrink.unused import swept, unused
from anfcheck.strategies.blocks.validate import run_of
from anfcheck.strategies.dimensions import Stretch
from anfcheck.strategies.operation import Support
from anfcheck.strategies.runtime.families import STRUCTURED
from support import cases


def shrunk(case, fails, support=None):
    """The smallest case, and how many were sent."""
    sent = []

    def still_fails(variant):
        STRUCTURED.validate(variant)
        if support and STRUCTURED.beyond(variant, support):
            return False
        sent.append(variant)
        return fails(variant)

    assert fails(case)
    return shrink(case, STRUCTURED.size, STRUCTURED.smaller, still_fails, 600).best, len(sent)


def ops(case):
    return [instruction.op for _, instruction in instructions(case)]


def code(case):
    return show(case).removeprefix("# form: blocks\n")


CLUTTERED = """
    w0 = 1
    w1 = 2
    def f(n, i) -> tuple[int, int]:
        return n * n, i
    def g(n):
        return n
    def main(n, m, a: Tensor[2], b: Tensor[2]):
        i, j, k = 0, m, n
        while i < 2:
            i += 1
            k, spare = f(k, j)
            j = spare + load(w0)
        rows = []
        for x, y in zip(a, b):
            rows.append(x)
            k = k + y + load(w1)
        return k
    main(2, 3, tensor([4, 5]), tensor([6, 7]))
"""


def test_all_that_the_answer_does_not_need_goes_at_once():
    case = parse(CLUTTERED)
    assert code(swept(case, ())) == "\n".join(
        [
            "w0 = 2",
            "def f(n):",
            "    return n * n",
            "def main(n, a: Tensor[2]):",
            "    i, j = 0, n",
            "    while i < 2:",
            "        i, j = i + 1, f(j)",
            "    k = j",
            "    for m in a:",
            "        k = k + m + load(w0)",
            "    return k",
            "main(2, tensor([6, 7]))",
        ]
    )
    assert swept(case, unused(case)) == case


def test_to_take_out_what_is_unused_changes_no_result():
    for case in cases(STRUCTURED, 40):
        tidy = swept(replace(case, gradients=False), ())
        assert [each.values for each in run_of(tidy).expected] == [each.values for each in run_of(case).expected]
        assert not unused(tidy)


def test_an_unused_value_stays_if_the_failure_needs_it():
    def has_a_spare_output(case):
        scans = [each for _, each in instructions(case) if each.op == "scan" and len(each.results) > each.value]
        return any((0, scan.results[-1].id) in unused(case) for scan in scans)

    best, _ = shrunk(parse(CLUTTERED), has_a_spare_output)
    assert ops(best) == ["scan"] and len(unused(best)) <= 3, show(best)


@pytest.mark.parametrize("op", ["matmul", "transpose", "reverse", "slice", "scan", "case", "if", "call", "load"])
def test_an_op_shrinks_to_itself(op):
    best, sent = shrunk(parse(CLUTTERED if op == "call" else EVERYTHING), lambda case: op in ops(case))
    assert [each for each in ops(best) if each not in ("constant", "less")] == [op] and sent <= 40, show(best)
    assert (len(best.steps), best.spellings, best.gradients, unused(best)) == (1, (), False, [])
    assert STRUCTURED.extent(best)["elements"] <= 1 and "float" not in STRUCTURED.features(best), show(best)


def test_what_is_computed_from_constants_becomes_a_constant():
    case = parse(
        """
        def main(n):
            return n * (7 % 2 + 1)
        main(3)
        """
    )

    def doubles(variant):
        (root,), (inputs,) = variant.functions, variant.steps
        return (
            len(root.parameters) == 1
            and "mul" in ops(variant)
            and run_of(variant).expected[0].values == (2 * inputs[0],)
        )

    assert ops(shrunk(case, doubles)[0]) == ["constant", "mul"]


def test_each_generated_kernel_shrinks_to_itself():
    generated = cases(STRUCTURED, 60)
    found = {
        op: case for case in sorted(generated, key=STRUCTURED.size, reverse=True) for op in ops(case) if op in KERNELS
    }
    assert len(found) >= 12
    for op, case in sorted(found.items()):
        best, _ = shrunk(case, lambda case, op=op: op in ops(case))
        assert len([each for each in ops(best) if each != "constant"]) <= 3, show(best)


def test_the_settings_that_the_failure_needs_stay():
    best, _ = shrunk(parse(EVERYTHING), lambda case: case.gradients and "donated" in case.spellings and case.steps[1:])
    assert code(best).split("\n")[:4] == [
        "# spellings: donated",
        "# gradients: yes",
        "def main(x: float):",
        "    return x",
    ]


def test_the_first_wrong_result_is_tried_alone_first():
    case = parse("""
        w0 = 1
        def main(n, a: Tensor[2], m):
            return n + n, a * load(w0), assign(w0, m)
        main(1, tensor([2, 3]), 4)
        main(5, tensor([6, 7]), 8)
        main(9, tensor([1, 2]), 3)
    """)
    steps = [StepResult(each.values, each.weights) for each in run_of(case).expected]
    steps[1] = replace(steps[1], values=(10, 24, 0, 8))
    first = next(iter(STRUCTURED.smaller_after(case, [RunResult(tuple(steps))])))
    assert [each.values for each in run_of(first).expected] == [(24, 28)]


@pytest.mark.parametrize(
    "name", ["nodes", "functions", "parameters", "branches", "depth", "trips", "elements", "steps"]
)
def test_a_stretched_case_shrinks_to_its_threshold(name):
    (dimension,) = (one for one in STRUCTURED.dimensions if one.name == name)
    case, _ = STRUCTURED.stretched("1", STRUCTURED.operation.full_support, Stretch(dimension, 40))
    best, sent = shrunk(case, lambda case: STRUCTURED.extent(case)[name] > 16)
    assert STRUCTURED.extent(best)[name] == 17 and sent < 250, show(best)


def test_a_loop_shrinks_within_the_limits_of_a_compiler():
    support = Support(("loop",), {"max_call_sites": 0, "max_recursive_calls": 0})

    def loops(case):
        return STRUCTURED.extent(case)["trips"] > 1

    best, sent = shrunk(next(filter(loops, cases(STRUCTURED, 40, support=support))), loops, support)
    assert len([op for op in ops(best) if op != "constant"]) <= 3, show(best)  # The loop, its test and its count.
    assert STRUCTURED.extent(best)["trips"] == 2 and sent < 60, show(best)


def test_every_move_copes_with_whatever_the_others_leave():
    pick, validated, size = random.Random(0), 0, STRUCTURED.size
    for case in [parse(EVERYTHING), parse(CLUTTERED), *sorted(cases(STRUCTURED, 20), key=STRUCTURED.size)[:2]]:
        while smaller := [one for one in islice(STRUCTURED.smaller(case), 25) if size(one)[0] < size(case)[0]]:
            for variant in smaller:
                STRUCTURED.validate(variant)
            validated += len(smaller)
            case = pick.choice(smaller)
    assert validated > 100


def test_no_variant_is_left_with_only_a_bool_to_give():
    case = parse(
        "# form: blocks\ndef f(n, i):\n    return select(n < 4, n, i)\ndef main(n, i):\n    return f(n, i)\nmain(1, 2)"
    )
    assert shrunk(case, lambda variant: variant == case)[0] == case
