"""The actors (ACT-4 to ACT-11), and how a firing changes reference counts (REF-2 to REF-5).

An actor is fixed once it is linked. All that changes in a run is in `State`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..programs import kernels
from ..programs.model import Step
from ..programs.values import Content, elements_of
from ..stack.actor import Firing, Held, StackActor, StepFailure
from ..stack.layout import Layout
from ..stack.model import (
    ActorId,
    BranchId,
    BranchMessage,
    ControlMessage,
    DataMessage,
    Partial,
    PartialMessage,
    Slot,
    Tensor,
    Value,
    tensors,
)
from .delivery import AnyMessage, CallMessage, Send
from .memory import Memory
from .model import Called, Event, Popped, Pushed, Returned

Slots = Mapping[Slot, Value]


@dataclass
class State:
    memory: Memory
    weights: list[int]
    trace: list[Event]
    held: list[Held] = field(default_factory=list)
    """What each actor holds in the current step (STK-16)."""
    values: tuple[int, ...] | None = None
    """The step's result, once it is there."""


class Arrows:
    """Each list is in link order. A data or partial arrow is (from slot, receiver, to slot)."""

    def __init__(self) -> None:
        self.branch: list[ActorId] = []
        self.data: list[tuple[Slot, ActorId, Slot]] = []
        self.control: list[ActorId] = []
        self.partial: list[tuple[Slot, ActorId, Slot]] = []

    def receivers(self) -> list[ActorId]:
        """Those that cannot fire without what these arrows bring."""
        return [*self.control, *(receiver for _, receiver, _ in (*self.data, *self.partial))]


class Actor:
    """ACT-4: a stack actor with only direct inputs. The linker fills in its slots, its controls and its arrows."""

    inputs: StackActor

    def __init__(self, id: ActorId, name: str) -> None:
        self.id, self.name = id, name
        self.slots: list[bool | None] = []
        """For each slot, whether a partial arrives for it, or None if it holds a constant."""
        self.constants: list[tuple[Slot, Value]] = []
        self.controls = 0
        self.stacked = 0
        """How many of the slots, the lowest, are stacked."""
        self.arrows = Arrows()

    def layout(self) -> Layout:
        stacked, direct = self.slots[: self.stacked], self.slots[self.stacked :]
        return Layout(
            slots=len(self.slots),
            direct_data=direct.count(False),
            direct_controls=self.controls,
            direct_partials=direct.count(True),
            stacked_data=stacked.count(False),
            stacked_partials=stacked.count(True),
            boundary=self.stacked,
            constants=tuple(self.constants),
        )

    def initialise(self) -> None:
        self.inputs = StackActor(self.layout())

    def receive(self, state: State, message: AnyMessage) -> list[Send]:
        assert not isinstance(message, CallMessage)
        state.held[self.id], firing = self.inputs.receive(state.held[self.id], message)
        return self.fire(state, firing) if isinstance(firing, Firing) else []

    def fire(self, state: State, firing: Firing) -> list[Send]:
        """REF-4: retain, then release. The messages leave after both (STK-11)."""
        sends = self.act(state, firing)
        state.memory.release(firing.frees)
        return sends

    def act(self, state: State, firing: Firing) -> list[Send]:
        return self.send(state, self.arrows, firing.slots, firing.branch_id)

    def send(self, state: State, arrows: Arrows, outputs: Slots, branch_id: BranchId | None = None) -> list[Send]:
        """STK-15, with a retain for each tensor that leaves (REF-2)."""
        sends: list[Send] = []
        for receiver in arrows.branch:
            sends.append((receiver, BranchMessage(as_branch_id(branch_id))))
        for slot, receiver, to_slot in arrows.data:
            tensor = as_tensor(outputs[slot])
            state.memory.retain([tensor])
            sends.append((receiver, DataMessage(to_slot, tensor)))
        for receiver in arrows.control:
            sends.append((receiver, ControlMessage(self.id)))
        for slot, receiver, to_slot in arrows.partial:
            state.memory.retain(tensors(outputs[slot]))
            sends.append((receiver, PartialMessage(to_slot, as_partial(outputs[slot]))))
        return sends

    def arguments(self, firing: Firing) -> list[Value]:
        return [firing.slots[slot] for slot in range(len(self.slots))]


class Entrance(Actor):
    """ACT-5. The reference wiring needs no gate (LNK-11), so no call ever waits here."""

    def receive(self, state: State, message: AnyMessage) -> list[Send]:
        assert isinstance(message, CallMessage)
        if len(message.arguments) != len(self.slots):
            raise StepFailure(f"{self.name} takes {len(self.slots)} arguments, and got {len(message.arguments)}")
        frees = tuple(tensor for argument in message.arguments for tensor in tensors(argument))
        return self.fire(state, Firing(dict(enumerate(message.arguments)), message.branch_id, frees))


class Exit(Actor):
    """ACT-7. The branch id says which site the results go to (RUN-5)."""

    sites: Mapping[BranchId, tuple[str, Arrows]]
    """The name and the arrows of each call site."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        site, arrows = self.sites[as_branch_id(firing.branch_id)]
        state.trace.append(Returned(site))
        return self.send(state, self.arrows, firing.slots) + self.send(state, arrows, firing.slots)


class Gather(Actor):
    """ACT-8, for a partial node."""

    def gather(self, firing: Firing) -> Partial:
        first, *arguments = self.arguments(firing)
        partial = as_partial(first)
        return Partial(partial.function, (*partial.arguments, *arguments))

    def act(self, state: State, firing: Firing) -> list[Send]:
        return self.send(state, self.arrows, {0: self.gather(firing)})


class Call(Gather):
    """ACT-8, for a call node."""

    branch_id: BranchId
    entrances: Sequence[Entrance]
    """Each function's."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        partial = self.gather(firing)
        state.memory.retain(tensors(partial))
        state.trace.append(Called(self.name))
        call = self.entrances[partial.function].id, CallMessage(self.branch_id, partial.arguments)
        return [call, *self.send(state, self.arrows, {})]


class Switch(Actor):
    """ACT-9."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        selector, *candidates = self.arguments(firing)
        [index] = elements_of(state.memory.read(as_tensor(selector)))
        if not -len(candidates) <= index < len(candidates):  # ACT-Q11
            raise StepFailure(f"{self.name} has {len(candidates)} candidates, and got the index {index}")
        return self.send(state, self.arrows, {0: candidates[index]})


class Kernels(Actor):
    """ACT-10 and ACT-11: a group of kernels with its Exit. Each result leaves in a fresh tensor."""

    kernels: Sequence[Step]

    def act(self, state: State, firing: Firing) -> list[Send]:
        values = [state.memory.read(as_tensor(argument)) for argument in self.arguments(firing)]
        outputs: dict[Slot, Tensor] = {}
        for slot, kernel in enumerate(self.kernels):
            values.append(self.compute(state, kernel, [values[arg] for arg in kernel.args]))
            outputs[slot] = state.memory.allocate(values[-1])
        sends = self.send(state, self.arrows, outputs)
        for tensor in outputs.values():  # REF-5
            state.memory.free_if_unused(tensor)
        return sends

    def compute(self, state: State, kernel: Step, operands: list[Any]) -> Content:
        """A load makes a copy, so that a later assign does not change it (LNK-18)."""
        if kernel.op == "assign":
            state.weights[kernel.value] = operands[0]
        if kernel.op in ("load", "assign"):
            return state.weights[kernel.value]
        return kernels.kernel(kernel, operands)


class Stack(Actor):
    """The stack actor of STK-1. All that it adds to the base actor is the trace (RUN-6)."""

    def receive(self, state: State, message: AnyMessage) -> list[Send]:
        if isinstance(message, BranchMessage):
            state.trace.append(Pushed(self.name, message.id, "branch id"))
        elif isinstance(message, (DataMessage, PartialMessage)) and message.slot < self.stacked:
            value = message.tensor if isinstance(message, DataMessage) else message.partial
            state.trace.append(Pushed(self.name, _entry(value), f"slot {message.slot}"))
        return super().receive(state, message)

    def act(self, state: State, firing: Firing) -> list[Send]:
        if firing.branch_id is not None:
            state.trace.append(Popped(self.name, firing.branch_id, "branch id"))
        for slot in range(self.stacked):
            state.trace.append(Popped(self.name, _entry(firing.slots[slot]), f"slot {slot}"))
        return super().act(state, firing)


class Frame(Actor):
    """LNK-15. Its own slots are what its Stack stacks. A message for a higher slot is a result, and passes through."""

    stack: ActorId

    def receive(self, state: State, message: AnyMessage) -> list[Send]:
        if isinstance(message, (DataMessage, PartialMessage)) and message.slot >= len(self.slots):
            return [(self.stack, message)]
        return super().receive(state, message)


class Output(Actor):
    """Where branch id 0 leads: the outside caller, who reads the result and lets go of it."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        results = [state.memory.read(as_tensor(argument)) for argument in self.arguments(firing)]
        state.values = tuple(element for result in results for element in elements_of(result))
        return []


def _entry(value: Value | None) -> int:
    return value.function if isinstance(value, Partial) else value or 0


def as_tensor(value: Value) -> Tensor:
    if isinstance(value, Partial):
        raise StepFailure("a slot holds a partial where a tensor is needed")
    return value


def as_partial(value: Value) -> Partial:
    if not isinstance(value, Partial):
        raise StepFailure("a slot holds a tensor where a partial is needed")
    return value


def as_branch_id(branch_id: BranchId | None) -> BranchId:
    if branch_id is None:  # ACT-Q6
        raise StepFailure("an actor needs a branch id, and holds none")
    return branch_id
