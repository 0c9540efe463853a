"""Stack actors that let one step touch another."""

from msgspec.structs import replace

from anfcheck.oracle.stack.actor import Firing, Held
from anfcheck.oracle.stack.linked import LinkedStack
from anfcheck.oracle.stack.model import Event, Message, Reaction, StepId, WeightUpdate

from .declare import wrong


@wrong("second-step-keeps-id", "STK-14", "steps-are-isolated", "fires-exactly-when-ready")
class SecondStepKeepsId(LinkedStack):
    """In the second step that the actor meets, and in no other, a firing does not pop the branch id."""

    def fire(self, firing: Firing, step: StepId) -> tuple[Event, ...]:
        if list(self.held).index(step) == 1 and firing.branch_id is not None:
            held = self.held[step]
            self.held[step] = replace(held, branch_ids=held.branch_ids.pushed(firing.branch_id))
        return super().fire(firing, step)


@wrong("ids-shared-by-steps", "STK-16", "steps-are-isolated")
class IdsSharedBySteps(LinkedStack):
    """There is one branch-id stack for all steps."""

    def react(self, message: Message | WeightUpdate) -> Reaction:
        if isinstance(message, WeightUpdate):
            return super().react(message)
        ids = next(iter(self.held.values()), Held()).branch_ids
        self.held.setdefault(message.step, Held(branch_ids=ids))
        reaction = super().react(message)
        ids = self.held[message.step].branch_ids
        self.held = {step: replace(held, branch_ids=ids) for step, held in self.held.items()}
        return reaction


@wrong("erase-clears-all-steps", "STK-16", "steps-are-isolated")
class EraseClearsAllSteps(LinkedStack):
    """A firing drops the direct partials of every step, not only its own."""

    def fire(self, firing: Firing, step: StepId) -> tuple[Event, ...]:
        self.held = {other: replace(held, direct_partials=()) for other, held in self.held.items()}
        return super().fire(firing, step)


@wrong("new-step-clears-old", "STK-16", "steps-are-isolated")
class NewStepClearsOld(LinkedStack):
    """The first message of a step drops what earlier steps left."""

    def react(self, message: Message | WeightUpdate) -> Reaction:
        if not isinstance(message, WeightUpdate) and message.step not in self.held:
            self.held = dict.fromkeys(self.held, Held())
        return super().react(message)


@wrong("control-counters-shared-by-steps", "STK-16", "steps-are-isolated", blind=True)
class ControlCountersSharedBySteps(LinkedStack):
    """The control counters are not kept by step id."""

    latest = Held()

    def react(self, message: Message | WeightUpdate) -> Reaction:
        if isinstance(message, WeightUpdate):
            return super().react(message)
        own = self.held.get(message.step, Held())
        self.held[message.step] = replace(own, stacked_controls=self.latest.stacked_controls)
        reaction = super().react(message)
        self.latest = self.held[message.step]
        return reaction


@wrong("third-step-evicts-the-first", "STK-16", "steps-are-isolated", blind=True)
class ThirdStepEvictsTheFirst(LinkedStack):
    """There is room for two steps. A third takes the place of the oldest."""

    def react(self, message: Message | WeightUpdate) -> Reaction:
        reaction = super().react(message)
        self.held = dict(list(self.held.items())[-2:])
        return reaction
