"""What lies around a run must not change its verdict or lose a file: folders, streams, signals and pauses."""

import os
import signal
import subprocess
import time
from xml.etree import ElementTree

import psutil
import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.running.out_folder import OutFolder
from support import ANFCHECK, CHECKOUT, anfcheck, heed_ctrl_c, moody, report_in, run_moody, wait_until

LEGAL, ILLEGAL = (str(CHECKOUT / "examples" / "plans" / name) for name in ("legal.csv", "illegal.json"))
QUICK = ["--only", "somas.no-live-overlap", "--examples", "5", "-n", "0"]


def start(folder, *arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([ANFCHECK, *arguments], cwd=folder, preexec_fn=heed_ctrl_c, **pipes, **options)


@pytest.mark.parametrize("name", ["summary.md", "report.json", "report.html", "junit.xml", "adapter.log"])
def test_a_file_that_we_did_not_write_is_kept(tmp_path, name):
    (tmp_path / name).write_text("mine")
    for command in (["run", "--cmd", moody()], ["check", LEGAL]) if name == "summary.md" else ():
        result = anfcheck(*command, "--out", ".", cwd=tmp_path)
        assert result.returncode == 2 and f"{name} is not anfcheck's" in result.stderr
    with pytest.raises(NoVerdict, match=f"{name} is not anfcheck's"):
        OutFolder(Settings(out=str(tmp_path))).claim()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_a_folder_that_cannot_be_written_is_refused_before_the_adapter_starts(tmp_path):
    (tmp_path / "file").touch()
    for out in ("file", "/proc/self"):
        result = anfcheck("run", "--cmd", "touch started", "--out", out, cwd=tmp_path)
        assert result.returncode == 2 and "cannot write to" in result.stderr and not (tmp_path / "started").exists()


def test_a_second_run_on_one_folder_is_refused(tmp_path):
    first = start(tmp_path, "run", "--cmd", moody("hang"), *QUICK, "--timeout", "0")
    try:
        wait_until((tmp_path / "hanging").exists)
        second = run_moody(tmp_path)
        assert second.returncode == 2 and "another run is writing" in second.stderr
        assert report_in(tmp_path)["exit_code"] == 2
    finally:
        first.terminate()
        first.communicate()


@pytest.mark.parametrize(("file", "code"), [(LEGAL, 0), (ILLEGAL, 1)])
@pytest.mark.parametrize("trouble", [">&-", ">&- 2>&- <&-", "| true", "> /dev/full"])
def test_trouble_with_the_output_is_no_violation_and_hides_none(tmp_path, trouble, file, code):
    script = f'"$0" check "$1" {trouble}; exit ${{PIPESTATUS[0]}}'
    result = subprocess.run(["bash", "-c", script, ANFCHECK, file], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == (code or 2 * ("full" in trouble)) and "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("class A:\n def plan(self, problem): sys.exit()", 1),
        ("class A:\n def __init__(self): sys.exit(0)", 2),
        ("class A:\n plan = None\n supports = property(lambda self: sys.exit(0))", 2),
    ],
)
def test_sys_exit_in_an_adapter_is_never_green(tmp_path, source, code):
    (tmp_path / "quits.py").write_text(f"import sys\n{source}\n")
    for command in (["replay", LEGAL], ["run", *QUICK], ["smoke"]):
        result = anfcheck(*command, "--adapter", "quits.py:A", "--in-process", cwd=tmp_path)
        assert result.returncode == code and "xit" in result.stdout + result.stderr


def test_a_pause_is_not_a_hang(tmp_path):
    run = start(tmp_path, "run", "--cmd", moody("logs-when-told"), *QUICK, "--timeout", "3", "--shrink-for", "0")
    wait_until((tmp_path / "waiting").exists)
    run.send_signal(signal.SIGSTOP)
    (tmp_path / "go").touch()
    time.sleep(3.5)
    run.send_signal(signal.SIGCONT)
    output = run.communicate()[0]
    assert run.returncode == 0, output


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("children", [0, 1, 2])
def test_an_early_signal_to_the_whole_group_gives_no_verdict_and_no_traceback(tmp_path, ending, children):
    """While anfcheck imports, while it greets the adapter, and while its workers start."""
    run = start(tmp_path, "run", "--cmd", moody(), "--for", "1m", "-n", "2", start_new_session=True)
    process = psutil.Process(run.pid)
    stages = [
        lambda: any("msgspec" in part.path for part in process.memory_maps()),
        process.children,
        lambda: sum(os.getpgid(child.pid) == run.pid for child in process.children() if child.is_running()) == 2,
    ]
    wait_until(stages[children])
    os.killpg(run.pid, ending)
    output = run.communicate(timeout=100)[0]
    assert run.returncode == 2 and "Traceback" not in output and "interrupted" in output, output


def test_a_signal_that_arrives_in_a_finaliser_is_not_lost(tmp_path):
    (tmp_path / "unlucky.py").write_text(
        "import signal, time, weakref\nweakref.finalize(set(), signal.raise_signal, signal.SIGTERM)\ntime.sleep(20)\n"
    )
    result = anfcheck("run", "--adapter", "oracle", "--properties", "unlucky.py", *QUICK, cwd=tmp_path)
    assert result.returncode == 2 and "interrupted" in result.stderr


def test_a_stray_print_is_named_as_such(tmp_path):
    result = anfcheck("run", "--cmd", f'sh -c "echo Loading model; sleep 1; exec {moody()}"', cwd=tmp_path)
    assert result.returncode == 2 and "logs belong on stderr" in result.stderr and "Loading model" in result.stderr


def test_shards_give_their_junit_cases_different_names(tmp_path):
    names = []
    for shard in ("1/2", "2/2"):
        run_moody(tmp_path, flags=["--shard", shard], examples=2)
        cases = ElementTree.parse(tmp_path / "anfcheck-out" / "junit.xml").iter("testcase")
        names.append({case.get("name") for case in cases})
    assert all(names) and not names[0] & names[1]
