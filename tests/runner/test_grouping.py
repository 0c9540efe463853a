"""What a time-limited run shrinks, and which of its failures it reports."""

from types import SimpleNamespace

from anfcheck.conformance.formats.cases import StoredCase
from anfcheck.conformance.formats.failure import Failure
from anfcheck.conformance.reports.model import FailureReport
from anfcheck.conformance.runner.failures import triage
from anfcheck.conformance.runner.failures.grouping import by_what_remains, with_needs
from anfcheck.conformance.runner.trials.results import Failing, Tally
from anfcheck.properties.property import Violation


def failure(features, kind="hang", introduced="", minimal=True, size=5):
    """Each letter is a feature."""
    return Failure(
        property="runtime.no-deadlock",
        violation=Violation(kind, "", ""),
        features=tuple(features),
        introduced=tuple(introduced),
        minimal=minimal,
        size=size,
    )


def groups(*failures, family="runtime.programs"):
    repro = SimpleNamespace(family=family)
    reported = by_what_remains([SimpleNamespace(failure=each, repro=repro) for each in failures])
    return sorted("".join(each.failure.features) for each in reported)


def test_a_feature_to_spare_makes_no_new_group_but_another_feature_or_kind_does():
    assert groups(failure("abc", size=1), failure("ab"), failure("ac"), failure("abd", "crash")) == ["ab", "abd", "ac"]


def test_where_shrinking_is_thorough_a_bug_that_needs_more_features_is_not_hidden():
    found = failure("a"), failure("ab"), failure("ac", minimal=False), failure("ad", introduced="d")
    assert groups(*found, family="somas.problems") == ["a", "ab"]


def test_a_feature_that_shrinking_brought_in_does_not_count():
    assert groups(failure("ab", introduced="b"), failure("ac")) == ["ab"]


def test_a_bug_that_needs_nothing_hides_no_other():
    assert groups(failure(""), failure("", size=9), failure("a"), failure("bc", minimal=False)) == ["", "a"]


def test_the_commonest_kind_does_not_use_up_the_time_for_repeats(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(triage, "time", clock)
    sorter = triage.Triage(duration=1000)
    sorter.record(failure("a", "common"), 5)
    sorter.record(failure("ab", "rare", introduced="b"), 5)
    sorter.record(failure("a", "common"), 20, repeat=True)
    clock.monotonic = lambda: 100

    def sort(kind, features):
        return sorter.sort("runtime.no-deadlock", kind, set(features))

    assert (sort("common", "a"), sort("rare", "a"), sort("common", "b")) == ("drop", "repeat", "new")


def test_the_same_features_are_one_group_wherever_they_came_from():
    assert groups(failure("a", introduced="a"), failure("a")) == ["a"]


def test_a_program_keeps_only_features_that_too_many_failing_cases_share_for_chance():
    def needs(family, failing):
        tally = Tally(cases=100, features={"a": 5, "b": 70, "c": 5})
        tally.way("runtime.no-deadlock", "hang").add(Failing({"random": failing}, needs=frozenset("ab")))
        found = FailureReport(StoredCase(family=family, failure=failure("abc"), case=None), "", "")
        return "".join(with_needs([found], tally, {family: tally})[0].needs)

    assert [needs("runtime.programs", failing) for failing in (1, 8, 40)] == ["", "a", "ab"]
    assert needs("somas.problems", 1) == "ab"
