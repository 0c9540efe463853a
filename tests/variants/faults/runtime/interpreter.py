"""A small interpreter of programs without tensors, with hooks at calls and returns for a fault to change."""

from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from anfcheck.oracle.programs.kernels import arithmetic
from anfcheck.oracle.programs.model import Program, Step
from anfcheck.oracle.runtime.model import RunRequest, RunResult, Stall, StepResult
from anfcheck.strategies.runtime.operations import RUN_PROGRAM


@dataclass(frozen=True)
class Closure:
    function: int
    bound: tuple[Any, ...] = ()


@dataclass
class Frame:
    function: int
    values: list[Any]
    loaded: dict[int, int] = field(default_factory=dict)
    """For a machine that remembers loads: the value of each weight."""

    @property
    def site(self) -> tuple[int, int]:
        """The node that is evaluated next, or the call that is waited for."""
        return self.function, len(self.values)


class Machine:
    """A right interpreter. A bool is a Python bool, so that a fault can tell it from an int."""

    def __init__(self, program: Program) -> None:
        self.functions, self.weights, self.evaluated = program.functions, list(program.weights), 0

    def run(self, inputs: tuple[int, ...], budget: int) -> tuple[int, ...] | None:
        """One step's values; None if it evaluates more nodes than the budget."""
        stack, self.evaluated = [Frame(0, list(inputs))], 0
        while self.evaluated <= budget:
            frame = stack[-1]
            function = self.functions[frame.function]
            position = len(frame.values) - len(function.parameters)
            if position == len(function.nodes):
                result = stack.pop().values[function.output]
                if not stack:
                    return flattened(result)
                self.resume(stack[-1], frame)
                stack[-1].values.append(result)
                continue
            self.evaluated += 1
            node = function.nodes[position]
            operands = [frame.values[arg] for arg in node.args]
            if node.op != "call":
                frame.values.append(self.evaluate(frame, node, operands))
            elif self.skips(frame):
                frame.values.append(None)
            else:
                stack.append(Frame(operands[0].function, self.enter(frame, [*operands[0].bound, *operands[1:]])))
        return None

    def skips(self, caller: Frame) -> bool:
        return False

    def enter(self, caller: Frame, arguments: list[Any]) -> list[Any]:
        return arguments

    def resume(self, caller: Frame, callee: Frame) -> None:
        """Called on a return, before the caller gets the result."""

    def choose(self, index: int, candidates: list[Closure]) -> Closure:
        return candidates[index % len(candidates)]

    def evaluate(self, frame: Frame, node: Step, operands: list[Any]) -> Any:
        match node.op:
            case "constant":
                return node.value
            case "function":
                return Closure(node.value)
            case "partial":
                return Closure(operands[0].function, (*operands[0].bound, *operands[1:]))
            case "switch":
                return operands[1] if operands[0] else operands[2]
            case "switch_layer":
                return self.choose(operands[0], operands[1:])
            case "tuple":
                return tuple(operands)
            case "item":
                return operands[0][node.value]
            case "load":
                return self.weights[node.value]
            case "assign":
                self.weights[node.value] = operands[0]
                return operands[0]
        result = arithmetic(node.op, operands, node.value)
        return bool(result) if node.op in ("less", "equal") else result


def flattened(value: Any) -> tuple[int, ...]:
    return tuple(leaf for item in value for leaf in flattened(item)) if isinstance(value, tuple) else (value,)


def run_on(machine: type[Machine], request: RunRequest) -> RunResult:
    """The reference's result with the machine's values and weights. A step that goes far astray stalls."""
    result, right, wrong = RUN_PROGRAM.reference(request), Machine(request.program), machine(request.program)
    steps = []
    for inputs, step in zip(request.steps, result.steps, strict=False):
        right.run(inputs, 1_000_000)
        values = wrong.run(inputs, 4 * right.evaluated + 10_000)
        if values is None:
            steps.append(StepResult(stall=Stall()))
            break
        steps.append(replace(step, values=values, weights=tuple(wrong.weights)))
    return replace(result, steps=tuple(steps))
