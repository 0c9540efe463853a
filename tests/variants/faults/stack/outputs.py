"""Stack actors that send the wrong thing, or in the wrong order."""

from functools import reduce

from msgspec.structs import replace

from anfcheck.oracle.stack.actor import Entry, Firing, Held, StackActor, Stacks, Wait
from anfcheck.oracle.stack.lifo import Lifo
from anfcheck.oracle.stack.linked import LinkedStack
from anfcheck.oracle.stack.model import (
    BranchMessage,
    Event,
    Message,
    Partial,
    PartialMessage,
    Reaction,
    Send,
    SendData,
    SendPartial,
    Slot,
    StackRequest,
    StackResult,
    StepId,
    Value,
    WeightUpdate,
)
from anfcheck.strategies.stack.operations import STACK

from ...variant import fault
from .altering import RightFiring, altered, retained, with_id
from .declare import wrong


def _rotated(stacks: Stacks[Entry]) -> Stacks[Entry]:
    """Each stack with its bottom entry on top."""
    empty: Lifo[Entry] = Lifo()
    return tuple(
        (where, reduce(Lifo.pushed, [*list(entries)[1:], *list(entries)[:1]], empty)) for where, entries in stacks
    )


@wrong("weights-cached-at-first-firing", "STK-1 STK-12", "reads-weights-and-constants", blind=True)
class WeightsCachedAtFirstFiring(StackActor):
    """The tensor store is read at the first firing only."""

    cached: dict[Slot, Value] | None = None

    def fetch(self, held: Held) -> dict[Slot, Value]:
        slots = super().fetch(held)
        self.cached = self.cached or {slot: slots[slot] for slot in self.weights}
        return slots | self.cached


@wrong("copy-drops-nested", "STK-5", "last-in-first-out", "passes-direct-inputs")
class CopyDropsNested(StackActor):
    """The copy of a partial has the function and the tensors, but not the nested partials."""

    def store(self, held: Held, message: Message) -> Held:
        if isinstance(message, PartialMessage):
            own = tuple(argument for argument in message.partial.arguments if not isinstance(argument, Partial))
            message = replace(message, partial=Partial(message.partial.function, own))
        return super().store(held, message)


@wrong("direct-partial-not-copied", "STK-5", "copies-partials", blind=True)
class DirectPartialNotCopied(StackActor):
    """Only stacked partials are copied. A direct one that has to wait shows what its sender does to it."""

    def receive(self, held: Held, message: Message) -> tuple[Held, Firing | Wait]:
        after, result = super().receive(held, message)
        direct = isinstance(result, Wait) and len(after.direct_partials) > len(held.direct_partials)
        if direct and isinstance(message, PartialMessage) and message.then_cleared:
            after = self.store(held, replace(message, partial=Partial(message.partial.function)))
        return after, result


@wrong("fires-while-ready", "STK-7 STK-17 ACT-Q7", "sends-in-link-order", blind=True)
class FiresWhileReady(LinkedStack):
    """After a firing the actor tests again, and fires for each complete activation that it still holds."""

    def react(self, message: Message | WeightUpdate) -> Reaction:
        reaction = super().react(message)
        while reaction.events and not isinstance(message, WeightUpdate):
            held = self.held[message.step]
            if replace(held, branch_ids=Held().branch_ids).empty or self.actor.waits_for(held):
                break
            self.held[message.step], firing = self.actor.take(held)
            reaction = Reaction((*reaction.events, *self.fire(firing, message.step)))
        return reaction


@wrong("ids-off-never-pops", "STK-8", "forwards-branch-id")
class IdsOffNeverPops(StackActor):
    """With branch ids disabled, an id that arrives anyway is pushed and forwarded, but never popped."""

    def erase(self, held: Held) -> Held:
        erased = super().erase(held)
        return erased if self.layout.branch_ids else replace(erased, branch_ids=held.branch_ids)


@wrong("disabled-ids-discarded", "STK-8", "forwards-branch-id", blind=True)
class DisabledIdsDiscarded(StackActor):
    """With branch ids disabled, an id that arrives anyway is neither pushed nor forwarded."""

    def store(self, held: Held, message: Message) -> Held:
        discarded = isinstance(message, BranchMessage) and not self.layout.branch_ids
        return held if discarded else super().store(held, message)


@wrong("first-in-first-out", "STK-12", "last-in-first-out")
class FirstInFirstOut(StackActor):
    """Stacked data is kept in queues: the oldest entry leaves first."""

    def take(self, held: Held) -> tuple[Held, Firing]:
        return super().take(replace(held, stacked_data=_rotated(held.stacked_data)))


@wrong("oldest-partial-at-depth-3", "STK-12", "last-in-first-out")
class OldestPartialAtDepthThree(StackActor):
    """At depth 3, and at no other, the oldest stacked partial leaves in place of the latest."""

    def take(self, held: Held) -> tuple[Held, Firing]:
        if len(held.branch_ids) == 3:
            held = replace(held, stacked_partials=_rotated(held.stacked_partials))
        return super().take(held)


@wrong("id-read-after-pop", "STK-12", "forwards-branch-id")
class IdReadAfterPop(StackActor):
    """The outgoing branch id is read after the pop, so it is the caller's if there is one."""

    def take(self, held: Held) -> tuple[Held, Firing]:
        erased, firing = super().take(held)
        return erased, replace(firing, branch_id=erased.branch_ids.top) if erased.branch_ids else firing


@wrong("slots-by-arrival", "STK-12", "passes-direct-inputs", "reordering-changes-nothing")
class SlotsByArrival(StackActor):
    """Direct data fills the direct slots in order of arrival, whatever slot each message names."""

    def fetch(self, held: Held) -> dict[Slot, Value]:
        slots = sorted(slot for slot, _ in held.direct_data)
        arrivals = tuple((slot, tensor) for slot, (_, tensor) in zip(slots, held.direct_data, strict=True))
        return super().fetch(replace(held, direct_data=arrivals))


@wrong("outgoing-id-reset", "STK-12", "forwards-branch-id", blind=True)
class OutgoingIdReset(LinkedStack):
    """A firing with no branch id sends 0, not the previous id."""

    def fire(self, firing: Firing, step: StepId) -> tuple[Event, ...]:
        self.outgoing_id = 0
        return super().fire(firing, step)


@wrong("partial-index-stops-at-two", "STK-12 STK-18", "last-in-first-out", blind=True)
class PartialIndexStopsAtTwo(StackActor):
    """From depth 3 on, a partial slot is filled from the second entry of its stack, not from the top."""

    def fetch(self, held: Held) -> dict[Slot, Value]:
        second = {slot: list(entries)[1] for slot, entries in held.stacked_partials if len(entries) > 2}
        return super().fetch(held) | second


@wrong("pops-the-bottom", "STK-14", "last-in-first-out", "pops-once-per-branch")
class PopsTheBottom(StackActor):
    """A firing reads the top of each data stack, but removes the bottom."""

    def erase(self, held: Held) -> Held:
        return super().erase(replace(held, stacked_data=_rotated(held.stacked_data)))


@wrong("one-arrow-per-slot", "STK-15", "sends-in-link-order")
class OneArrowPerSlot(LinkedStack):
    """Data arrows are kept in a map by slot, so a slot's last arrow replaces its others."""

    def sends(self, firing: Firing, step: StepId) -> list[Send]:
        kept = {arrow.from_slot: (arrow.to, arrow.to_slot) for arrow in self.config.data_arrows}.values()
        sends = super().sends(firing, step)
        return [send for send in sends if not isinstance(send, SendData) or (send.to, send.to_slot) in kept]


@wrong("data-sent-slot-by-slot", "STK-15", "sends-in-link-order", blind=True)
class DataSentSlotBySlot(LinkedStack):
    """Data arrows are served in the order of their slots, not in link order."""

    def sends(self, firing: Firing, step: StepId) -> list[Send]:
        by_slot = sorted(self.config.data_arrows, key=lambda arrow: arrow.from_slot)
        self.config = replace(self.config, data_arrows=tuple(by_slot))
        return super().sends(firing, step)


@wrong("partials-sent-with-the-data", "STK-15 ACT-Q9", "sends-in-link-order", blind=True)
class PartialsSentWithTheData(LinkedStack):
    """Partials leave right after the data, before the controls."""

    def sends(self, firing: Firing, step: StepId) -> list[Send]:
        sends = super().sends(firing, step)
        ids, others = sends[: len(self.config.branch_arrows)], sends[len(self.config.branch_arrows) :]
        return ids + sorted(others, key=lambda send: not isinstance(send, SendData | SendPartial))


@wrong("sends-under-newest-step", "STK-15", "sends-in-link-order", blind=True)
class SendsUnderNewestStep(LinkedStack):
    """Sends carry the id of the step that began last, not of the one that fired."""

    def fire(self, firing: Firing, step: StepId) -> tuple[Event, ...]:
        return super().fire(firing, list(self.held)[-1])


@fault(
    "stack-weights-cached-while-unwinding",
    STACK,
    rules=("STK-1", "STK-12"),
    caught_by=("stack.reads-weights-and-constants",),
    blind=True,
)
def weights_cached_while_unwinding(request: StackRequest) -> StackResult:
    """Weights that an inner activation fetched serve the outer ones too, until the step's branch ids run out."""
    cached: dict[int, dict[int, int]] = {}

    def alter(firing: RightFiring) -> tuple[Event, ...]:
        weights = cached.pop(firing.step, dict(firing.weights))
        if len(firing.ids) > 1:
            cached[firing.step] = weights
        slots = (arrow.from_slot for arrow in request.config.data_arrows)
        events = (
            replace(each, tensor=weights.get(next(slots), each.tensor)) if isinstance(each, SendData) else each
            for each in firing.events
        )
        return retained(tuple(events))

    return altered(request, alter)


@fault(
    "stack-disabled-ids-not-popped",
    STACK,
    rules=("STK-8", "STK-14"),
    caught_by=("stack.forwards-branch-id",),
    blind=True,
)
def disabled_ids_not_popped(request: StackRequest) -> StackResult:
    """With branch ids disabled, an id that arrives is pushed and forwarded but not popped, and hides older ones."""
    if request.config.branch_ids:
        return STACK.reference(request)
    return altered(
        request, lambda firing: with_id(firing.events, firing.pushed[-1][1]) if firing.ids else firing.events
    )


@fault(
    "stack-partials-interned-by-function",
    STACK,
    rules=("STK-12", "STK-15"),
    caught_by=("stack.last-in-first-out",),
    blind=True,
)
def partials_interned_by_function(request: StackRequest) -> StackResult:
    """Fetching a stacked partial reuses a direct one of the same function and length, whatever it has bound."""

    def alter(firing: RightFiring) -> tuple[Event, ...]:
        direct = {
            (each.function, len(each.arguments)): each for each in firing.direct.values() if isinstance(each, Partial)
        }
        slots, events = (arrow.from_slot for arrow in request.config.partial_arrows), list(firing.events)
        for position, event in enumerate(events):
            if isinstance(event, SendPartial) and next(slots) in firing.stacked:
                key = event.partial.function, len(event.partial.arguments)
                events[position] = replace(event, partial=direct.get(key, event.partial))
        return retained(tuple(events))

    return altered(request, alter)
