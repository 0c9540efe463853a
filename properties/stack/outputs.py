"""What a firing sends."""

from collections import Counter

from ...oracle.stack import model
from ...strategies.family import Outcome
from ...strategies.stack.families import SEQUENCE
from ...strategies.stack.inputs import DIRECT_PARTS, PARTIAL_PARTS, PINNED_PARTS, STACKED_PARTS, Part
from ...strategies.stack.notation import listed, show_value
from ...strategies.stack.prediction import predict
from ..property import SKIP, Judgement, Verdicts, Violation, register
from .observation import RequiredFiring, carrying, firings, sent
from .wording import holdings, show_at, show_event, violation_at

Route = tuple[str, int, int | None]
"""An arrow as its receiver sees it: what it carries, to which actor, and to which slot."""


def _route(send: model.Send) -> Route:
    if isinstance(send, model.SendData):
        return "data", send.to, send.to_slot
    if isinstance(send, model.SendPartial):
        return "partial", send.to, send.to_slot
    return "control" if isinstance(send, model.SendControl) else "branch id", send.to, None


def _show_routes(routes: list[Route]) -> str:
    return listed(f"{kind} to a{to}" + ("" if slot is None else f".{slot}") for kind, to, slot in routes) or "no send"


@register("stack.sends-in-link-order", SEQUENCE, rules=("STK-7", "STK-15", "ACT-Q9"))
def sends_in_link_order(request: model.StackRequest, outcome: Outcome) -> Judgement:
    """A firing sends once along every arrow, under its own step's id: branch ids, data, controls and then partials,
    each class in link order.
    """
    config = request.config
    routes: list[Route] = [("branch id", to, None) for to in config.branch_arrows]
    routes += [("data", arrow.to, arrow.to_slot) for arrow in config.data_arrows]
    routes += [("control", to, None) for to in config.control_arrows]
    routes += [("partial", arrow.to, arrow.to_slot) for arrow in config.partial_arrows]
    observed = firings(request, outcome[0])
    for due, events in observed:
        sends = sent(events)
        taken = list(map(_route, sends))
        if taken != routes:
            missing, extra = Counter(routes) - Counter(taken), Counter(taken) - Counter(routes)
            kind = "missing-send" if missing else "extra-send" if extra else "wrong-order"
            required = f"on {show_at(request, due.position)}: {_show_routes(routes)}"
            return Violation(kind, required, _show_routes(taken), rule="STK-15", marks={"messages": (due.position,)})
        for send in sends:
            if send.step != due.step:
                required = f"on {show_at(request, due.position)}: every send belongs to step {due.step}"
                return Violation("wrong-step", required, f"{show_event(send)}, in step {send.step}", rule="STK-15")
    return None if observed else SKIP


@register("stack.forwards-branch-id", SEQUENCE, rules=("STK-6", "STK-8", "STK-12", "STK-14"))
def forwards_branch_id(request: model.StackRequest, outcome: Outcome) -> Verdicts:
    """The branch id that leaves is the latest that has not left yet. With none held, it is the previous one."""
    for due, events in firings(request, outcome[0]) if request.config.branch_arrows else []:
        for event in (event for event in events if type(event) is model.SendBranch):
            yield None
            if event.id not in due.branch_ids:
                which = "the top one" if due.depth else "the previous one, as none is held"
                required = f"branch id {due.branch_ids[0]}, {which}"
                yield violation_at(request, due.position, "wrong-id", required, show_event(event), "STK-12")


@register("stack.last-in-first-out", SEQUENCE, rules=("STK-4", "STK-12", "STK-14"))
def last_in_first_out(request: model.StackRequest, outcome: Outcome) -> Judgement:
    """From each stacked slot, a firing sends the latest entry that no earlier firing took."""
    return _judge_values(request, outcome, STACKED_PARTS)


@register("stack.passes-direct-inputs", SEQUENCE, rules=("STK-4", "STK-12", "STK-15"))
def passes_direct_inputs(request: model.StackRequest, outcome: Outcome) -> Judgement:
    """From each direct slot, a firing sends what arrived for that slot since the last firing, unchanged."""
    return _judge_values(request, outcome, DIRECT_PARTS)


@register("stack.reads-weights-and-constants", SEQUENCE, rules=("STK-1", "STK-12"))
def reads_weights_and_constants(request: model.StackRequest, outcome: Outcome) -> Judgement:
    """A firing sends each local tensor, and each weight as the store holds it at that moment."""
    return _judge_values(request, outcome, PINNED_PARTS)


@register("stack.copies-partials", SEQUENCE, rules=("STK-5",), needs=("partials",))
def copies_partials(request: model.StackRequest, outcome: Outcome) -> Judgement:
    """What a sender does to its partial after delivery has no effect on the one that the actor holds."""
    if not any(isinstance(message, model.PartialMessage) and message.then_cleared for message in request.messages):
        return SKIP
    return _judge_values(request, outcome, PARTIAL_PARTS, about_clearing=True)


def _judge_values(
    request: model.StackRequest, outcome: Outcome, parts: tuple[Part, ...], about_clearing: bool = False
) -> Judgement:
    """Compare what left the slots of these parts with what is due. A partial found cleared is a matter for STK-5."""
    config, all_parts = request.config, predict(request).inputs.parts
    slots = {
        (arrow.to, arrow.to_slot): arrow.from_slot
        for arrow in (*config.data_arrows, *config.partial_arrows)
        if all_parts[arrow.from_slot] in parts
    }
    judged = False
    for due, events in firings(request, outcome[0]) if slots else []:
        for event in carrying(events):
            if (event.to, event.to_slot) not in slots:
                continue
            slot = slots[event.to, event.to_slot]
            value = event.tensor if isinstance(event, model.SendData) else event.partial
            judged = judged or not about_clearing or _outlives_its_sender(request, due, slot)
            if value != due.values[slot] and _is_cleared(request, due, slot, value) == about_clearing:
                origin = f", from message {due.sources[slot] + 1}" if slot in due.sources else ""
                return Violation(
                    "shared" if about_clearing else "wrong-value",
                    f"on {show_at(request, due.position)}: {all_parts[slot]} slot {slot} sends "
                    f"{show_value(due.values[slot])}{origin}",
                    show_event(event),
                    rule="STK-5" if about_clearing else "STK-12",
                    details=holdings(request, due.position),
                    marks={"messages": (due.position,), "slots": (slot,)},
                )
    return None if judged else SKIP


def _outlives_its_sender(request: model.StackRequest, due: RequiredFiring, slot: model.Slot) -> bool:
    """Whether the slot's partial had arguments, and its sender cleared them before this firing."""
    source = request.messages[due.sources[slot]]
    cleared = isinstance(source, model.PartialMessage) and source.then_cleared and bool(source.partial.arguments)
    return cleared and due.sources[slot] < due.position


def _is_cleared(request: model.StackRequest, due: RequiredFiring, slot: model.Slot, value: model.Value) -> bool:
    source = request.messages[due.sources[slot]] if slot in due.sources else None
    return (
        isinstance(source, model.PartialMessage)
        and source.then_cleared
        and value == model.Partial(source.partial.function)
    )
