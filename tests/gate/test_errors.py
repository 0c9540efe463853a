"""Two different errors are told apart, and one error is the same in every case."""

from pathlib import Path

import pytest

from anfcheck.conformance.common.text import without_local_paths
from anfcheck.conformance.common.user_modules import in_full
from anfcheck.conformance.protocol.client import Client
from anfcheck.conformance.runner.failures.errors import own_error
from anfcheck.conformance.runner.trials.judging import Judges, Trial
from anfcheck.conformance.runner.trials.thresholds import thresholds
from anfcheck.conformance.targets.hosted import kinds
from anfcheck.conformance.targets.hosted.worker import CRASHED
from anfcheck.oracle.data import Error
from anfcheck.oracle.somas.model import Node, Problem, Tensor
from anfcheck.properties.property import Violation
from anfcheck.strategies.somas.families import PROBLEMS


def violation(kind, message):
    (found,) = Judges(PROBLEMS, []).judge(Trial(None, [Error(kind, message)])).values()
    return found


def error(kind, message):
    return own_error(violation(kind, message), "")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("tensor t3 has size 512", "tensor t17 has size 8", True),
        ("no field 'a' in [1, 2]", "no field 'b' in [3]", True),
        ("KeyError: 3 (p.py, line 7, in place)", "KeyError: 9 (p.py, line 12, in place)", True),
        ("KeyError: 3 (p.py, line 7, in place)", "KeyError: 3 (p.py, line 30, in sort)", False),
        ("KeyError: 3 (p.py, line 7, in place)", "KeyError: 3 (q.py, line 7, in place)", False),
        ("SyntaxError: twice (<eval>.1054, line 4)", "SyntaxError: twice (<eval>.7, line 9)", True),
        ("KeyError: 3 (tmpx8ab.py, line 7, in run)", "KeyError: 3 (tmp0qzz.py, line 7, in run)", True),
        ("backend='x' raised:\nAssertionError: bad stride", "backend='x' raised:\nKeyError: buffer", False),
        ("RuntimeError: [pass A] out of range", "RuntimeError: [other] null ref", False),
        ("failed\n\nat the first place", "failed\n\nat the second place", True),
    ],
)
def test_a_message_counts_without_what_it_quotes_of_the_case(one, other, same):
    assert (error("internal", one) == error("internal", other)) == same


@pytest.mark.parametrize("kind", ["run-sigsegv", "compile-exit-1", "run-wrong-shape", "compile-does-not-end"])
def test_a_symptom_is_no_error_of_its_own(kind):
    assert error(kind, "any words") == "" != error(f"{kind}-in-some-place", "")


@pytest.mark.parametrize(
    ("stderr", "site"),
    [
        ("", ""),
        ("planning 3 tensors", ""),
        ("a.out: src/plan.cc:41: int top(): Assertion `n < size' failed.", "crash plan cc n size"),
        ("SUMMARY: AddressSanitizer: SEGV /home/a/plan.cc:9:3 in place", "crash SEGV plan cc in place"),
        ("thread 'main' panicked at src/main.rs:4:5:\nindex out of bounds", "crash main rs index out of bounds"),
        (
            '  File "p.py", line 9, in g\n    f()\n  File "p.py", line 3, in f\n    1/0\nOops',
            "crash p py f Oops",
        ),
    ],
)
def test_a_crash_has_a_site_only_if_its_last_words_name_one(stderr, site):
    assert own_error(Violation("crash", "", ""), stderr) == site


def test_an_exception_is_named_by_its_innermost_cause_and_kept_whole():
    def lower():
        raise KeyError("buffer")

    try:
        try:
            lower()
        except KeyError as cause:
            raise RuntimeError("the back end raised") from cause
    except RuntimeError as raised:
        found = violation("exception", in_full(raised))
    assert own_error(found, "") == "refusal:exception KeyError in test_errors.py lower"
    assert "RuntimeError: the back end raised" in found.details and any("in lower" in line for line in found.details)


@pytest.mark.parametrize(
    ("exception", "kind"),
    [
        (
            "RuntimeError: Error invoking function: hal/buffer.c:51: OUT_OF_RANGE; address is outside (offset=8)",
            "run-error-invoking-function-out-of-range-address-is-outside",
        ),
        (
            "ValueError: Error invoking function: vm/ref.h:9: INVALID_ARGUMENT; ref is null",
            "run-error-invoking-function-invalid-argument-ref-is-null",
        ),
        ("Failed: backend raised:\nAssertionError: bad stride\n\nSet LOGS", "run-backend-raised-bad-stride"),
        ("RuntimeError: [pass A] out of range", "run-pass-a-out-of-range"),
        ("AssertionError: ", "run-assertionerror"),
        ("TypeError: \n-----\n- Select failed:\n-----\nNo kernel[AddN]", "run-select-failed-no-kernel"),
    ],
)
def test_a_generic_opening_does_not_make_a_compiler_s_kind(exception, kind):
    refusal = kinds.raised("run", exception, traceback="Traceback: all of it")
    assert refusal.kind == kind and refusal.message.endswith("\n\nTraceback: all of it")


def test_an_error_without_words_is_named_by_the_place_that_raised_it():
    traceback = 'File "/a/program7.py", line 1, in build\nFile "/b/lowering.py", line 9, in scatter\nKeyError: 3'
    assert kinds.raised("compile", "KeyError: 3", traceback=traceback).kind == "compile-keyerror-lowering-scatter"


def test_a_crash_has_one_kind_whatever_was_logged_before_it():
    stack = f"{CRASHED}\n/a/libcc.so(_ZN2vm5allocEv+0x1)[0x3]"
    assert {kinds.ended("run", -11, log + stack, [r"error: (.*)"]).kind for log in ("", "error: an old one\n")} == {
        "run-sigsegv-vm-alloc"
    }


def test_a_limit_is_named_only_where_nothing_but_the_size_made_the_difference():
    def problem(size, stream=1):
        return Problem((Node(), Node(stream)), (Tensor(size, 0),))

    def named(passing, minimal=True, cured=()):
        return [one.dimension for one in thresholds(PROBLEMS, problem(64), [passing], minimal, cured)]

    assert named(problem(63)) == named(problem(63), minimal=False) == named(problem(60), cured=[problem(1)]) == ["size"]
    assert named(problem(63, stream=0)) == named(problem(60), minimal=False) == []
    assert named(problem(63), cured=[problem(1), problem(64, stream=0)]) == []


@pytest.mark.parametrize(
    ("text", "shortened"),
    [
        ('File "/home/al/env/lib/python3.11/site-packages/torch/_ops.py", line 3', 'File "torch/_ops.py", line 3'),
        ('File "/home/Al Ng/my work/plan.py", line 3', 'File "plan.py", line 3'),
        ("frame #1: (0x55 in /home/al/env/bin/python)", "frame #1: (0x55 in python)"),
        ("g++ ../al/a.cc -I/home/al/include ~/al/b.cc file:///home/al/c.cc", "g++ a.cc -Iinclude b.cc c.cc"),
        (r"failed:\n/home/al/a.cc:3: bad, PATH=/home/al/bin:/home/al/go", r"failed:\na.cc:3: bad, PATH=bin:go"),
        ("Could not translate./home/al/a.py:3: error", "Could not translate.a.py:3: error"),
        ("cannot write to /home/me", "cannot write to ~"),
        ("hal/buffer.c:51: 1/2/3 a / b, https://a.example/b/c", "hal/buffer.c:51: 1/2/3 a / b, https://a.example/b/c"),
    ],
)
def test_a_path_is_cut_to_what_names_its_file(text, shortened, monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    assert without_local_paths(text) == shortened == without_local_paths(shortened)


def test_a_list_holds_no_local_path_and_excuses_its_error_in_another_folder(gate, monkeypatch):
    def run(folder, seed):
        def first(problem):
            if len(problem.tensors) > 2:
                raise RuntimeError(f"cannot open {folder}/cache/plan.bin")

        monkeypatch.setattr(Client, "take_stderr", lambda client: f"loaded {folder}/libplan.so")
        return gate.plan("somas.in-bounds", first=first, examples=20, seed=seed)

    assert __file__ in "".join(run("/home/secret", 0).failures[0].failure.violation.details)
    gate.accept()
    text = Path("known.json").read_text()
    assert "secret" not in text and str(Path(__file__).parent) not in text
    assert all(kept in text for kept in ("cannot open plan.bin", "loaded libplan.so", 'File \\"test_errors.py'))
    report = run("/builds/job", 1)
    assert report.known[0].excused > 1 and not report.failures
