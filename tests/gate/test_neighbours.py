"""The run that is accepted learns what the next seed would show of the same bug."""

import pytest

from anfcheck.conformance.runner.failures import failure_handling
from anfcheck.conformance.runner.planning.job import plan
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.running.worker import Worker
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.oracle.somas.model import Plan
from anfcheck.strategies.operation import Support
from support import hunt

OVERLAP, BOUNDS = "somas.no-live-overlap", "somas.in-bounds"


def has_streams(problem):
    return any(node.stream for node in problem.nodes)


def run(gate, overlaps, overflows=lambda problem: False, **settings):
    def planner(problem):
        sizes = [tensor.size for tensor in problem.tensors]
        offsets = [0 if overlaps(problem) else sum(sizes[:number]) for number in range(len(sizes))]
        return Plan(tuple(offsets), 0 if overflows(problem) else sum(sizes))

    support = Support(("streams",), {"max_tensors": 12, "max_nodes": 12})
    return gate.run("plan", planner, OVERLAP, BOUNDS, support=support, **settings)


@pytest.fixture
def is_unseen(gate, monkeypatch):
    """Whether a problem is none that a run sends, or tries in shrinking, when it searches no neighbours."""
    sent = set()
    with monkeypatch.context() as patch:
        patch.setattr(failure_handling, "_NEIGHBOURS", 0)
        (found,) = run(gate, has_streams, sent.add).failures
    assert "streams" in found.needs
    return lambda problem: problem not in sent


def test_a_way_of_failing_that_only_neighbours_show_is_reported_and_gets_an_entry_and_a_share(gate, is_unseen):
    report = run(gate, has_streams, lambda problem: has_streams(problem) and is_unseen(problem))
    verdict = next(one for one in report.properties if one.id == BOUNDS)
    assert (verdict.verdict, verdict.failed, verdict.reason) == ("failed", 0, "on a case like the failing ones")
    gate.accept()
    assert {entry.property for entry in gate.known.entries} == {OVERLAP, BOUNDS}
    assert BOUNDS in {share.property for share in gate.known.shares}


def test_an_entry_drops_a_feature_that_a_neighbour_fails_without(gate, is_unseen):
    run(gate, lambda problem: has_streams(problem) or is_unseen(problem))
    gate.accept()
    (entry,) = gate.known.entries
    assert "streams" not in entry.features


def test_a_failure_that_only_shrinking_met_has_a_share_so_that_its_entry_hides_no_later_bug(gate, monkeypatch):
    monkeypatch.setattr(failure_handling, "_NEIGHBOURS", 0)
    generated = set()
    run(gate, lambda problem: False, generated.add)

    def is_tiny(problem):
        return len(problem.tensors) == 1 and problem not in generated

    def is_large(problem):
        return len(problem.tensors) > 1

    run(gate, is_large, is_tiny)
    gate.accept()
    assert [entry.tested for entry in gate.known.entries if entry.property == BOUNDS] == [True]
    report = run(gate, is_large, lambda problem: True)
    assert ("grown", BOUNDS) in {(one.what, one.subject) for one in report.changes}


def test_neighbours_are_bounded_and_are_not_tried_of_known_failures(gate, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(failure_handling, "_NEIGHBOURS", 0)
        run(gate, has_streams)
    without = gate.requests
    report = run(gate, has_streams)
    assert without < gate.requests <= without + 2 * report.cases
    gate.accept()
    assert run(gate, has_streams).cases * 1.2 + 120 >= gate.requests


def test_the_cases_that_measurements_remember_are_those_of_a_real_run():
    """They are generated without an adapter, so they must not depend on its failures."""
    only, adapter = "somas.no-live-overlap", "fault/somas-one-time-line"
    digests = []
    for seed in (0, 1):
        settings = Settings(
            implementation=Implementation(adapter, in_process=True), only=(only,), examples=40, seed=seed
        )
        job = plan(settings, workers=1)
        worker = Worker(job, lambda result: None, shrinks=False)
        real = [worker.run(item) for item in job.items]
        worker.close()
        remembered = hunt(adapter, only, examples=40, seed=seed, shrinks=False)
        digests.append({batch for share in remembered.shares for batch in share.batches})
        assert digests[-1] == {done.record.digest for done in real} and any(done.tally.failed for done in real)
    assert digests[0] != digests[1]
