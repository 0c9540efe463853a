"""A command imports only what it needs. Users wait for the rest, and so does each test that starts one."""

import os

import pytest

from support import CHECKOUT, anfcheck

PLAN = CHECKOUT / "examples" / "plans" / "legal.csv"
PLANNER = ("--adapter", "fault/somas-one-time-line")
SLOW = {"hypothesis", "pytest", "jinja2", "drawsvg", "anfcheck.oracle.programs.model"}


@pytest.mark.parametrize(
    ("command", "needless"),
    [
        (("serve", *PLANNER), {*SLOW, "numpy", "z3", "rich"}),
        (("serve",), {"hypothesis", "z3", "rich", "anfcheck.strategies.family"}),
        (("check", PLAN), SLOW),
        (("replay", PLAN, *PLANNER), SLOW),
    ],
    ids=["serve a planner", "serve the oracle", "check", "replay"],
)
def test_what_a_command_does_not_import(command, needless, tmp_path):
    result = anfcheck(*command, cwd=tmp_path, input="", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "msgspec" in imported and not imported & needless
