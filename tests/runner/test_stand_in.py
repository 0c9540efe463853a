"""A target's stand-in runs the variants that pass, and the repro is still the target's own."""

import os

import pytest

from support import anfcheck, repros_in

TARGET = '''\
"""A planner that puts all tensors in one place. Its stand-in does so too, unless it is sound."""
from anfcheck.api import Support, somas

class Acme:
    supports = {"plan": Support(())}

    def __init__(self, argument):
        self.name = self.argument = argument

    def stand_in(self):
        return f"acme/{self.argument.removeprefix('behind-')}"

    def plan(self, problem):
        legal = somas.plan.oracle(problem)
        with open(f"{self.argument}.log", "a") as log:
            print(len(problem.tensors), file=log)
        return legal if self.argument == "sound" else somas.Plan((0,) * len(problem.tensors), legal.footprint)

load = Acme
'''


@pytest.mark.parametrize("stand_in", ["faulty", "sound"])
def test_a_stand_in_is_used_only_if_it_has_the_failure(tmp_path, stand_in):
    (info := tmp_path / "acme-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[anfcheck.targets]\nacme = acme_target\n")
    (tmp_path / "acme_target.py").write_text(TARGET)
    flags = ["--adapter", f"acme/behind-{stand_in}", "--only", "somas.no-live-overlap", "--examples", 4, "-n", 0]
    anfcheck("run", *flags, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)})

    (repro,) = repros_in(tmp_path)
    assert repro["failure"]["implementation"] == f"behind-{stand_in}" and repro["failure"]["minimal"]
    assert len(repro["case"]["tensors"]) == 2
    tested, other = ((tmp_path / f"{name}.log").read_text().split() for name in (f"behind-{stand_in}", stand_in))
    if stand_in == "sound":
        assert len(other) == 1
    else:
        assert other.count("1") > tested.count("1")  # A problem of one tensor passes.
