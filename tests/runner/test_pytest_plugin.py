"""The suite under the user's own pytest, and on remote workers."""

import socket
import subprocess
import sys
from xml.etree import ElementTree

import psutil
import pytest

from support import ANFCHECK, moody, report_in, repros_in, verdicts, wait_until

SUITE = [
    "--pyargs",
    "anfcheck.conformance",
    "--anfcheck-only=somas",
    "--anfcheck-examples=10",
    "--anfcheck-shrink-for=0",
]


def run_pytest(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "pytest", *arguments], cwd=folder, capture_output=True, text=True)


def test_a_failure_fails_pytest_with_its_repro(tmp_path):
    result = run_pytest(tmp_path, *SUITE, "-n", "2", f"--anfcheck-cmd={moody('overlap')}", "--junitxml=own.xml")
    assert result.returncode == 1 and " replay " in result.stdout
    assert len(repros_in(tmp_path)) == 1 and "somas.no-live-overlap" in (tmp_path / "own.xml").read_text()


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        ([f"--anfcheck-cmd={moody()}"], 0, ""),
        ([], 2, "name the implementation"),
        (["--anfcheck-cmd=./absent", "-n", "1"], 2, "cannot start ./absent"),
        ([f"--anfcheck-cmd={moody()}", "--anfcheck-require=stack"], 2, "required, but not judged"),
        ([f"--anfcheck-cmd={moody('aborts-at-the-end')}", "-n", "1"], 1, "somas.answers"),
    ],
)
def test_what_sets_the_exit_code_shows_in_both_junit_files(tmp_path, flags, code, cause):
    result = run_pytest(tmp_path, *SUITE, "--anfcheck-examples=3", *flags, "--junitxml=own.xml")
    assert result.returncode == code and cause in result.stdout
    for file in ("own.xml", "anfcheck-out/junit.xml"):
        bad = [one for one in ElementTree.parse(tmp_path / file).iter() if one.tag in ("failure", "error")]
        assert {one.tag for one in bad} == [set(), {"failure"}, {"error"}][code]
        assert cause in "".join(one.text for one in bad)


def test_the_suite_s_tests_cannot_be_imported_and_silently_do_nothing(tmp_path):
    (tmp_path / "test_own.py").write_text("from anfcheck.conformance.test_somas import *\ndef test_own(): pass\n")
    result = run_pytest(tmp_path)
    assert result.returncode == 2 and "add --pyargs" in result.stdout


def test_the_plugin_is_idle_in_a_run_that_does_not_use_it(tmp_path):
    (tmp_path / "test_own.py").write_text(
        "import sys\n"
        "def test_nothing_heavy():\n"
        "    assert 'anfcheck.conformance.runner.under_pytest.plugin' in sys.modules\n"
        "    assert not {'z3', 'msgspec', 'rich', 'numpy', 'anfcheck.oracle'} & set(sys.modules)\n"
    )
    result = run_pytest(tmp_path)
    assert result.returncode == 0 and not (tmp_path / "anfcheck-out").exists()
    forgotten = run_pytest(tmp_path, "--anfcheck-cmd=./adapter")
    assert forgotten.returncode == 2 and "add --pyargs" in forgotten.stderr


@pytest.fixture
def socket_workers(tmp_path):
    """Two of execnet's socket servers on 127.0.0.1, each in a folder of its own."""
    servers = {}
    for name in ("first", "second"):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        (tmp_path / name).mkdir()
        command = [sys.executable, "-m", "execnet.script.socketserver", address]
        servers[address] = psutil.Popen(command, cwd=tmp_path / name, stdout=subprocess.DEVNULL)
    wait_until(lambda: all(server.net_connections() for server in servers.values()))
    yield servers
    for server in servers.values():
        server.kill()
        server.wait()


def start_on(servers, folder, *flags):
    workers = [f"--tx=socket={address}" for address in servers]
    command = [ANFCHECK, "run", "--only", "somas", *workers, *flags]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_repros_reach_the_controller_from_remote_workers(tmp_path, socket_workers):
    run = start_on(socket_workers, tmp_path, "--cmd", moody("overlap"), "--examples", "10", "--shrink-for", "0")
    output = run.communicate(timeout=200)[0]
    assert run.returncode == 1 and len(repros_in(tmp_path)) == 1, output
    assert [path.parent for path in tmp_path.rglob("anfcheck-out")] == [tmp_path]


def test_the_batches_of_a_killed_worker_are_never_passed(tmp_path, socket_workers):
    run = start_on(socket_workers, tmp_path, "--cmd", moody("record"), "--examples", "2000")
    wait_until(lambda: len(list(tmp_path.rglob("requests-*"))) == 2)
    next(iter(socket_workers.values())).kill()
    output = run.communicate(timeout=200)[0]
    assert run.returncode == 2 and "a worker was lost" in output and "Traceback" not in output, output
    assert verdicts(report_in(tmp_path))["somas.no-live-overlap"] == "undecided"
