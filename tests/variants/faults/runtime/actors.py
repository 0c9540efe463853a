"""Runtimes in which a Gather, a Switch or a group of kernels computes the wrong thing (ACT-8 to ACT-11)."""

from typing import Any

from msgspec.structs import replace

from anfcheck.oracle.programs.model import Step, wrap
from anfcheck.oracle.programs.values import Content, elements_of
from anfcheck.oracle.runtime.actors import Call, Gather, Kernels, State, Switch, as_partial, as_tensor
from anfcheck.oracle.runtime.delivery import Send
from anfcheck.oracle.runtime.model import RunRequest, RunResult
from anfcheck.oracle.stack.actor import Firing
from anfcheck.oracle.stack.model import Partial
from anfcheck.strategies.runtime.operations import RUN_PROGRAM

from ...variant import fault
from .harness import run, using, wrong


@fault(
    "runtime-gather-extends-shared-partial",
    RUN_PROGRAM,
    rules=("ACT-8",),
    caught_by=("runtime.answers",),
    upstream="344e999c93",
)
def gather_extends_shared_partial(request: RunRequest) -> RunResult:
    """A Gather appends its arguments to the partial that it received, which other receivers share."""
    now: dict[int, tuple[Partial, Partial]] = {}  # By identity. The first is kept so that its id stays its own.

    class Extending(Gather):
        def gather(self, firing: Firing) -> Partial:
            received = firing.slots[0]
            if not self.slots[0] or not isinstance(received, Partial):
                return super().gather(firing)
            _, current = now.get(id(received), (received, received))
            extended = super().gather(replace(firing, slots={**firing.slots, 0: current}))
            now[id(received)] = received, extended
            return extended

    class ExtendingCall(Call, Extending):
        pass

    return run(request, using(Extending, ExtendingCall))


@wrong("second-partial-binds-in-front", "RUN-1", "answers", blind=True)
class SecondPartialBindsInFront(Gather):
    """A partial of a partial puts its arguments before those that are bound already."""

    def gather(self, firing: Firing) -> Partial:
        first, *arguments = self.arguments(firing)
        return Partial(as_partial(first).function, (*arguments, *as_partial(first).arguments))


@wrong("negative-index", "RUN-1 ACT-9", "right-values", blind=True)
class NegativeIndexPicksFirst(Switch):
    """A negative index is clamped to 0."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        if min(elements_of(state.memory.contents[as_tensor(firing.slots[0])])) < 0:
            firing = replace(firing, slots=firing.slots | dict.fromkeys(range(1, len(self.slots)), firing.slots[1]))
        return super().act(state, firing)


@wrong("less-by-subtraction", "RUN-1", "right-values", blind=True)
class LessBySubtraction(Kernels):
    """`less` tests the sign of the difference, which is wrong when that overflows."""

    def compute(self, state: State, kernel: Step, operands: list[Any]) -> Content:
        if kernel.op == "less":
            return int(wrap(operands[0] - operands[1]) < 0)
        return super().compute(state, kernel, operands)


@wrong("group-loads-before-it-assigns", "RUN-1", "right-values", blind=True)
class GroupLoadsBeforeItAssigns(Kernels):
    """A group reads its weights when it starts, so a load misses an assign in the same group."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        self.at_start = list(state.weights)
        return super().act(state, firing)

    def compute(self, state: State, kernel: Step, operands: list[Any]) -> Content:
        return self.at_start[kernel.value] if kernel.op == "load" else super().compute(state, kernel, operands)


@wrong("one-output-buffer", "ACT-11", "right-values")
class OneOutputBuffer(Kernels):
    """A group's results are not moved into fresh tensors, so the next activation overwrites them."""

    made: tuple[int, ...] = ()
    """The first result of each of its latest firings."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        contents, first = state.memory.contents, state.memory.allocated
        sends = super().act(state, firing)
        for earlier in self.made:
            contents.update({earlier + slot: contents[first + slot] for slot in range(len(self.kernels))})
        self.made = (*self.made[-7:], first)
        return sends


@fault("runtime-load-aliases-weight", RUN_PROGRAM, rules=("LNK-18",), caught_by=("runtime.right-values",))
def load_aliases_weight(request: RunRequest) -> RunResult:
    """A load gives the weight's own tensor, not a copy, so a later assign changes a value that was read before it."""
    loaded: dict[int, list[int]] = {}

    class Aliasing(Kernels):
        def compute(self, state: State, kernel: Step, operands: list[Any]) -> Content:
            if kernel.op == "load":
                loaded.setdefault(kernel.value, []).append(state.memory.allocated)
            elif kernel.op == "assign":
                state.memory.contents.update(dict.fromkeys(loaded.get(kernel.value, ()), operands[0]))
            return super().compute(state, kernel, operands)

    return run(request, using(Aliasing))
