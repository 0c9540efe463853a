"""Every topic that a command can remark on: whether it changes the exit code, and that each report shows why."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import get_args
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from anfcheck.conformance.common import catalog
from anfcheck.conformance.formats.artefact import Artefact
from anfcheck.conformance.formats.cases import store
from anfcheck.conformance.formats.failure import Failure
from anfcheck.conformance.formats.stored import write_json
from anfcheck.conformance.protocol.child import NoReply
from anfcheck.conformance.protocol.client import Client
from anfcheck.conformance.reports import junit, markdown, page, terminal
from anfcheck.conformance.reports.model import PropertyReport
from anfcheck.conformance.runner.planning.job import plan
from anfcheck.conformance.runner.planning.settings import Settings
from anfcheck.conformance.runner.running.conclusion import HARMLESS, Remark, Topic, conclude
from anfcheck.conformance.runner.running.files import judge_files
from anfcheck.conformance.runner.running.scoreboard import Scoreboard
from anfcheck.conformance.runner.running.worker import Worker
from anfcheck.conformance.targets.implementation import Implementation
from anfcheck.oracle.data import Refusal
from anfcheck.oracle.somas.model import Node, Plan, Problem, Tensor
from anfcheck.properties.property import Violation
from anfcheck.strategies.components import operations
from anfcheck.strategies.operation import Support
from ci.measure.hunting import forget_cases
from support import cases, hunt

OVERLAP = "somas.no-live-overlap"
MINE = Implementation(adapter="concluded:adapter", in_process=True)
PLAIN = Problem(nodes=(Node(), Node()), tensors=(Tensor(1, 0, (1,)), Tensor(1, 0, (1,))))
TWO_STREAMS = replace(PLAIN, nodes=(Node(), Node(stream=1)))


def stacking(problem):
    sizes = [tensor.size for tensor in problem.tensors]
    return Plan(tuple(sum(sizes[:number]) for number in range(len(sizes))), sum(sizes))


def declining(problem):
    if problem == PLAIN:
        raise Refusal("declined", "not today")
    return stacking(problem)


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Makes `MINE` an adapter of one operation; a planner, until it is called."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, "concluded", module := SimpleNamespace(__spec__=None))

    def offer(handler=stacking, operation="plan", features=(), **limits):
        module.adapter = SimpleNamespace(supports={operation: Support(features, limits)}, **{operation: handler})

    offer()
    return offer


def run(*only, examples=6, **settings):
    return hunt(MINE.adapter, *only, examples=examples, shrinks=False, **settings)


def stored(case, failed="", family="somas.problems"):
    failure = Failure(property=failed, violation=Violation("wrong", "", "")) if failed else None
    return Artefact(catalog.family(family), case, failure=failure)


def replayed(*artefacts, **settings):
    return judge_files({f"{number}.json": one for number, one in enumerate(artefacts)}, Settings(MINE, **settings))


def with_regression(artefact, *only):
    write_json(Path("kept/one.json"), store(artefact.family, artefact.case, failure=artefact.failure))
    return run(*only, regressions="kept")


def assert_no_verdict(report, cause):
    assert report.exit_code == 2 and any(cause in problem for problem in report.problems), report.problems
    xml, *others = (form.render(report, lambda failure: "") for form in (junit, markdown, page))
    assert any(cause in error.text for error in ElementTree.fromstring(xml).iter("error"))
    assert all(cause in text for text in (*others, "\n".join(line.plain for line in terminal.lines(report))))


@pytest.mark.parametrize("topic", get_args(Topic))
def test_a_remark_is_a_problem_unless_its_topic_is_known_to_be_harmless(topic):
    passed, failed = (PropertyReport(id="a.b", verdict=verdict, cases=1) for verdict in ("passed", "failed"))
    expected = (0, (), ("text",)) if topic in HARMLESS else (2, ("text",), ())
    assert conclude([passed], [Remark(topic, "text")]) == expected
    assert conclude([passed, failed], [Remark(topic, "text")]).exit_code == 1


@pytest.mark.parametrize(
    ("adapter", "artefact", "cause"),
    [
        ({}, stored(TWO_STREAMS), "beyond what the adapter declares: streams"),
        ({"max_tensors": 1}, stored(PLAIN), "beyond what the adapter declares: max_tensors"),
        ({}, stored(operations()["stack"].example, family="stack.sequence"), "lacks the operation `stack`"),
        ({"handler": declining}, stored(PLAIN), "declined it: not today"),
        ({}, stored(PLAIN, "somas.pins-kept"), "lacks the feature `pins`, which somas.pins-kept needs"),
        ({}, stored(PLAIN, "somas.house-rule"), "there is no property somas.house-rule"),
    ],
)
def test_a_stored_case_that_is_not_judged_leaves_no_verdict(offer, adapter, artefact, cause):
    offer(**adapter)
    judged = stored(replace(PLAIN, tensors=PLAIN.tensors[:1]))
    assert replayed(judged).exit_code == 0
    assert_no_verdict(replayed(judged, artefact), cause)
    assert_no_verdict(with_regression(artefact), cause)


def test_a_stored_case_that_only_leaves_out_is_a_note(offer):
    other = stored(operations()["stack"].example, family="stack.sequence")
    for report in (replayed(stored(PLAIN), other, only=(OVERLAP,)), with_regression(other, OVERLAP)):
        assert report.exit_code == 0 and "no selected property judges it" in report.notes[0]


def test_what_is_not_declared_and_not_asked_for_is_unsupported(offer):
    report = run()
    assert (report.exit_code, report.problems, report.notes) == (0, (), ())
    assert {one.verdict for one in report.properties if one.id in ("somas.pins-kept", "stack.answers")} == {
        "unsupported"
    }


@pytest.mark.parametrize(
    ("only", "settings", "cause"),
    [
        ((OVERLAP, "stack"), {}, "--only asks for stack, but the adapter lacks the operation `stack`"),
        ((OVERLAP, "somas.pins-kept"), {}, "--only asks for somas.pins-kept"),
        (("somas",), {"require": ("somas.[cv]*",)}, "required, but not judged: somas.views-in-place"),
        (("stack",), {}, "nothing was checked"),
    ],
)
def test_what_is_asked_for_and_not_declared_leaves_no_verdict(offer, only, settings, cause):
    assert_no_verdict(run(*only, **settings), cause)


def test_a_limit_on_a_measure_that_cannot_be_taken_leaves_no_verdict(offer):
    offer(operations()["ancestors"].reference, "ancestors")
    assert_no_verdict(run("somas", limits={"somas.footprint-over-optimum": 2}), "--limit asks for somas.footprint")


def test_an_adapter_too_slow_for_large_cases_gets_no_verdict_until_it_declares_the_limit_named(offer, monkeypatch):
    """No clock is involved."""
    ask = Client.ask

    def slowly(client, operation, request, short_wait=False, timeout=None, *rest, **named):
        if (len(request.nodes) / 30) ** 4 > (timeout or client.timeout):
            raise NoReply("hang", "no reply")
        return ask(client, operation, request)

    monkeypatch.setattr(Client, "ask", slowly)
    monkeypatch.setattr(Client, "short_timeout", 2)
    report = run(OVERLAP, examples=300, source="stretched")
    assert_no_verdict(report, "or try --timeout 40")
    offer(max_nodes=int(re.search(r"the limit max_nodes = (\d+) for `plan`", report.problems[0])[1]))
    assert run(OVERLAP, examples=300, source="stretched").exit_code == 0
    forget_cases()


def test_a_feature_that_the_replies_withhold_leaves_no_verdict_but_one_that_no_case_asks_for_does(offer):
    run_program = operations()["run_program"]
    request = next(
        one for one in cases(catalog.family("runtime.programs"), 50, support=Support(("trace",))) if one.trace
    )
    traced, untraced = (stored(replace(request, trace=trace), family="runtime.programs") for trace in (True, False))
    offer(lambda request: run_program.reference(replace(request, trace=False)), "run_program", ("trace",))
    assert_no_verdict(replayed(traced), "declares `trace`, but no reply had anything of it")
    assert replayed(*[untraced] * 30).exit_code == 0


def test_the_oracle_is_not_blamed_for_properties_that_few_cases_miss():
    report = hunt("oracle", "anf", strict=True, examples=30, seed=7)
    assert report.exit_code == 0 and "This run checked the oracle" in report.notes[0]


@pytest.mark.parametrize(
    ("items", "cause"), [(slice(1), "a worker was lost"), (slice(1), "interrupted"), (slice(None), "interrupted")]
)
def test_a_run_that_was_cut_short_has_no_verdict_even_after_its_last_case(offer, items, cause):
    job = plan(Settings(MINE, only=(OVERLAP,), examples=3), workers=1)
    scoreboard = Scoreboard(job, "run")
    worker = Worker(job, scoreboard.add)
    for item in job.items[items]:
        worker.run(item)
    scoreboard.interrupted = cause == "interrupted"
    assert_no_verdict(scoreboard.report(), cause)
