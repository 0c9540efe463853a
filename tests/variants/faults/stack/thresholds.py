"""Stack actors that are right until some count or id outgrows the room that they have for it."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from anfcheck.oracle.stack import model
from anfcheck.oracle.stack.actor import Firing, Held, Kind, StackActor, Stacks, Wait
from anfcheck.oracle.stack.layout import Layout, initialise
from anfcheck.oracle.stack.linked import LinkedStack
from anfcheck.oracle.stack.model import (
    Event,
    FreeRequest,
    PartialMessage,
    Retain,
    StackRequest,
    StackResult,
    Value,
    WeightUpdate,
)
from anfcheck.strategies.stack.operations import STACK

from ...variant import fault
from .altering import RightFiring, altered, retained, with_id
from .declare import Init, wrong


@wrong("depth-in-8-bits", "STK-8", "fires-exactly-when-ready", needs_size=True)
class DepthInEightBits(StackActor):
    """The required depth is kept in one byte."""

    def required_depth(self, held: Held) -> int:
        return super().required_depth(held) % 256


@wrong("groups-in-one-word", "STK-9", "fires-exactly-when-ready", needs_size=True)
class GroupsInOneWord(StackActor):
    """The control groups that are ready are the bits of one 64-bit word, so a later group is never waited for."""

    def stacked_wait(self, kind: Kind, stacks: Stacks[object], expected: int, held: Held) -> Wait | None:
        if kind == "stacked controls":
            stacks, expected = tuple(stack for stack in stacks if stack[0] < 64), min(expected, 64)
        return super().stacked_wait(kind, stacks, expected, held)


@wrong("direct-controls-in-8-bits", "STK-9", "fires-exactly-when-ready", needs_size=True)
class DirectControlsInEightBits(StackActor):
    """Direct controls are counted in one byte."""

    def direct_wait(self, kind: Kind, has: int, expected: int) -> Wait | None:
        return super().direct_wait(kind, has % 256 if kind == "direct controls" else has, expected)


@wrong("sixteen-senders", "STK-6", "fires-exactly-when-ready", needs_size=True)
class SixteenSenders(Init):
    """A control group has room for 16 senders. The controls of any other are taken for direct ones."""

    def layout(self, config: model.StackConfig) -> Layout:
        return replace(initialise(config), control_groups=tuple(senders[:16] for senders in config.control_groups))


@wrong("thirty-two-weights", "STK-12", "reads-weights-and-constants", needs_size=True)
class ThirtyTwoWeights(LinkedStack):
    """Only the first 32 weights are read again at each firing."""

    def react(self, message: model.Message | model.WeightUpdate) -> model.Reaction:
        if isinstance(message, model.WeightUpdate) and message.slot not in list(self.actor.weights)[:32]:
            return model.Reaction()
        return super().react(message)


@wrong("free-list-of-64", "STK-13", "frees-what-it-consumed", needs_size=True)
class FreeListOfSixtyFour(StackActor):
    """A partial's tensors are gathered in an array of 64, and the rest are never released."""

    def free_request(self, held: Held) -> tuple[model.Tensor, ...]:
        return tuple(tensor for _, value in held.uppermost for tensor in list(model.tensors(value))[:64])


@wrong("retains-64-levels", "STK-11", "retains-what-it-sends", needs_size=True)
class RetainsSixtyFourLevels(LinkedStack):
    """The walk that retains a partial's tensors stops after 64 levels."""

    def retains(self, sends: list[model.Send]) -> list[model.Retain]:
        def cut(partial: model.Partial, levels: int) -> model.Partial:
            kept = (one if isinstance(one, int) else cut(one, levels - 1) for one in partial.arguments if levels)
            return model.Partial(partial.function, tuple(kept))

        return super().retains(
            [replace(one, partial=cut(one.partial, 64)) if isinstance(one, model.SendPartial) else one for one in sends]
        )


@wrong("data-arrows-in-8-bits", "STK-15", "sends-in-link-order", needs_size=True)
class DataArrowsInEightBits(LinkedStack):
    """The number of data arrows is kept in one byte."""

    def __init__(self, config: model.StackConfig, layout: Layout) -> None:
        super().__init__(replace(config, data_arrows=config.data_arrows[: len(config.data_arrows) % 256]), layout)


@wrong("branch-id-in-16-bits", "STK-12", "forwards-branch-id", needs_size=True)
class BranchIdInSixteenBits(StackActor):
    """Branch ids are pushed as 16-bit numbers."""

    def store(self, held: Held, message: model.Message) -> Held:
        if isinstance(message, model.BranchMessage):
            message = replace(message, id=message.id % 2**16)
        return super().store(held, message)


@wrong("step-key-in-32-bits", "STK-16", "fires-exactly-when-ready", needs_size=True)
class StepKeyInThirtyTwoBits(LinkedStack):
    """What a step holds is looked up by the low 32 bits of its id. Sends have the whole id."""

    step = 0

    def react(self, message: model.Message | model.WeightUpdate) -> model.Reaction:
        if not isinstance(message, model.WeightUpdate):
            self.step, message = message.step, replace(message, step=message.step % 2**32)
        return super().react(message)

    def fire(self, firing: Firing, step: model.StepId) -> tuple[model.Event, ...]:
        return super().fire(firing, self.step)


@wrong("sixteen-steps", "STK-16", "fires-exactly-when-ready", needs_size=True)
class SixteenSteps(LinkedStack):
    """There is room for 16 steps. One more takes the place of the oldest."""

    def react(self, message: model.Message | model.WeightUpdate) -> model.Reaction:
        reaction = super().react(message)
        self.held = dict(list(self.held.items())[-16:])
        return reaction


@wrong("init-checks-64-slots", "STK-3", "init-checks-configuration", needs_size=True)
class InitChecksSixtyFourSlots(Init):
    """Init looks for a slot without a type among the first 64 only."""

    def layout(self, config: model.StackConfig) -> Layout:
        later: list[model.SlotType] = ["tensor" if one == "untyped" else one for one in config.slots[64:]]
        return initialise(replace(config, slots=(*config.slots[:64], *later)))


@fault(
    "stack-long-partial-not-copied",
    STACK,
    rules=("STK-5",),
    caught_by=("stack.copies-partials",),
    blind=True,
    needs_size=True,
)
def long_partial_not_copied(request: StackRequest) -> StackResult:
    """A partial's copy holds 8 arguments inline. A longer list stays shared with the sender."""
    result, messages = STACK.reference(request), list(request.messages)
    for position, (message, reaction) in enumerate(zip(request.messages, result.reactions, strict=False)):
        stored = not reaction.events
        if stored and isinstance(message, PartialMessage) and message.then_cleared and message.partial.arguments[8:]:
            messages[position] = replace(message, partial=replace(message.partial, arguments=()))
    misread = replace(request, messages=tuple(messages))
    return result if misread == request else STACK.reference(misread)


@fault(
    "stack-retain-walks-twelve-levels",
    STACK,
    rules=("STK-11",),
    caught_by=("stack.retains-what-it-sends",),
    blind=True,
    needs_size=True,
)
def retain_walks_twelve_levels(request: StackRequest) -> StackResult:
    """The walk that retains a partial's tensors has room for 12 levels, and skips whatever is nested deeper."""

    def walk(value: Value, room: int = 12) -> Iterator[int]:
        if isinstance(value, int):
            yield value
        elif room:
            yield from (tensor for argument in value.arguments for tensor in walk(argument, room - 1))

    return altered(request, lambda firing: retained(firing.events, walk))


@fault(
    "stack-sixteen-step-tables",
    STACK,
    rules=("STK-16",),
    caught_by=("stack.fires-exactly-when-ready",),
    blind=True,
    needs_size=True,
)
def sixteen_step_tables(request: StackRequest) -> StackResult:
    """Steps are given 16 tables in turn, so the 17th step shares the lists and stacks of the first."""
    steps = list(dict.fromkeys(each.step for each in request.messages if not isinstance(each, WeightUpdate)))
    table = {step: steps[position % 16] for position, step in enumerate(steps)}
    messages = (
        each if isinstance(each, WeightUpdate) else replace(each, step=table[each.step]) for each in request.messages
    )
    result = STACK.reference(replace(request, messages=tuple(messages)))
    reactions = []
    for message, reaction in zip(request.messages, result.reactions, strict=False):
        step = 0 if isinstance(message, WeightUpdate) else message.step
        events = (
            each if isinstance(each, Retain | FreeRequest) else replace(each, step=step) for each in reaction.events
        )
        reactions.append(replace(reaction, events=tuple(events)))
    return replace(result, reactions=tuple(reactions))


@fault(
    "stack-branch-ids-in-a-ring",
    STACK,
    rules=("STK-12", "STK-14"),
    caught_by=("stack.forwards-branch-id",),
    blind=True,
    needs_size=True,
)
def branch_ids_in_a_ring(request: StackRequest) -> StackResult:
    """Branch ids are kept in a ring of 64. The depth is right, but the 65th id overwrites the first."""

    def alter(firing: RightFiring) -> tuple[Event, ...]:
        if not firing.ids:
            return firing.events
        cell = (len(firing.ids) - 1) % 64
        return with_id(firing.events, next(id for position, id in reversed(firing.pushed) if position % 64 == cell))

    return altered(request, alter)


@fault(
    "stack-eight-senders-in-a-group",
    STACK,
    rules=("STK-6",),
    caught_by=("stack.reordering-changes-nothing",),
    blind=True,
    needs_size=True,
)
def eight_senders_in_a_group(request: StackRequest) -> StackResult:
    """A control group maps 8 senders. A control from a later one is taken to be direct."""
    groups = tuple(group[:8] for group in request.config.control_groups)
    return STACK.reference(replace(request, config=replace(request.config, control_groups=groups)))


@fault(
    "stack-fan-out-in-four-bits",
    STACK,
    rules=("STK-11",),
    caught_by=("stack.retains-what-it-sends",),
    blind=True,
    needs_size=True,
)
def fan_out_in_four_bits(request: StackRequest) -> StackResult:
    """The number of data arrows from a slot saturates at 15, so a tensor with more is retained too seldom."""
    fan_out = Counter(arrow.from_slot for arrow in request.config.data_arrows)

    def alter(firing: RightFiring) -> tuple[Event, ...]:
        events = list(firing.events)
        for slot, value in (firing.stacked | firing.direct).items():
            for _ in range(15, fan_out[slot]):
                if isinstance(value, int) and Retain(value) in events:
                    events.remove(Retain(value))
        return tuple(events)

    return altered(request, alter)
