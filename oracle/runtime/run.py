"""Running a network: steps, the schedule, and what is left when nothing can move (RUN-1 to RUN-9)."""

from collections.abc import Sequence
from itertools import cycle

from ..data import Refusal
from ..programs import values
from ..programs.model import ROOT
from ..programs.structured import StructuredRequest
from ..programs.structured_interpreter import Interpreter
from ..stack.actor import Held, StepFailure
from ..stack.model import ActorId
from .actors import Actor, State
from .delivery import AnyMessage, CallMessage, Channels, Chooser, Mailboxes, Send
from .linker import OUTSIDE, Network
from .memory import Memory
from .model import Called, Event, Holding, RunRequest, RunResult, Stall, StepResult


def run_program(request: RunRequest) -> RunResult:
    return Execution(Network(request.program, request.delivery)).steps(request, following(request.schedule))


def run_structured(request: StructuredRequest) -> RunResult:
    """RUN-10. It has neither a schedule nor a trace, so the interpreter is all that it needs."""
    return RunResult(
        tuple(
            StepResult(each.values, each.weights, gradients=each.gradients, inputs=inputs, values_at_end=each.values)
            for inputs, each in zip(request.steps, Interpreter(request).answers(), strict=True)
        )
    )


def following(schedule: Sequence[int]) -> Chooser:
    """RUN-3."""
    choices = cycle(schedule or [0])
    return lambda moves: next(choices) % len(moves)


class Execution:
    """A network, with its state and the messages that are on their way."""

    def __init__(self, network: Network) -> None:
        self.network = network
        trace: list[Event] = []
        self.state = State(Memory(network.pinned, trace), list(network.program.weights), trace)
        self.transport = Channels() if network.delivery == "pairwise" else Mailboxes()

    def steps(self, request: RunRequest, choose: Chooser) -> RunResult:
        """RUN-4: the weights stay in the state from one step to the next."""
        results = []
        for inputs in request.steps:
            self.start(inputs)
            try:
                self.settle(choose)
            except StepFailure as failure:
                raise Refusal("step-failed", str(failure)) from None
            results.append(self.result(request.trace))
            if results[-1].stall:
                break
        return RunResult(tuple(results))

    def start(self, inputs: Sequence[int]) -> None:
        """ACT-5: the outside calls the root."""
        state, network = self.state, self.network
        state.held, state.values = [Held()] * len(network.actors), None
        state.trace[:] = [Called(network.sites[OUTSIDE][0])]
        parameters = network.program.functions[ROOT].parameters
        arguments = tuple(map(state.memory.allocate, values.arguments(parameters, inputs)))
        state.memory.retain(arguments)
        self.transport.send(network.output.id, network.entrances[ROOT].id, CallMessage(OUTSIDE, arguments))

    def settle(self, choose: Chooser) -> None:
        """Make moves until there is none."""
        while moves := self.transport.moves:
            self.transport.move(choose(moves) if len(moves) > 1 else 0, self.handle)

    def handle(self, receiver: ActorId, message: AnyMessage) -> list[Send]:
        return self.network.actors[receiver].receive(self.state, message)

    def result(self, with_trace: bool) -> StepResult:
        """RUN-1, or a stall if nothing can move and there is no result (RUN-2)."""
        state = self.state
        trace = tuple(state.trace) if with_trace else ()
        if state.values is None:
            return StepResult(stall=Stall(), trace=trace)
        left = tuple(Holding(actor.name) for actor in self.holders()) if with_trace else None
        return StepResult(state.values, tuple(state.weights), None, trace, left)

    def holders(self) -> list[Actor]:
        """RUN-9: the actors that still hold an input."""
        return [actor for actor in self.network.actors if not self.state.held[actor.id].empty]
