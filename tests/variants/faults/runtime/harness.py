"""Runs a changed network as a real runtime would: memory is not checked, and a run may go on for ever."""

from collections.abc import Iterable

from msgspec.structs import replace

from anfcheck.oracle.programs.interpreter import interpret
from anfcheck.oracle.runtime.actors import Actor
from anfcheck.oracle.runtime.delivery import AnyMessage, Chooser, Send
from anfcheck.oracle.runtime.linker import AnActor, Network
from anfcheck.oracle.runtime.memory import Memory
from anfcheck.oracle.runtime.model import Freed, RunRequest, RunResult, Stall, StepResult
from anfcheck.oracle.runtime.run import Execution, following
from anfcheck.oracle.stack.model import ActorId, Tensor
from anfcheck.strategies.runtime.operations import RUN_PROGRAM

from ..subclassing import Subclassing
from .stalls import holding, stall


class UncheckedMemory(Memory):
    """A freed tensor keeps its contents, and is freed again whenever its count falls to 0 or below."""

    def count(self, tensor: Tensor) -> int:
        return self.counts.get(tensor, 0)

    def free_if_unused(self, tensor: Tensor) -> None:
        if self.count(tensor) <= 0:
            self.counts.pop(tensor, None)
            self.trace.append(Freed(tensor))


class FaultyExecution(Execution):
    """A wrong counter or return address can make a run endless. Such a step is cut off. Stalls are explained."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.state.memory = UncheckedMemory(network.pinned, self.state.trace)
        calls: list[None] = []
        interpret(network.program, on_call=lambda stack: calls.append(None))
        self.max_firings = 4 * len(calls) + 100
        """How often one actor may fire in a step."""

    def settle(self, choose: Chooser) -> None:
        self.firings = [0] * len(self.network.actors)
        super().settle(choose)

    def handle(self, receiver: ActorId, message: AnyMessage) -> list[Send]:
        sends = super().handle(receiver, message)
        self.firings[receiver] += bool(sends)
        return sends if self.firings[receiver] <= self.max_firings else []

    def result(self, with_trace: bool) -> StepResult:
        if max(self.firings) > self.max_firings:
            return StepResult(stall=Stall("endless"))
        result = super().result(with_trace)
        if result.stall:
            return replace(result, stall=stall(self))
        return replace(result, left=tuple(holding(self, actor) for actor in self.holders())) if result.left else result


def run(request: RunRequest, network: type[Network] = Network, runner: type[Execution] = FaultyExecution) -> RunResult:
    return runner(network(request.program, request.delivery)).steps(request, following(request.schedule))


def using(*changed: type[Actor]) -> type[Network]:
    """The reference wiring, with each of these classes in place of its base class."""

    class Changed(Network):
        def add(self, kind: type[AnActor], name: str) -> AnActor:
            return super().add(replacement(kind, changed), name)

    return Changed


def replacement(kind: type[AnActor], changed: Iterable[type[Actor]]) -> type[AnActor]:
    return next((each for each in changed if issubclass(each, kind) and kind in each.__bases__), kind)


def _with_memory(memory: type[Memory], request: RunRequest) -> RunResult:
    runner = FaultyExecution(Network(request.program, request.delivery))
    runner.state.memory = memory(runner.network.pinned, runner.state.trace)
    return runner.steps(request, following(request.schedule))


wrong = Subclassing(
    {
        Actor: (RUN_PROGRAM, lambda actor, request: run(request, using(actor))),
        Network: (RUN_PROGRAM, lambda network, request: run(request, network)),
        Execution: (RUN_PROGRAM, lambda runner, request: run(request, runner=runner)),
        Memory: (RUN_PROGRAM, _with_memory),
    }
)
