"""Adapters that judge next to nothing get no pass."""

import time
from pathlib import Path

import pytest
from msgspec.structs import replace

from anfcheck.conformance.formats.stored import write_json
from anfcheck.conformance.protocol.child import NoReply
from anfcheck.conformance.protocol.client import Client
from anfcheck.conformance.reports import junit, markdown, page, terminal
from anfcheck.oracle.data import Refusal
from anfcheck.strategies.components import operations
from anfcheck.strategies.operation import Support
from support import anfcheck, moody

OVERLAP = "somas.no-live-overlap"


def verdicts(report):
    return {one.id: one.verdict for one in report.properties if one.offered}


def refusing(operation, kind, but_every):
    """Refuses all requests but the first of every so many."""
    calls = []

    def handler(request):
        calls.append(None)
        if len(calls) % but_every != 1:
            raise Refusal(kind, "no")
        return operation.reference(request)

    return handler


@pytest.mark.parametrize("name", operations())
def test_an_adapter_that_declines_nearly_everything_passes_nothing(gate, name):
    operation = operations()[name]
    report = gate.run(name, refusing(operation, "declined", 19), operation.component, examples=19)
    assert report.exit_code == 2 and "passed" not in verdicts(report).values() and not report.failures


def test_a_known_refusal_of_nearly_everything_passes_nothing(gate):
    def first(problem):
        if problem.tensors:
            raise Refusal("too-hard")

    assert gate.plan("somas", first=first, examples=40).exit_code == 1
    gate.accept()
    for only, settings in ((OVERLAP, {}), ("somas", {"require": (OVERLAP,)}), ("somas", {"seed": 1})):
        report = gate.plan(only, first=first, examples=40, **settings)
        assert report.exit_code == 2 and verdicts(report)[OVERLAP] != "passed"


def test_a_feature_that_is_declared_and_always_declined_is_undecided(gate):
    plan = operations()["plan"]

    def handler(problem):
        if problem.unions:
            raise Refusal("declined")
        return plan.reference(problem)

    report = gate.run(
        "plan", handler, OVERLAP, "somas.aliases-coincide", support=Support(("unions",), {"max_nodes": 20})
    )
    assert verdicts(report) == {OVERLAP: "passed", "somas.aliases-coincide": "undecided"} and report.exit_code == 2


def test_an_adapter_that_declares_a_trace_and_sends_none_gets_no_verdict(gate):
    def handler(request):
        return operations()["run_program"].reference(replace(request, trace=False))

    report = gate.run("run_program", handler, "runtime", support=Support(("trace",), {"max_nodes": 60}), examples=30)
    assert report.exit_code == 2 and "declares `trace`" in report.problems[0]


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("plan", "max_tensors"),
        ("stack", "max_messages"),
        ("ancestors", "max_nodes"),
        ("may_share", "max_tensors"),
        ("anf", "max_calls"),
    ],
)
def test_limits_that_leave_nothing_to_judge_give_no_verdict(gate, name, limit):
    operation = operations()[name]
    report = gate.run(name, operation.reference, operation.component, support=Support((), {limit: 0}), examples=10)
    assert report.exit_code == 2 and "nothing was checked" in report.problems[0]


def test_a_known_hang_does_not_excuse_a_slow_answer(gate, monkeypatch):
    """The clock is not involved: a reply is late if it is given less than the full time-out."""
    ask = Client.ask

    def slow(client, operation, request, short_wait=False, timeout=None, switch=""):
        if len(request.tensors) == 2 or (short_wait and len(request.tensors) > 3):
            raise NoReply("hang", "no reply")
        return ask(client, operation, request, short_wait, timeout)

    monkeypatch.setattr(Client, "ask", slow)
    gate.plan(OVERLAP, shrinks=False)
    gate.accept()
    report = gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) > 3, shrinks=False)
    assert [one.failure.property for one in report.failures] == [OVERLAP]


@pytest.mark.parametrize("kind", ["hang", "crash"])
def test_a_breakage_now_and_then_leaves_the_other_properties_decided(gate, kind):
    def first(problem):
        if len(problem.tensors) == 3:
            raise NoReply(kind, "no reply")

    ask = Client.ask
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Client, "ask", lambda client, op, request, *rest: first(request) or ask(client, op, request, *rest)
        )
        report = gate.plan(OVERLAP, examples=200)
    assert verdicts(report) == {"somas.answers": "failed", OVERLAP: "passed"}
    assert next(one.failed for one in report.properties if one.id == "somas.answers") > 10


def test_the_known_failures_of_a_project_s_adapter_excuse_no_file(gate):
    gate.plan(OVERLAP, overlaps=lambda problem: True, examples=20)
    gate.accept()
    Path("pyproject.toml").write_text('[tool.anfcheck]\ncmd = "./planner"\nknown = "known.json"\n')
    Path("other.csv").write_text("id,lower,upper,size,offset\na,0,5,8,0\nb,0,5,8,0\n")
    assert gate.command("check", "other.csv")[0] == 1
    assert gate.command("check", "other.csv", "--known", "known.json")[0] == 1
    gate.command("shrink", "other.csv", "-o", "repro.json")
    gate.accept("repro.json")
    assert [gate.command("check", "other.csv", *flags)[0] for flags in ([], ["--known", "known.json"])] == [1, 0]


def test_a_repro_in_its_run_s_folder_gains_what_the_run_found(gate):
    report = gate.plan(OVERLAP, overlaps=lambda problem: len(problem.tensors) == 3)
    (found,) = report.failures
    for folder in ("out", "elsewhere"):
        write_json(Path(folder, found.file), found.repro)
        gate.accept(f"{folder}/repros")
        known, at_home = gate.known, folder == "out"
        assert (known.pin, bool(known.entries[0].cases)) == (None, at_home)
        Path("known.json").unlink()


def test_no_summary_speaks_of_what_the_adapter_does_not_offer(gate):
    report = gate.plan(examples=5)
    forms = [form.render(report, lambda failure: "") for form in (junit, markdown, page)]
    for text in ("\n".join(line.plain for line in terminal.lines(report)), *forms):
        assert "somas.aligned" in text or "unsupported" in text
        assert not any(word in text for word in ("runtime", "labels", "somas.ancestors", "anf.agrees"))
    assert {one.verdict for one in report.properties if one.component == "stack"} == {"unsupported"}


def test_an_impossible_requirement_is_warned_of_at_once_and_the_run_goes_on(tmp_path):
    flags = ["--cmd", moody(), "--only", "somas", "--require", "somas", "--examples", 10, "-n", 0]
    result = anfcheck("run", *flags, cwd=tmp_path)
    second, last = result.stdout.splitlines()[1], result.stdout.splitlines()[-1]
    assert (
        result.returncode == 2 and second.startswith("Warning: somas.") and "required, but the adapter lacks" in second
    )
    assert last.startswith("NO VERDICT") and "passed" in last


def test_half_of_a_time_limited_run_goes_to_new_cases_however_slow_shrinking_is(gate, monkeypatch):
    """Time passes only in the adapter, which answers two requests a second."""
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def slowly(problem):
        clock[0] += 0.5

    report = gate.plan("somas", overlaps=lambda problem: True, first=slowly, duration=30, examples=None, shrink_for=300)
    assert report.exit_code == 1 and report.cases >= 30 and report.cases_per_second == 2
    assert report.shrinking_seconds > 0 and clock[0] <= 40
