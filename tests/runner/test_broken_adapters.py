"""Adapters that crash, hang, flood, lie or do not start."""

import os
import signal
import subprocess
import uuid

import psutil
import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.artefact import Artefact
from anfcheck.conformance.protocol import child
from anfcheck.conformance.reports import terminal
from anfcheck.conformance.runner.planning.job import plan
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.running.files import judge_files, shrink_file
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.oracle.somas.model import Node, Problem, Tensor
from ci.measure.hunting import hunt
from support import ANFCHECK, anfcheck, heed_ctrl_c, moody, report_in, run_moody, verdicts, wait_until

OVERLAP = "somas.no-live-overlap"
FOUR_TENSORS = Artefact(catalog.family("somas.problems"), Problem(nodes=(Node(),), tensors=(Tensor(1, 0, ()),) * 4))


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    """A planner that hangs says so with a file."""
    monkeypatch.chdir(tmp_path)


def settings(mood, **more):
    return Settings(Implementation(cmd=moody(mood)), only=(OVERLAP,), **more)


def replayed(mood, **more):
    return judge_files({"four.json": FOUR_TENSORS}, settings(mood, **more))


@pytest.mark.parametrize(
    ("mood", "kind", "seen"),
    [
        ("segfault", "crash", "signal 11"),
        ("exit", "crash", "code 3"),
        ("hang", "hang", "no reply within 2 s"),
        ("flood-stderr", "hang", "no reply within 2 s"),
        ("flood", "flood", "without a line end"),
        ("nonsense", "malformed", "Segmentation fault"),
        ("wrong-type", "malformed", "$.result.offsets"),
        ("wrong-id", "malformed", "got -5"),
        ("empty", "malformed", "exactly one of"),
        ("deep", "malformed", "[[["),
        ("twice", "malformed", ""),
        ("refuse", "refusal:too-hard", "too-hard"),
    ],
)
def test_misbehaviour_is_one_shrunk_failure(monkeypatch, mood, kind, seen):
    monkeypatch.setattr(child, "MAX_LINE_BYTES", 1 << 20)
    report = replayed(mood, timeout=2 if kind == "hang" else 20)
    assert [one.id for one in report.properties if one.verdict == "failed"] == ["somas.answers"]
    (repro,) = shrink_file(FOUR_TENSORS, report, settings(mood, timeout=2 if kind == "hang" else 20))
    failure = repro.failure
    assert (report.exit_code, failure.property, failure.violation.kind) == (1, "somas.answers", kind)
    assert seen in failure.violation.seen and len(repro.case.tensors) == 3
    assert ("xxx" if mood == "flood-stderr" else "about to misbehave") in failure.stderr
    shown = "\n".join(line.plain for line in terminal.lines(report))
    assert "\x1b" not in shown and "\x00" not in shown and "\n::error" not in shown


def test_a_run_that_stops_early_passes_nothing():
    report = hunt(settings("exit", examples=60), shrinks=False)
    assert {one.id: one.verdict for one in report.properties}[OVERLAP] == "undecided"


def test_a_flaky_failure_is_reported_as_failing_and_flaky():
    report = hunt(settings("flaky", examples=40), is_over=bool)
    assert report.exit_code == 1 and "flaky:" in "\n".join(line.plain for line in terminal.lines(report))
    assert all(one.failure.flaky and len(one.repro.case.tensors) >= 3 for one in report.failures)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--cmd", "./absent"], "cannot start ./absent: No such file"),
        (["--cmd", "false"], "did not greet: the adapter exited with code 1"),
        (["--cmd", "echo hello"], "did not greet"),
        (["--cmd", "cat"], "exactly one of"),
        (["--adapter", "absent"], "no adapter named 'absent'"),
        (["--adapter", "fault/stack-absent"], "no adapter named"),
        (["--adapter", "absent:thing"], "cannot import absent"),
        (["--adapter", "json:absent"], "no attribute 'absent'"),
        (["--adapter", "json:JSONDecoder"], "no method named after an operation"),
    ],
)
def test_an_adapter_that_does_not_start_gives_one_message(flags, message):
    with pytest.raises(NoVerdict) as refusal:
        plan(Settings(Implementation(**{flags[0].removeprefix("--"): flags[1]}), only=("stack",)), workers=1)
    assert message in str(refusal.value) and "\n" not in str(refusal.value)


def test_what_a_python_adapter_prints_cannot_corrupt_the_protocol(tmp_path):
    (tmp_path / "chatty.py").write_text(
        "import os\n"
        "from anfcheck.strategies.stack.operations import STACK\n"
        "print('importing')\n"
        "class Chatty:\n"
        "    def stack(self, request):\n"
        "        os.write(1, b'from C\\n')\n"
        "        return STACK.reference(request)\n"
    )
    result = anfcheck("run", "--adapter", "chatty:Chatty", "--only", "stack", "--examples", 1, "-n", 0, cwd=tmp_path)
    assert result.returncode == 0
    assert "from C" in (tmp_path / "anfcheck-out" / "adapter.log").read_text()


def test_an_exception_in_a_python_adapter_is_a_refusal_that_names_its_line(tmp_path):
    (tmp_path / "raising.py").write_text("class Raising:\n    def plan(self, problem):\n        return 1 // 0\n")
    result = anfcheck(
        "run", "--adapter", "raising.py:Raising", "--only", "somas", "--examples", 1, "-n", 0, cwd=tmp_path
    )
    assert result.returncode == 1
    assert "ZeroDivisionError" in result.stdout and "raising.py, line 3" in result.stdout


def survivors(mark):
    found = psutil.process_iter(["cmdline", "status"])
    return [one for one in found if mark in (one.info["cmdline"] or ()) and one.info["status"] != "zombie"]


def test_no_descendant_outlives_a_run(tmp_path):
    mark = uuid.uuid4().hex
    assert run_moody(tmp_path, "offspring", "exit", mark, flags=["--shrink-for", 0], examples=5).returncode == 1
    assert survivors(mark) == []


@pytest.mark.parametrize(
    ("workers", "ending", "whole_group"),
    [(0, signal.SIGINT, True), (2, signal.SIGINT, True), (2, signal.SIGTERM, False), (0, signal.SIGKILL, False)],
)
def test_no_descendant_outlives_an_interrupted_run(tmp_path, workers, ending, whole_group):
    mark = uuid.uuid4().hex
    flags = ["--cmd", moody("offspring", "hang", mark), "--only", "somas", "--timeout", "0", "-n", str(workers)]
    run = subprocess.Popen(
        [ANFCHECK, "run", *flags],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=heed_ctrl_c,
    )
    wait_until((tmp_path / "hanging").exists)
    assert len(survivors(mark)) >= 3
    (os.killpg if whole_group else os.kill)(run.pid, ending)
    output = run.communicate(timeout=100)[0]
    if ending == signal.SIGKILL:
        wait_until(lambda: not survivors(mark))
    else:
        assert (run.returncode, survivors(mark)) == (2, [])
        assert "interrupted" in output and "Traceback" not in output
    assert "passed" not in verdicts(report_in(tmp_path)).values()
