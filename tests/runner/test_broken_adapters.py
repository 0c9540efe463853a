"""Adapters that crash, hang, flood, lie or do not start."""

import os
import signal
import subprocess
import uuid

import psutil
import pytest

from support import ANFCHECK, anfcheck, heed_ctrl_c, moody, report_in, repros_in, run_moody, verdicts, wait_until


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
def test_misbehaviour_is_one_shrunk_failure(tmp_path, mood, kind, seen):
    result = run_moody(tmp_path, mood, flags=["--timeout", 2 if kind == "hang" else 20])
    assert result.returncode == 1
    (repro,) = repros_in(tmp_path)
    failure = repro["failure"]
    assert (failure["property"], failure["violation"]["kind"]) == ("somas.answers", kind)
    assert seen in failure["violation"]["seen"]
    assert len(repro["case"]["tensors"]) == 3
    assert ("xxx" if mood == "flood-stderr" else "about to misbehave") in failure["stderr"]
    assert [id for id, verdict in verdicts(report_in(tmp_path)).items() if verdict == "failed"] == ["somas.answers"]
    assert "\x1b" not in result.stdout and "\x00" not in result.stdout and "\n::error" not in result.stdout


def test_a_run_that_stops_early_passes_nothing(tmp_path):
    run_moody(tmp_path, "exit", examples=300)
    assert verdicts(report_in(tmp_path))["somas.no-live-overlap"] == "undecided"


def test_a_flaky_failure_is_reported_as_failing_and_flaky(tmp_path):
    result = run_moody(tmp_path, "flaky", examples=100)
    assert result.returncode == 1 and "flaky:" in result.stdout
    assert all(repro["failure"]["flaky"] and len(repro["case"]["tensors"]) >= 3 for repro in repros_in(tmp_path))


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
def test_an_adapter_that_does_not_start_gives_one_message(tmp_path, flags, message):
    result = anfcheck("run", "--only", "stack", *flags, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and len(result.stderr.splitlines()) == 1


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
    result = anfcheck("run", "--adapter", "chatty:Chatty", "--only", "stack", "--examples", 10, "-n", 0, cwd=tmp_path)
    assert result.returncode == 0
    assert "from C" in (tmp_path / "anfcheck-out" / "adapter.log").read_text()


def test_an_exception_in_a_python_adapter_is_a_refusal_that_names_its_line(tmp_path):
    (tmp_path / "raising.py").write_text("class Raising:\n    def plan(self, problem):\n        return 1 // 0\n")
    result = anfcheck(
        "run", "--adapter", "raising.py:Raising", "--only", "somas", "--examples", 5, "-n", 0, cwd=tmp_path
    )
    assert result.returncode == 1
    assert "ZeroDivisionError" in result.stdout and "raising.py, line 3" in result.stdout


def survivors(mark):
    found = psutil.process_iter(["cmdline", "status"])
    return [one for one in found if mark in (one.info["cmdline"] or ()) and one.info["status"] != "zombie"]


def test_no_descendant_outlives_a_run(tmp_path):
    mark = uuid.uuid4().hex
    assert run_moody(tmp_path, "offspring", "exit", mark).returncode == 1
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
