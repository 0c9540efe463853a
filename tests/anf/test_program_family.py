"""The family `anf.programs`: what it reaches, and what it catches without `anf.calls`."""

from itertools import combinations

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.oracle.anf.model import FuncGraph, Module, TensorType, TensorValue, ValueNode
from anfcheck.properties.property import Undecided, Violation
from anfcheck.strategies.anf.families import PROGRAMS
from anfcheck.strategies.anf.generate import programs
from anfcheck.strategies.anf.generate.programs import ASKED
from anfcheck.strategies.anf.operations import ANF
from anfcheck.strategies.operation import Support
from support import cases, hunt
from variants.variant import variants

PROPERTIES = [one for one in catalog.properties("anf") if PROGRAMS in one.families]
OPTIONAL = ("monads", "nested_tuples", "tuple_parameters")


@pytest.fixture(scope="module")
def scripts():
    return list(cases(PROGRAMS, PROGRAMS.examples + PROGRAMS.extra))


def failing(name, script):
    outcome = [variants("anf")[name].handlers[ANF](script)]
    return [one for one in PROPERTIES if isinstance(one.judge(script, outcome), Violation | Undecided)]


def test_it_reaches_switches_monads_and_every_function_that_it_lists(scripts):
    ops = {primitive.name for script in scripts for primitive in script.module.primitives}
    assert {"Switch", "switch_layer", "Partial", "Load", "Assign", "UpdateState", "TupleGetItem"} <= ops
    assert {name for script in scripts for name in PROGRAMS.features(script)} == {*ASKED, *OPTIONAL, *PROGRAMS.needs}


@pytest.mark.parametrize("declared", [some for count in range(3) for some in combinations(OPTIONAL, count)])
def test_it_stays_within_the_declared_features(declared):
    support = Support((*PROGRAMS.needs, *declared, "GetRealInputs"))
    for script in cases(PROGRAMS, 60, support=support):
        PROGRAMS.validate(script)
        assert PROGRAMS.beyond(script, support) == []


@pytest.mark.parametrize(
    "fault",
    [
        "call-monads-counted",
        "switch-is-virtual",
        "visit-kernel-follows-the-state",
        "resolve-stops-at-depend",
        "call-index-not-flattened",
        "parameter-has-one-output",
    ],
)
def test_it_alone_catches(fault, scripts):
    assert any(failing(f"fault/anf-{fault}", script) for script in scripts)


@pytest.mark.parametrize("name", ["legal/anf-careful", "legal/anf-lenient", "fault/anf-upstream"])
def test_it_raises_no_false_alarm(name, scripts):
    levels = {one.level for script in scripts[:100] for one in failing(name, script)}
    assert levels <= ({"strict"} if name == "fault/anf-upstream" else set())


def test_a_whole_program_shrinks_to_the_call_and_its_monad():
    property = "anf.monads-are-not-tensor-inputs"
    report = hunt("fault/anf-call-monads-counted", property, until=[property], examples=100, shrink_for=600)
    assert report.failures
    for one in report.failures:
        assert one.failure.minimal and one.failure.size <= 4, one.failure.notation


def test_a_function_is_not_called_on_a_module_without_a_subject_for_it(monkeypatch):
    constant = Module((ValueNode(TensorValue(), TensorType("int32")),), (), (FuncGraph("main", (), 0),))
    monkeypatch.setattr(programs, "to_module", lambda program: constant)
    called = {call.function for script in cases(PROGRAMS, 10) for call in script.calls}
    assert "VisitKernel" in called and called.isdisjoint(("GetInputNum", "IsParameterWeight"))
