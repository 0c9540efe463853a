"""Runtimes whose first step is right, and a later one wrong (RUN-4)."""

from collections.abc import Sequence

from anfcheck.oracle.runtime.actors import Entrance, State
from anfcheck.oracle.runtime.delivery import AnyMessage, Send
from anfcheck.oracle.runtime.linker import OUTSIDE
from anfcheck.oracle.runtime.model import RunRequest, RunResult
from anfcheck.strategies.runtime.operations import RUN_PROGRAM

from ...variant import fault
from .harness import FaultyExecution, run, using, wrong


@fault(
    "runtime-entrance-stays-closed",
    RUN_PROGRAM,
    rules=("ACT-6", "RUN-4"),
    caught_by=("runtime.later-steps",),
    upstream="312b26080b",
)
def entrance_stays_closed(request: RunRequest) -> RunResult:
    """A function's Entrance that has fired is not opened again for the next step."""
    fired: set[int] = set()
    closed: set[int] = set()

    class Closing(Entrance):
        def receive(self, state: State, message: AnyMessage) -> list[Send]:
            if getattr(message, "branch_id", OUTSIDE) != OUTSIDE:
                fired.add(self.id)
            return [] if self.id in closed else super().receive(state, message)

    class Steps(FaultyExecution):
        def start(self, inputs: Sequence[int]) -> None:
            closed.update(fired)
            super().start(inputs)

    return run(request, using(Closing), Steps)


@wrong("weights-uploaded-each-step", "RUN-4", "later-steps", blind=True)
class WeightsUploadedEachStep(FaultyExecution):
    """Each step starts with the weights of the request."""

    def start(self, inputs: Sequence[int]) -> None:
        self.state.weights[:] = self.network.program.weights
        super().start(inputs)


@wrong("third-step-reads-stale-inputs", "RUN-4", "later-steps", blind=True)
class ThirdStepReadsStaleInputs(FaultyExecution):
    """Inputs are double-buffered, and a buffer is filled only once: the third step gets those of the first."""

    given: tuple[Sequence[int], ...] = ()

    def start(self, inputs: Sequence[int]) -> None:
        self.given += (inputs,)
        super().start(self.given[(len(self.given) - 1) % 2])


@wrong("later-inputs-retained-twice", "RUN-4 RUN-8", "no-leak", blind=True)
class LaterInputsRetainedTwice(FaultyExecution):
    """From the second step on, the inputs are retained once too often."""

    is_first = True

    def start(self, inputs: Sequence[int]) -> None:
        first_input = self.state.memory.allocated
        super().start(inputs)
        if not self.is_first:
            self.state.memory.retain(range(first_input, self.state.memory.allocated))
        self.is_first = False
