"""The example adapters that speak the protocol themselves."""

import shlex
import shutil
import subprocess
import sys

import pytest

from support import CHECKOUT, anfcheck, report_in, verdicts


@pytest.fixture(scope="module")
def cpp_stack(toolchain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cpp") / "cpp-stack"
    shutil.copytree(CHECKOUT / "examples" / "cpp-stack", folder, ignore=shutil.ignore_patterns("*.o", "adapter"))
    built = subprocess.run(["make", "CXXFLAGS=-O0"], cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return folder / "adapter"


def test_the_cpp_stack_actor_passes_every_strict_property(cpp_stack, tmp_path):
    flags = ("--strict", "--require", "stack", "--examples", 120, "-n", 0)
    result = anfcheck("run", "--cmd", shlex.quote(str(cpp_stack)), "--only", "stack", *flags, cwd=tmp_path)
    assert result.returncode == 0, result.stdout
    report = report_in(tmp_path)
    assert set(verdicts(report).values()) == {"passed"}
    assert [one["undeclared"] for one in report["operations"]] == [[]]


def test_the_cpp_stack_actor_answers_piped_vectors(cpp_stack, tmp_path):
    anfcheck("vectors", ".", "--only", "stack", "--strict", "--examples", 10, cwd=tmp_path)
    for requests in tmp_path.glob("*.requests.jsonl"):
        replies = subprocess.run([cpp_stack], input=requests.read_bytes(), capture_output=True, check=True).stdout
        requests.with_name(requests.name.replace("requests", "replies")).write_bytes(replies)
    result = anfcheck("check", ".", "--strict", cwd=tmp_path)
    assert result.returncode == 0 and "PASSED: cpp-stack" in result.stdout and "50 cases" in result.stdout


def test_the_python_planner_passes_on_the_standard_library_alone(tmp_path):
    command = shlex.join([sys.executable, "-I", "-S", str(CHECKOUT / "examples" / "python-planner" / "planner.py")])
    result = anfcheck("run", "--cmd", command, "--only", "somas", "--examples", 20, "-n", 0, cwd=tmp_path)
    assert result.returncode == 0, result.stdout
    assert verdicts(report_in(tmp_path))["somas.no-live-overlap"] == "passed"
