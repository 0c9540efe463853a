"""What a report says about work that was not done, and about measures."""

from msgspec.structs import replace

from anfcheck.conformance.reports import terminal
from anfcheck.conformance.runner.planning.job import plan
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.running.scoreboard import Scoreboard
from anfcheck.conformance.runner.running.worker import Worker
from anfcheck.conformance.runner.trials.results import Found
from anfcheck.conformance.targets.implementation import Implementation
from support import hunt
from variant_adapters import adapter


def test_a_failure_whose_batch_never_ended_is_not_counted_as_none():
    faulty = Implementation(adapter=adapter("fault/stack-first-in-first-out"), in_process=True)
    job = plan(Settings(faulty, only=("stack.last-in-first-out",), examples=40), workers=1)
    scoreboard = Scoreboard(job, "run")
    worker = Worker(job, lambda result: isinstance(result, Found) and scoreboard.add(result), shrinks=False)
    for item in job.items:
        worker.run(item)
    worker.close()
    lines = [line.plain for line in terminal.lines(scoreboard.report())]
    assert "  failed      stack.last-in-first-out: as its repro shows" in lines


def test_an_empty_shard_says_why_it_checked_nothing():
    report = hunt("oracle", "somas.in-bounds", examples=1, shard=(50, 50))
    assert report.exit_code == 2 and "more shards than batches" in report.problems[0]


def test_a_limit_does_not_change_what_is_measured():
    id = "somas.footprint-over-optimum"
    free, limited = (hunt("legal/somas-careful", id, shrinks=False, examples=8, limits=one) for one in ({}, {id: 1.2}))
    assert limited.exit_code == 1 and [replace(measure, limit=None) for measure in limited.measures] == [*free.measures]
