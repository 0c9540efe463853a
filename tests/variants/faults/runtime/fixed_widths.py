"""Interpreters that are right until a mask, a ring or a set of registers is full."""

from collections import Counter
from typing import Any

from anfcheck.oracle.programs.model import Program
from anfcheck.oracle.runtime.model import RunRequest, RunResult
from anfcheck.strategies.runtime.operations import RUN_PROGRAM

from ...supports import SCALAR_PROGRAMS
from ...variant import fault
from .interpreter import Closure, Frame, Machine, run_on


class RingStacks(Machine):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.depths: Counter[tuple[int, int]] = Counter()
        self.rings: dict[tuple[tuple[int, int], int], list[Any]] = {}

    def enter(self, caller: Frame, arguments: list[Any]) -> list[Any]:
        self.rings[caller.site, self.depths[caller.site] % 128] = caller.values[:]
        self.depths[caller.site] += 1
        return arguments

    def resume(self, caller: Frame, callee: Frame) -> None:
        self.depths[caller.site] -= 1
        caller.values = self.rings[caller.site, self.depths[caller.site] % 128][:]


@fault(
    "runtime-stacks-are-rings",
    RUN_PROGRAM,
    rules=("RUN-1",),
    caught_by=("runtime.right-values",),
    blind=True,
    needs_size=True,
    support=SCALAR_PROGRAMS,
)
def stacks_are_rings(request: RunRequest) -> RunResult:
    """Each call's stack is a ring of 128 entries. The 129th activation that waits there overwrites the first."""
    return run_on(RingStacks, request)


class ShortDirtyMask(Machine):
    def run(self, inputs: tuple[int, ...], budget: int) -> tuple[int, ...] | None:
        before = self.weights[16:]
        values = super().run(inputs, budget)
        self.weights[16:] = before
        return values


@fault(
    "runtime-dirty-weights-in-sixteen-bits",
    RUN_PROGRAM,
    rules=("RUN-1", "RUN-4"),
    caught_by=("runtime.right-weights",),
    blind=True,
    needs_size=True,
    support=SCALAR_PROGRAMS,
)
def dirty_weights_in_sixteen_bits(request: RunRequest) -> RunResult:
    """A 16-bit mask says which weights to write back after a step. Assigns to later weights are lost then."""
    return run_on(ShortDirtyMask, request)


class ShortJumpTable(Machine):
    def choose(self, index: int, candidates: list[Closure]) -> Closure:
        return candidates[index % len(candidates) % 16]


@fault(
    "runtime-layer-index-in-four-bits",
    RUN_PROGRAM,
    rules=("RUN-1", "PRG-6"),
    caught_by=("runtime.right-values",),
    blind=True,
    needs_size=True,
    support=SCALAR_PROGRAMS,
)
def layer_index_in_four_bits(request: RunRequest) -> RunResult:
    """The position that a switch_layer picks is kept in four bits, so the 17th function is taken for the first."""
    return run_on(ShortJumpTable, request)


class ReversedSpill(Machine):
    def enter(self, caller: Frame, arguments: list[Any]) -> list[Any]:
        spilled = [position for position, value in enumerate(arguments) if type(value) is int][12:]
        for position, value in zip(spilled, [arguments[position] for position in reversed(spilled)], strict=True):
            arguments[position] = value
        return arguments


@fault(
    "runtime-spilled-arguments-reversed",
    RUN_PROGRAM,
    rules=("RUN-1", "PRG-6"),
    caught_by=("runtime.right-values",),
    blind=True,
    needs_size=True,
    support=SCALAR_PROGRAMS,
)
def spilled_arguments_reversed(request: RunRequest) -> RunResult:
    """A call passes 12 ints in registers. The rest are pushed, and the callee pops them in the wrong order."""
    return run_on(ReversedSpill, request)


class ShortLiveMask(Machine):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.latest: dict[int, list[Any]] = {}

    def enter(self, caller: Frame, arguments: list[Any]) -> list[Any]:
        self.latest[caller.function] = caller.values
        return arguments

    def resume(self, caller: Frame, callee: Frame) -> None:
        self.latest[callee.function] = callee.values
        caller.values[64:] = self.latest[caller.function][64 : len(caller.values)]


@fault(
    "runtime-live-values-in-one-word",
    RUN_PROGRAM,
    rules=("RUN-1",),
    caught_by=("runtime.right-values",),
    blind=True,
    needs_size=True,
    support=SCALAR_PROGRAMS,
)
def live_values_in_one_word(request: RunRequest) -> RunResult:
    """The values to stack at a call are a 64-bit set. Inner activations overwrite a function's later values."""
    return run_on(ShortLiveMask, request)


class EightInputBuffers(Machine):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.inputs: list[tuple[int, ...]] = []

    def run(self, inputs: tuple[int, ...], budget: int) -> tuple[int, ...] | None:
        self.inputs.append(inputs)
        return super().run(self.inputs[(len(self.inputs) - 1) % 8], budget)


@fault(
    "runtime-input-buffers-not-refilled",
    RUN_PROGRAM,
    rules=("RUN-4",),
    caught_by=("runtime.later-steps",),
    blind=True,
    needs_size=True,
    support=SCALAR_PROGRAMS,
)
def input_buffers_not_refilled(request: RunRequest) -> RunResult:
    """Steps use 8 input buffers in turn, and each is filled only when it is made. The ninth step has stale inputs."""
    return run_on(EightInputBuffers, request)
