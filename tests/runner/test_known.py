"""Known failures and regressions."""

import json
import shutil

import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.known import read_known
from support import anfcheck, moody, report_in, repros_in, run_moody, verdicts

OVERLAP = "somas.no-live-overlap"
KNOWN = ["--known", "known.json"]


def accept(folder, *repros):
    return anfcheck("accept", *(repros or ["anfcheck-out/repros"]), *KNOWN, "--reason", "bug 17", cwd=folder)


@pytest.fixture
def folder(tmp_path):
    run_moody(tmp_path, "overlap")
    assert accept(tmp_path).returncode == 0
    return tmp_path


def test_a_known_failure_is_excused_and_its_share_shown(folder):
    assert "Already known" in accept(folder).stdout
    result = run_moody(folder, "overlap", flags=KNOWN)
    report = report_in(folder)
    assert (result.returncode, verdicts(report)[OVERLAP], repros_in(folder)) == (0, "known", [])
    assert 0 < report["known"][0]["share"] < 1 and "%): bug 17" in result.stdout


def test_a_known_failure_excuses_no_other_kind(folder):
    assert run_moody(folder, "refuse", flags=KNOWN).returncode == 1
    assert [repro["failure"]["property"] for repro in repros_in(folder)] == ["somas.answers"]


def test_an_entry_whose_repro_passes_is_stale(folder):
    result = run_moody(folder, flags=KNOWN)
    assert result.returncode == 1 and "entry 1 of known.json is stale" in result.stdout


def test_a_list_that_is_not_there_yet_says_what_makes_it(tmp_path):
    with pytest.raises(NoVerdict, match="`anfcheck accept` makes it"):
        read_known(tmp_path / "known.json")


def test_an_entry_excuses_only_cases_that_its_workaround_cures(tmp_path):
    problem = {"nodes": [{}, {"stream": 1}], "tensors": [{"size": 1, "producer": 0}, {"size": 1, "producer": 1}]}
    (tmp_path / "case.json").write_text(json.dumps(problem))
    anfcheck("shrink", "case.json", "--cmd", moody("common-and-rare"), "-o", "streams.json", cwd=tmp_path)
    accept(tmp_path, "streams.json")
    assert run_moody(tmp_path, "common-and-rare", flags=KNOWN, examples=100).returncode == 1
    features = {tuple(repro["failure"]["features"]) for repro in repros_in(tmp_path)}
    assert features == {("lifelong",)}
    assert report_in(tmp_path)["known"][0]["excused"] > 1


def test_regressions_are_replayed_first(folder):
    shutil.copytree(folder / "anfcheck-out" / "repros", folder / "fixed")
    (folder / "pyproject.toml").write_text('[tool.anfcheck]\nregressions = "fixed"\n')
    assert run_moody(folder, "overlap", examples=1).returncode == 1
    assert report_in(folder)["failures"][0]["item"].startswith("regression-1")
    assert run_moody(folder, examples=1).returncode == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "anfcheck-known/1",\n"entries": [,]}', "known.json: line 2"),
        ('{"format": "anfcheck-known/5", "entries": []}', "needs a newer anfcheck"),
        ('{"format": "anfcheck-known/1", "entries": [{}]}', "missing required field `reason`"),
    ],
)
def test_a_bad_list_is_refused_and_left_as_it_is(folder, content, message):
    (folder / "known.json").write_text(content)
    for result in (accept(folder), run_moody(folder, flags=KNOWN)):
        assert result.returncode == 2 and message in result.stderr
    assert (folder / "known.json").read_text() == content and repros_in(folder)
