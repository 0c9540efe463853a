"""`anfcheck run`, from the flags to the repro and back through `replay` and `shrink`."""

import json
import os
import shlex
import signal
import subprocess

import pytest

from support import ANFCHECK, anfcheck, moody, report_in, repros_in, run_moody, verdicts, wait_until
from variant_adapters import adapter

OVERLAP = "somas.no-live-overlap"
QUICK = {"examples": 10, "flags": ["--shrink-for", 0]}


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's failed")
    return folder, run_moody(folder, "overlap")


def test_a_legal_adapter_passes_and_is_told_what_was_not_tested(tmp_path):
    result = run_moody(tmp_path)
    report = report_in(tmp_path)
    assert (result.returncode, report["format"], report["seed"]) == (0, "anfcheck-report/2", 0)
    by_id = {property["id"]: property for property in report["properties"]}
    assert by_id[OVERLAP]["verdict"] == "passed" and by_id[OVERLAP]["cases"] > 0
    assert all((property["verdict"] == "unsupported") == (property["cases"] == 0) for property in by_id.values())
    assert "not declared: streams" in result.stdout
    assert result.stdout.splitlines()[-1].startswith("PASSED: moody")


def test_a_failure_is_shrunk_and_explained(failed):
    folder, result = failed
    (repro,) = repros_in(folder)
    assert (result.returncode, len(repro["case"]["tensors"]), repro["failure"]["minimal"]) == (1, 3, True)
    assert all(words in result.stdout for words in (f"FAILED {OVERLAP} (SOM-", "required: ", "seen: ", "case (size"))


def test_the_last_line_replays_the_failure(failed):
    folder, result = failed
    replayed = subprocess.run(result.stdout.splitlines()[-1], shell=True, cwd=folder, capture_output=True, text=True)
    assert replayed.returncode == 1 and f"FAILED {OVERLAP}" in replayed.stdout


def test_replay_passes_once_the_bug_is_fixed_and_needs_an_implementation(failed):
    folder, _ = failed
    assert anfcheck("replay", "anfcheck-out/repros", "--cmd", moody(), cwd=folder).returncode == 0
    unnamed = anfcheck("replay", "anfcheck-out/repros", cwd=folder)
    assert unnamed.returncode == 2 and "--cmd or --adapter" in unnamed.stderr
    unable = anfcheck("replay", "anfcheck-out/repros", "--adapter", adapter("fault/stack-upstream"), cwd=folder)
    assert unable.returncode == 2 and "nothing was checked" in unable.stdout


def test_check_judges_the_outcome_that_a_repro_records(failed):
    assert anfcheck("check", "anfcheck-out/repros", cwd=failed[0]).returncode == 1


def test_the_lines_beside_a_repro_drive_the_adapter_alone(failed):
    folder, _ = failed
    (lines,) = folder.glob("anfcheck-out/repros/*.jsonl")
    replies = subprocess.run(shlex.split(moody("overlap")), input=lines.read_bytes(), capture_output=True).stdout
    greeting, reply = map(json.loads, replies.splitlines())
    assert greeting["result"]["name"] == "moody"
    assert reply["result"].items() <= repros_in(folder)[0]["outcome"][0]["result"].items()


def test_shrink_reduces_a_case_from_anywhere(tmp_path):
    problem = {
        "nodes": [{}] * 200,
        "tensors": [{"size": 8 + n, "producer": n, "consumers": [n + 1]} for n in range(199)],
    }
    (tmp_path / "big.json").write_text(json.dumps(problem))
    assert anfcheck("shrink", "big.json", "--cmd", moody("overlap"), "-o", "small.json", cwd=tmp_path).returncode == 1
    assert len(json.loads((tmp_path / "small.json").read_text())["case"]["tensors"]) == 3
    sound = anfcheck("shrink", "big.json", "--cmd", moody(), cwd=tmp_path)
    assert sound.returncode == 2 and "nothing to shrink" in sound.stderr


def test_shrink_waits_for_an_adapter_whose_first_reply_is_slow(tmp_path):
    problem = {"nodes": [{}] * 7, "tensors": [{"size": 8, "producer": n, "consumers": [n + 1]} for n in range(6)]}
    (tmp_path / "big.json").write_text(json.dumps(problem))
    anfcheck("shrink", "big.json", "--cmd", moody("overlap", "slow-start"), "-o", "small.json", cwd=tmp_path)
    repro = json.loads((tmp_path / "small.json").read_text())
    assert (len(repro["case"]["tensors"]), repro["failure"]["flaky"]) == (3, "")


def test_a_new_run_removes_the_last_run_s_repros_and_nothing_else(tmp_path):
    run_moody(tmp_path, "overlap", **QUICK)
    (repro,) = tmp_path.glob("anfcheck-out/repros/*.json")
    mine = repro.with_name("kept.json")
    mine.write_text(repro.read_text())
    run_moody(tmp_path, examples=1)
    assert list(mine.parent.iterdir()) == [mine]


def requests_of(folder, *flags, **environment):
    folder.mkdir(exist_ok=True)
    own = {name: value for name, value in os.environ.items() if name not in ("CI", "HYPOTHESIS_STORAGE_DIRECTORY")}
    anfcheck(
        "run",
        "--cmd",
        moody("record"),
        "--only",
        "somas.complete",
        "--examples",
        24,
        *flags,
        cwd=folder,
        env=own | environment,
    )
    return sorted(line for path in folder.glob("requests-*") for line in path.read_text().splitlines())


def test_the_seed_alone_decides_the_cases(tmp_path):
    alone = requests_of(tmp_path / "alone", "-n", 0)
    assert len(set(alone)) > 20
    (crowded := tmp_path / "crowded").mkdir()
    (crowded / "constants.py").write_text(
        f"NUMBERS = {list(range(100, 5000, 7))}\nBYTES = [b'abc', {bytes(range(256))}]\n"
    )
    assert requests_of(crowded, "-n", 2, "--properties", "constants") == alone
    assert not (crowded / ".hypothesis").exists()
    assert requests_of(tmp_path / "ci", "-n", 0, CI="true") == alone
    shards = [requests_of(tmp_path / f"shard{number}", "-n", 0, "--shard", f"{number}/2") for number in (1, 2)]
    assert all(shards) and sorted(shards[0] + shards[1]) == alone
    assert requests_of(tmp_path / "other", "-n", 0, "--seed", 1) != alone


def test_the_user_s_pytest_set_up_has_no_effect(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --collect-only\n")
    (tmp_path / "conftest.py").write_text("raise SystemExit(0)\n")
    environment = os.environ | {"PYTEST_ADDOPTS": "-k nothing", "PYTEST_PLUGINS": "absent"}
    flags = ["--cmd", moody("overlap"), "--only", "somas", "--examples", 10, "--shrink-for", 0, "-n", 2]
    assert anfcheck("run", *flags, cwd=tmp_path, env=environment).returncode == 1


def test_a_measure_fails_only_above_the_user_s_limit(tmp_path):
    measure = "somas.footprint-over-optimum"
    assert run_moody(tmp_path, **QUICK).returncode == 0
    assert report_in(tmp_path)["measures"][0]["worst"] > 1 and measure not in verdicts(report_in(tmp_path))
    result = run_moody(tmp_path, flags=["--limit", f"{measure}=1", "--shrink-for", 0], examples=10)
    assert (result.returncode, verdicts(report_in(tmp_path))[measure]) == (1, "failed")
    assert anfcheck("replay", "anfcheck-out/repros", "--cmd", moody(), cwd=tmp_path).returncode == 1


def test_a_time_limited_run_groups_failures_by_what_remains(tmp_path):
    flags = ["--cmd", moody("common-and-rare", "record"), "--only", OVERLAP, "--for", "8s", "-n", 2]
    assert anfcheck("run", *flags, cwd=tmp_path).returncode == 1
    causes = [{"streams", "lifelong"} & set(repro["failure"]["features"]) for repro in repros_in(tmp_path)]
    assert {"streams"} in causes and {"lifelong"} in causes and len(causes) <= 6


def test_an_interrupted_run_keeps_its_repros_and_report(tmp_path):
    command = [ANFCHECK, "run", "--cmd", moody("overlap"), "--only", "somas", "--for", "10m", "-n", "2"]
    run = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
    wait_until(lambda: any(tmp_path.glob("anfcheck-out/repros/*.json")))
    run.send_signal(signal.SIGTERM)
    output = run.communicate(timeout=100)[0]
    assert run.returncode == 1 and " replay " in output.splitlines()[-1]
    assert verdicts(report_in(tmp_path))[OVERLAP] == "failed" and repros_in(tmp_path)


def test_a_run_that_never_starts_says_so_in_each_report_and_keeps_the_earlier_repros(tmp_path):
    run_moody(tmp_path, "nonsense", **QUICK)
    assert (tmp_path / "anfcheck-out" / "adapter.log").exists()
    assert anfcheck("run", "--cmd", "false", cwd=tmp_path).returncode == 2
    report = report_in(tmp_path)
    assert (report["exit_code"], report["properties"]) == (2, []) and repros_in(tmp_path)
    for form in ("junit.xml", "report.html", "summary.md"):
        assert "did not greet" in (tmp_path / "anfcheck-out" / form).read_text()
