"""Files as each format version stored them. They are never rewritten: users keep theirs too."""

import json

import msgspec
import pytest

from anfcheck.conformance.formats.cases import StoredCase
from anfcheck.conformance.formats.known import read_known
from anfcheck.conformance.formats.stored import decode, write_json
from anfcheck.conformance.reports.model import Report
from support import CHECKOUT, anfcheck, report_in, verdicts

STORED = CHECKOUT / "tests" / "stored" / "1"
REPROS = sorted(STORED.glob("repros/*.json"))


def is_kept(old, new):
    if isinstance(old, dict):
        return all(key in new and is_kept(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(is_kept, old, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize(("path", "kind"), [(STORED / "report.json", Report), *((one, StoredCase) for one in REPROS)])
def test_no_field_is_lost(path, kind):
    text = path.read_text()
    assert is_kept(json.loads(text), json.loads(msgspec.json.encode(decode(text, kind))))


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


def test_a_list_of_version_3_opens_whole():
    path = STORED.with_name("3") / "known.json"
    assert is_kept(json.loads(path.read_text()), json.loads(msgspec.json.encode(read_known(path))))
