"""The files, folders, modules and programs that a user names."""

import json
import shutil
import sys

import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.reading import read_all
from anfcheck.conformance.protocol.client import Client
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.conformance.targets.loading import import_users_module, load
from support import CHECKOUT, anfcheck

PLANS = CHECKOUT / "examples" / "plans"
OVERLAPPING = "id,lower,upper,size,offset\na,0,2,4,0\nb,1,3,4,2\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_check_judges_every_plan_of_a_folder_and_names_those_without_offsets(tmp_path):
    anfcheck("plan", PLANS / "problem.csv", "-o", "plans/good.json", cwd=tmp_path)
    shutil.copy(PLANS / "problem.csv", "plans")
    (tmp_path / "plans" / "timings.csv").write_text("step,seconds\n1,2\n")
    (tmp_path / "plans" / "bad.CSV").write_text(OVERLAPPING)
    result = anfcheck("check", "plans", "--out", "out", cwd=tmp_path)
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert (result.returncode, report["cases"], report["failures"][0]["file"]) == (1, 2, "plans/bad.CSV")
    assert "plans/problem.csv was skipped: it holds no plan" in result.stdout


@pytest.mark.parametrize("bare", [False, True])
@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("consumers", "consumer", r"tensors\[0\]` has no field 'consumer'; did you mean `consumers`"),
        ("stream", "Stream", r"nodes\[0\]` has no field 'Stream'; did you mean `stream`"),
        ("consumers", "read_by", "it takes .*consumers"),
    ],
)
def test_a_misspelt_field_is_not_read_as_a_missing_one(tmp_path, bare, right, wrong, message):
    stored = json.loads((PLANS / "illegal.json").read_text().replace(f'"{right}"', f'"{wrong}"'))
    (tmp_path / "a.json").write_text(json.dumps(stored["case"] if bare else stored))
    with pytest.raises(NoVerdict, match=message):
        list(read_all([tmp_path / "a.json"]))


def test_the_lines_beside_a_repro_may_be_named_with_it(tmp_path):
    shutil.copy(PLANS / "illegal.json", "a.json")
    (tmp_path / "a.jsonl").write_text('{"id":0,"operation":"hello","request":{"protocol":1}}\n')
    assert [path.name for path, _ in read_all(sorted(tmp_path.iterdir()))] == ["a.json"]
    with pytest.raises(NoVerdict, match="say nothing alone"):
        list(read_all([tmp_path / "a.jsonl"]))


@pytest.mark.parametrize("command", ["plan", "shrink"])
def test_no_command_writes_over_its_input(tmp_path, command):
    shutil.copy(PLANS / "illegal.json", "a.json")
    result = anfcheck(command, "a.json", "-o", tmp_path / "a.json", cwd=tmp_path)
    assert result.returncode == 2 and "is the input" in result.stderr
    assert (tmp_path / "a.json").read_bytes() == (PLANS / "illegal.json").read_bytes()


def test_a_file_is_imported_once_whatever_else_has_its_name(tmp_path):
    names = ["random.py", "house.v2.py", "one/twin_rules.py", "two/twin_rules.py"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"NAME = {name!r}\n")
    modules = [import_users_module(name) for name in names]
    assert [module.NAME for module in modules] == names
    assert [import_users_module(name) for name in names] == modules
    with pytest.raises(NoVerdict, match="no such file"):
        import_users_module("three/twin_rules.py")


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("orcale", "Did you mean oracle"), ("a.py", "a.py:Adapter"), ("fault/x", "list adapters")],
)
def test_a_mistaken_adapter_name_gets_its_remedy(name, remedy):
    with pytest.raises(NoVerdict, match=remedy):
        load(name)


@pytest.mark.parametrize(
    ("cmd", "mode", "remedy"),
    [
        ("my-adapter", 0o755, "write ./my-adapter"),
        ("./my-adapter", 0o644, "make it executable"),
        ("./my-adapter", 0o755, "its line ends"),
        ("A=1 ./my-adapter", 0o755, "env A=1"),
    ],
)
def test_a_program_that_does_not_start_gets_its_remedy(tmp_path, cmd, mode, remedy):
    (tmp_path / "my-adapter").write_bytes(b"#!/bin/sh\r\n")
    (tmp_path / "my-adapter").chmod(mode)
    with pytest.raises(NoVerdict, match=remedy), Client(Implementation(cmd=cmd), 10) as client:
        assert not client.greeting
