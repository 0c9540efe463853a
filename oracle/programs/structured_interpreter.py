"""What a program with blocks means (PRG-15, PRG-16, PRG-18 to PRG-21)."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import reduce
from itertools import count
from operator import add

from ..data import Invalid
from .interpreter import BUDGET, Answer, OutOfBudget
from .kernels import kernel
from .model import ROOT, dtype_of, size_of
from .structured import Block, Id, Instruction, StructuredRequest, ValueType
from .values import Array, Content, Float, arguments, elements_of, flattened, shaped

Values = dict[Id, Content]
"""Those of one activation of a function, whichever of its blocks defined them."""

Running = Generator["Running", list[Content], list[Content]]
"""A block or an instruction under way. It yields each block that it wants run, and is sent that block's results. So
a deep recursion of the program is none of Python."""


class Interpreter:
    """Runs a well-typed request."""

    def __init__(self, request: StructuredRequest, budget: int = BUDGET) -> None:
        self.request = request
        self.budget = self.remaining = budget // len(request.steps)
        self.weights: list[Content] = []

    def answers(self) -> list[Answer]:
        """RUN-4: each step starts with the weights that the one before left."""
        answers: list[Answer] = []
        for inputs in self.request.steps:
            answers.append(self.step(inputs, answers[-1].weights if answers else self.request.weights))
        return answers

    def step(self, inputs: Sequence[int], weights: Sequence[int]) -> Answer:
        root, numbers = self.request.functions[ROOT], count() if self.request.gradients else None
        given = _contents([parameter.type for parameter in root.parameters], inputs, numbers)
        self.weights = _contents(self.request.types_of_weights, weights, numbers)
        self.remaining = self.budget
        results = _finished(self.block(root, given, {}))
        gradients = _gradients(results, next(numbers)) if numbers else ()
        return Answer(flattened(results), flattened(self.weights), gradients)

    def block(self, block: Block, given: Sequence[Content], values: Values) -> Running:
        self.spend(1)
        values.update(zip((parameter.id for parameter in block.parameters), given, strict=True))
        for instruction in block.instructions:  # PRG-7: every one, in order.
            operands = [values[arg] for arg in instruction.args]
            if instruction.blocks or instruction.op == "call":
                results = yield from self.control(instruction, operands, values)
            else:
                results = [self.compute(instruction, operands)]
            for result, content in zip(instruction.results, results, strict=True):
                self.spend(len(elements_of(content)))
                values[result.id] = content
        return [values[result] for result in block.results]

    def compute(self, instruction: Instruction, operands: list[Content]) -> Content:
        match instruction.op:
            case "constant":
                return _contents([instruction.results[0].type], instruction.elements)[0]
            case "load":
                return self.weights[instruction.value]
            case "assign":
                self.weights[instruction.value] = operands[0]
                return operands[0]
        return kernel(instruction, operands)

    def control(self, instruction: Instruction, operands: list[Content], values: Values) -> Running:
        """PRG-16."""
        match instruction.op, instruction.blocks, operands:
            case "call", [], _:
                return (yield self.block(self.request.functions[instruction.value], operands, {}))
            case "if", [then, otherwise], [condition]:
                return (yield self.block(then if condition else otherwise, [], values))
            case "case", arms, [int(index)]:
                if not -len(arms) <= index < len(arms):
                    raise Invalid(f"a case of {len(arms)} blocks gets the index {index}")
                return (yield self.block(arms[index], [], values))
            case "while", [test, body], carried:
                while (yield self.block(test, carried, values))[0]:
                    carried = yield self.block(body, carried, values)
                return carried
            case "scan", [body], _:  # PRG-19
                kept, (direction,) = instruction.value, instruction.dims
                carried, outputs = operands[:kept], []
                for rows in list(zip(*map(_rows, operands[kept:]), strict=True))[::direction]:
                    results = yield self.block(body, [*carried, *rows], values)
                    carried = results[:kept]
                    outputs.append(results[kept:])
                return [*carried, *map(_stacked, zip(*outputs[::direction], strict=True))]
        raise Invalid(f"there is no op {instruction.op}")

    def spend(self, amount: int) -> None:
        """PRG-9."""
        self.remaining -= amount
        if self.remaining < 0:
            raise OutOfBudget(f"the program does not end within {self.budget:,} computed elements")


def _finished(running: Running) -> list[Content]:
    stack: list[Running] = [running]
    results: list[Content] | None = None
    while stack:
        try:
            stack.append(next(stack[-1]) if results is None else stack[-1].send(results))
            results = None
        except StopIteration as ended:
            stack.pop()
            results = ended.value
    return results or []


def _contents(
    types: Sequence[ValueType], elements: Iterable[int], numbers: Iterator[int] | None = None
) -> list[Content]:
    """Values of these types. If gradients are wanted, each float element takes the next of the numbers."""
    dtypes = [dtype_of(type_) for type_ in types for _ in range(size_of(type_))]
    typed = [
        Float.given(element, next(numbers) if numbers else None) if dtype == "float" else element
        for dtype, element in zip(dtypes, elements, strict=True)
    ]
    return arguments(types, typed)


def _gradients(results: Sequence[Content], wanted: int) -> tuple[int, ...]:
    """PRG-20: the slopes of the sum of all float elements of the results."""
    total = reduce(add, (each for result in results for each in elements_of(result) if isinstance(each, Float)))
    return tuple(total.slopes.get(number, 0) for number in range(wanted))


def _rows(tensor: Content) -> list[Content]:
    assert isinstance(tensor, Array)
    size = len(tensor.elements) // tensor.shape[0]
    return [shaped(tensor.shape[1:], tensor.elements[at : at + size]) for at in range(0, len(tensor.elements), size)]


def _stacked(rows: Sequence[Content]) -> Array:
    shape = rows[0].shape if isinstance(rows[0], Array) else ()
    return Array((len(rows), *shape), tuple(element for row in rows for element in elements_of(row)))
