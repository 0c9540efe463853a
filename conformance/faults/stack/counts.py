"""Stack actors that send the right things, and get the reference counts wrong."""

from msgspec.structs import replace

from ....oracle.stack.actor import Firing, Held, StackActor
from ....oracle.stack.linked import LinkedStack
from ....oracle.stack.model import (
    Event,
    FreeRequest,
    Partial,
    Retain,
    Send,
    SendPartial,
    StepId,
    Tensor,
    Value,
    tensors,
)
from .declare import wrong

FREES = "frees-what-it-consumed"


@wrong("stacked-partials-leak", "STK-13", FREES)
class StackedPartialsLeak(StackActor):
    """The tensors of a stacked partial are never released."""

    def free_request(self, held: Held) -> tuple[Tensor, ...]:
        return super().free_request(replace(held, stacked_partials=()))


@wrong("frees-without-repeats", "STK-13", FREES)
class FreesWithoutRepeats(StackActor):
    """The free request is a set, so a tensor that arrived twice is released once."""

    def free_request(self, held: Held) -> tuple[Tensor, ...]:
        return tuple(dict.fromkeys(super().free_request(held)))


@wrong("frees-two-levels", "STK-13", FREES)
class FreesTwoLevels(StackActor):
    """Releasing looks into a partial and its nested partials, but not into theirs."""

    def free_request(self, held: Held) -> tuple[Tensor, ...]:
        def cut(value: Value, levels: int) -> Value:
            if not isinstance(value, Partial):
                return value
            return Partial(value.function, tuple(cut(item, levels - 1) for item in value.arguments if levels))

        return tuple(tensor for _, value in held.uppermost for tensor in tensors(cut(value, 2)))


@wrong("frees-whole-stack", "STK-13", FREES)
class FreesWholeStack(StackActor):
    """A firing releases every entry of the data stacks, not only the tops."""

    def free_request(self, held: Held) -> tuple[Tensor, ...]:
        deeper = (tensor for _, entries in held.stacked_data for tensor in entries.popped())
        return (*super().free_request(held), *deeper)


@wrong("frees-local-tensors", "STK-1", FREES)
class FreesLocalTensors(StackActor):
    """Local tensors are released like stacked data."""

    def free_request(self, held: Held) -> tuple[Tensor, ...]:
        return (
            *super().free_request(held),
            *(tensor for _, value in self.layout.constants for tensor in tensors(value)),
        )


@wrong("empty-free-request", "STK-13", FREES)
class EmptyFreeRequest(LinkedStack):
    """A free request is made even if its list is empty."""

    def fire(self, firing: Firing, step: StepId) -> tuple[Event, ...]:
        events = super().fire(firing, step)
        retains = sum(isinstance(event, Retain) for event in events)
        return events if firing.frees else (*events[:retains], FreeRequest(()), *events[retains:])


@wrong("frees-in-slot-order", "ACT-Q8", "frees-in-section-order")
class FreesInSlotOrder(StackActor):
    """The free request lists the slots in order, and not in sections. Only `--strict` objects."""

    def free_request(self, held: Held) -> tuple[Tensor, ...]:
        by_slot = sorted(held.uppermost, key=lambda item: item[0])
        return tuple(tensor for _, value in by_slot for tensor in tensors(value))


@wrong("retains-once", "STK-11", "retains-what-it-sends")
class RetainsOnce(LinkedStack):
    """A tensor is retained once, however many arrows carry it."""

    def retains(self, sends: list[Send]) -> list[Retain]:
        return list(dict.fromkeys(super().retains(sends)))


@wrong("partials-not-retained", "STK-11", "retains-what-it-sends")
class PartialsNotRetained(LinkedStack):
    """The tensors inside a partial are sent without a retain."""

    def retains(self, sends: list[Send]) -> list[Retain]:
        return super().retains([send for send in sends if not isinstance(send, SendPartial)])


@wrong("frees-before-retains", "STK-11", "retains-frees-then-sends")
class FreesBeforeRetains(LinkedStack):
    """The free request comes first, so the count of a forwarded tensor touches 0."""

    def fire(self, firing: Firing, step: StepId) -> tuple[Event, ...]:
        return tuple(sorted(super().fire(firing, step), key=lambda event: not isinstance(event, FreeRequest)))
