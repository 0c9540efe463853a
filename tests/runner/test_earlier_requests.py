"""Failures that show only after earlier requests to the same process."""

import json
import shlex
import subprocess

from anfcheck.conformance.protocol import history
from support import anfcheck, moody, repros_in

ONLY = ("--only", "somas.no-live-overlap")


def run(folder, mood, *flags):
    return anfcheck("run", "--cmd", moody(*mood.split()), *ONLY, "-n", 0, "--examples", 40, *flags, cwd=folder)


def test_a_leak_keeps_as_many_requests_as_it_needs_wherever_the_repro_is_used(tmp_path):
    result = run(tmp_path, "leak")
    assert result.returncode == 1 and "only after 20 earlier cases" in result.stdout and "flaky" not in result.stdout
    (repro,) = repros_in(tmp_path)
    (earlier,) = repro["failure"]["earlier"]
    assert (earlier["times"], len(earlier["case"]["tensors"]), len(repro["case"]["tensors"])) == (20, 0, 2)

    (path,) = (tmp_path / "anfcheck-out").rename(tmp_path / "kept").glob("repros/*.json")
    lines = path.with_suffix(".jsonl").read_text()
    replies = subprocess.run(shlex.split(moody("leak")), input=lines, capture_output=True, text=True).stdout
    last = json.loads(replies.splitlines()[-1])
    assert (last["id"], last["result"]["offsets"]) == (21, repro["outcome"][0]["result"]["offsets"])

    assert anfcheck("replay", path, "--cmd", moody("leak"), *ONLY, cwd=tmp_path).returncode == 1
    assert anfcheck("replay", path, "--cmd", moody(), *ONLY, cwd=tmp_path).returncode == 0
    assert anfcheck("shrink", path, "--cmd", moody("leak"), *ONLY, "-o", "again.json", cwd=tmp_path).returncode == 1
    assert json.loads((tmp_path / "again.json").read_text())["failure"]["earlier"] == [earlier]
    assert run(tmp_path, "leak", "--regressions", path.parent, "--examples", 1).returncode == 1
    anfcheck("accept", path, "--known", "known.json", "--reason", "a leak", cwd=tmp_path)
    assert "stale" not in run(tmp_path, "leak", "--known", "known.json", "--examples", 1).stdout
    assert "stale" in run(tmp_path, "", "--known", "known.json", "--examples", 1).stdout


def test_a_stale_cache_keeps_the_one_request_that_filled_it(tmp_path):
    assert run(tmp_path, "stale", "--examples", 100).returncode == 1
    (repro,) = repros_in(tmp_path)
    (earlier,) = repro["failure"]["earlier"]
    assert (earlier["times"], repro["failure"]["flaky"]) == (1, "")
    assert len(earlier["case"]["tensors"]) == len(repro["case"]["tensors"]) <= 4


def test_shrinking_that_went_too_far_for_a_fresh_process_steps_back_and_does_not_start_again(tmp_path):
    (tmp_path / "large.csv").write_text("id,lower,upper,size\n" + "".join(f"t{each},0,1,1\n" for each in range(160)))
    planner = moody("worse-with-age", "record")
    assert anfcheck("shrink", "large.csv", "--cmd", planner, *ONLY, "-o", "small.json", cwd=tmp_path).returncode == 1
    assert len(json.loads((tmp_path / "small.json").read_text())["case"]["tensors"]) == 5
    first_cases = [json.loads(path.read_text().splitlines()[0]) for path in tmp_path.glob("requests-*")]
    sizes = {len(case["tensors"]) for case in first_cases}
    assert {160, 5} <= sizes and 80 not in sizes


def test_the_history_is_bounded_and_keeps_the_latest(monkeypatch):
    monkeypatch.setattr(history, "MOST_BYTES", 10_000)
    kept = history.History()
    before = [kept.add("family", number) for number in range(1000)]
    assert before[2]() == [("family", b"0"), ("family", b"1")]
    assert 40 < len(before[-1]()) < 100 and before[-1]()[-1] == ("family", b"998")
