"""examples/new-target, found through its entry point as if it were installed."""

import os
import subprocess
import sys
import tempfile
import tomllib

import numpy
import pytest

from anfcheck.conformance.protocol.client import Client
from anfcheck.conformance.runner.trials.judging import run_case
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.strategies.blocks.parser import parse
from anfcheck.strategies.runtime.families import STRUCTURED
from support import CHECKOUT, anfcheck, report_in, verdicts

EXAMPLE = CHECKOUT / "examples/new-target"


@pytest.fixture
def install(tmp_path):
    """Lays out what pip would, and gives the environment in which Python finds it."""

    def installed(source):
        project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
        ((group, entries),) = project["entry-points"].items()
        ((name, module),) = entries.items()
        metadata = tmp_path / "site" / "anfcheck_numpy-1.0.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text(f"[{group}]\n{name} = {module}\n")
        (tmp_path / "site" / f"{module}.py").write_text(source)
        return os.environ | {"PYTHONPATH": str(tmp_path / "site")}

    return installed


def run(folder, environment, adapter="numpy"):
    return anfcheck(
        "run", "--adapter", adapter, "-n", 0, "--examples", 80, "--shrink-for", "2s", cwd=folder, env=environment
    )


def test_the_example_is_about_100_lines_and_passes(tmp_path, install):
    source = (EXAMPLE / "numpy_target.py").read_text()
    assert len(source.splitlines()) <= 105
    result = run(tmp_path, install(source))
    assert result.returncode == 0, result.stdout
    judged = verdicts(report_in(tmp_path))
    assert judged["runtime.right-values"] == judged["runtime.later-steps"] == "passed"


def test_a_target_in_a_file_gets_a_script_and_a_bug_report_beside_each_repro(tmp_path):
    (tmp_path / "mine.py").write_text((EXAMPLE / "numpy_target.py").read_text().replace("tensor.copy()", "tensor"))
    assert run(tmp_path, os.environ, "mine.py:load").returncode == 1
    repros = list(tmp_path.glob("anfcheck-out/repros/*.json"))
    assert repros
    for repro in repros:
        script, report = repro.with_suffix(".py"), repro.with_suffix(".md").read_text()
        assert "update(" in script.read_text().partition("def window")[0]
        assert subprocess.run([sys.executable, script], capture_output=True).returncode == 1
        assert script.read_text() in report and f"`numpy {numpy.__version__}`" in report
        assert report.startswith("# Wrong") and "seen:" in report and "## Workaround" in report


def test_a_target_in_a_file_says_plainly_that_its_compiler_is_missing(tmp_path):
    (tmp_path / "mine.py").write_text((EXAMPLE / "numpy_target.py").read_text().replace('("numpy",)', '("absent",)'))
    result = anfcheck("run", "--adapter", "mine.py:load", cwd=tmp_path)
    assert result.returncode == 2 and "Run `pip install absent`" in result.stderr and "raised" not in result.stderr


def test_an_adapter_that_is_killed_leaves_no_folder_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with Client(Implementation(f"{EXAMPLE / 'numpy_target.py'}:load"), timeout=0) as client:
        run_case(client, STRUCTURED, parse("# form: blocks\ndef main(n):\n    return n + n\nmain(1)"))
        assert list(tmp_path.glob("**/program1.py"))
        client.stop()
    assert not list(tmp_path.iterdir())
