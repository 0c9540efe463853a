"""The reference network: right answers, linear time, and its explanations."""

import re
import sys
import tracemalloc
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace
from programs.samples import SOURCES, sample

from anfcheck.conformance.common import catalog
from anfcheck.oracle.data import Invalid, Refusal
from anfcheck.oracle.runtime.actors import Call
from anfcheck.oracle.runtime.delivery import Channels, Mailboxes
from anfcheck.oracle.runtime.linker import Network
from anfcheck.oracle.runtime.model import Pushed, RunRequest, RunResult
from anfcheck.oracle.runtime.run import Execution, following, run_program
from anfcheck.properties.property import Violation
from anfcheck.strategies.programs.features import EXAMPLE
from anfcheck.strategies.programs.parser import parse
from anfcheck.strategies.runtime.families import PROGRAMS
from anfcheck.strategies.runtime.generate import STOCK
from anfcheck.strategies.runtime.operations import RUN_PROGRAM
from variants.faults.runtime.harness import FaultyExecution

PROPERTIES = [one for one in catalog.properties() if PROGRAMS in one.families and not one.id.endswith(".answers")]


def violations(request, result):
    return [one.id for one in PROPERTIES if isinstance(one.judge(request, [result]), Violation)]


@pytest.mark.parametrize("delivery", ["mailbox", "pairwise"])
@pytest.mark.parametrize("name", SOURCES)
def test_each_sample_keeps_every_rule_for_two_steps(name, delivery):
    program = sample(name)
    for schedule in ((), *STOCK[:3]):
        request = RunRequest(program, (program.inputs,), schedule, delivery, trace=True)
        assert violations(request, run_program(request)) == []


def test_weights_carry_over_from_step_to_step():
    program = parse("w = 1\ndef main(n): return assign(w, load(w) * n)\nmain(2)")
    steps = run_program(RunRequest(program, ((3,), (7,)))).steps
    assert [(step.values, step.weights) for step in steps] == [((2,), (2,)), ((6,), (6,)), ((42,), (42,))]


class Sampled(Execution):
    """Notes the memory that some messages take. A copy of a whole stack would hide in one line of Python."""

    def __init__(self, network):
        super().__init__(network)
        self.messages, self.sizes = 0, []

    def handle(self, receiver, message):
        self.messages += 1
        if self.messages % 101:
            return super().handle(receiver, message)
        tracemalloc.start()
        sends = super().handle(receiver, message)
        self.sizes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        return sends


def test_recursion_10000_deep_runs_and_no_message_costs_more_for_it():
    request = RunRequest(sample("total", 10_000), trace=True)
    run = Sampled(Network(request.program))
    result = run.steps(request, following(()))
    assert result.steps[0].values == (50_005_000,)
    assert sum(isinstance(event, Pushed) and event.slot == "slot 0" for event in result.steps[0].trace) == 10_000
    assert violations(request, result) == []
    # A few of them meet a list or a table as it grows.
    assert sum(size > 8000 for size in run.sizes) <= 5 < len(run.sizes) / 100


def lines_run(depth):
    lines = 0

    def on_line(frame, event, argument):
        nonlocal lines
        lines += frame.f_globals["__name__"].startswith("anfcheck.")
        return on_line

    request, earlier = RunRequest(sample("total", depth)), sys.gettrace()
    sys.settrace(on_line)
    try:
        run_program(request)
    finally:
        sys.settrace(earlier)
    return lines


def test_work_is_linear_in_the_depth():
    lines_run(1)
    few, some, many = lines_run(10), lines_run(40), lines_run(160)
    assert many - some == 4 * (some - few)


@pytest.mark.parametrize(("transport", "orders"), [(Mailboxes, {"xz"}), (Channels, {"xz", "zx"})])
def test_only_pairwise_delivery_lets_a_message_overtake(transport, orders):
    sends = {"start": [("C", "x"), ("B", "y")], "y": [("C", "z")]}
    seen = set()
    for schedule in ((0,), (1,), (0, 1), (1, 0)):
        delivery, choose, received = transport(), following(schedule), []

        def handle(actor, message, received=received):
            received += message * (actor == "C")
            return sends.get(message, [])

        delivery.send("outside", "A", "start")
        while delivery.moves:
            delivery.move(choose(delivery.moves), handle)
        seen.add("".join(received))
    assert seen == orders


def test_a_deadlock_says_who_waits_for_what_and_what_it_holds():
    network = Network(EXAMPLE)
    call = next(actor for actor in network.actors if isinstance(actor, Call))
    call.controls += 1
    call.initialise()
    request = RunRequest(EXAMPLE)
    assert Execution(network).steps(request, following(())).steps[0].stall
    result = FaultyExecution(network).steps(request, following(()))
    violation = next(one for one in PROPERTIES if one.id == "runtime.no-deadlock").judge(request, [result])
    assert violation.details[0] == (
        "call 1 of main: missing: it has 1 of 2 direct controls. It holds slot 1 = 7; a control from entrance of main"
    )


def test_the_reference_memory_fails_the_step_when_a_freed_tensor_is_touched():
    run = Execution(Network(EXAMPLE))
    release = run.state.memory.release
    run.state.memory.release = lambda tensors: release(tensors * 2)
    with pytest.raises(Refusal, match="has been freed"):
        run.steps(RunRequest(EXAMPLE), following(()))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"later_inputs": ((),)}, "step 2 needs one int32"),
        ({"later_inputs": ((2**31,),)}, "step 2 needs one int32"),
        ({"later_inputs": ((1,),) * 1000}, "1,000 steps"),
        ({"schedule": (-1,)}, "from 0"),
    ],
)
def test_bad_requests_are_invalid(change, cause):
    with pytest.raises(Invalid, match=cause):
        PROGRAMS.validate(replace(RunRequest(EXAMPLE), **change))


def test_the_examples_in_the_manual_are_true():
    text = (Path(__file__).parents[2] / "docs/rules/runtime.md").read_text()
    stalled, traced = re.findall(r"```json\n(.*?)```", text, re.DOTALL)
    request = RUN_PROGRAM.example
    assert violations(request, msgspec.json.decode(stalled, type=RunResult)) == ["runtime.no-deadlock"]
    assert violations(replace(request, trace=True), msgspec.json.decode(traced, type=RunResult)) == []
