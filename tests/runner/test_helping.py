"""Workers that have no cases left help to shrink, and hear of each other's bugs."""

import sys
import time
from types import SimpleNamespace

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.formats.stored import write_json
from anfcheck.conformance.protocol.client import Client
from anfcheck.conformance.runner.failures.failed import Attempt
from anfcheck.conformance.runner.failures.repro import Reducer
from anfcheck.conformance.runner.planning.job import plan
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.running.worker import Worker
from anfcheck.conformance.runner.trials.judging import Judges, run_case
from anfcheck.conformance.runner.trials.results import Found
from anfcheck.conformance.runner.trials.sending import Sender, answer
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.oracle.data import Refusal
from anfcheck.oracle.somas.model import Node, Plan, Problem, Tensor
from anfcheck.strategies.operation import Support
from anfcheck.strategies.somas.families import PROBLEMS
from support import anfcheck, moody, repros_in

OVERLAP = "somas.no-live-overlap"
PROBLEM = Problem(tuple(Node(node % 2) for node in range(6)), tuple(Tensor(8, node, (5,)) for node in range(5)))


@pytest.fixture
def adapter(monkeypatch):
    """Makes an adapter that overlaps the tensors of two streams. Only one that is `timed` moves the clock."""
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setitem(sys.modules, "slow", module := SimpleNamespace(__spec__=None))

    def made(name, timed=True, refuses=False):
        def planner(problem):
            now[0] += 2 * timed
            sizes, wrong = [one.size for one in problem.tensors], any(node.stream for node in problem.nodes)
            if wrong and refuses:
                raise Refusal("no-queue")
            return Plan(tuple(0 if wrong else sum(sizes[:number]) for number in range(len(sizes))), sum(sizes))

        supports = {"plan": Support(("streams",), {"max_tensors": 12, "max_nodes": 12})}
        setattr(module, name, SimpleNamespace(name="slow", supports=supports, plan=planner))
        return Implementation(f"slow:{name}", in_process=True)

    return made


class Idle:
    def __init__(self, client, number):
        self._client, self._number = client, number

    def send(self, questions):
        self._answers = [answer(self._client, one) for one in questions]

    def receive(self):
        return self._answers, self._number


def test_helpers_give_the_same_repro_sooner(adapter):
    def made(idle):
        client, judges = Client(adapter("own"), 10), Judges(PROBLEMS, catalog.matching([OVERLAP]))
        trial, started = run_case(client, PROBLEMS, PROBLEM), time.monotonic()
        sender = Sender(client, Idle(Client(adapter("other", timed=False), 10), idle))
        repro = Reducer(sender, Attempt(judges, trial, judges.judge(trial)).failures[0], 10_000).reduce()
        return repro, time.monotonic() - started

    (alone, slowest), (with_one, quicker), (with_three, quickest) = map(made, (0, 1, 3))
    assert alone == with_one == with_three and alone.failure.minimal and alone.failure.workaround
    assert quickest < quicker < 0.8 * slowest


def test_a_slow_worker_does_not_shrink_a_bug_that_another_has_found(adapter):
    job = plan(Settings(adapter("own", refuses=True), only=(OVERLAP,), examples=19), 1)

    def run(news):
        results = []
        worker = Worker(job, results.append)
        worker.news.extend(news)
        done = worker.run(job.items[0])
        return [one for one in results if isinstance(one, Found)], done

    found, first = run([])
    again, second = run(found)
    assert found and not again and first.record.failing == second.record.failing


def test_two_workers_make_the_repro_of_one_and_both_ask_their_adapters(tmp_path):
    write_json(tmp_path / "fixed" / "case.json", Problem((Node(),) * 6, PROBLEM.tensors))

    def run(*moods, workers):
        flags = ["--only", OVERLAP, "--regressions", "fixed", "--examples", 1, "--shrink-for", "10m", "-n", workers]
        assert anfcheck("run", "--cmd", moody("overlap", *moods), *flags, cwd=tmp_path).returncode == 1
        return repros_in(tmp_path)

    assert run(workers=0) == run("dawdles", "record", workers=2)
    assert sum(len(log.read_text().splitlines()) > 5 for log in tmp_path.glob("requests-*")) == 2
