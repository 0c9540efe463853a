"""Legal runtimes: one with no actors and no trace, and a network that is wired, scheduled and freed otherwise."""

from collections.abc import Iterable

from msgspec.structs import replace

from anfcheck.oracle.programs.interpreter import interpret
from anfcheck.oracle.programs.model import FunctionId
from anfcheck.oracle.runtime.delivery import Chooser
from anfcheck.oracle.runtime.flat import FlatFunction, Node, Operand
from anfcheck.oracle.runtime.linker import Network
from anfcheck.oracle.runtime.memory import Memory
from anfcheck.oracle.runtime.model import RunRequest, RunResult, StepResult
from anfcheck.oracle.runtime.run import Execution, following
from anfcheck.oracle.stack.model import Tensor
from anfcheck.strategies.operation import Support
from anfcheck.strategies.programs.features import ALL_FEATURES
from anfcheck.strategies.runtime.operations import RUN_PROGRAM

from ..variant import legal


@legal("runtime-values-only", RUN_PROGRAM, Support(("steps", *ALL_FEATURES)))
def values_only(request: RunRequest) -> RunResult:
    """A plain interpreter. It takes no schedule and gives no trace."""
    program, steps = request.program, []
    for inputs in request.steps:
        answer = interpret(replace(program, inputs=inputs))
        program = replace(program, weights=answer.weights)
        steps.append(StepResult(answer.values, answer.weights))
    return RunResult(tuple(steps))


class Rewired(Network):
    """Each kernel is an actor. Whatever has no effect is put off until it is needed, and left out if it never is."""

    def link_function(self, number: FunctionId, function: FlatFunction) -> None:
        function = self.functions[number]  # As it was before its kernels were grouped.
        makers: dict[Operand, Node] = {wire: node for node in function.nodes for wire in node.outputs}
        roots = [node.outputs[0] for node in function.nodes if node.kind == "call" or node.has_effects]
        order: dict[Node, None] = {}
        pending = [makers[operand] for operand in reversed((*roots, *function.results)) if operand in makers]
        while pending:
            missing = [makers[each] for each in pending[-1].inputs if each in makers and makers[each] not in order]
            if missing:
                pending += missing
            else:
                order.setdefault(pending.pop())
        super().link_function(number, replace(function, nodes=tuple(order)))


class LazyMemory(Memory):
    """Free requests are served in batches, the newest first."""

    requests: tuple[Tensor, ...] = ()

    def release(self, tensors: Iterable[Tensor]) -> None:
        self.requests += tuple(tensors)
        if len(self.requests) > 20:
            self.serve()

    def serve(self) -> None:
        super().release(reversed(self.requests))
        self.requests = ()


class LazyExecution(Execution):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.memory = self.state.memory = LazyMemory(network.pinned, self.state.trace)

    def settle(self, choose: Chooser) -> None:
        super().settle(lambda moves: len(moves) - 1 - choose(moves))
        self.memory.serve()


@legal("runtime-rewired", RUN_PROGRAM)
def rewired(request: RunRequest) -> RunResult:
    """One actor for each kernel, in another order; a Frame at every call; late frees; moves numbered backwards."""
    network = Rewired(request.program, "pairwise")
    network.delivery = request.delivery
    return LazyExecution(network).steps(request, following(request.schedule))
