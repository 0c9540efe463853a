"""Stack actors that fire at the wrong time."""

from msgspec.structs import replace

from anfcheck.oracle.stack.actor import Firing, Held, Kind, StackActor, Stacks, StepFailure, Wait, pop, push, tops
from anfcheck.oracle.stack.layout import Layout, initialise
from anfcheck.oracle.stack.linked import LinkedStack
from anfcheck.oracle.stack.model import (
    BranchMessage,
    ControlMessage,
    DataMessage,
    Message,
    StackConfig,
    StackResult,
    WeightUpdate,
)
from anfcheck.strategies.stack.notation import show_wait

from .declare import Init, wrong


@wrong("waits-for-local-tensors", "STK-1 STK-2", "fires-exactly-when-ready", blind=True)
class WaitsForLocalTensors(Init):
    """SD is S - W, so the actor waits for a message for each local tensor."""

    def layout(self, config: StackConfig) -> Layout:
        return replace(initialise(config), stacked_data=config.stacked_data - len(config.weights))


@wrong("boundary-counts-only-stacks", "STK-2 STK-4", "fires-exactly-when-ready", blind=True)
class BoundaryCountsOnlyStacks(Init):
    """B is SD + SP, so a stacked slot that lies above a weight or a local tensor can be taken for a direct one."""

    def layout(self, config: StackConfig) -> Layout:
        layout = initialise(config)
        return replace(layout, boundary=layout.stacked_data + layout.stacked_partials)


@wrong("same-tensor-not-pushed-again", "STK-4", "fires-exactly-when-ready", blind=True)
class SameTensorNotPushedAgain(StackActor):
    """A tensor that is already on top of its slot's stack is taken for a duplicate message."""

    def store(self, held: Held, message: Message) -> Held:
        if isinstance(message, DataMessage) and (message.slot, message.tensor) in tops(held.stacked_data):
            return held
        return super().store(held, message)


@wrong("repeated-id-merged", "STK-6", "fires-exactly-when-ready")
class RepeatedIdMerged(StackActor):
    """A branch id that equals the top one is not pushed, so direct recursion is one level short."""

    def store(self, held: Held, message: Message) -> Held:
        if isinstance(message, BranchMessage) and held.branch_ids and held.branch_ids.top == message.id:
            return held
        return super().store(held, message)


@wrong("eight-ids", "STK-6", "fires-exactly-when-ready")
class EightIds(StackActor):
    """The branch-id stack is a fixed array of 8, and a ninth id is dropped."""

    def store(self, held: Held, message: Message) -> Held:
        return (
            held if isinstance(message, BranchMessage) and len(held.branch_ids) == 8 else super().store(held, message)
        )


@wrong("control-counters-by-sender", "STK-6", "fires-exactly-when-ready", blind=True)
class ControlCountersBySender(StackActor):
    """Stacked controls are counted by sender, which is wrong only while two senders of one group are held."""

    def store(self, held: Held, message: Message) -> Held:
        if isinstance(message, ControlMessage) and any(message.sender in group for group in self.layout.control_groups):
            return replace(held, stacked_controls=push(held.stacked_controls, message.sender, message.sender))
        return super().store(held, message)


@wrong("counts-controls-like-1-7", "STK-6", "fires-exactly-when-ready")
class CountsControlsLikeRelease17(ControlCountersBySender):
    """As in MindSpore 1.7, stacked controls are counted by sender, and a sender stays known when its count is 0."""

    def erase(self, held: Held) -> Held:
        return replace(super().erase(held), stacked_controls=pop(held.stacked_controls))


@wrong("direct-controls-are-a-set", "STK-6 STK-9", "fires-exactly-when-ready", blind=True)
class DirectControlsAreASet(StackActor):
    """Two direct controls from one sender count as one."""

    def store(self, held: Held, message: Message) -> Held:
        if isinstance(message, ControlMessage) and message.sender in held.direct_controls:
            return held
        return super().store(held, message)


@wrong("id-zero-means-none", "STK-6", "fires-exactly-when-ready", blind=True)
class IdZeroMeansNone(StackActor):
    """The outside caller's branch id, 0, is not pushed."""

    def store(self, held: Held, message: Message) -> Held:
        return held if isinstance(message, BranchMessage) and message.id == 0 else super().store(held, message)


@wrong("branch-id-never-fires", "STK-7 STK-18", "fires-exactly-when-ready", "reordering-changes-nothing", blind=True)
class BranchIdNeverFires(StackActor):
    """A branch id is stored without a test of the firing condition."""

    def receive(self, held: Held, message: Message) -> tuple[Held, Firing | Wait]:
        if isinstance(message, BranchMessage):
            return self.store(held, message), Wait("direct data", "missing", 0, 1)
        return super().receive(held, message)


@wrong("ids-off-counts-ids", "STK-8", "fires-exactly-when-ready")
class IdsOffCountsIds(StackActor):
    """With branch ids disabled, ids that arrive anyway still set the required depth."""

    def required_depth(self, held: Held) -> int:
        return max(super().required_depth(held), len(held.branch_ids))


@wrong("inverted-id-test", "STK-9", "fires-exactly-when-ready", "pops-once-per-branch", upstream="a081772b5a")
class InvertedIdTest(StackActor):
    """The test for a branch id is inverted: the actor refuses to fire when it holds one."""

    def stacked_wait(self, kind: Kind, stacks: Stacks[object], expected: int, held: Held) -> Wait | None:
        if expected and self.layout.branch_ids and held.branch_ids:
            return Wait(kind, "no-branch-id", 0, 1)
        return super().stacked_wait(kind, stacks, expected, held)


@wrong("deep-enough", "STK-9", "fires-exactly-when-ready")
class DeepEnough(StackActor):
    """A stack that is deeper than required counts as ready."""

    def stacked_wait(self, kind: Kind, stacks: Stacks[object], expected: int, held: Held) -> Wait | None:
        depth = self.required_depth(held)
        if len(stacks) == expected and all(len(entries) >= depth > 0 for _, entries in stacks):
            return None
        return super().stacked_wait(kind, stacks, expected, held)


@wrong("any-depth", "STK-9", "fires-exactly-when-ready")
class AnyDepth(StackActor):
    """A stack that is shallower than required counts as ready, if it is not empty."""

    def stacked_wait(self, kind: Kind, stacks: Stacks[object], expected: int, held: Held) -> Wait | None:
        if len(stacks) == expected and all(0 < len(entries) <= self.required_depth(held) for _, entries in stacks):
            return None
        return super().stacked_wait(kind, stacks, expected, held)


@wrong("only-shallowest-stack-tested", "STK-9 STK-10", "fires-exactly-when-ready", blind=True)
class OnlyShallowestStackTested(StackActor):
    """The least depth of a kind is compared with d, so a stack may be too deep if another is right."""

    def stacked_wait(self, kind: Kind, stacks: Stacks[object], expected: int, held: Held) -> Wait | None:
        if stacks and len(stacks) == expected:
            stacks, expected = (min(stacks, key=lambda stack: len(stack[1])),), 1
        return super().stacked_wait(kind, stacks, expected, held)


@wrong("surplus-controls-fire", "STK-9 ACT-Q2", "fires-exactly-when-ready", blind=True)
class SurplusControlsFire(StackActor):
    """More direct controls than expected count as enough."""

    def direct_wait(self, kind: Kind, has: int, expected: int) -> Wait | None:
        return super().direct_wait(kind, min(has, expected) if kind == "direct controls" else has, expected)


@wrong("join-waits-for-an-id", "STK-9 STK-10", "fires-exactly-when-ready", blind=True)
class JoinWaitsForAnId(StackActor):
    """An actor with nothing stacked still waits for a branch id."""

    def waits_for(self, held: Held) -> Wait | None:
        return super().waits_for(held) if self.required_depth(held) else Wait("stacked data", "no-branch-id", 0, 1)


@wrong("too-deep-is-fatal", "STK-10 ACT-Q2", "fires-exactly-when-ready", blind=True)
class TooDeepIsFatal(StackActor):
    """A stack that is too deep fails the step, although the branch id that clears it may still come."""

    def waits_for(self, held: Held) -> Wait | None:
        wait = super().waits_for(held)
        if wait and wait.reason == "too-deep":
            raise StepFailure(show_wait(wait))
        return wait


@wrong("double-pop-at-depth-3", "STK-14", "fires-exactly-when-ready", "pops-once-per-branch")
class DoublePopAtDepthThree(StackActor):
    """At depth 3, and at no other, a firing pops the data stacks twice."""

    def erase(self, held: Held) -> Held:
        erased = super().erase(held)
        return replace(erased, stacked_data=pop(erased.stacked_data)) if len(held.branch_ids) == 3 else erased


@wrong("counters-cleared", "STK-14", "fires-exactly-when-ready", "pops-once-per-branch", blind=True)
class EraseDropsControlCounters(StackActor):
    """A firing clears the control counters, and so loses the controls of outer activations."""

    def erase(self, held: Held) -> Held:
        return replace(super().erase(held), stacked_controls=())


@wrong("erase-keeps-direct-partials", "STK-14", "fires-exactly-when-ready", blind=True)
class EraseKeepsDirectPartials(StackActor):
    """Direct partials stay in their list after a firing."""

    def erase(self, held: Held) -> Held:
        return replace(super().erase(held), direct_partials=held.direct_partials)


@wrong("only-firings-reported", "STK-17", "reacts-to-each-message")
class OnlyFiringsReported(LinkedStack):
    """The adapter leaves out the empty reactions at the end of the sequence."""

    def run(self, messages: tuple[Message | WeightUpdate, ...]) -> StackResult:
        reactions = list(super().run(messages).reactions)
        while reactions and not (reactions[-1].events or reactions[-1].failed):
            reactions.pop()
        return StackResult(tuple(reactions))
