"""The reference lowering, the machine, and how lowered code is judged."""

import json
import re

import msgspec
import pytest
from msgspec.structs import replace
from programs.samples import SOURCES, sample

from anfcheck.oracle.data import Invalid
from anfcheck.oracle.labels.code import (
    Assign,
    Code,
    Kernel,
    LabelGoto,
    LabelSet,
    LabelSwitch,
    StackPop,
    StackPush,
)
from anfcheck.oracle.labels.lowering import lower
from anfcheck.oracle.labels.machine import Machine, Trap, execute
from anfcheck.oracle.programs.interpreter import interpret
from anfcheck.oracle.programs.model import Function, Program, Step
from anfcheck.properties.labels.lowering import code_loads, computes_the_answer, stack_ends_empty
from anfcheck.properties.property import Undecided
from anfcheck.strategies.labels.families import PROGRAMS
from anfcheck.strategies.labels.operations import LOWER, lower_request
from anfcheck.strategies.programs.features import EXAMPLE
from anfcheck.strategies.programs.parser import parse
from support import CHECKOUT
from variants.legal.labels_lowering import Dawdling, tail_sites
from variants.variant import variants


def function(parameters, *nodes):
    return Function(("int",) * parameters, "int", tuple(Step(*node) for node in nodes), parameters + len(nodes) - 1)


MAIN = function(1, ("function", (), 1), ("call", (1, 0)))
FACTORIAL = Program(
    (
        MAIN,
        function(
            1,
            *(("constant", (), 0), ("less", (1, 0))),
            *(("function", (), 2), ("partial", (3, 0)), ("function", (), 3), ("switch", (2, 4, 5)), ("call", (6,))),
        ),
        function(1, ("constant", (), 1), ("sub", (0, 1)), ("function", (), 1), ("call", (3, 2)), ("mul", (0, 4))),
        function(0, ("constant", (), 1)),
    ),
    inputs=(3,),
)
SWAPPING = Program(  # f(n, a, b) = (f(n - 1, b, a) if 0 < n else second(a, b)) * a - b, with no block between.
    (
        function(3, ("function", (), 1), ("call", (3, 0, 1, 2))),
        function(
            3,
            *(("constant", (), 0), ("less", (3, 0)), ("constant", (), 1), ("sub", (0, 5))),
            *(("function", (), 1), ("partial", (7, 6, 2, 1)), ("function", (), 2), ("partial", (9, 1, 2))),
            *(("switch", (4, 8, 10)), ("call", (11,)), ("mul", (12, 1)), ("sub", (13, 2))),
        ),
        Function(("int", "int"), "int", (), 1),
    ),
    inputs=(3, 5, 7),
)


def code(*instructions):
    return Code(instructions, 4, ("x",), ("y",))


def verdict(lowered, program=EXAMPLE):
    return computes_the_answer.judge(program, [lowered])


def test_factorial_has_the_labels_of_the_worked_example():
    lowered = lower(lower_request(FACTORIAL))
    assert [each.id for each in lowered.instructions if isinstance(each, LabelSet)] == list(range(9))
    assert [each.id for each in lowered.instructions if isinstance(each, LabelGoto)] == [7, 4, 6, 0, 3, 3, 0]
    assert [each.ids for each in lowered.instructions if isinstance(each, LabelSwitch)] == [(2, 1), (8, 5)]
    assert (lowered.label_count, execute(lowered, FACTORIAL.inputs, (), 1_000).values) == (9, (6,))


@pytest.mark.parametrize("lowering", [lower, tail_sites])
@pytest.mark.parametrize("program", [SWAPPING, *(sample(name) for name in SOURCES if name != "closures")])
def test_samples_give_the_interpreters_answer(lowering, program):
    lowered = lowering(lower_request(program))
    assert execute(lowered, program.inputs, program.weights, 100_000) == interpret(program)


@pytest.mark.parametrize("fault", ["copies-one-by-one", "copies-for-all-branches", "pushes-after-copies"])
def test_a_direct_self_call_shows_upstreams_defects(fault):
    lowered = variants("labels")[f"fault/labels-{fault}"].handlers[LOWER](lower_request(SWAPPING))
    assert verdict(lowered, SWAPPING).seen.startswith("it ends with the result")


def test_a_higher_order_program_is_invalid():
    with pytest.raises(Invalid, match="first-order"):
        PROGRAMS.validate(sample("closures"))


def test_a_program_without_recursion_never_pushes():
    program = parse("def f(n): return n if n < 1 else n * n\ndef main(n): return f(f(n)) + f(n)\nmain(3)")
    assert not any(isinstance(each, StackPush) for each in lower(lower_request(program)).instructions)


def test_recursion_ten_thousand_deep_takes_linear_steps():
    steps = []
    for depth in (0, 100, 10_000):
        program = sample("total", depth)
        machine = Machine(lower(lower_request(program)), program.inputs, program.weights)
        machine.run(10**7)
        assert (machine.answer().values, machine.stack) == ((depth * (depth + 1) // 2,), [])
        steps.append(machine.steps)
    assert steps[2] - steps[0] == 100 * (steps[1] - steps[0])
    assert verdict(lower(lower_request(program)), program) is None


@pytest.mark.parametrize(
    ("kind", "lowered"),
    [
        ("id-beyond-count", code(LabelSet(4))),
        ("id-beyond-count", code(LabelSet(-1))),
        ("duplicate-id", code(LabelSet(0), LabelSet(0))),
        ("unknown-target", code(LabelGoto(1))),
        ("unknown-target", code(LabelSet(0), LabelSwitch("x", (0, -1)))),
        ("empty-list", code(LabelSwitch("x", ()))),
        ("bad-kernel", code(Kernel("y", "add", ("x",)))),
        ("bad-kernel", code(Kernel("y", "mod", ("x",), 0))),
        ("bad-kernel", code(Kernel("y", "constant", (), 2**31))),
        ("wrong-interface", replace(code(), inputs=())),
        ("wrong-interface", replace(code(), weights=("w",))),
    ],
)
def test_code_that_does_not_load(kind, lowered):
    assert code_loads.judge(EXAMPLE, [lowered]).kind == kind
    assert verdict(lowered).kind == "does-not-load"


@pytest.mark.parametrize(
    ("kind", "lowered"),
    [
        ("index-out-of-range", code(LabelSwitch("x", (0,)), LabelSet(0))),
        ("index-out-of-range", code(Kernel("i", "constant", (), -1), LabelSwitch("i", (0,)), LabelSet(0))),
        ("unwritten-cell", code()),
        ("unwritten-cell", code(StackPush("y"))),
        ("empty-stack", code(StackPop("y"))),
    ],
)
def test_code_that_traps(kind, lowered):
    assert code_loads.judge(EXAMPLE, [lowered]) is None
    with pytest.raises(Trap) as raised:
        execute(lowered, EXAMPLE.inputs, (), 10)
    assert raised.value.kind == kind
    assert verdict(lowered).seen.endswith(str(raised.value))


def test_a_value_left_on_the_stack():
    lowered = code(StackPush("x"), Kernel("y", "mul", ("x", "x")))
    assert (verdict(lowered), stack_ends_empty.judge(EXAMPLE, [lowered]).kind) == (None, "stack-not-empty")
    with pytest.raises(Trap, match="left on the stack"):
        execute(lowered, (7,), (), 10)


@pytest.mark.parametrize(
    "body",
    [
        (),
        (StackPush("x"),),
        (Kernel("x", "add", ("x", "one")),),
        (Kernel("x", "add", ("x", "one")), StackPush("one"), StackPop("i"), LabelSwitch("i", (1, 0)), LabelSet(1)),
        (Kernel("i", "sub", ("one", "i")), LabelSwitch("i", (1, 0)), LabelSet(1)),
    ],
)
def test_endless_code_is_proved_so(body):
    lowered = code(Kernel("one", "constant", (), 1), Assign("i", "one"), LabelSet(0), *body, LabelGoto(0))
    assert verdict(lowered).seen.startswith("it never ends")
    with pytest.raises(Trap, match="not ended"):
        execute(lowered, (7,), (), 100)


def countdown(rounds):
    """Right in the end. The counter reaches the switch only a lap later, by way of the stack."""
    return code(
        *(Kernel("one", "constant", (), 1), Kernel("left", "constant", (), rounds), Assign("over", "one")),
        *(Kernel("over", "less", ("left", "one")), LabelSet(0), StackPush("over"), StackPop("index")),
        *(Kernel("left", "sub", ("left", "one")), Kernel("over", "less", ("left", "one"))),
        *(LabelSwitch("index", (0, 1)), LabelSet(1), Kernel("y", "mul", ("x", "x"))),
    )


def test_slow_code_is_never_a_violation():
    assert verdict(countdown(20_000)) is None
    assert isinstance(verdict(countdown(10**9)), Undecided)
    lowering = Dawdling(lower_request(FACTORIAL))
    lowering.rounds = 2_000
    assert verdict(lowering.code(), FACTORIAL) is None


def test_the_code_in_the_docs_is_right():
    text = (CHECKOUT / "docs" / "rules" / "labels.md").read_text()
    (lowered,) = map(json.loads, re.findall(r"```json\n(.*?)```", text, re.DOTALL))
    assert verdict(msgspec.convert(lowered, Code)) is None
