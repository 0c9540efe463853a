"""Stack actors that send the right things, and get the reference counts wrong."""

from msgspec.structs import replace

from anfcheck.oracle.stack import model
from anfcheck.oracle.stack.actor import Firing, Held, StackActor
from anfcheck.oracle.stack.linked import LinkedStack
from anfcheck.oracle.stack.model import (
    Event,
    FreeRequest,
    Partial,
    StackRequest,
    StackResult,
    tensors,
)
from anfcheck.strategies.stack.operations import STACK

from ...variant import fault
from .altering import RightFiring, altered
from .declare import wrong


@wrong("frees-local-tensors", "STK-1 STK-13", "frees-what-it-consumed", blind=True)
class FreesLocalTensors(StackActor):
    """Local tensors are released like stacked data."""

    def free_request(self, held: Held) -> tuple[model.Tensor, ...]:
        return (
            *super().free_request(held),
            *(each for _, value in self.layout.constants for each in model.tensors(value)),
        )


@wrong("partials-not-retained", "STK-11", "retains-what-it-sends")
class PartialsNotRetained(LinkedStack):
    """The tensors inside a partial are sent without a retain."""

    def retains(self, sends: list[model.Send]) -> list[model.Retain]:
        return super().retains([send for send in sends if not isinstance(send, model.SendPartial)])


@wrong("retains-just-before-each-send", "STK-11", "retains-frees-then-sends", blind=True)
class RetainsJustBeforeEachSend(LinkedStack):
    """Each send makes its own retains, and so they come after the free request."""

    def fire(self, firing: Firing, step: model.StepId) -> tuple[model.Event, ...]:
        frees = [event for event in super().fire(firing, step) if isinstance(event, model.FreeRequest)]
        return (*frees, *(event for send in self.sends(firing, step) for event in (*self.retains([send]), send)))


@wrong("partial-repeats-retained-once", "STK-11", "retains-what-it-sends", blind=True)
class PartialRepeatsRetainedOnce(LinkedStack):
    """A tensor that occurs twice in one partial is retained once for each arrow."""

    def retains(self, sends: list[model.Send]) -> list[model.Retain]:
        return [retain for send in sends for retain in dict.fromkeys(LinkedStack.retains(self, [send]))]


@wrong("stacked-partials-leak", "STK-13", "frees-what-it-consumed")
class StackedPartialsLeak(StackActor):
    """The tensors of a stacked partial are never released."""

    def free_request(self, held: Held) -> tuple[model.Tensor, ...]:
        return super().free_request(replace(held, stacked_partials=()))


@wrong("frees-without-repeats", "STK-13", "frees-what-it-consumed")
class FreesWithoutRepeats(StackActor):
    """The free request is a set, so a tensor that arrived twice is released once."""

    def free_request(self, held: Held) -> tuple[model.Tensor, ...]:
        return tuple(dict.fromkeys(super().free_request(held)))


@wrong("frees-whole-stack", "STK-13", "frees-what-it-consumed")
class FreesWholeStack(StackActor):
    """A firing releases every entry of the data stacks, not only the tops."""

    def free_request(self, held: Held) -> tuple[model.Tensor, ...]:
        deeper = (tensor for _, entries in held.stacked_data for tensor in entries.popped())
        return (*super().free_request(held), *deeper)


@wrong("empty-free-request", "STK-13", "frees-what-it-consumed")
class EmptyFreeRequest(LinkedStack):
    """A free request is made even if its list is empty."""

    def fire(self, firing: Firing, step: model.StepId) -> tuple[model.Event, ...]:
        events = super().fire(firing, step)
        retains = sum(isinstance(event, model.Retain) for event in events)
        return events if firing.frees else (*events[:retains], model.FreeRequest(()), *events[retains:])


@wrong("frees-only-slots-with-arrows", "STK-13", "frees-what-it-consumed", blind=True)
class FreesOnlySlotsWithArrows(LinkedStack):
    """A tensor in a slot that has no arrow is not released."""

    def fire(self, firing: Firing, step: model.StepId) -> tuple[model.Event, ...]:
        linked = {arrow.from_slot for arrow in self.config.data_arrows}
        frees = list(firing.frees)
        for slot, value in firing.slots.items():
            if slot not in linked and isinstance(value, model.Tensor) and value in frees:
                frees.remove(value)
        return super().fire(replace(firing, frees=tuple(frees)), step)


@wrong("frees-two-levels-of-partials", "STK-13", "frees-what-it-consumed", blind=True)
class FreesTwoLevelsOfPartials(StackActor):
    """The free request takes in a partial's nested partials, but not theirs."""

    def free_request(self, held: Held) -> tuple[model.Tensor, ...]:
        def cut(value: model.Value, levels: int) -> model.Value:
            if isinstance(value, model.Tensor):
                return value
            return model.Partial(value.function, tuple(cut(each, levels - 1) for each in value.arguments if levels))

        return tuple(tensor for _, value in held.uppermost for tensor in model.tensors(cut(value, 2)))


@wrong("frees-direct-data-in-slot-order", "STK-13 ACT-Q8", "frees-in-section-order", blind=True)
class FreesDirectDataInSlotOrder(StackActor):
    """Direct data is released in slot order, not in arrival order."""

    def free_request(self, held: Held) -> tuple[model.Tensor, ...]:
        return super().free_request(replace(held, direct_data=tuple(sorted(held.direct_data))))


@fault(
    "stack-captured-direct-input-freed-once",
    STACK,
    rules=("STK-13",),
    caught_by=("stack.frees-what-it-consumed",),
    blind=True,
)
def captured_direct_input_freed_once(request: StackRequest) -> StackResult:
    """The walk over a stacked partial skips nested partials' tensors that were freed as direct data already."""

    def alter(firing: RightFiring) -> tuple[Event, ...]:
        partials = [value for value in firing.stacked.values() if isinstance(value, Partial)]
        nested = [argument for each in partials for argument in each.arguments if isinstance(argument, Partial)]
        skipped = [tensor for each in nested for tensor in tensors(each) if tensor in firing.direct.values()]
        events = list(firing.events)
        for position, event in enumerate(events):
            if isinstance(event, FreeRequest):
                backwards = list(reversed(event.tensors))
                for tensor in skipped:
                    backwards.remove(tensor)
                events[position] = replace(event, tensors=tuple(reversed(backwards)))
        return tuple(events)

    return altered(request, alter)
