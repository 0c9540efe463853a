"""Runtimes that count references or free memory wrongly (RUN-7, RUN-8). Only a trace shows it."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from anfcheck.oracle.programs.values import elements_of
from anfcheck.oracle.runtime.actors import Actor, Call, Entrance, Exit, Kernels, Stack, State, Switch, as_tensor
from anfcheck.oracle.runtime.delivery import AnyMessage, Send
from anfcheck.oracle.runtime.memory import Memory
from anfcheck.oracle.runtime.model import Event, Freed, RunRequest, RunResult
from anfcheck.oracle.runtime.run import following
from anfcheck.oracle.stack.actor import Firing
from anfcheck.oracle.stack.model import ControlMessage, Partial, Tensor, tensors
from anfcheck.strategies.runtime.operations import RUN_PROGRAM

from ...variant import fault
from .harness import FaultyExecution, using, wrong


@wrong("nested-partial-not-retained", "REF-2", "memory-safe")
class NestedPartialNotRetained(Call):
    """A call retains its tensor arguments, but not the tensors bound in a partial that is an argument."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        sends = super().act(state, firing)
        for argument in self.gather(firing).arguments:
            if isinstance(argument, Partial):
                state.memory.release(tensors(argument))
        return sends


@wrong("repeated-result-retained-once", "REF-2", "memory-safe")
class RepeatedResultRetainedOnce(Exit):
    """An Exit retains a tensor once, although it returns it in two slots."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        sends = super().act(state, firing)
        results = [result for result in self.arguments(firing) if not isinstance(result, Partial)]
        state.memory.release(result for slot, result in enumerate(results) if result in results[:slot])
        return sends


@wrong("stack-releases-first", "RUN-7 REF-4", "memory-safe", blind=True)
class StackReleasesFirst(Stack):
    """A Stack releases its inputs before it retains what it sends."""

    def fire(self, state: State, firing: Firing) -> list[Send]:
        state.memory.release(firing.frees)
        return self.act(state, firing)


@wrong("repeated-entry-freed-twice", "RUN-7", "memory-safe", blind=True)
class RepeatedEntryFreedTwice(Memory):
    """A free request lowers all counts and then frees each entry at 0, so a tensor listed twice is freed twice."""

    def release(self, tensors: Iterable[Tensor]) -> None:
        listed = [tensor for tensor in tensors if tensor >= 0]
        super().release(listed)
        self.trace += [Freed(each) for at, each in enumerate(listed) if each in listed[:at] and each not in self.counts]


@wrong("memory-returned-one-release-early", "RUN-7", "memory-safe", blind=True)
class MemoryReturnedOneReleaseEarly(Memory):
    """A tensor's memory is given back when its count falls to 1. Nothing overwrites it, so the values stay right."""

    def __init__(self, pinned: Mapping[Tensor, int], trace: list[Event]) -> None:
        super().__init__(pinned, trace)
        self.returned: set[Tensor] = set()

    def free_if_unused(self, tensor: Tensor) -> None:
        if self.counts[tensor] <= 1 and tensor not in self.returned:
            self.returned.add(tensor)
            self.trace.append(Freed(tensor))


@wrong("constants-are-freed", "RUN-7", "memory-safe", blind=True)
class ConstantsAreFreed(Memory):
    """A constant that was sent as a message is freed by its receiver."""

    def release(self, tensors: Iterable[Tensor]) -> None:
        listed = list(tensors)
        super().release(listed)
        self.trace += [Freed(tensor) for tensor in listed if tensor < 0]


@fault(
    "runtime-exit-outruns-its-frees",
    RUN_PROGRAM,
    rules=("ACT-7", "REF-3"),
    caught_by=("runtime.memory-safe", "runtime.no-leak"),
    upstream="079ef73fe0",
)
def exit_outruns_its_frees(request: RunRequest) -> RunResult:
    """An Exit does not wait for the memory manager, so its next firing can rewrite a pending free list."""
    lists: dict[int, tuple[Tensor, ...]] = {}

    class Manager(Actor):
        def receive(self, state: State, message: AnyMessage) -> list[Send]:
            assert isinstance(message, ControlMessage)
            state.memory.release(lists[message.sender])
            return []

    class NotWaiting(Exit):
        def fire(self, state: State, firing: Firing) -> list[Send]:
            lists[self.id] = firing.frees
            return [(manager.id, ControlMessage(self.id)), *self.act(state, firing)]

    network = using(NotWaiting)(request.program, request.delivery)
    manager = network.add(Manager, "memory manager")
    manager.initialise()
    return FaultyExecution(network).steps(request, following(request.schedule))


@wrong("unused-output-not-freed", "REF-5", "no-leak")
class UnusedOutputNotFreed(Kernels):
    """A group does not free a result that nothing reads."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        outputs = {}
        values = [state.memory.read(tensor) for argument in self.arguments(firing) for tensor in tensors(argument)]
        for slot, kernel in enumerate(self.kernels):
            values.append(self.compute(state, kernel, [values[arg] for arg in kernel.args]))
            if not any(len(self.slots) + slot in each.args for each in self.kernels) or self.is_sent(slot):
                outputs[slot] = state.memory.allocate(values[-1])
        return self.send(state, self.arrows, outputs)

    def is_sent(self, slot: int) -> bool:
        return any(from_slot == slot for from_slot, _, _ in self.arrows.data)


@wrong("unchosen-not-released", "RUN-8 ACT-9 REF-3", "no-leak", blind=True)
class SwitchReleasesOnlyItsChoice(Switch):
    """A Switch releases its index and the chosen candidate, but not the others."""

    def fire(self, state: State, firing: Firing) -> list[Send]:
        index, *candidates = self.arguments(firing)
        chosen = candidates[elements_of(state.memory.contents[as_tensor(index)])[0]]
        return super().fire(state, replace(firing, frees=(*tensors(index), *tensors(chosen))))


@wrong("entrance-leaks-nested-partials", "RUN-8", "no-leak", blind=True)
class EntranceLeaksNestedPartials(Entrance):
    """An Entrance releases the tensors of a partial argument, but not those of a partial inside it."""

    def fire(self, state: State, firing: Firing) -> list[Send]:
        parts = [value.arguments if isinstance(value, Partial) else (value,) for value in firing.slots.values()]
        frees = tuple(each for part in parts for each in part if isinstance(each, Tensor))
        return super().fire(state, replace(firing, frees=frees))
