"""Stack actors that differ from the oracle wherever the rules allow."""

from collections import defaultdict

from msgspec.structs import replace

from anfcheck.oracle.data import Refusal
from anfcheck.oracle.stack import model
from anfcheck.oracle.stack.actor import Firing, Held, StackActor, StepFailure
from anfcheck.oracle.stack.layout import initialise
from anfcheck.oracle.stack.linked import LinkedStack
from anfcheck.strategies.operation import Support
from anfcheck.strategies.stack.operations import STACK

from ..variant import legal


class _WaryActor(StackActor):
    def store(self, held: Held, message: model.Message) -> Held:
        held = super().store(held, message)
        layout = self.layout
        slots = [slot for slot, _ in (*held.direct_data, *held.direct_partials)]
        if len(set(slots)) < len(slots) or max(slots, default=-1) >= layout.slots:
            raise StepFailure("bad direct slot")
        if len(held.direct_controls) > layout.direct_controls:
            raise StepFailure("one control too many")
        stacks = (*held.stacked_data, *held.stacked_partials, *held.stacked_controls)
        if not layout.branch_ids and any(len(entries) > 1 for _, entries in stacks):
            raise StepFailure("two activations without branch ids")
        return held


class _Wary(LinkedStack):
    def __init__(self, config: model.StackConfig) -> None:
        super().__init__(config, initialise(config))
        for arrows, slot_type in ((config.data_arrows, "tensor"), (config.partial_arrows, "function")):
            if any(config.slots[arrow.from_slot : arrow.from_slot + 1] != (slot_type,) for arrow in arrows):
                raise Refusal("init", "an arrow does not suit its slot")
        self.actor = _WaryActor(self.actor.layout, self.actor.weights)

    def fire(self, firing: Firing, step: model.StepId) -> tuple[model.Event, ...]:
        if firing.branch_id is None and self.config.branch_arrows:
            raise StepFailure("no branch id to forward")
        return super().fire(firing, step)


@legal("stack-wary", STACK)
def wary(request: model.StackRequest) -> model.StackResult:
    """Fails a step as soon as it can never fire again, or would send a stale branch id; checks all arrows at Init."""
    return _Wary(request.config).run(request.messages)


class ReversedFrees(StackActor):
    """ACT-Q8: a hash map need not give its slots in rising order."""

    def free_request(self, held: Held) -> tuple[model.Tensor, ...]:
        return super().free_request(
            replace(held, stacked_data=held.stacked_data[::-1], stacked_partials=held.stacked_partials[::-1])
        )


class _Contrary(LinkedStack):
    def __init__(self, config: model.StackConfig) -> None:
        super().__init__(config, initialise(config))
        self.actor = ReversedFrees(self.actor.layout, self.actor.weights)
        self.outgoing_ids: dict[model.StepId, model.BranchId] = {}

    def react(self, message: model.Message | model.WeightUpdate) -> model.Reaction:
        return replace(super().react(message), diagnostics=("got a message",))

    def fire(self, firing: Firing, step: model.StepId) -> tuple[model.Event, ...]:
        self.outgoing_id = self.outgoing_ids.get(step, 0)
        events = super().fire(firing, step)
        self.outgoing_ids[step] = self.outgoing_id
        return events

    def retains(self, sends: list[model.Send]) -> list[model.Retain]:
        pinned = {*self.actor.weights.values(), *(local.tensor for local in self.config.local_tensors)}
        return [retain for retain in reversed(super().retains(sends)) if retain.tensor not in pinned]


@legal("stack-contrary", STACK)
def contrary(request: model.StackRequest) -> model.StackResult:
    """Retains and frees in other orders, never retains a weight, keeps the outgoing id by step, and logs always."""
    return _Contrary(request.config).run(request.messages)


@legal("stack-minimal", STACK, Support(limits={"max_slots": 3, "max_messages": 24}))
def minimal(request: model.StackRequest) -> model.StackResult:
    """Declares no feature, and shares no code with the oracle: data and branch ids only, in one list for each slot."""
    config = request.config
    stacked, direct = range(config.stacked_data), range(config.stacked_data, len(config.slots))
    held: defaultdict[int, list[model.Tensor]] = defaultdict(list)
    ids: list[model.BranchId] = []
    outgoing, reactions = 0, []
    for message in request.messages:
        if isinstance(message, model.BranchMessage):
            ids.append(message.id)
        elif isinstance(message, model.DataMessage) and message.tensor is not None:
            held[message.slot].append(message.tensor)
        events: list[model.Event] = []
        if all(len(held[slot]) == 1 for slot in direct) and all(len(held[slot]) == len(ids) > 0 for slot in stacked):
            values = [held[slot].pop() for slot in range(len(config.slots))]
            outgoing = ids.pop() if ids else outgoing
            events += [model.SendBranch(to, outgoing) for to in config.branch_arrows]
            events += [model.SendData(arrow.to, arrow.to_slot, values[arrow.from_slot]) for arrow in config.data_arrows]
        reactions.append(model.Reaction(tuple(events)))
    return model.StackResult(tuple(reactions))
