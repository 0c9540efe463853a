"""A run removes and replaces only the files that anfcheck wrote."""

from types import SimpleNamespace

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.formats.cases import store
from anfcheck.conformance.formats.failure import Failure
from anfcheck.conformance.runner.running.repro_files import Repros, save_repro
from anfcheck.properties.property import Violation

FAMILY = catalog.family("somas.problems")
REPRO = store(FAMILY, FAMILY.operation.example, None, Failure(property="somas.x", violation=Violation("y", "", "")))
NAME = "repros/somas.x-y"
SCRIPTING = SimpleNamespace(extra=lambda method: lambda *request, **switch: {".py": "print('ours')"})


def run(out, *repros):
    """What a run with these failures leaves."""
    folder = Repros(out, SCRIPTING)
    folder.take_over()
    folder.update({})
    named = folder.update({f"{NAME}.json": repro for repro in repros})
    assert all((out / file).is_file() for file in named.values())
    return {str(path.relative_to(out)) for path in out.rglob("*") if path.is_file()} - {".written"}


def test_our_own_files_go_with_their_repro(tmp_path):
    ours = {f"{NAME}{suffix}" for suffix in (".json", ".jsonl", ".py")}
    assert run(tmp_path, REPRO) == run(tmp_path, REPRO) == ours
    assert run(tmp_path) == set() and not (tmp_path / ".written").exists()


@pytest.mark.parametrize("suffix", [".txt", ".py", ".jsonl", ".json", ".mlir"])
def test_a_file_that_the_user_wrote_or_changed_is_neither_removed_nor_replaced(tmp_path, suffix):
    run(tmp_path, REPRO)
    mine = tmp_path / f"{NAME}{suffix}"
    mine.write_text("mine")
    assert len(run(tmp_path, REPRO)) >= 4
    assert f"{NAME}{suffix}" in run(tmp_path) and mine.read_text() == "mine"
    assert not list(tmp_path.glob("repros/*_2.*"))


def test_the_lines_of_a_repro_are_ours_even_with_no_list_of_what_we_wrote(tmp_path):
    save_repro(tmp_path / f"{NAME}.json", REPRO, None)
    assert run(tmp_path) == set()
