"""The translation to Python, and the reading of MindSpore's logs and errors. None of this needs MindSpore."""

import re
import runpy
import sys

import every_op
import numpy as np
import pytest
from msgspec.structs import replace
from programs.samples import sample

from anfcheck.conformance.targets.hosted import kinds
from anfcheck.conformance.targets.hosted.installation import Installation
from anfcheck.conformance.targets.mindspore.runtime import Blocks, Runtime
from anfcheck.conformance.targets.mindspore.runtime_stalls import kind_of, stall
from anfcheck.oracle.runtime.model import RunRequest
from anfcheck.strategies.programs.parser import parse
from anfcheck.strategies.runtime.families import PROGRAMS, STRUCTURED
from support import CHECKOUT, cases

FINDINGS = CHECKOUT / "examples/mindspore"
INSTALLATION = Installation("python", "2.10.0", "", "")
RUNTIME = Runtime("mindspore", INSTALLATION)


def script(request):
    return RUNTIME.standalone("run_program", request)[".py"]


@pytest.fixture
def run_plain(tmp_path, monkeypatch, capsys):
    """Runs a script with --plain in this process, and gives what it printed."""

    def run(source):
        (tmp_path / "script.py").write_text(source)
        with np.errstate():
            runpy.run_path(str(tmp_path / "script.py"), run_name="__main__")
        return capsys.readouterr().out

    monkeypatch.setattr(sys, "argv", ["script.py", "--plain"])
    return run


def test_as_plain_python_a_script_gives_the_interpreters_answers(run_plain):
    requests = cases(PROGRAMS, 150, support=Runtime.support)
    assert any(request.later_inputs and request.program.weights for request in requests)
    for request in requests:
        assert run_plain(script(request)).count("seen") == len(request.steps), PROGRAMS.show(request)


def test_so_does_the_script_of_a_program_with_blocks(run_plain):
    blocks = Blocks(installation=INSTALLATION)
    for request in (*every_op.PROGRAMS.values(), *cases(STRUCTURED, 100, support=Blocks.support)):
        printed = run_plain(blocks.standalone("run_structured", replace(request, gradients=False))[".py"])
        assert printed.count("outputs:") == len(request.steps)


def test_a_script_fails_on_another_answer(run_plain):
    source = script(RunRequest(sample("total")))
    assert "seen [10]" in run_plain(source)
    with pytest.raises(SystemExit, match="1"):
        run_plain(source.replace("[10]", "[11]"))


def test_constants_that_the_compiler_would_fold_are_tensors():
    source = script(RunRequest(parse("def f(n, x): return -2 if n < 1 else x\ndef main(n): return f(n, 7)\nmain(1)")))
    assert "c_2 = tensor(-2)" in source and "f1(v0, c7)" in source


def test_the_adapter_is_not_told_the_answers():
    assert "10" not in RUNTIME.source(RunRequest(sample("total")))


TAKES_GRADIENT = re.compile(r"\bms\.(value_and_)?grad\(")
WITHOUT_GRADIENTS = [path for path in sorted(FINDINGS.glob("*.py")) if not TAKES_GRADIENT.search(path.read_text())]
"""NumPy has none."""


@pytest.mark.parametrize("path", WITHOUT_GRADIENTS, ids=lambda path: path.stem)
def test_the_script_of_a_finding_passes_as_plain_python(run_plain, path):
    assert "seen" in run_plain(path.read_text())


def arrival(actor, given, ready):
    start = "[DEBUG] RUNTIME_FRAMEWORK(7,7f,python):2026-01-01-00:00:00.000.000 [actor.cc:1] Run]"
    return f"{start} Actor({actor}) receive the input {given} and check running condition:{ready}\n"


@pytest.mark.parametrize(
    ("actor", "kind"),
    [
        ("kernel_graph_3_StackActor", "kernel-stack"),
        ("Call_12_✗f_7:CNode_9{[0]:_StackActor", "call-stack"),
        ("19_2_fib_78_EntranceActor", "entrance"),
        ("kernel_graph_3_ExitActor", "kernel-exit"),
        ("19_2_fib_78_ExitActor", "exit"),
        ("Default/Add-op0", "kernel"),
    ],
)
def test_an_actor_is_known_by_its_name(actor, kind):
    assert kind_of(actor) == kind


def test_a_stall_is_where_an_input_came_last_and_nothing_fired():
    log = arrival("kernel_graph_1_StackActor", "op data", 0)  # An outer call's, which rightly waits.
    log += arrival("5_f_2_EntranceActor", "op data with branch id", 1)
    log += arrival("Default/Add-op0", "op data", 0) + arrival("Default/Add-op0", "op data", 1)
    log += arrival("Call_f_12_StackActor@", "op data", 0) + arrival("Default/Mul-op1", "op data", 0)
    found = stall(log)
    assert found.where == "call-stack"
    assert [each.actor for each in found.waiting] == [
        "call-stack actor Call_f_N_StackActor",
        "kernel actor Default/Mul-op1",
    ]


def test_a_call_at_a_closed_entrance_outranks_the_stacks_that_wait_for_it():
    log = arrival("5_f_2_EntranceActor", "op data with branch id", 0) + arrival("9_g_3_ExitActor", "op data", 1)
    assert stall(log + arrival("kernel_graph_1_StackActor", "op data", 0)).where == "entrance"


def test_too_many_inputs_outrank_everything():
    error = "[ERROR] RUNTIME_FRAMEWORK(7) Check] Invalid input data num:2 need:1 for actor:kernel_graph_4_StackActor@\n"
    found = stall(error + arrival("5_f_2_EntranceActor", "op data with branch id", 0))
    assert found.where == "overfull-kernel-stack"


def test_a_log_that_shows_nothing_blames_no_actor():
    assert (stall("").where, stall("").waiting) == ("", ())


@pytest.mark.parametrize(
    ("exception", "kind"),
    [
        ("RuntimeError: Side effect is undetectable: @10_↓f_22:CNode_23", "compile-side-effect-is-undetectable"),
        (
            "RuntimeError: Exceed function call depth limit 150, (depth: 151)",
            "compile-exceed-function-call-depth-limit",
        ),
        ("TypeError: The parameters number is 1, but\nIn file /tmp/a/program5.py", "compile-the-parameters-number-is"),
        ("KeyError: 17", "compile-keyerror"),
    ],
)
def test_a_refusal_has_no_numbers_in_its_kind_and_no_path_in_its_text(exception, kind):
    found = kinds.raised("compile", exception)
    assert found.kind == kind
    assert "/tmp" not in str(found)
