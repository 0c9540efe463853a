"""Machines with a stack of frames that compute wrongly, or that rewrite the program wrongly before they run it."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from anfcheck.oracle.data import Refusal
from anfcheck.oracle.programs.interpreter import Closure, interpret
from anfcheck.oracle.programs.kernels import kernel
from anfcheck.oracle.programs.model import Function, Step, wrap
from anfcheck.oracle.runtime.model import RunRequest, RunResult, StepResult
from anfcheck.strategies.runtime.operations import RUN_PROGRAM

from ...legal.runtime_frames import Cell, Machine, run
from ...variant import fault
from ..subclassing import Subclassing

wrong = Subclassing({Machine: (RUN_PROGRAM, lambda machine, request: run(machine(request.program), request))})


class Faulty(Machine):
    """A wrong value can make a run endless. One that takes far longer than the right run is refused."""

    def step(self, inputs: tuple[int, ...]) -> StepResult:
        sizes: list[int] = []
        right = replace(self.program, inputs=inputs, weights=tuple(cell.content for cell in self.weights))
        interpret(right, on_return=lambda activation: sizes.append(len(activation.values)))
        self.allowed = 8 * sum(sizes) + 1_000
        return super().step(inputs)

    def evaluate(self, node: Step, operands: list[Any]) -> Any:
        self.allowed -= 1
        if self.allowed < 0:
            raise Refusal("endless")
        return super().evaluate(node, operands)


def _rewritten(request: RunRequest, change: Callable[[Function], Function]) -> RunResult:
    program = replace(request.program, functions=tuple(map(change, request.program.functions)))
    return run(Faulty(program), request)


@fault("runtime-tail-call-skips-assign", RUN_PROGRAM, rules=("PRG-7",), caught_by=("runtime.right-weights",))
def tail_call_skips_assign(request: RunRequest) -> RunResult:
    """A call whose result is returned becomes a jump, although an assign follows it."""

    def cut(function: Function) -> Function:
        node = function.node(function.output)
        stop = function.output - len(function.parameters) + 1
        return replace(function, nodes=function.nodes[:stop]) if node and node.op == "call" else function

    return _rewritten(request, cut)


@wrong("multiplies-in-doubles", "PRG-5", "right-values")
class MultipliesInDoubles(Faulty):
    """Ints are multiplied as doubles, so a product past 2^53 loses its low bits."""

    def evaluate(self, node: Step, operands: list[Any]) -> Any:
        if node.op == "mul" and all(isinstance(cell.content, int) for cell in operands):
            return self.new(wrap(int(float(self.read(operands[0])) * float(self.read(operands[1])))))
        return super().evaluate(node, operands)


@wrong("one-partial-for-each-node", "PRG-6", "right-values")
class OnePartialForEachNode(Faulty):
    """A partial that is called at once lends the callee its arguments, and the next activation refills them."""

    def run(self, values: list[Any]) -> Any:
        self.lent: dict[int, list[Cell]] = {}
        self.called_at_once = {
            id(callee)
            for function in self.program.functions
            for node in function.nodes
            if node.op == "call" and (callee := function.node(node.args[0])) and callee.op == "partial"
        }
        return super().run(values)

    def evaluate(self, node: Step, operands: list[Any]) -> Any:
        if id(node) not in self.called_at_once or not all(isinstance(each, Cell) for each in operands[1:]):
            return super().evaluate(node, operands)
        cells = self.lent.setdefault(id(node), [Cell(-(2**20), 0) for _ in operands[1:]])
        for cell, content in zip(cells, [each.content for each in operands[1:]], strict=True):
            cell.content = content
        return Closure(operands[0].function, (*operands[0].bound, *cells))


@wrong("update-in-place", "PRG-12", "right-values")
class UpdateInPlace(Faulty):
    """An update writes into its operand, which a caller or a later node may still need."""

    def evaluate(self, node: Step, operands: list[Any]) -> Any:
        if node.op != "update":
            return super().evaluate(node, operands)
        operands[0].content = kernel(node, [self.read(cell) for cell in operands])
        return operands[0]
