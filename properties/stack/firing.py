"""When the actor fires."""

from collections import Counter

from ...oracle.stack import model
from ...strategies.family import Outcome
from ...strategies.stack.families import SEQUENCE
from ...strategies.stack.inputs import IDS, STACKED_PARTS
from ...strategies.stack.nesting import Activation, activations_of, positions_of, step_ids
from ...strategies.stack.notation import listed, show_value
from ...strategies.stack.prediction import Position, Prediction, predict
from ..property import SKIP, Judgement, Verdicts, Violation, register
from .observation import before_failure, may_fail
from .wording import channel_name, show_events, violation_at


@register("stack.reacts-to-each-message", SEQUENCE, rules=("STK-17",))
def reacts_to_each_message(request: model.StackRequest, outcome: Outcome) -> Judgement:
    """The reply has one reaction for each message. It may stop at the first failure."""
    result: model.StackResult = outcome[0]
    given, wanted = len(result.reactions), len(request.messages)
    if given == wanted or len(before_failure(result)) < given < wanted:
        return None if wanted else SKIP
    return Violation("wrong-count", f"one reaction for each of the {wanted} messages", f"{given} reactions")


@register(
    "stack.fires-exactly-when-ready",
    SEQUENCE,
    rules=("STK-2", "STK-4", "STK-6", "STK-7", "STK-8", "STK-9", "STK-10", "STK-14", "ACT-Q2", "ACT-Q7", "ACT-Q12"),
)
def fires_exactly_when_ready(request: model.StackRequest, outcome: Outcome) -> Judgement:
    """The actor fires on a message if, and only if, the direct inputs are then complete and every stack is exactly as
    deep as required. It fails no step that could still fire.
    """
    prediction = predict(request)
    reactions = outcome[0].reactions[: len(request.messages)]
    for position, reaction in enumerate(reactions):
        if reaction.failed:
            if may_fail(request, position):
                return None if position else SKIP
            kind, required, seen = "failed", "no failure, since the input is sound", "the step failed"
        elif bool(reaction.events) == (position in prediction.due):
            continue
        elif reaction.events:
            kind, required = "fired-early", f"no firing, since {_why_not(request, position)}"
            seen = show_events(reaction.events)
        else:
            kind, required, seen = "did-not-fire", "a firing, since every input is ready", "the actor waited"
        return violation_at(request, position, kind, required, seen, "STK-9")
    return None if reactions else SKIP


def _why_not(request: model.StackRequest, position: Position) -> str:
    message = request.messages[position]
    if isinstance(message, model.WeightUpdate):
        return "the actor has received nothing"
    prediction = Prediction(model.StackRequest(request.config, request.messages[: position + 1]))
    held = prediction.held[message.step]
    unready = prediction.unready(held)
    assert unready
    channel, needed = unready
    if channel == IDS:
        return "no branch id is held"
    if channel not in prediction.inputs.stacked:
        return f"{channel_name(channel)} number {len(held[channel])}, and exactly {needed} must be there"
    reason = "the number of branch ids" if request.config.branch_ids else "as branch ids are disabled"
    return f"{channel_name(channel)} is {len(held[channel])} deep, and must be exactly {needed} deep ({reason})"


@register("stack.pops-once-per-branch", SEQUENCE, rules=("STK-14", "STK-18"))
def pops_once_per_branch(request: model.StackRequest, outcome: Outcome) -> Verdicts:
    """When nested activations have all finished, there has been one firing for each, and every branch id and stacked
    input that was pushed has left exactly once along each of its arrows.
    """
    reactions = before_failure(outcome[0])
    for step, activations in activations_of(request).items():
        ends = [each.finished for each in activations or () if each.outermost and each.finished is not None]
        end = max((end for end in ends if end < len(reactions)), default=None)
        if activations is None or end is None:
            continue
        finished = [each for each in activations if each.finished is not None and each.finished <= end]
        fired = [reactions[at].events for at in positions_of(request, step) if at <= end and reactions[at].events]
        scope = f"by message {end + 1}" + (f", in step {step}" if len(step_ids(request)) > 1 else "")
        if len(fired) != len(finished):
            required = f"{scope}: one firing for each of the {len(finished)} activations"
            yield Violation("wrong-count", required, f"{len(fired)} firings", rule="STK-18")
        left: dict[tuple[int, int | None], list[model.Value]] = {}
        for event in (event for events in fired for event in events):
            if isinstance(event, model.SendData):
                left.setdefault((event.to, event.to_slot), []).append(event.tensor)
            elif isinstance(event, model.SendPartial):
                left.setdefault((event.to, event.to_slot), []).append(event.partial)
            elif isinstance(event, model.SendBranch):
                left.setdefault((event.to, None), []).append(event.id)
        yield _unbalanced(request, finished, left, scope)


def _unbalanced(
    request: model.StackRequest,
    finished: list[Activation],
    left: dict[tuple[int, int | None], list[model.Value]],
    scope: str,
) -> Violation | None:
    config, parts = request.config, predict(request).inputs.parts
    pushed: dict[int | None, list[model.Value | None]] = {}
    for message in (request.messages[position] for activation in finished for position in activation.opening):
        if isinstance(message, model.DataMessage):
            pushed.setdefault(message.slot, []).append(message.tensor)
        elif isinstance(message, model.PartialMessage):
            pushed.setdefault(message.slot, []).append(message.partial)
        elif isinstance(message, model.BranchMessage):
            pushed.setdefault(None, []).append(message.id)
    routes: list[tuple[int | None, int, int | None]] = [(None, to, None) for to in config.branch_arrows]
    routes += [
        (arrow.from_slot, arrow.to, arrow.to_slot)
        for arrow in (*config.data_arrows, *config.partial_arrows)
        if parts[arrow.from_slot] in STACKED_PARTS
    ]
    for slot, to, to_slot in routes:
        entries, gone = pushed.get(slot), left.get((to, to_slot), [])
        if entries and entries != gone and entries[::-1] != gone and Counter(entries) != Counter(gone):
            name = str if slot is None else show_value
            source, target = ("as branch ids", f"a{to}") if slot is None else (f"on slot {slot}", f"a{to}.{to_slot}")
            return Violation(
                "unbalanced",
                f"{scope}: each of {listed(map(name, entries))}, pushed {source}, goes to {target} once",
                f"{target} received {listed(map(name, gone)) or 'nothing'}",
                rule="STK-14",
            )
    return None
