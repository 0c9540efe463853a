"""An adapter that ends badly at the end of its input fails, and that failure is like any other."""

import pytest
from msgspec.structs import replace

from anfcheck.conformance.formats.cases import restore
from anfcheck.conformance.formats.stored import write_json
from anfcheck.conformance.protocol import client
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.running.files import judge_files
from anfcheck.conformance.targets.implementation import Implementation
from ci.measure.hunting import hunt
from support import anfcheck, moody


def settings(*moods, **more):
    return Settings(Implementation(cmd=moody(*moods)), only=("somas.no-live-overlap",), examples=12, **more)


def test_a_leak_is_shrunk_to_the_case_that_causes_it_and_replays():
    report = hunt(settings("leaks-on-three"))
    (found,) = report.failures
    assert (report.exit_code, found.failure.violation.kind) == (1, "bad-ending:code-23")
    assert "LeakSanitizer" in found.failure.stderr
    repro = restore(found.repro)
    assert max(len(one.case.tensors) for one in (repro, *repro.failure.earlier)) == 3
    assert judge_files({"leak.json": repro}, settings("leaks-on-three")).exit_code == 1
    assert judge_files({"leak.json": repro}, settings()).exit_code == 0


@pytest.mark.parametrize(("mood", "kind"), [("aborts-at-the-end", "signal-6"), ("never-ends", "never")])
def test_a_signal_and_no_end_at_all_fail_too(monkeypatch, mood, kind):
    if kind == "never":
        monkeypatch.setattr(client.Client, "end", lambda self, seconds=0, end=client.Client.end: end(self, 0.05))
    report = hunt(settings(mood), shrinks=False)
    assert [one.failure.violation.kind for one in report.failures] == [f"bad-ending:{kind}"] and report.exit_code == 1


def test_a_known_crash_on_the_last_case_hides_neither_a_bad_ending_nor_that_nothing_was_judged(tmp_path):
    write_json(tmp_path / "out" / "report.json", hunt(replace(settings("exit"), examples=8)))
    assert anfcheck("accept", "out", "--known", "known.json", "--reason", "a crash", cwd=tmp_path).returncode == 0

    def gate(*moods):
        return hunt(replace(settings("exit", *moods), examples=8, known=str(tmp_path / "known.json")), shrinks=False)

    assert [one.failure.violation.kind for one in gate("aborts-at-the-end").failures] == ["bad-ending:signal-6"]
    (problem,) = gate().problems
    assert problem.startswith("nothing was checked")


def test_much_output_at_the_end_does_not_keep_an_adapter_from_ending():
    assert hunt(settings("talks-at-the-end")).exit_code == 0


def test_an_accepted_ending_excuses_no_other_and_goes_stale_when_mended(tmp_path):
    write_json(tmp_path / "out" / "report.json", hunt(settings("leaks-on-three")))
    assert anfcheck("accept", "out", "--known", "known.json", "--reason", "a leak", cwd=tmp_path).returncode == 0
    known = str(tmp_path / "known.json")
    assert hunt(settings("leaks-on-three", known=known)).exit_code == 0
    assert hunt(settings("leaks-on-three", known=known, seed=1)).exit_code == 0
    assert hunt(settings("aborts-at-the-end", known=known), shrinks=False).failures
    assert [one.stale for one in hunt(settings(known=known)).known] == [True]
