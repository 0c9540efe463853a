"""Stack actors that fire at the wrong time."""

from msgspec.structs import replace

from ....oracle.stack.actor import Firing, Held, Kind, StackActor, Stacks, StepFailure, Wait, pop, push
from ....oracle.stack.linked import LinkedStack
from ....oracle.stack.model import BranchMessage, ControlMessage, Message, Reaction, StackResult, WeightUpdate
from .declare import wrong

READY = "fires-exactly-when-ready"


@wrong("inverted-id-test", "STK-9", READY, "pops-once-per-branch", upstream="a081772b5a")
class InvertedIdTest(StackActor):
    """The test for a branch id is inverted: the actor refuses to fire when it holds one."""

    def stacked_wait(self, kind: Kind, stacks: Stacks[object], expected: int, held: Held) -> Wait | None:
        if expected and self.layout.branch_ids and held.branch_ids:
            return Wait(kind, "no-branch-id", 0, 1)
        return super().stacked_wait(kind, stacks, expected, held)


@wrong("deep-enough", "STK-9", READY)
class DeepEnough(StackActor):
    """A stack that is deeper than required counts as ready."""

    def stacked_wait(self, kind: Kind, stacks: Stacks[object], expected: int, held: Held) -> Wait | None:
        depth = self.required_depth(held)
        if len(stacks) == expected and all(len(entries) >= depth > 0 for _, entries in stacks):
            return None
        return super().stacked_wait(kind, stacks, expected, held)


@wrong("any-depth", "STK-9", READY)
class AnyDepth(StackActor):
    """A stack that is shallower than required counts as ready, if it is not empty."""

    def stacked_wait(self, kind: Kind, stacks: Stacks[object], expected: int, held: Held) -> Wait | None:
        if len(stacks) == expected and all(0 < len(entries) <= self.required_depth(held) for _, entries in stacks):
            return None
        return super().stacked_wait(kind, stacks, expected, held)


@wrong("first-slot-depth", "STK-9", READY)
class FirstSlotDepth(StackActor):
    """The depth is tested only for the first stacked slot of a kind; the others need only hold something."""

    def stacked_wait(self, kind: Kind, stacks: Stacks[object], expected: int, held: Held) -> Wait | None:
        if expected and len(stacks) == expected and all(entries for _, entries in stacks):
            return super().stacked_wait(kind, stacks[:1], 1, held)
        return super().stacked_wait(kind, stacks, expected, held)


@wrong("surplus-fires", "STK-9", READY)
class SurplusFires(StackActor):
    """More direct controls than expected count as enough."""

    def direct_wait(self, kind: Kind, has: int, expected: int) -> Wait | None:
        return super().direct_wait(kind, min(has, expected) if kind == "direct controls" else has, expected)


@wrong("no-check-on-id", "STK-7", READY, "reordering-changes-nothing")
class NoCheckOnId(StackActor):
    """A branch id is stored without testing the firing condition."""

    def receive(self, held: Held, message: Message) -> tuple[Held, Firing | Wait]:
        if isinstance(message, BranchMessage):
            return self.store(held, message), Wait("direct data", "missing", 0, 1)
        return super().receive(held, message)


@wrong("checks-again", "STK-7", "sends-in-link-order")
class ChecksAgain(LinkedStack):
    """After a firing, the actor tests the condition again, and so may fire twice on one message."""

    def react(self, message: Message | WeightUpdate) -> Reaction:
        reaction = super().react(message)
        if isinstance(message, WeightUpdate) or not reaction.events:
            return reaction
        actor, held = self.actor, self.held[message.step]
        if held.empty or actor.waits_for(held):
            return reaction
        self.held[message.step], firing = actor.take(held)
        return Reaction((*reaction.events, *self.fire(firing, message.step)))


@wrong("join-waits-for-id", "STK-10", READY)
class JoinWaitsForId(StackActor):
    """An actor with nothing stacked waits for a branch id all the same."""

    def waits_for(self, held: Held) -> Wait | None:
        return super().waits_for(held) if self.required_depth(held) else Wait("stacked data", "no-branch-id", 0, 1)


@wrong("ids-off-counts-ids", "STK-8", READY)
class IdsOffCountsIds(StackActor):
    """With branch ids disabled, ids that arrive anyway still set the required depth."""

    def required_depth(self, held: Held) -> int:
        return max(super().required_depth(held), len(held.branch_ids))


@wrong("id-0-ignored", "STK-6", READY)
class IdZeroIgnored(StackActor):
    """Branch id 0, the outside caller's, is taken for "no id" and is not pushed."""

    def store(self, held: Held, message: Message) -> Held:
        return held if isinstance(message, BranchMessage) and message.id == 0 else super().store(held, message)


@wrong("repeated-id-merged", "STK-6", READY)
class RepeatedIdMerged(StackActor):
    """A branch id that equals the top one is not pushed, so direct recursion is one level short."""

    def store(self, held: Held, message: Message) -> Held:
        if isinstance(message, BranchMessage) and held.branch_ids and held.branch_ids.top == message.id:
            return held
        return super().store(held, message)


@wrong("counter-per-sender", "STK-6", READY)
class CounterPerSender(StackActor):
    """Stacked controls are counted by sender, not by group. It shows only when two senders of a group are held."""

    def store(self, held: Held, message: Message) -> Held:
        if isinstance(message, ControlMessage) and any(message.sender in group for group in self.layout.control_groups):
            return replace(held, stacked_controls=push(held.stacked_controls, message.sender, message.sender))
        return super().store(held, message)


@wrong("counters-cleared", "STK-14", READY, "pops-once-per-branch")
class CountersCleared(StackActor):
    """A firing clears the control counters, when it should take 1 from each."""

    def erase(self, held: Held) -> Held:
        return replace(super().erase(held), stacked_controls=())


@wrong("direct-controls-kept", "STK-14", READY)
class DirectControlsKept(StackActor):
    """A firing does not drop the direct controls."""

    def erase(self, held: Held) -> Held:
        return replace(super().erase(held), direct_controls=held.direct_controls)


@wrong("double-pop-at-depth-3", "STK-14", READY, "pops-once-per-branch")
class DoublePopAtDepthThree(StackActor):
    """At depth 3, and at no other, a firing pops the data stacks twice."""

    def erase(self, held: Held) -> Held:
        erased = super().erase(held)
        return replace(erased, stacked_data=pop(erased.stacked_data)) if len(held.branch_ids) == 3 else erased


@wrong("eight-ids", "STK-6", READY)
class EightIds(StackActor):
    """The branch-id stack is a fixed array of 8, and a ninth id is dropped."""

    def store(self, held: Held, message: Message) -> Held:
        return (
            held if isinstance(message, BranchMessage) and len(held.branch_ids) == 8 else super().store(held, message)
        )


@wrong("too-deep-fails", "STK-10", READY)
class TooDeepFails(StackActor):
    """A stack that is too deep fails the step, although the missing branch id may still come."""

    def waits_for(self, held: Held) -> Wait | None:
        wait = super().waits_for(held)
        if wait and wait.reason == "too-deep":
            raise StepFailure(str(wait))
        return wait


@wrong("only-firings-reported", "STK-17", "reacts-to-each-message")
class OnlyFiringsReported(LinkedStack):
    """The adapter leaves out the empty reactions at the end of the sequence."""

    def run(self, messages: tuple[Message | WeightUpdate, ...]) -> StackResult:
        reactions = list(super().run(messages).reactions)
        while reactions and not (reactions[-1].events or reactions[-1].failed):
            reactions.pop()
        return StackResult(tuple(reactions))
