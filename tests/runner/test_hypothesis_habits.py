"""What users of pytest and of Hypothesis expect of a test suite holds of the shipped one."""

import json
import os
import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.runner.trials.generation import Search, batches
from support import moody, report_in, verdicts

OVERLAP = "somas.no-live-overlap"


def run_pytest(folder, *arguments, moods=(), examples=10):
    command = [sys.executable, "-m", "pytest", "--pyargs", "anfcheck.conformance"]
    command += [f"--anfcheck-cmd={moody(*moods)}", "--anfcheck-only=somas", "--anfcheck-shrink-for=0", *arguments]
    command += [f"--anfcheck-examples={examples}"] if examples else []
    folder.mkdir(exist_ok=True)
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def take_requests(folder):
    lines = []
    for path in sorted(folder.glob("requests-*"), key=lambda path: path.stat().st_mtime):
        lines += path.read_text().splitlines()
        path.unlink()
    return lines


def outcomes(path):
    cases = ElementTree.parse(path).iter("testcase")
    tests = (case for case in cases if case.get("name") != "verdict")
    return {case.get("name"): next((child.tag for child in case), "passed") for case in tests}


def test_each_case_runs_once_for_all_its_properties_and_both_workers_get_some(tmp_path):
    result = run_pytest(tmp_path, "-n", "2", "-v", "--durations=0", "-vv", moods=["record"], examples=24)
    assert result.returncode == 0 and f"test_somas.py::{OVERLAP}@somas.problems-1" in result.stdout
    assert len(list(tmp_path.glob("requests-*"))) == 2
    assert len(take_requests(tmp_path)) == report_in(tmp_path)["cases"]
    set_ups = Counter(line.split()[-1] for line in result.stdout.splitlines() if "s setup " in line)
    assert set(set_ups.values()) == {1}


@pytest.mark.parametrize("workers", ["0", "2"])
def test_k_selects_properties(tmp_path, workers):
    result = run_pytest(tmp_path, "-n", workers, "-k", "complete", "--junitxml=own.xml", moods=["overlap"])
    assert result.returncode == 0 and verdicts(report_in(tmp_path)).keys() <= {"somas.complete", "somas.answers"}
    assert {name.partition("@")[0] for name in outcomes(tmp_path / "own.xml")} == {"somas.complete"}


def test_a_crash_fails_the_selected_property_s_test(tmp_path):
    result = run_pytest(tmp_path, "-k", "complete", "-x", moods=["exit"])
    assert result.returncode == 1 and "2 failed" in result.stdout and "FAILED somas.answers" in result.stdout


def test_x_stops_and_lf_reruns_only_what_failed(tmp_path):
    first = run_pytest(tmp_path, "-x", "--junitxml=own.xml", moods=["overlap"])
    (failed,) = [name for name, outcome in outcomes(tmp_path / "own.xml").items() if outcome == "failure"]
    assert first.returncode == 1 and failed.startswith(f"{OVERLAP}@")
    assert "passed" not in verdicts(report_in(tmp_path)).values()
    mended = run_pytest(tmp_path, "--lf", "--junitxml=own.xml")
    assert mended.returncode == 0 and outcomes(tmp_path / "own.xml") == {failed: "passed"}


def test_collect_only_starts_no_adapter_and_changes_no_file(tmp_path):
    run_pytest(tmp_path, "-p", "no:cacheprovider", moods=["overlap"], examples=10)

    def files():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    before = files()
    listed = run_pytest(tmp_path, "--collect-only", "-q", "-p", "no:cacheprovider", "--anfcheck-cmd=touch started")
    assert listed.returncode == 0 and f"{OVERLAP}@somas.problems-0" in listed.stdout and files() == before


def test_the_hypothesis_seed_is_ours(tmp_path):
    def requests(*flags):
        run_pytest(tmp_path, "-k", "problems", *flags, moods=["record"], examples=5)
        return take_requests(tmp_path)

    assert requests("--hypothesis-seed=7") == requests("--anfcheck-seed=7") != requests()
    assert report_in(tmp_path)["seed"] == 0
    assert run_pytest(tmp_path, "--hypothesis-seed=7", "--anfcheck-seed=8").returncode == 2


def test_a_profile_sets_the_number_of_cases_and_statistics_show_features(tmp_path):
    (tmp_path / "conftest.py").write_text(
        "import hypothesis\nhypothesis.settings.register_profile('few', max_examples=13)"
    )
    flags = ["--hypothesis-profile=few", "--hypothesis-show-statistics", "-k", "small-problems", "-n", "2"]
    result = run_pytest(tmp_path, *flags, moods=["common-and-rare"], examples=None)
    assert report_in(tmp_path)["cases"] == 13
    assert "max_examples=13" in result.stdout.partition("Hypothesis Statistics")[2] and "%, streams" in result.stdout


WITH_THIS_RANDOM_SEED = """
import secrets
secrets.randbelow = lambda bound: {}
from anfcheck.conformance.cli.main import main
main()
"""


@pytest.mark.parametrize("in_ci", [False, True])
def test_with_a_random_seed_the_last_failure_comes_first_except_in_ci(tmp_path, in_ci):
    # Hypothesis looks for the variables of many CI services, so the run gets none of this process's.
    environment = {"PYTHONPATH": os.environ["PYTHONPATH"], **({"CI": "true"} if in_ci else {})}
    flags = ["--cmd", moody("overlap", "record"), "--only", OVERLAP, "--seed=random", "--examples=19", "--workers=0"]
    runs = []
    for seed in (1, 2):
        command = [sys.executable, "-c", WITH_THIS_RANDOM_SEED.format(seed), "run", *flags, "--shrink-for=0"]
        assert subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True).returncode == 1
        runs.append(take_requests(tmp_path))
        report = report_in(tmp_path)
        assert report["seed"] == seed and all(family["cases"] >= 19 for family in report["families"])
    first_failure = next(line for line in runs[0] if len(json.loads(line)["tensors"]) >= 3)
    assert runs[0][0] != first_failure
    assert runs[1][0] == (runs[0][0] if in_ci else first_failure)


@pytest.mark.parametrize("examples", [1, 19, 20, 57, 1000, 100_000])
def test_the_batches_hold_as_many_cases_as_were_asked_for(examples):
    family = catalog.family("stack.sequence")
    planned = batches(family, family.operation.full_support, examples)
    assert planned[0].drawn and all(batch.cases and batch.drawn <= 500 for batch in planned)
    assert sum(batch.cases for batch in planned) == examples


def test_a_default_run_takes_from_each_source_what_the_family_asks_for():
    for family in (each for each in catalog.families(catalog.properties()) if each.examples):
        planned = batches(family, family.operation.full_support, None)
        drawn, random = sum(batch.drawn for batch in planned), sum(batch.random for batch in planned)
        assert (family.id, drawn, random) == (family.id, family.examples, family.extra)


def test_no_case_that_hypothesis_draws_is_sent_twice():
    family = catalog.family("somas.small-problems")
    support = family.operation.full_support
    batch = batches(family, support, 2000)[1]
    drawn = [one.case for one in Search(family, support, 0, batch).cases() if one.source == "hypothesis"]
    assert len(drawn) == batch.drawn == len(set(map(repr, drawn)))
