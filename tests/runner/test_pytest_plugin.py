"""The suite under the user's own pytest, and on remote workers."""

import socket
import subprocess
import sys

import psutil
import pytest

from support import ANFCHECK, moody, report_in, repros_in, verdicts, wait_until

SUITE = ["--pyargs", "anfcheck.conformance", "--anfcheck-only=somas", "--anfcheck-examples=30"]


def run_pytest(folder, *arguments):
    return subprocess.run([sys.executable, "-m", "pytest", *arguments], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_failure_fails_pytest_with_its_repro(tmp_path, workers):
    result = run_pytest(tmp_path, *SUITE, "-n", workers, f"--anfcheck-cmd={moody('overlap')}", "--junitxml=own.xml")
    assert result.returncode == 1 and " replay " in result.stdout
    assert len(repros_in(tmp_path)) == 1 and "somas.no-live-overlap" in (tmp_path / "own.xml").read_text()


def test_the_exit_code_comes_from_the_verdicts(tmp_path):
    (tmp_path / "pyproject.toml").write_text(f"[tool.anfcheck]\ncmd = '''{moody()}'''\n")
    assert run_pytest(tmp_path, *SUITE).returncode == 0
    assert report_in(tmp_path)["implementation"] == "moody"
    assert run_pytest(tmp_path, *SUITE, "--anfcheck-require=stack").returncode == 2
    assert run_pytest(tmp_path, *SUITE, "--anfcheck-cmd=./absent").returncode == 2
    assert run_pytest(tmp_path, "--pyargs", "anfcheck.conformance", "--anfcheck-only=stack").returncode == 2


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
    run = start_on(socket_workers, tmp_path, "--cmd", moody("overlap"), "--examples", "60")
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
