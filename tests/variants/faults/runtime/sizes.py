"""Runtimes that are right until some count passes the width of a field or the length of an array."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from anfcheck.oracle.programs.model import Step
from anfcheck.oracle.programs.values import Content
from anfcheck.oracle.runtime.actors import Call, Kernels, Stack, State, Switch, as_tensor
from anfcheck.oracle.runtime.delivery import AnyMessage, Send
from anfcheck.oracle.stack.actor import Firing
from anfcheck.oracle.stack.model import BranchMessage, Partial

from .harness import FaultyExecution, wrong


@wrong("depth-in-8-bits", "RUN-2", "no-deadlock", needs_size=True)
class DepthIn8Bits(Stack):
    """A Stack that stacks values counts its branch ids in 8 bits, and drops any past 255."""

    def receive(self, state: State, message: AnyMessage) -> list[Send]:
        is_full = isinstance(message, BranchMessage) and self.stacked and len(state.held[self.id].branch_ids) == 255
        return [] if is_full else super().receive(state, message)


@wrong("branch-id-in-8-bits", "RUN-5", "returns-once", needs_size=True)
class BranchIdIn8Bits(Call):
    """A call sends the low 8 bits of its branch id, so the 256th site gets the result of no call."""

    def initialise(self) -> None:
        super().initialise()
        self.branch_id %= 256


@wrong("index-in-a-signed-byte", "RUN-1 ACT-9", "right-values", needs_size=True)
class IndexInASignedByte(Switch):
    """A Switch reads its index as one signed byte."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        index = state.memory.contents[as_tensor(firing.slots[0])]
        if isinstance(index, int) and not -128 <= index < 128:
            wrong_one = self.arguments(firing)[1:][(index + 128) % 256 - 128]
            firing = replace(firing, slots=firing.slots | dict.fromkeys(range(1, len(self.slots)), wrong_one))
        return super().act(state, firing)


@wrong("sixty-four-arguments", "RUN-1 ACT-8", "right-values", needs_size=True)
class SixtyFourArguments(Call):
    """A call finds an argument by its position modulo 64."""

    def gather(self, firing: Firing) -> Partial:
        whole = super().gather(firing)
        return Partial(whole.function, tuple(whole.arguments[at % 64] for at in range(len(whole.arguments))))


@wrong("weight-number-in-8-bits", "RUN-1", "right-values", needs_size=True)
class WeightNumberIn8Bits(Kernels):
    """A load or an assign names its weight in 8 bits."""

    def compute(self, state: State, kernel: Step, operands: list[Any]) -> Content:
        is_effect = kernel.op in ("load", "assign")
        return super().compute(state, replace(kernel, value=kernel.value % 256) if is_effect else kernel, operands)


@wrong("operand-in-12-bits", "RUN-1 ACT-11", "right-values", needs_size=True)
class OperandIn12Bits(Kernels):
    """Within a group, a kernel names its operands in 12 bits."""

    def initialise(self) -> None:
        super().initialise()
        self.kernels = [replace(each, args=tuple(arg % 4096 for arg in each.args)) for each in self.kernels]


@wrong("ring-of-64-steps", "RUN-4", "later-steps", needs_size=True)
class RingOf64Steps(FaultyExecution):
    """The weights of each step are kept in a ring of 64, and the 65th step starts with those of the first."""

    started = 0

    def start(self, inputs: Sequence[int]) -> None:
        if self.started % 64 == 0:
            self.state.weights[:] = self.network.program.weights
        self.started += 1
        super().start(inputs)
