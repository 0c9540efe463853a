"""The library's state machine fails on wrong actors, and passes legal ones."""

import runpy

import msgspec
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.stateful import run_state_machine_as_test

from anfcheck.api import Refusal, stack
from anfcheck.strategies.stack.families import SEQUENCE
from anfcheck.strategies.stack.operations import STACK
from support import CHECKOUT, cases
from variants.variant import variants

VARIANTS = variants("stack")


def steady(examples):
    return settings(
        max_examples=examples,
        stateful_step_count=12,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )


def machine_of(name, seen=None, **attributes):
    """A variant answers whole requests, so it is asked about all the messages so far."""
    variant = VARIANTS[name]
    if support := variant.supports.get(STACK):
        attributes = {"features": support.features, "limits": support.limits} | attributes

    def deliver(self, actor, message):
        actor["messages"] += (message,)
        reaction = variant.handlers[STACK](stack.StackRequest(**actor)).reactions[-1]
        if seen is not None:
            seen.append((stack.StackRequest(**actor), reaction))
        return reaction

    methods = {"make_actor": lambda self, config: {"config": config, "messages": ()}, "deliver": deliver}
    return type("Machine", (stack.StackMachine,), methods | attributes)


@pytest.mark.parametrize("name", [name for name in VARIANTS if name.startswith("legal/")])
def test_a_legal_actor_passes_although_it_differs_from_the_oracle(name):
    seen = []
    run_state_machine_as_test(machine_of(name, seen, strict=True), settings=steady(30))
    fired = [(request, reaction) for request, reaction in seen if reaction.events or reaction.failed]
    assert len(fired) > 30
    assert any(
        reaction.events != STACK.reference(request).reactions[-1].events or reaction.failed
        for request, reaction in fired
    )
    assert not any(
        STACK.beyond(request, VARIANTS[name].supports.get(STACK, STACK.full_support)) for request, _ in fired
    )


@pytest.mark.parametrize(
    "name",
    [
        "first-in-first-out",
        "deep-enough",
        "counters-cleared",
        "ids-shared-by-steps",
        "stacked-partials-leak",
        "weights-cached-at-first-firing",
        "too-deep-is-fatal",
        "frees-direct-data-in-slot-order",
    ],
)
def test_a_wrong_actor_fails_with_the_explanation(name):
    with pytest.raises(AssertionError, match=r"(?s)FAILED stack\..*required:.*seen:"):
        run_state_machine_as_test(machine_of(f"fault/stack-{name}", strict=True), settings=steady(300))


def test_the_example_passes_and_fails_with_queues(tmp_path):
    example = CHECKOUT / "examples" / "library" / "test_stack_machine.py"
    run_state_machine_as_test(runpy.run_path(str(example))["ActorMachine"], settings=steady(15))
    (tmp_path / "queues.py").write_text(example.read_text().replace(".pop()", ".pop(0)"))
    with pytest.raises(AssertionError, match="STK-12"):
        run_state_machine_as_test(runpy.run_path(str(tmp_path / "queues.py"))["ActorMachine"], settings=steady(100))


def test_a_reaction_may_be_a_dict_and_mistakes_are_named():
    class Plain(stack.StackMachine):
        def make_actor(self, config):
            return stack.ReferenceActor(config)

        def deliver(self, actor, message):
            return msgspec.to_builtins(actor.deliver(message))

    run_state_machine_as_test(Plain, settings=steady(5))
    for attributes, error, words in (
        ({"deliver": lambda *_: None}, AssertionError, "well-formed"),
        ({"deliver": lambda *_: {"event": []}}, AssertionError, "did-not-fire"),
        ({"deliver": stack.StackMachine.deliver}, NotImplementedError, "deliver"),
        ({"features": ["partial"]}, ValueError, "no feature or limit named partial"),
    ):
        with pytest.raises(error, match=words):
            run_state_machine_as_test(type("Mistaken", (Plain,), attributes), settings=steady(5))


def test_the_reference_actor_gives_the_oracles_reactions_one_by_one():
    for case in cases(SEQUENCE, 30):
        assert (
            tuple(map(stack.ReferenceActor(case.config).deliver, case.messages)) == stack.stack.oracle(case).reactions
        )
    with pytest.raises(Refusal):
        stack.ReferenceActor(stack.StackConfig(("untyped",)))


@steady(30)
@given(stack.configurations("controls", {"max_group_senders": 1}))
def test_configurations_keep_to_what_is_declared(config):
    assert stack.stack.oracle(stack.StackRequest(config)) == stack.StackResult()
    assert "function" not in config.slots and all(len(senders) == 1 for senders in config.control_groups)
