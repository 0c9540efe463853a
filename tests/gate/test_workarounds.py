"""A known failure excuses a case only on evidence about that case, and so hides no other bug."""

import json
import sys
import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from anfcheck.conformance.formats.cases import restore
from anfcheck.conformance.formats.known import Entry, Known
from anfcheck.conformance.formats.stored import write_json
from anfcheck.conformance.protocol.child import NoReply
from anfcheck.conformance.protocol.client import Client
from anfcheck.conformance.reports.explanation import explanation
from anfcheck.conformance.runner.failures.bugs import Bugs
from anfcheck.conformance.runner.running.repro_files import companions
from anfcheck.oracle.data import Refusal
from anfcheck.oracle.somas.model import Plan
from anfcheck.strategies.operation import Support

OVERLAP, BOUNDS = "somas.no-live-overlap", "somas.in-bounds"
BOTH = ("streams", "lifelong")
SMALL = {"max_tensors": 12, "max_nodes": 12}


def has_streams(problem):
    return any(node.stream for node in problem.nodes)


def has_lifelong(problem):
    return any(tensor.lifelong != "none" for tensor in problem.tensors)


def either(problem):
    return has_streams(problem) or has_lifelong(problem)


def always(problem):
    return True


def told(found):
    return "\n".join(explanation(found.failure))


def cases_of(report):
    return [restore(one.repro).case for one in report.failures]


@pytest.fixture
def accepted(gate):
    """With a bug accepted that needs a second stream."""
    gate.plan(OVERLAP, overlaps=has_streams, features=BOTH, examples=30)
    gate.told = gate.accept()
    return gate


def test_an_entry_says_what_it_excuses_and_stays_green_on_any_seed(accepted):
    (entry,) = accepted.known.entries
    assert entry.workaround == "one-stream"
    assert "any other wrong answer of `plan` that passes if there is one stream" in accepted.told
    for seed in (0, 1):
        report = accepted.plan(OVERLAP, overlaps=has_streams, features=BOTH, examples=30, seed=seed)
        assert report.exit_code == 0 and report.known[0].excused > 5


@pytest.mark.parametrize("seed", [0, 1])
def test_a_second_bug_of_the_same_kind_gets_a_shrunk_repro_of_its_own(accepted, seed):
    report = accepted.plan(OVERLAP, overlaps=either, features=BOTH, examples=30, seed=seed)
    found = report.failures[0]
    assert report.exit_code == 1 and found.failure.size <= 4 and not has_streams(cases_of(report)[0])
    assert "like:" not in told(found)
    accepted.accept()
    assert accepted.plan(OVERLAP, overlaps=either, features=BOTH, examples=30, seed=seed).exit_code == 0


def test_one_pinned_case_that_newly_fails_is_reported_although_the_workaround_cures_it(gate):
    def rare(problem):
        return has_streams(problem) and len(problem.tensors) == 2

    sent = []
    gate.plan(OVERLAP, overlaps=rare, features=BOTH, shrinks=False, first=sent.append)
    gate.plan(OVERLAP, overlaps=rare, features=BOTH)
    gate.accept()
    one = max(filter(has_streams, sent), key=lambda problem: len(problem.tensors))
    report = gate.plan(OVERLAP, overlaps=lambda problem: rare(problem) or problem == one, features=BOTH)
    assert report.exit_code == 1 and one in cases_of(report)


def test_a_second_bug_with_the_same_first_workaround_is_told_by_the_others(gate):
    def known(problem):
        return has_streams(problem) and has_lifelong(problem)

    def run(overlaps, seed):
        return gate.plan(OVERLAP, overlaps=overlaps, features=BOTH, examples=60, seed=seed)

    run(known, 0)
    assert "if no tensor is lifelong, and also if there is one stream" in gate.accept()
    assert run(known, 1).exit_code == 0
    (found,) = run(has_lifelong, 1).failures
    assert found.failure.workaround == "none-lifelong" and not has_streams(restore(found.repro).case)
    assert "like:     entry 1 (bug 17; it also needs a pass under `one-stream`)" in told(found)


def test_of_entries_with_one_first_workaround_a_failure_is_like_the_one_whose_others_cure_it(accepted):
    (entry,) = accepted.known.entries
    repro = replace(entry.repro, failure=replace(entry.repro.failure, also={"no-lists": "", "no-unions": ""}))
    further = [("no-views",), (), ("no-lists",)]
    bugs = Bugs(Known(entries=tuple(replace(entry, also=each) for each in further)), None)
    assert bugs.resembling(bugs.bug_in(repro)).entry == 2


def test_a_further_workaround_that_cures_only_small_cases_is_dropped(gate):
    def overlaps(problem, switch):
        return has_streams(problem) and switch != "sort" and (switch != "reuse" or len(problem.tensors) > 3)

    (found,) = with_switches(gate, overlaps).failures
    assert (found.failure.workaround, list(found.failure.also)) == ("switch:sort", ["one-stream"])
    assert "also:     if there is one stream" in told(found)
    gate.accept()
    assert with_switches(gate, overlaps, seed=1).exit_code == 0


def test_a_short_run_tries_further_cases_before_it_trusts_a_further_workaround(gate):
    sent = []
    with_switches(gate, lambda problem, switch: sent.append(problem) or has_streams(problem), shrinks=False)

    def overlaps(problem, switch):
        is_cured = switch == "sort" or (switch == "reuse" and (problem in sent or len(problem.tensors) < 4))
        return has_streams(problem) and not is_cured

    report = with_switches(gate, overlaps)
    assert report.cases == len(sent) and list(report.failures[0].failure.also) == ["one-stream"]


def test_a_flaky_entry_excuses_a_case_that_passed_before_only_while_that_still_passes(gate):
    calls = []

    def run(is_refused):
        def first(problem):
            calls.append(problem)
            if is_refused(problem):
                raise Refusal("busy", "the device is busy")

        return gate.plan(OVERLAP, first=first, examples=20, shrink_for=0)

    def at_times(problem):
        return len(calls) % 7 == 0

    assert run(at_times).failures[0].failure.flaky
    gate.accept()
    calls.append(None)
    report = run(at_times)
    assert not report.failures and report.known[0].excused > 1
    assert run(lambda problem: at_times(problem) or len(problem.tensors) > 4).failures


def test_accept_says_when_a_repro_is_not_shrunk_and_a_shrunk_one_replaces_it(gate):
    (found,) = gate.plan(OVERLAP, overlaps=has_streams, features=BOTH, examples=30, shrinks=False).failures
    assert f"not shrunk to the end: it has size {found.failure.size}" in gate.accept()
    write_json(Path("large.json"), found.repro)
    gate.command("shrink", "large.json", "--adapter", "gated:adapter", "--in-process", "-o", "small.json")
    assert "not shrunk" not in gate.accept("small.json")
    (entry,) = gate.known.entries
    assert entry.repro.failure.size < found.failure.size and entry.workaround == "one-stream"
    assert gate.plan(OVERLAP, overlaps=has_streams, features=BOTH, examples=30).exit_code == 0


def test_one_accept_makes_a_run_green_in_which_many_crashes_cost_minutes(gate, clock, monkeypatch):
    ask, restart = Client.ask, clock(30)

    def crashing(client, operation, request, *rest):
        if len(request.tensors) % 2:
            restart(request)
            raise NoReply("crash", "no reply")
        return ask(client, operation, request, *rest)

    monkeypatch.setattr(Client, "ask", crashing)
    assert gate.plan(BOUNDS, shrinks=False).exit_code == 1
    gate.accept()
    assert gate.plan(BOUNDS, shrinks=False).exit_code == 0


def test_a_rare_bug_without_a_workaround_does_not_excuse_everything_once_the_cases_change(gate):
    gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) == 3)
    assert "only its repro and" in gate.accept()
    assert gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) == 3).exit_code == 0
    report = gate.plan(OVERLAP, overlaps=always, features=("zero-sizes",))
    assert report.exit_code == 1 and "entry 1" in told(report.failures[0])
    assert any("are not the accepted run's" in note for note in report.notes)


def test_two_bugs_that_look_alike_each_get_a_repro_even_from_one_case(gate):
    problem = {
        "nodes": [{}, {"stream": 1}],
        "tensors": [{"size": 1, "producer": 0, "lifelong": "all"}, {"size": 1, "producer": 1}],
    }
    write_json(Path("fixed/both.json"), problem)
    report = gate.plan(OVERLAP, overlaps=either, features=BOTH, regressions="fixed", examples=1)
    assert sorted((has_streams(one), has_lifelong(one)) for one in cases_of(report)) == [(False, True), (True, False)]

    code, said = gate.command("shrink", "fixed/both.json", "--adapter", "gated:adapter", "--in-process", "-o", "a.json")
    workarounds = {json.loads(Path(name).read_text())["failure"]["workaround"] for name in ("a.json", "a_2.json")}
    assert code == 1 and "still fails" in said and workarounds == {"one-stream", "none-lifelong"}


def test_one_bug_that_breaks_two_properties_gets_one_repro(gate):
    def planner(problem):
        sizes = [tensor.size for tensor in problem.tensors]
        offsets = tuple(sum(sizes[:number]) for number in range(len(sizes)))
        return Plan((0,) * len(sizes), 0) if has_streams(problem) else Plan(offsets, sum(sizes))

    report = gate.run("plan", planner, OVERLAP, BOUNDS, support=Support(("streams",), SMALL), examples=30)
    (found,) = report.failures
    assert {way.split()[0] for way in found.cases} == {OVERLAP, BOUNDS}
    reasons = {one.id: one.reason for one in report.properties}
    other = BOUNDS if found.failure.property == OVERLAP else OVERLAP
    assert found.file in reasons[other]


def refusing_streams(problem):
    if has_streams(problem):
        raise Refusal("internal", f"stream {problem.nodes[-1].stream} has no queue")


@pytest.mark.parametrize("seed", [0, 1])
def test_a_bug_that_shows_only_behind_a_known_error_is_found(gate, seed):
    gate.plan(OVERLAP, first=refusing_streams, features=BOTH, examples=30)
    assert "the error `refusal:internal stream has no queue`" in gate.accept()
    refused = []

    def first(problem):
        refused.extend([problem.tensors] * has_streams(problem))
        refusing_streams(problem)

    def overlaps(problem):
        return len(problem.tensors) > 3 and problem.tensors in refused

    green = gate.plan(OVERLAP, first=first, features=BOTH, examples=30, seed=seed)
    assert green.exit_code == 0 and next(one.cases for one in green.properties if one.id == OVERLAP) > green.cases / 2
    refused.clear()
    report = gate.plan(OVERLAP, first=first, overlaps=overlaps, features=BOTH, examples=30, seed=seed, shrinks=False)
    assert [one.failure.property for one in report.failures] == [OVERLAP]


def test_a_known_bug_is_excused_although_another_s_workaround_first_meets_a_known_error(gate):
    def entry(repro, workaround, *also):
        return replace(Entry.of(repro, "a bug"), workaround=workaround, also=also)

    def overlaps(problem, switch):
        if has_lifelong(problem) and (switch == "sort" or not has_streams(problem)):
            raise Refusal("unsorted")
        return has_streams(problem)

    def always_refused(problem, switch):
        raise Refusal("unsorted")

    bugs = (lambda problem, switch: has_streams(problem), always_refused)
    wrong, refused = (with_switches(gate, one, shrinks=False).failures[0].repro for one in bugs)
    entries = entry(wrong, "switch:sort", "no-pins"), entry(refused, "none-lifelong"), entry(wrong, "one-stream")
    write_json(Path("known.json"), Known(entries=entries))
    report = with_switches(gate, overlaps, shrinks=False, seed=1)
    assert not report.failures and report.known[1].excused > 1


def test_a_known_bug_is_excused_although_another_s_workaround_leads_to_an_error_that_nothing_cures(gate):
    def overlaps(problem, switch):
        if switch == "sort":
            raise Refusal("unsorted")
        return has_streams(problem)

    def always_refused(problem, switch):
        raise Refusal("unsorted")

    wrong, refused = (with_switches(gate, one, shrinks=False).failures[0].repro for one in (overlaps, always_refused))
    entries = [replace(Entry.of(wrong, "a bug"), workaround=name) for name in ("switch:sort", "one-stream")]
    write_json(Path("known.json"), Known(entries=(*entries, Entry.of(refused, "an error"))))
    report = with_switches(gate, overlaps, shrinks=False, seed=1)
    assert not report.failures and report.known[1].excused > 1


def test_a_case_that_shrinks_to_a_known_bug_is_also_kept_as_it_was(accepted):
    def is_large(problem):
        return len(problem.tensors) > 4

    def first(problem):
        """This hides whether the entry's workaround cures a large case."""
        if is_large(problem) and not has_streams(problem):
            raise Refusal("declined", "too hard")

    def run():
        return accepted.plan(OVERLAP, overlaps=has_streams, first=first, features=BOTH, examples=30, seed=1)

    report = run()
    assert [is_large(case) for case in cases_of(report)] == [False, True]
    assert "does not excuse the case that it was shrunk from" in told(report.failures[0])
    assert "does not excuse this case" in told(report.failures[1])
    accepted.accept()
    assert not any(is_large(restore(entry.repro).case) for entry in accepted.known.entries)
    assert run().exit_code == 0


def test_an_error_does_not_excuse_another_of_the_same_kind(gate):
    def two_errors(problem):
        if has_streams(problem) and has_lifelong(problem):
            raise Refusal("internal", "a lifelong tensor has no owner")
        refusing_streams(problem)

    gate.plan(OVERLAP, first=refusing_streams, features=BOTH, examples=30)
    gate.accept()
    (found,) = gate.plan(OVERLAP, first=two_errors, features=BOTH, examples=30, seed=1).failures
    assert "no owner" in found.failure.violation.seen


def test_one_accept_makes_a_run_green_in_which_a_known_failure_ends_most_cases(gate):
    def first(problem):
        if len(problem.tensors) > 2 or len(problem.nodes) > 2:
            raise Refusal("too-hard")

    red = gate.plan(BOUNDS, first=first, examples=150, declares={"max_nodes": 40})
    assert {one.verdict for one in red.properties} == {"failed", "undecided"}
    gate.accept()
    assert gate.plan(BOUNDS, first=first, examples=150, declares={"max_nodes": 40}).exit_code == 0


def test_a_failure_that_strikes_by_chance_is_not_taken_to_be_cured(accepted):
    large = []

    def first(problem):
        large.extend([problem] * (has_streams(problem) and len(problem.tensors) > 5))

    def overlaps(problem):
        """The first large problem fails only the first time."""
        return has_streams(problem) and (large[:1] != [problem] or large.count(problem) == 1)

    report = accepted.plan(OVERLAP, overlaps=overlaps, first=first, features=BOTH, examples=30, seed=1, shrinks=False)
    assert cases_of(report) == large[:1]


def with_switches(gate, overlaps, **settings):
    def planner(problem):
        sizes = [tensor.size for tensor in problem.tensors]
        wrong = overlaps(problem, sys.modules["gated"].adapter.switch)
        return Plan(tuple(0 if wrong else sum(sizes[:number]) for number in range(len(sizes))), sum(sizes))

    support = Support(BOTH, SMALL, switches=("sort", "reuse"))
    return gate.run("plan", planner, OVERLAP, support=support, examples=30, **settings)


def test_a_bug_that_needs_one_switch_is_not_said_to_be_cured_by_another_that_only_takes_its_place(gate):
    def first(problem, switch):
        return switch != "reuse" and has_lifelong(problem)

    def both(problem, switch):
        return first(problem, switch) or (switch == "reuse" and has_streams(problem))

    with_switches(gate, first)
    gate.accept()
    (found,) = with_switches(gate, both, seed=1).failures
    assert (found.failure.switch, found.failure.workaround) == ("reuse", "one-stream")
    assert "switch:sort" not in found.failure.also


def test_a_switch_is_a_workaround_and_a_bug_behind_it_is_replayed_with_it(gate):
    (found,) = with_switches(gate, lambda problem, switch: switch != "reuse").failures
    assert "passes:   with `reuse` turned off" in told(found)
    gate.accept()
    assert with_switches(gate, lambda problem, switch: switch != "reuse", seed=1).exit_code == 0

    def two_bugs(problem, switch):
        return switch != "reuse" or has_streams(problem)

    (behind,) = with_switches(gate, two_bugs, seed=1).failures
    assert behind.failure.workaround == "one-stream" and has_streams(restore(behind.repro).case)

    def refused(problem, switch):
        if switch != "reuse":
            raise Refusal("no-room")
        return has_streams(problem)

    Path("known.json").unlink()
    (hidden,) = [one for one in with_switches(gate, refused).failures if one.failure.property == OVERLAP]
    assert hidden.failure.switch == "reuse" and b'"switch":"reuse"' in companions(hidden.repro, None)[".jsonl"]
    gate.accept()
    assert with_switches(gate, refused, seed=1).exit_code == 0


def test_an_entry_is_the_same_however_accept_was_given_its_repro(accepted):
    (entry,) = accepted.known.entries
    Path("known.json").unlink()
    write_json(Path("elsewhere.json"), entry.repro)
    assert "its repro, and any other wrong answer" in accepted.accept("elsewhere.json")
    assert accepted.known.entries[0].workaround == "one-stream" and accepted.known.pin is None
    assert "Already known" in accepted.accept() and accepted.known.entries == (entry,)


def test_an_entry_that_is_deleted_takes_its_pinned_cases_with_it(accepted):
    write_json(Path("known.json"), json.loads(Path("known.json").read_text()) | {"entries": []})
    assert accepted.plan(OVERLAP, overlaps=has_streams, features=BOTH, examples=30, shrinks=False).exit_code == 1


def test_accept_writes_through_a_link_and_leaves_a_deleted_workaround_deleted(accepted):
    known = json.loads(Path("known.json").read_text())
    known["entries"][0]["workaround"] = ""
    write_json(Path("real.json"), known | {"pin": None})
    Path("known.json").unlink()
    Path("known.json").symlink_to("real.json")
    assert "Already known" in accepted.accept() and Path("known.json").is_symlink()
    assert accepted.known.pin and accepted.known.entries[0].workaround == ""


def test_a_pinned_repro_that_breaks_a_further_property_is_reported(gate):
    def run(short):
        def planner(problem):
            sizes = [tensor.size for tensor in problem.tensors]
            offsets = tuple(0 if has_streams(problem) else sum(sizes[:number]) for number in range(len(sizes)))
            return Plan(offsets, 0 if short and problem == restore(gate.known.entries[0].repro).case else sum(sizes))

        return gate.run("plan", planner, OVERLAP, BOUNDS, support=Support(("streams",), SMALL), examples=10)

    for _ in range(2):  # The second run has the repro among its cases.
        run(short=False)
        gate.accept()
    assert {one.failure.property for one in run(short=True).failures} == {BOUNDS}


@pytest.fixture
def clock(monkeypatch):
    """Time passes only in the adapter."""
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def taking(seconds):
        return lambda problem: now.__setitem__(0, now[0] + seconds)

    return taking


def test_making_a_repro_keeps_to_its_time_and_still_finds_the_workaround(gate, clock):
    report = gate.plan(OVERLAP, overlaps=has_streams, first=clock(1), features=("streams",), examples=30, shrink_for=15)
    assert report.failures[0].failure.workaround and report.shrinking_seconds <= 15 * len(report.failures)


def test_a_search_reports_each_bug_once_and_seldom_shrinks_a_failure_that_only_looks_alike(gate, clock):
    timed = {"first": clock(0.2), "features": BOTH, "duration": 60, "examples": None}
    report = gate.plan(OVERLAP, overlaps=has_streams, **timed)
    assert [one.failure.workaround for one in report.failures] == ["one-stream"]
    assert report.shrinking_seconds < 12 and report.properties[0].failed > 30
    report = gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) > 2, **timed)
    assert len(report.failures) == 1 and report.shrinking_seconds <= 13


@pytest.mark.parametrize(("seconds", "is_shrunk"), [(10, True), (400, False)])
def test_a_search_does_not_rerun_a_failure_that_would_make_it_overrun(gate, clock, seconds, is_shrunk):
    def first(problem):
        clock(seconds if has_streams(problem) else 1)(problem)

    report = gate.plan(OVERLAP, overlaps=has_streams, first=first, features=BOTH, duration=600, examples=None)
    assert report.exit_code == 1 and bool(report.failures[0].failure.shrink_runs) == is_shrunk
    assert time.monotonic() <= 600 + seconds + 30


def test_a_search_shrinks_bugs_that_look_alike_for_a_fifth_of_its_time_and_keeps_the_rest_unshrunk(gate, clock):
    def many(problem):
        return either(problem) or bool(problem.unions or problem.lists) or any(one.pin for one in problem.tensors)

    features = (*BOTH, "unions", "lists", "pins")
    report = gate.plan(OVERLAP, overlaps=many, first=clock(0.2), features=features, duration=100, examples=None)
    assert 0.1 < report.shrinking_share <= 0.2
    assert {bool(one.failure.shrink_runs) for one in report.failures} == {True, False}
