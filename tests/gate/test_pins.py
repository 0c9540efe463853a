"""`accept` of a whole run, `retire`, and what a later run must then do."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from anfcheck.conformance.formats.known import read_known
from anfcheck.conformance.reports import markdown, page, terminal
from anfcheck.oracle.data import Refusal
from anfcheck.strategies.somas.operations import ANCESTORS
from support import CHECKOUT, moody

OVERLAP, BOUNDS = "somas.no-live-overlap", "somas.in-bounds"
MEASURE = "somas.footprint-over-optimum"


def three(problem):
    return len(problem.tensors) == 3


def refusing(kind, when=three):
    def first(problem):
        if when(problem):
            raise Refusal(kind, "too hard")

    return first


def declining(when):
    return refusing("declined", when)


def lines(report):
    return "\n".join(line.plain for line in terminal.lines(report))


def test_a_green_run_is_pinned_without_a_reason_and_a_red_one_is_not(gate):
    gate.plan(OVERLAP, overlaps=three)
    code, told = gate.command("accept", "out", "--known", "known.json")
    assert code == 2 and "needs a --reason" in told and not Path("known.json").exists()
    gate.plan(OVERLAP)
    assert gate.command("accept", "out/report.json", "--known", "known.json")[0] == 0
    pin = gate.known.pin
    assert (list(pin.judged), pin.implementation, list(pin.operations)) == ([OVERLAP], "mine", ["plan"])
    assert pin.anfcheck and pin.hypothesis and gate.plan(OVERLAP).exit_code == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": ()}, "`plan` declares less than in the accepted run: no `streams`"),
        ({"declares": {"max_tensors": 3, "max_nodes": 12}}, "max_tensors = 3"),
        ({"declares": {"max_tensors": 12, "max_nodes": 12, "max_size": 64}}, "max_size = 64"),
    ],
)
def test_an_adapter_that_declares_less_gets_no_verdict(gate, change, message):
    gate.plan(OVERLAP, features=("streams",), examples=15)
    gate.accept()
    report = gate.plan(OVERLAP, examples=15, **{"features": ("streams",)} | change)
    assert report.exit_code == 2 and message in report.problems[0]
    assert gate.plan(OVERLAP, examples=15, features=("streams", "lifelong"), declares={"max_nodes": 20}).exit_code == 0


def test_only_and_shards_narrow_the_pin_but_another_operation_does_not(gate):
    gate.plan(OVERLAP, BOUNDS)
    gate.accept()
    assert gate.plan(BOUNDS).exit_code == 0
    assert [gate.plan(OVERLAP, BOUNDS, shard=(number, 2)).exit_code for number in (1, 2)] == [0, 0]
    assert gate.plan(OVERLAP, BOUNDS, examples=2).exit_code == 0
    (only_problem,) = gate.plan(OVERLAP, BOUNDS, examples=1).problems  # The one case is empty, which breaks no pin.
    assert "nothing was checked" in only_problem
    other = gate.run("ancestors", ANCESTORS.reference, "somas", examples=10)
    assert other.exit_code == 2 and "judged in the accepted run, but the adapter lacks" in other.problems[0]


def test_accepting_a_narrower_run_keeps_the_rest_of_the_pin(gate):
    gate.plan(OVERLAP, BOUNDS, overlaps=three)
    gate.accept()
    before = gate.known
    gate.plan(BOUNDS, overlaps=three)
    gate.accept()
    assert set(gate.known.pin.judged) == {OVERLAP, BOUNDS} and gate.known.entries == before.entries
    assert gate.plan(OVERLAP, BOUNDS, overlaps=three).exit_code == 0


def test_the_shards_together_pin_what_the_whole_run_does(gate):
    gate.plan(OVERLAP, overlaps=three, shrinks=False)
    for number in (1, 2):
        gate.plan(OVERLAP, overlaps=three, shrinks=False, shard=(number, 2), out=f"shard{number}")
    code, told = gate.command("accept", "shard1", "--known", "known.json", "--reason", "x")
    assert code == 2 and "each of its shards" in told
    gate.accept()
    whole = gate.known
    Path("known.json").unlink()
    gate.accept("shard1", "shard2")
    assert gate.known.pin == whole.pin
    assert gate.plan(OVERLAP, overlaps=three, shrinks=False).exit_code == 0


@pytest.mark.parametrize(("change", "words"), [({"seed": 1}, "seeds (0, 1)"), ({"examples": 30}, "--examples 30")])
def test_shards_of_different_runs_are_refused(gate, change, words):
    gate.plan(OVERLAP, shard=(1, 2), out="shard1", examples=20)
    gate.plan(OVERLAP, shard=(2, 2), out="shard2", **{"examples": 20} | change)
    code, told = gate.command("accept", "shard1", "shard2", "--known", "known.json")
    assert code == 2 and "not the shards of one run" in told and words in told and not Path("known.json").exists()


def test_to_accept_a_search_keeps_the_pinned_cases(gate):
    gate.plan(OVERLAP, overlaps=three)
    gate.accept()
    before = gate.known
    gate.plan(OVERLAP, overlaps=three, duration=0.3, examples=None, seed=5, shrinks=False)
    gate.accept()
    assert (gate.known.pin.sent, gate.known.entries[0]) == (before.pin.sent, before.entries[0])


def test_a_pinned_gate_fails_when_a_case_is_declined_that_was_judged(gate):
    report = gate.plan(OVERLAP, first=declining(three))
    declined = sum(family.declined.get("too hard", 0) for family in report.families)
    assert report.exit_code == 0 and 0 < declined <= report.cases - report.properties[0].cases
    gate.accept()
    assert gate.plan(OVERLAP, first=declining(three)).exit_code == 0
    report = gate.plan(OVERLAP, first=declining(lambda problem: len(problem.tensors) in (3, 4)))
    assert report.exit_code == 1 and "that it answered in the accepted run" in report.problems[0]


def test_every_form_says_what_is_new_mended_and_unchanged_and_which_footprints_grew(gate):
    def refusing(kind, count):
        def first(problem):
            if len(problem.tensors) == count:
                raise Refusal(kind)

        return first

    gate.plan(OVERLAP, MEASURE, overlaps=three, first=refusing("old", 1), examples=30)
    gate.accept()
    report = gate.plan(OVERLAP, MEASURE, overlaps=three, first=refusing("fresh", 4), pad=1, examples=30)
    assert {(change.what, change.text.split(": ")[0]) for change in report.changes if change.what != "larger"} == {
        ("new", "refusal:fresh"),
        ("mended", "refusal:old"),
        ("unchanged", "overlap"),
    }
    for text in (lines(report), *(form.render(report, lambda failure: "") for form in (markdown, page))):
        for words in ("1 new failure, 1 mended, 1 unchanged", "it grew most on case", "a second", "by Hypothesis"):
            assert words in text


def test_retire_moves_a_mended_entry_and_accepts_nothing_else(gate):
    gate.plan(OVERLAP, overlaps=three)
    gate.accept()
    pin, (entry,) = gate.known.pin, gate.known.entries
    report = gate.plan(OVERLAP)
    assert report.exit_code == 1 and "`anfcheck retire`" in report.problems[0]
    code, told = gate.command("retire", "out", "--known", "known.json")
    assert code == 2 and "--regressions" in told and gate.known.entries == (entry,)

    Path("fixed").mkdir()
    theirs = Path("fixed", f"{OVERLAP}-overlap.json")
    theirs.write_text('{"nodes": [], "tensors": []}')
    assert gate.command("retire", "out", "--known", "known.json", "--regressions", "fixed")[0] == 0
    assert (gate.known.entries, gate.known.pin) == ((), pin) and theirs.read_text() == '{"nodes": [], "tensors": []}'
    assert gate.plan(OVERLAP, regressions="fixed").exit_code == 0
    assert gate.plan(OVERLAP, regressions="fixed", overlaps=three).failures[0].item.startswith("regression-2")


def test_an_entry_whose_repro_fails_in_another_way_no_longer_excuses_its_old_error(gate):
    gate.plan(OVERLAP, first=refusing("no-room"))
    gate.accept()
    gate.plan(OVERLAP, first=refusing("bad-index"))
    code, told = gate.command("accept", "out", "--known", "known.json", "--reason", "bug 18")
    assert code == 2 and "replaced by another failure" in told and "--regressions" in told

    assert "Replaced by another failure, and moved to fixed" in gate.accept("out", "--regressions", "fixed")
    assert [entry.kind for entry in gate.known.entries] == ["refusal:bad-index"]
    assert gate.plan(OVERLAP, regressions="fixed", first=refusing("bad-index")).exit_code == 0
    assert gate.plan(OVERLAP, regressions="fixed", first=refusing("no-room"), seed=1).exit_code == 1


def test_an_entry_stays_while_another_error_covers_only_its_repro(gate):
    gate.plan(OVERLAP, first=refusing("no-room"))
    gate.accept()

    def both(problem):
        refusing("bad-index", lambda problem: three(problem) and len(problem.nodes) == 1)(problem)
        refusing("no-room")(problem)

    gate.plan(OVERLAP, first=both)
    gate.accept()
    assert [entry.kind for entry in gate.known.entries] == ["refusal:no-room", "refusal:bad-index"]


def test_retire_warns_of_the_cases_that_a_mended_entry_still_excused(gate):
    gate.plan(OVERLAP, overlaps=three)
    gate.accept()

    def half_mended(problem):
        return three(problem) and len(problem.nodes) > 1

    (entry,) = gate.plan(OVERLAP, overlaps=half_mended).known
    told = gate.command("retire", "out", "--known", "known.json", "--regressions", "fixed")[1]
    assert entry.stale and f"It still excused {entry.excused} cases" in told
    assert gate.plan(OVERLAP, overlaps=half_mended).failures


@pytest.mark.parametrize("version", ["1", "2", "3"])
def test_a_stored_list_keeps_its_reasons_and_repros_when_it_is_written_again(gate, version):
    old = CHECKOUT / "tests" / "stored" / version / "known.json"
    shutil.copy(old, "known.json")
    gate.accept(CHECKOUT / "tests" / "stored" / "1" / "repros" / "labels-saves-nothing.json")
    before, after = (json.loads(path.read_text()) for path in (old, Path("known.json")))
    assert after["format"] == "anfcheck-known/4" and gate.known.pin == read_known(old).pin
    for then, now in zip(before["entries"], after["entries"][:-1], strict=True):
        assert (then["reason"], then["repro"]["case"]) == (now["reason"], now["repro"]["case"])


def test_the_upgrade_of_an_old_list_is_one_run_and_one_accept(gate):
    def many(problem):
        return len(problem.tensors) >= 3

    shutil.copy(CHECKOUT / "tests" / "stored" / "2" / "known.json", "known.json")
    report = gate.plan(OVERLAP, overlaps=many, declares={}, examples=20)
    assert report.exit_code == 1 and "three tensors or more" in report.failures[0].failure.resembles
    gate.accept()
    assert gate.known.entries[0].reason.startswith("three tensors or more")
    assert gate.plan(OVERLAP, overlaps=many, declares={}, examples=20).exit_code == 0


@pytest.mark.parametrize("version", ["1/with-known", "2"])
def test_a_stored_report_is_accepted(gate, version):
    assert "Added entry 1" in gate.accept(CHECKOUT / "tests" / "stored" / version)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda known: known.update(pins=None), "did you mean `pin`"),
        (lambda known: known["entries"][0].update(workround=""), "did you mean `workaround`"),
        (lambda known: known["entries"][0].update(workaround="one-strem"), "no workaround 'one-strem'; it has"),
        (lambda known: known["entries"][0].update(kind="x"), "entry 1: its `property` and `kind` are not its repro's"),
        (lambda known: known["entries"][0].update(reason=" "), "it needs a reason"),
    ],
)
def test_a_mistyped_list_is_refused(gate, edit, message):
    known = json.loads((CHECKOUT / "tests" / "stored" / "3" / "known.json").read_text())
    edit(known)
    Path("known.json").write_text(json.dumps(known))
    code, told = gate.command("retire", "--known", "known.json", CHECKOUT / "tests" / "stored" / "1")
    assert code == 2 and message in told


def test_k_narrows_the_pin(gate):
    gate.plan(OVERLAP, BOUNDS, declares={}, examples=10)
    gate.accept()
    suite = [sys.executable, "-m", "pytest", "--pyargs", "anfcheck.conformance", "-k", "bounds"]
    flags = [f"--anfcheck-cmd={moody()}", "--anfcheck-known=known.json", "--anfcheck-examples=10"]
    assert subprocess.run([*suite, *flags], capture_output=True).returncode == 0
