"""The tool behind ci/mutants."""

import ast

import pytest

from ci.measure.mutant_loading import Mutant, read_sources
from ci.measure.mutant_scores import HEADINGS, complaints, component_of, is_left_out, read_verdicts, score
from ci.measure.mutant_trials import Fate, Recording

SOURCES = {
    **read_sources(),
    "somas/planner.py": read_sources()["somas/planner.py"]
    + """

PLAN = plan


def plan(problem):
    if not problem.nodes and problem.tensors:
        raise AssertionError("never")
    return PLAN(problem)
""",
}


def changed(old, new, function="plan", path="somas/planner.py"):
    source = SOURCES[path]
    start = source.rindex(old)
    return Mutant(path, function, new, source.count("\n", 0, start) + 1, start, start + len(old), new)


@pytest.fixture(scope="module")
def recording():
    return Recording("somas", SOURCES, examples=12)


@pytest.mark.parametrize(
    ("reply", "killer", "seen"),
    [
        ("Plan(PLAN(problem).offsets, 0)", "somas.in-bounds", ""),
        ("None", "somas.answers", "ValidationError"),
        ("1 // 0", "somas.answers", "ZeroDivisionError"),
        ("bytearray(1 << 32)", "somas.answers", "MemoryError"),
        ("all(iter(object, None))", "somas.answers", "hang"),
    ],
)
def test_a_wrong_mutant_is_killed(recording, reply, killer, seen):
    fate = recording.fate_of(changed("PLAN(problem)", reply))
    assert (fate.killer, fate.law) == (killer, killer) and seen in fate.seen


def test_the_judge_does_not_share_a_change_to_code_that_it_calls_too():
    mutant = changed("int(element) for", "int(element) + 1 for", "flattened", "programs/values.py")
    assert component_of(mutant.owner) == "runtime"
    assert Recording("runtime", SOURCES, examples=2).fate_of(mutant).law == "runtime.right-values"


def test_a_legal_mutant_survives_although_its_replies_differ(recording):
    fate = recording.fate_of(changed("block.low - block.high", "block.high - block.low"))
    assert not fate.killer and fate.cases == 24 and fate.differing


def test_only_the_cases_that_reach_a_change_are_run(recording):
    assert recording.fate_of(changed('"never"', "None")) == Fate()
    assert len(recording.reaching(changed("= plan", "= None", "PLAN"))) == 24


def test_an_unlabelled_survivor_counts_against_the_suite():
    fates = {
        "crash": Fate("anf.answers", "anf.answers"),
        "law": Fate("anf.agrees", "anf.law"),
        "agreement": Fate("anf.agrees"),
        "same": Fate(),
        "unknown": Fate(),
    }
    row = dict(zip(HEADINGS, score(fates, {"same": "equivalent"}), strict=True))
    assert [row[name] for name in ("Missed", "Raw, all", "All", "Laws")] == ["1", "60.0%", "75.0%", "50.0%"]
    assert (row["All, no crashes"], row["Laws, no crashes"]) == ("66.7%", "33.3%")


def test_a_crash_after_a_failed_agreement_counts_as_a_crash():
    row = dict(zip(HEADINGS, score({"late": Fate("anf.agrees", "anf.answers")}, {}), strict=True))
    assert (row["Crash"], row["Other law"]) == ("1", "0")


def test_a_label_that_the_run_contradicts_is_reported():
    fates = {"a": Fate("stack.law", "stack.law"), "b": Fate(differing=1), "c": Fate(), "d": Fate(differing=1)}
    found = complaints(fates, {"a": "legal", "b": "equivalent", "d": "legal"})
    assert [line[-1] for line in found] == ["a", "b", "c"]


def test_no_label_is_for_code_that_is_left_out():
    assert not [key for key in read_verdicts() if is_left_out(key.split()[0])]


def test_mutants_parse_and_keep_their_keys_when_the_code_moves():
    pytest.importorskip("mutmut", reason="ci/mutants installs it")
    from ci.measure.mutant_making import mutants_of

    source = SOURCES["stack/actor.py"]
    mutants = list(mutants_of("stack/actor.py", source))
    keys = [mutant.key for mutant in mutants]
    assert len(set(keys)) == len(keys) > 100
    assert [mutant.key for mutant in mutants_of("stack/actor.py", "\n\n" + source)] == keys
    original = ast.dump(ast.parse(source))
    assert all(ast.dump(ast.parse(mutant.applied_to(source))) != original for mutant in mutants[::7])
