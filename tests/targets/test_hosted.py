"""The process that holds a compiler, on stand-ins that misbehave as compilers do."""

import re
import subprocess
import sys

import pytest
from msgspec.structs import replace

from anfcheck.api import Refusal, Support
from anfcheck.api.targets import Block, Compiler, Requirement, StructuredRequest, Watch
from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.failure import Failure
from anfcheck.conformance.reports.explanation import explanation
from anfcheck.conformance.targets.hosted import kinds
from anfcheck.conformance.targets.hosted.worker import CRASHED
from anfcheck.conformance.targets.openvino.adapter import OpenVino
from anfcheck.oracle.programs.model import Tensor
from anfcheck.oracle.programs.structured import Value
from anfcheck.properties.property import Violation

IDENTITY = StructuredRequest((Block((Value(0, "int"), Value(1, Tensor((1, 2)))), (), (1, 0)),), ((1, 2, 3), (4, 5, 6)))
RIGHT = [(2, 3, 1), (5, 6, 4)]


class StandIn(Compiler):
    requirement = Requirement("stand-in", ("numpy",))
    support = Support(("caller-buffers",), spellings=("direct", "donated"))
    short_options = {"plain": "no-direct,no-donated"}
    options = (("O0", "O1"), ("small", "large"))
    imports = "import ctypes, os, time"
    warm_up = "os.environ['IMPORTED_IN'] = str(os.getpid())"
    causes = (r"Assertion `(.*)' failed",)
    stages = {"while compiling again": "compile", ", in kernel\n": "run"}
    watch = Watch(compile_cpu_seconds=0.2, run_cpu_seconds=0.2, asleep_seconds=0.05, run_fails="stopping early")
    compiling = running = "pass"

    def source(self, request):
        self.spellings = request.spellings
        run = f"    def run(n, t):\n        {self.running}\n        return t, n\n"
        return f"def build():\n    {self.compiling}\n{run}    return run"


@pytest.fixture(scope="module")
def compiler():
    return StandIn()


def run(compiler, compiling="pass", running="pass"):
    compiler.compiling, compiler.running = compiling, running
    return compiler.run_structured(IDENTITY).steps


@pytest.mark.parametrize(
    ("compiling", "running", "kind"),
    [
        ("raise ValueError('No rule for op3: see line 7')", "pass", "compile-no-rule-for-see-line"),
        ("pass", "raise KeyError(17)", "run-keyerror-run"),
        ("pass", "raise ValueError('No rule, while compiling again')", "compile-no-rule"),
        ("def kernel(): raise ValueError('Bad stride')\n    kernel()", "pass", "run-bad-stride"),
        ("os._exit(3)", "pass", "compile-exit-3"),
        ('os.write(2, b"a.cc:1: Assertion `uses > 0\' failed"); os.abort()', "pass", "compile-sigabrt-uses"),
        ("pass", "os.abort()", "run-sigabrt"),
        ("pass", "os.write(2, b'stopping early'); time.sleep(0.5); raise ValueError('No input')", "run-no-input"),
        ("pass", "np.lib.stride_tricks.as_strided(t, (2,), (2**60,)).sum()", "run-sigsegv-multiarray-umath-0x"),
        ("while True: pass", "pass", "compile-does-not-end"),
        ("pass", "t, np.array = t[0], None", "run-wrong-shape"),
    ],
)
def test_a_failure_has_its_kind_and_leaves_the_next_program_alone(compiler, compiling, running, kind):
    with pytest.raises(Refusal) as refusal:
        run(compiler, compiling, running)
    assert refusal.value.kind == kind or (kind.endswith("0x") and refusal.value.kind.startswith(kind))
    assert [step.values for step in run(compiler)] == RIGHT


def test_a_traceback_begins_in_the_script(compiler):
    with pytest.raises(Refusal) as refusal:
        run(compiler, "raise ValueError('no rule')")
    assert re.findall(r"line \d+, in (\S+)", refusal.value.message) == ["build"]


def test_the_kind_of_an_error_of_openvino_is_that_of_the_op_that_failed_first():
    loop = "-- Loop-21 with a message:\nCheck 'inputs fit' failed at loop.cpp:3:\nWhile validating\n\n"
    later = "-- ReduceSum-21 with a message:\nCheck 'type is known' failed at reduce.cpp:1:\nWhile validating\n\n"
    for message in (loop, loop + later, later + loop):
        assert kinds.raised("compile", message, causes=OpenVino.causes).kind == "compile-inputs-fit"


@pytest.mark.parametrize(
    ("running", "where"), [("while n == 4: pass", "busy"), ("n == 4 and time.sleep(99)", "asleep")]
)
def test_a_hang_costs_only_its_step(compiler, running, where):
    good, hung = run(compiler, running=running)
    assert (good.values, hung.stall.where) == (RIGHT[0], where)


def test_a_hang_on_a_large_program_is_a_hang_too(compiler):
    large = StructuredRequest((Block((Value(0, "int"), Value(1, Tensor((1, 300)))), (), (1, 0)),), ((0,) * 301,))
    compiler.compiling, compiler.running = "pass", "while True: pass"
    assert compiler.run_structured(large).steps[0].stall.where == "busy"
    compiler.compiling = "while True: pass"
    with pytest.raises(Refusal, match="compile-does-not-end"):
        compiler.run_structured(large)


def test_waiting_for_another_process_is_no_hang(compiler):
    assert [step.values for step in run(compiler, running="os.system('sleep 0.3')")] == RIGHT


def test_a_crash_costs_no_new_import(compiler):
    telling = "n, t[0, 0] = os.getpid(), int(os.environ['IMPORTED_IN'])"
    parent, _, child = run(compiler, running=telling)[0].values
    with pytest.raises(Refusal):
        run(compiler, "os.abort()")
    same_parent, _, other_child = run(compiler, running=telling)[0].values
    assert parent == same_parent and len({parent, child, other_child}) == 3


def test_an_import_that_fails_is_no_verdict():
    class Broken(StandIn):
        imports = "import no_such_compiler"

    with pytest.raises(NoVerdict, match="No module named 'no_such_compiler'"):
        run(Broken())


REUSES = "kept[...] = t; t = kept"
MISBEHAVIOURS = {"pass": 0, "n = n + (n == 4)": 1, "t, old = t.copy(), t; old += 1": 1, REUSES: 1}


@pytest.mark.parametrize(("running", "code"), MISBEHAVIOURS.items())
def test_a_standalone_script_needs_nothing_of_ours_and_says_whether_it_passed(tmp_path, running, code):
    compiler = StandIn()
    compiler.compiling, compiler.running = "kept = np.zeros((1, 2), np.int32)", running
    text = compiler.standalone("run_structured", IDENTITY)[".py"]
    (tmp_path / "repro.py").write_text(text)
    done = subprocess.run([sys.executable, tmp_path / "repro.py"], capture_output=True, text=True)
    assert (done.returncode, done.stderr, "anfcheck" in text) == (code, "", False)
    assert "expected [[[2, 3]], 1]" in done.stdout


def test_a_script_whose_compiler_is_missing_does_not_claim_the_defect(tmp_path):
    class Missing(StandIn):
        imports = "import no_such_compiler"

    (tmp_path / "repro.py").write_text(Missing().standalone("run_structured", IDENTITY)[".py"])
    done = subprocess.run([sys.executable, tmp_path / "repro.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "No module named 'no_such_compiler'\n")


def test_the_very_buffers_of_the_caller_are_read_again(compiler):
    first, _ = run(compiler, running="t, old = t.copy(), t; old += 1")
    assert (first.values, first.inputs, first.values_at_end) == (RIGHT[0], (1, 3, 4), RIGHT[0])
    first, _ = run(compiler, "kept = np.zeros((1, 2), np.int32)", REUSES)
    assert (first.values, first.inputs, first.values_at_end) == (RIGHT[0], (1, 2, 3), (5, 6, 1))
    assert compiler.run_structured(replace(IDENTITY, spellings=("donated",))).steps[0].inputs is None


def test_a_float_that_is_no_integer_is_passed_on(compiler):
    assert run(compiler, running="t, n = np.array([[2.5, np.nan]]), np.float32(3)")[0].values == (2.5, None, 3)


@pytest.mark.parametrize(("failing", "stage"), [(1, "compile"), (4, "run")])
def test_a_first_call_that_compiles_is_labelled_so(failing, stage):
    class Lazy(StandIn):
        watch = Watch(compiles_in_first_call=True)

    with pytest.raises(Refusal) as refusal:
        run(Lazy(), running=f"assert n != {failing}")
    assert refusal.value.kind.startswith(f"{stage}-")


@pytest.mark.parametrize(
    ("options", "spelled"),
    [("", {"donated"}), ("direct", {"direct", "donated"}), ("no-donated", set()), ("plain", set())],
)
def test_an_option_fixes_a_spelling(options, spelled):
    compiler = StandIn(options)
    compiler.standalone("run_structured", replace(IDENTITY, spellings=("donated",)))
    assert set(compiler.spellings) == spelled


def test_options_come_in_any_order_and_one_of_each_group():
    assert StandIn().chosen == ("O0", "small")
    assert StandIn("large,O1").chosen == ("O1", "large")
    for wrong in "O2", "O0,O1", "direct,no-direct":
        with pytest.raises(NoVerdict, match="O0 or O1; small or large"):
            StandIn(wrong)


def test_a_crash_is_placed_at_the_innermost_frame_of_the_compiler_and_shows_only_its_part_of_the_stack():
    frames = [
        "/lib/libffi.so.8(+0x6f7a)[0x1]",
        "/lib/libc.so.6(+0x3c050)[0x2]",
        "/a/libcc.so(_ZNK4mlir5Value4typeEv+0x1)[0x3]",
        "/lib/libc.so.6(qsort+0x10)[0x4]",
        "/a/libcc.so(+0x20)[0x5]",
        "/bin/python(_PyEval_EvalFrameDefault+0x8f0)[0x6]",
    ]
    refusal = kinds.ended("compile", -11, "\n".join([CRASHED, *frames]))
    assert (refusal.kind, refusal.message) == (
        "compile-sigsegv-mlir-value-type",
        "\n".join(["the process ended with SIGSEGV in mlir::Value::type", "", *frames[2:5]]),
    )


@pytest.mark.parametrize(
    ("exception", "has_log"), [("RuntimeError: it failed", True), ("OSError: error: folding", False)]
)
def test_an_error_whose_cause_is_only_in_the_log_shows_the_log(exception, has_log):
    refusal = kinds.raised(
        "compile", exception, "error: folding: the ranges overlap\n", ["error: ([^:\n]*)"], "Trace\n"
    )
    assert refusal.kind == "compile-folding" and refusal.message.startswith("folding\n\nTrace")
    assert ("the ranges overlap" in refusal.message) == has_log


def test_a_bug_report_calls_a_wrong_shape_no_error():
    failure = Failure(property="runtime.answers", violation=Violation("refusal:run-wrong-shape", "a result", "x"))
    assert StandIn().standalone("run_structured", IDENTITY, failure)[".md"].startswith("# Result of the wrong shape")


@pytest.mark.parametrize(("features", "given"), [(("loop",), "a loop"), (("loop", "recursion"), "recursion")])
def test_a_bug_report_calls_no_tail_call_a_loop(features, given):
    failure = Failure(property="runtime.right-values", violation=Violation("wrong-value", "1", "2"), features=features)
    assert StandIn().standalone("run_structured", IDENTITY, failure)[".md"].splitlines()[0].endswith(f"given {given}")


def test_a_bug_report_has_no_local_paths():
    details = ('File "/home/me/secret/lib/site-packages/cc/api.py", line 3',)
    violation = Violation("refusal:run-x", "a result", "cannot read /home/me/secret/a.bin", details=details)
    failure = Failure(property="runtime.answers", violation=violation)
    report = StandIn().standalone("run_structured", IDENTITY, failure)[".md"]
    assert "secret" not in report and '"cc/api.py"' in report and "cannot read a.bin" in report


def test_a_compilers_words_stay_text_in_a_bug_report():
    hostile = "```\n# @everyone <img src=x>"
    failure = Failure(
        property="runtime.answers", violation=Violation("refusal:run-x", "a result", hostile), passes=hostile
    )
    report = StandIn().standalone("run_structured", IDENTITY, failure)[".md"]
    assert report.startswith("# A valid program fails when it runs\n")
    assert "@everyone" in report and "@everyone" not in re.sub(r"(?ms)^(`{3,})\w+\n.*?^\1$", "", report)


@pytest.mark.parametrize(
    ("kind", "flaky", "title", "workaround"),
    [
        ("compile-sigabrt", "did so in 1 of 4 reruns", "crashes the process", "None can be told"),
        ("compile-signature-differs", "", "does not compile", "None was found"),
    ],
)
def test_a_bug_report_claims_no_more_than_was_seen(kind, flaky, title, workaround):
    failure = Failure(property="runtime.answers", violation=Violation(f"refusal:{kind}", "a result", "x"), flaky=flaky)
    report = StandIn().standalone("run_structured", IDENTITY, failure)[".md"]
    assert report.startswith(f"# A valid program {title}\n") and workaround in report


@pytest.mark.parametrize("switch", ["", "fusion"])
def test_a_bug_report_names_the_switch_that_was_off(switch):
    failure = Failure(property="runtime.right-values", violation=Violation("wrong-value", "1", "2"), switch=switch)
    report = StandIn().standalone("run_structured", IDENTITY, failure)[".md"]
    assert re.findall(r"seen with `(.*)` turned off", report) == switch.split()


def test_a_long_traceback_keeps_its_innermost_frames_in_a_bug_report_and_an_explanation():
    frames = tuple(f"frame-{number}." for number in range(300))
    failure = Failure(property="runtime.answers", violation=Violation("refusal:run-x", "a result", "x", details=frames))
    for text in (StandIn().standalone("run_structured", IDENTITY, failure)[".md"], "\n".join(explanation(failure))):
        assert [frames[place] in text for place in (0, 150, -1)] == [True, False, True]
