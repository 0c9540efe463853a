"""What the actor must refuse: at Init, and by failing a step."""

from ...oracle.operation import Error
from ...oracle.stack.model import StackRequest
from ...strategies.family import Outcome
from ...strategies.stack.families import INIT, MALFORMED
from ...strategies.stack.ledger import FlawKind, ledger_of
from ...strategies.stack.notation import show_at, show_events
from ...strategies.stack.validation import init_error, negative_count
from ..property import SKIP, Judgement, Skip, Violation, register


@register("stack.init-checks-configuration", INIT, rules=("STK-3",), needs=("errors",), sees_errors=True)
def init_checks_configuration(request: StackRequest, outcome: Outcome) -> Judgement:
    """Init refuses too low a stacked count, a data arrow from a slot that does not exist, and a slot without a type.
    It accepts every sound configuration.
    """
    cause, refused = init_error(request.config), isinstance(outcome[0], Error)
    if cause and not refused:
        return Violation("accepted", f"the error `init`, since {cause}", "Init succeeded")
    if refused and not cause:
        return Violation("refused", "Init succeeds, since the configuration is sound", "the error `init`")
    return None


@register(
    "stack.init-refuses-negative-counts",
    MALFORMED,
    rules=("ACT-Q1",),
    level="strict",
    needs=("errors",),
    sees_errors=True,
)
def init_refuses_negative_counts(request: StackRequest, outcome: Outcome) -> Judgement:
    """Init refuses a configuration that declares more stacked slots of a type than there are."""
    cause = negative_count(request.config)
    if not cause:
        return SKIP
    if isinstance(outcome[0], Error):
        return None
    return Violation("accepted", f"the error `init`, since {cause}", "Init succeeded, and the actor can never fire")


@register("stack.fails-on-duplicate-slot", MALFORMED, rules=("ACT-Q3",), level="strict", needs=("errors",))
def fails_on_duplicate_slot(request: StackRequest, outcome: Outcome) -> Judgement:
    """Two direct inputs for one slot do not stand in for a missing one: the step fails."""
    return _must_fail(request, outcome, {"duplicate-slot": "ACT-Q3"})


@register("stack.fails-on-unexpected-kind", MALFORMED, rules=("ACT-Q4",), level="strict", needs=("errors",))
def fails_on_unexpected_kind(request: StackRequest, outcome: Outcome) -> Judgement:
    """A direct input of a kind that the actor does not take fails the step, at the latest when it would fire."""
    return _must_fail(request, outcome, {"unexpected-kind": "ACT-Q4"})


@register(
    "stack.fails-on-malformed-input",
    MALFORMED,
    rules=("STK-4", "STK-12"),
    level="strict",
    needs=("errors",),
    sees_errors=True,
)
def fails_on_malformed_input(request: StackRequest, outcome: Outcome) -> Judgement:
    """A null tensor fails the step at once. A direct slot that does not exist, a missing weight and an arrow from a
    slot that is never filled fail it at the latest when it would fire.
    """
    rules: dict[FlawKind, str] = {"null-tensor": "STK-4", "no-such-slot": "STK-12"}
    in_configuration: dict[FlawKind, str] = {"missing-weight": "STK-12", "unfilled-slot": "STK-12"}
    flaw = ledger_of(request).flaw
    if not isinstance(outcome[0], Error):
        return _must_fail(request, outcome, rules | in_configuration)
    if flaw is None:
        return SKIP
    return None if flaw.kind in in_configuration else Skip(declined=outcome[0].kind)


def _must_fail(request: StackRequest, outcome: Outcome, rules: dict[FlawKind, str]) -> Judgement:
    flaw = ledger_of(request).flaw
    if flaw is None or flaw.kind not in rules:
        return SKIP
    reactions = outcome[0].reactions[: flaw.position + 1]
    if any(reaction.failed for reaction in reactions):
        return None
    events = reactions[-1].events if len(reactions) > flaw.position else ()
    return Violation(
        flaw.kind,
        f"the step has failed by {show_at(request, flaw.position)}, since {flaw.cause}",
        f"no failure; the actor fired: {show_events(events)}" if events else "no failure",
        rule=rules[flaw.kind],
        marks={"messages": (flaw.position,)},
    )
