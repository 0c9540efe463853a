"""Slow replies, hangs and thresholds on stretched cases."""

import dataclasses
import time
from types import SimpleNamespace

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.protocol.child import NoReply
from anfcheck.conformance.protocol.client import Client
from anfcheck.conformance.reports.explanation import explanation
from anfcheck.conformance.runner.failures.failed import FailedTrial
from anfcheck.conformance.runner.failures.repro import Reducer
from anfcheck.conformance.runner.trials.generation import Batch, Pace, Search
from anfcheck.conformance.runner.trials.judging import Judges, run_case
from anfcheck.conformance.runner.trials.late_replies import LateReplies
from anfcheck.conformance.runner.trials.sending import Sender
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.oracle.somas.model import Node, Problem, Tensor
from anfcheck.strategies.dimensions import Dimension, Stretch
from anfcheck.strategies.somas.families import PROBLEMS
from support import moody

NODES = Dimension("nodes", "The number of nodes.", 256, 4096)
FAMILY = dataclasses.replace(PROBLEMS, operation=dataclasses.replace(PROBLEMS.operation, dimensions=(NODES,)))


def chain(nodes):
    return Problem(nodes=(Node(),) * nodes, tensors=(Tensor(1, 0, (1,)), Tensor(1, 0, (1,))))


class Pretending(Client):
    """The oracle, as if it took so many seconds on so many nodes. It adds up the time that it would have cost."""

    def __init__(self, seconds):
        super().__init__(Implementation(adapter="oracle", in_process=True), timeout=10)
        self.seconds, self.waited = seconds, 0

    def ask(self, operation, request, short_wait=False, timeout=None, switch=""):
        needed, wait = self.seconds(len(request.nodes)), timeout or self.timeout
        self.waited += min(needed, wait)
        if needed > wait:
            raise NoReply("hang", "no reply")
        return super().ask(operation, request)


def stretched(late, nodes):
    return late.run(FAMILY, chain(nodes), Stretch(NODES, nodes))


def test_a_slow_reply_is_waited_for_and_judged():
    assert stretched(LateReplies(Pretending(lambda nodes: (nodes / 60) ** 2)), 300).outcome is not None


def test_a_case_that_is_too_slow_is_not_judged_and_is_waited_for_once():
    client = Pretending(lambda nodes: (nodes / 30) ** 2)
    late = LateReplies(client)
    slow = stretched(late, 300)
    assert slow.dimension == "nodes" and 16 <= slow.in_time <= 94  # 94 nodes take the whole time-out.
    client.waited = 0
    assert (stretched(late, 280), client.waited) == (slow, 0)
    assert stretched(late, slow.in_time).outcome is not None


def test_slowness_in_another_dimension_than_the_stretched_one_is_no_hang():
    late = LateReplies(Pretending(lambda nodes: (nodes / 30) ** 2))
    assert late.run(PROBLEMS, chain(300), Stretch(dataclasses.replace(NODES, name="tensors"), 2)).dimension == "nodes"


def test_a_hang_from_a_threshold_is_a_hang():
    trial = stretched(LateReplies(Pretending(lambda nodes: 1e9 if nodes >= 256 else 0)), 300)
    assert trial.timed_out and len(trial.case.nodes) == 256


def test_the_time_that_an_adapter_takes_to_start_does_not_hide_a_hang(monkeypatch):
    """Each late reply costs a start, which here takes an hour."""
    now = [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def seconds(nodes):
        now[0] += 3600 * (nodes > 100)
        return 1e9 if nodes > 100 else 0

    trial = stretched(LateReplies(Pretending(seconds)), 300)
    assert trial.timed_out and len(trial.case.nodes) == 101


def test_a_hang_that_has_a_small_form_is_a_hang():
    trial = stretched(LateReplies(Pretending(lambda nodes: 1e9 if nodes >= 3 else 0)), 300)
    assert trial.timed_out and 3 <= len(trial.case.nodes) <= 15


def explained(mood, case):
    judges = Judges(FAMILY, catalog.matching(["somas.no-live-overlap"]))
    with Client(Implementation(cmd=moody(mood)), 20) as client:
        trial = run_case(client, FAMILY, case)
        ((id, violation),) = judges.judge(trial).items()
        repro = Reducer(Sender(client), FailedTrial(judges, id, trial, violation), 60).reduce()
    return "\n".join(explanation(repro.failure))


def test_a_threshold_names_its_dimension_and_limit():
    assert "fails from nodes = 65; if that is a limit of yours, `max_nodes: 64` declares it" in explained(
        "word", chain(300)
    )


def test_a_failure_that_needs_no_size_names_no_limit():
    case = Problem(nodes=(Node(),) * 300, tensors=(Tensor(1, 0, (1,)),) * 3)
    assert "limit:" not in explained("overlap", case)


@pytest.mark.parametrize(("stretched_seconds", "wanted"), [(1, range(18, 21)), (50, range(1, 3))])
def test_slices_that_hold_one_case_each_still_get_their_part_of_stretched_ones(monkeypatch, stretched_seconds, wanted):
    now, sources, pace = [0], [], Pace()
    monkeypatch.setattr("anfcheck.conformance.runner.trials.generation.time", SimpleNamespace(monotonic=lambda: now[0]))

    def examine(generated):
        sources.append(generated.source)
        now[0] += stretched_seconds if generated.stretch else 1
        return False

    family = catalog.family("labels.graphs")
    for number in range(100):
        Search(family, family.operation.full_support, 0, Batch(number, seconds=1), pace=pace).run(examine)
    assert len(sources) == 100 and sources.count("stretched") in wanted
