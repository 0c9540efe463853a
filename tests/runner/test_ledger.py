"""What a report says about work that was not done."""

from anfcheck.conformance.adapters.client import Implementation
from anfcheck.conformance.reports import terminal
from anfcheck.conformance.running.job import plan
from anfcheck.conformance.running.ledger import Ledger
from anfcheck.conformance.running.results import Found
from anfcheck.conformance.running.worker import Worker
from anfcheck.conformance.settings import Settings
from support import hunt


def test_a_failure_whose_batch_never_ended_is_not_counted_as_none():
    faulty = Implementation(adapter="fault/stack-first-in-first-out", in_process=True)
    job = plan(Settings(faulty, only=("stack.last-in-first-out",), examples=40), workers=1)
    ledger = Ledger(job, "run")
    worker = Worker(job, lambda result: isinstance(result, Found) and ledger.add(result), shrinks=False)
    for item in job.items:
        worker.run(item)
    worker.close()
    lines = [line.plain for line in terminal.lines(ledger.report())]
    assert "  failed      stack.last-in-first-out: in a batch that was cut short" in lines


def test_an_empty_shard_says_why_it_checked_nothing():
    report = hunt("oracle", "somas.in-bounds", examples=1, shard=(50, 50))
    assert report.exit_code == 2 and "more shards than batches" in report.problems[0]
