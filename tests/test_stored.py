"""Files as each format version stored them. They are never rewritten: users keep theirs too."""

import json

import msgspec
import pytest

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.formats.cases import StoredCase, restore, store
from anfcheck.conformance.formats.known import read_known
from anfcheck.conformance.formats.reading import read, read_all
from anfcheck.conformance.formats.stored import decode, write_json
from anfcheck.conformance.protocol.lines import opening_lines
from anfcheck.conformance.reports.model import Report
from anfcheck.conformance.reports.reading import read_run
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.running.files import judge_files
from support import CHECKOUT, anfcheck, report_in, verdicts

STORED = CHECKOUT / "tests" / "stored" / "1"
REPROS = sorted(STORED.glob("repros/*.json"))
OF_0_3_0 = STORED.with_name("0.3.0")
"""Written by that release, for an adapter with a fault in each operation."""
REPROS_OF_0_3_0 = sorted(OF_0_3_0.glob("run/repros/*.json"))


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def is_kept(old, new):
    if isinstance(old, dict):
        return all(key in new and is_kept(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(is_kept, old, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize(("path", "kind"), [(STORED / "report.json", Report), *((one, StoredCase) for one in REPROS)])
def test_no_field_is_lost(path, kind):
    text = path.read_text()
    assert is_kept(json.loads(text), as_json(decode(text, kind)))


def test_repros_still_show_their_failures_and_pass_on_the_oracle(tmp_path):
    assert anfcheck("check", STORED / "repros", "--out", "anfcheck-out", cwd=tmp_path).returncode == 1
    found = verdicts(report_in(tmp_path))
    assert {found[json.loads(path.read_text())["failure"]["property"]] for path in REPROS} == {"failed"}
    assert anfcheck("replay", STORED / "repros", "--adapter", "oracle", cwd=tmp_path).returncode == 0


def test_a_known_failure_still_excuses_its_repro(tmp_path):
    (entry,) = read_known(STORED / "known.json").entries
    assert entry.reason == "the stacks are queues"
    write_json(tmp_path / "repro.json", entry.repro)
    flags = ["--known", STORED / "known.json", "--only", entry.property]
    assert anfcheck("check", "repro.json", *flags, cwd=tmp_path).returncode == 0


def test_vectors_are_still_judged(tmp_path):
    result = anfcheck("check", STORED / "vectors", cwd=tmp_path)
    assert result.returncode == 0 and "2 cases" in result.stdout


@pytest.mark.parametrize("version", ["3", "4"])
def test_a_list_with_workarounds_opens_whole(version):
    path = STORED.with_name(version) / "known.json"
    assert is_kept(json.loads(path.read_text()) | {"format": "anfcheck-known/4"}, as_json(read_known(path)))


@pytest.mark.parametrize("run", ["run", "with-known"])
def test_a_report_of_0_3_0_opens_whole(run):
    path = OF_0_3_0 / run / "report.json"
    assert is_kept(json.loads(path.read_text()), as_json(read_run(path)))


@pytest.mark.parametrize("path", sorted(OF_0_3_0.glob("cases/*.json")) + REPROS_OF_0_3_0, ids=lambda path: path.stem)
def test_a_case_of_0_3_0_opens_whole_and_is_judged_as_it_was(path):
    written, artefact = json.loads(path.read_text()), read(path)
    assert is_kept(written, as_json(store(artefact.family, artefact.case, artefact.outcome, artefact.failure)))
    failed = {one.failure.property for one in judge_files({"case": artefact}, Settings()).failures}
    assert written["failure"]["property"] in failed if written["failure"] else not failed


@pytest.mark.parametrize("path", REPROS_OF_0_3_0, ids=lambda path: path.stem)
def test_a_repro_of_0_3_0_sends_what_it_sent(path):
    repro = read(path)
    sent = opening_lines(repro.family.operation.name, repro.family.requests(repro.case))
    assert sent == path.with_suffix(".jsonl").read_bytes()


def test_the_known_list_of_0_3_0_opens_whole_and_excuses_its_repros():
    path = OF_0_3_0 / "known.json"
    known = read_known(path)
    assert len(known.entries) == 8 and is_kept(
        json.loads(path.read_text()) | {"format": "anfcheck-known/4"}, as_json(known)
    )
    for entry in known.entries:
        report = judge_files({"repro": restore(entry.repro)}, Settings(known=str(path), only=(entry.property,)))
        assert {one.id: one.verdict for one in report.properties}[entry.property] == "known"


def test_vectors_of_0_3_0_are_still_judged():
    cases = {str(name): artefact for name, artefact in read_all([OF_0_3_0 / "vectors"], recorded=True)}
    report = judge_files(cases, Settings())
    assert (report.exit_code, report.cases) == (0, 4)


def test_a_report_whose_repro_has_lost_its_failure_is_refused(tmp_path):
    report = json.loads((OF_0_3_0 / "run" / "report.json").read_text())
    del report["failures"][0]["repro"]["failure"]
    write_json(tmp_path / "report.json", report)
    with pytest.raises(NoVerdict, match="lacks its `failure`"):
        read_run(tmp_path / "report.json")
