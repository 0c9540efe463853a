"""A run whose settings cannot be read leaves no green report behind."""

import json
import shutil
from pathlib import Path

import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.runner.running.out_folder import settings_of_run
from support import CHECKOUT, anfcheck, report_in

GREEN = CHECKOUT / "tests" / "stored" / "0.3.0" / "with-known"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("flags", "table", "out", "cause"),
    [
        ({"examples": "many", "out": "given"}, 'out = "filed"', "given", "'many' is not a whole number"),
        ({}, 'out = "filed"\nexampels = 3', "filed", "has no setting `exampels`"),
        ({}, "this is not TOML", "anfcheck-out", "cannot read [tool.anfcheck]"),
    ],
)
def test_every_report_gives_the_cause(flags, table, out, cause):
    Path("pyproject.toml").write_text(f"[tool.anfcheck]\n{table}\n")
    shutil.copytree(GREEN, out)
    with pytest.raises(NoVerdict) as error:
        settings_of_run(flags)
    report = json.loads(Path(out, "report.json").read_text())
    assert cause in str(error.value) and (report["exit_code"], report["problems"]) == (2, [str(error.value)])
    assert "NO VERDICT" in Path(out, "summary.md").read_text() and "<error" in Path(out, "junit.xml").read_text()


def test_no_folder_is_made_and_no_file_of_the_user_is_touched():
    Path("mine").mkdir()
    Path("mine", "report.json").write_text("[]")
    for out in ("mine", "absent"):
        with pytest.raises(NoVerdict, match="--seed"):
            settings_of_run({"seed": "x", "out": out})
    assert sorted(map(str, Path().rglob("*"))) == ["mine", "mine/report.json"]
    assert Path("mine", "report.json").read_text() == "[]"


def test_the_command_keeps_the_repros(tmp_path):
    shutil.copytree(GREEN.with_name("run"), "anfcheck-out")
    repros = sorted(Path("anfcheck-out", "repros").iterdir())
    assert anfcheck("run", "--adapter", "oracle", "--shrink-for", "soon", cwd=tmp_path).returncode == 2
    assert report_in(tmp_path)["exit_code"] == 2 and sorted(Path("anfcheck-out", "repros").iterdir()) == repros
