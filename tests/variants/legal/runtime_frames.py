"""A legal runtime that shares nothing with the actor network, and still has a trace."""

from dataclasses import dataclass
from typing import Any

from anfcheck.oracle.programs.interpreter import Closure, computed
from anfcheck.oracle.programs.kernels import kernel
from anfcheck.oracle.programs.model import ROOT, FunctionId, Program, Step
from anfcheck.oracle.programs.values import arguments, elements_of
from anfcheck.oracle.runtime import model
from anfcheck.strategies.runtime.operations import RUN_PROGRAM

from ..variant import legal


@dataclass
class Cell:
    address: int
    content: Any


class Machine:
    """One stack of frames. Tensors lie in an arena, which is emptied after each step but for weights and results."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.weights = [Cell(-1 - number, value) for number, value in enumerate(program.weights)]
        self.arena: set[int] = set()
        self.trace: list[model.Event] = []

    def step(self, inputs: tuple[int, ...]) -> model.StepResult:
        self.trace, self.next_address = [], 0
        results = _cells(self.run(list(map(self.new, arguments(self.program.functions[ROOT].parameters, inputs)))))
        weights, given = ({cell.address for cell in cells} & self.arena for cells in (self.weights, results))
        self.trace += (
            model.Kept(address) if address in weights | given else model.Freed(address)
            for address in sorted(self.arena)
        )
        self.arena = weights  # The caller frees the results, so their addresses come up again.
        values, final = (
            tuple(each for cell in cells for each in elements_of(cell.content)) for cells in (results, self.weights)
        )
        return model.StepResult(values, final, trace=tuple(self.trace), left=())

    def run(self, values: list[Any]) -> Any:
        number = ROOT
        frames: list[tuple[FunctionId, list[Any]]] = []
        while True:
            function = self.program.functions[number]
            position = len(values) - len(function.parameters)
            if position == len(function.nodes):
                result = values[function.output]
                if not frames:
                    return result
                number, values = frames.pop()
                self.trace += model.Popped("frames", number), model.Returned(f"{number}:{len(values)}")
                values.append(result)
                continue
            node = function.nodes[position]
            operands = [values[arg] for arg in node.args]
            if node.op != "call":
                values.append(self.evaluate(node, operands))
                continue
            if not (position == len(function.nodes) - 1 and function.output == len(values)):
                frames.append((number, values))
                self.trace += model.Called(f"{number}:{len(values)}"), model.Pushed("frames", number)
            number, values = operands[0].function, [*operands[0].bound, *operands[1:]]

    def evaluate(self, node: Step, operands: list[Any]) -> Any:
        match node.op:
            case "constant" | "boolean" | "tensor":
                return Cell(-(2**20), computed(node, ()))
            case "function":
                return Closure(node.value)
            case "partial":
                return Closure(operands[0].function, (*operands[0].bound, *operands[1:]))
            case "switch":
                return operands[2 - self.read(operands[0])]
            case "switch_layer":
                return operands[1:][self.read(operands[0])]
            case "tuple":
                return tuple(operands)
            case "item":
                return operands[0][node.value]
            case "load":
                return self.weights[node.value]
            case "assign":
                self.weights[node.value] = operands[0]
                return operands[0]
        return self.new(kernel(node, [self.read(cell) for cell in operands]))

    def new(self, content: Any) -> Cell:
        while self.next_address in self.arena:
            self.next_address += 64
        self.arena.add(self.next_address)
        self.trace.append(model.Allocated(self.next_address))
        return Cell(self.next_address, content)

    def read(self, cell: Cell) -> Any:
        self.trace.append(model.Used(cell.address))
        return cell.content


def _cells(value: Any) -> list[Cell]:
    return [cell for item in value for cell in _cells(item)] if isinstance(value, tuple) else [value]


@legal("runtime-tail-calls", RUN_PROGRAM)
def tail_calls(request: model.RunRequest) -> model.RunResult:
    """A machine with one stack of frames, tail calls as jumps, and an arena whose addresses are used again."""
    return run(Machine(request.program), request)


def run(machine: Machine, request: model.RunRequest) -> model.RunResult:
    steps = [machine.step(inputs) for inputs in request.steps]
    return model.RunResult(
        tuple(step if request.trace else model.StepResult(step.values, step.weights) for step in steps)
    )
