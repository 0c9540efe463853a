"""The label machine (LBL-32 to LBL-38)."""

from collections.abc import Sequence

from ..programs.interpreter import Answer
from ..programs.kernels import arithmetic
from ..programs.model import wrap
from .code import Assign, Cell, Code, Kernel, LabelGoto, LabelId, LabelSet, LabelSwitch, StackPop, StackPush, targets

ARITY = {"constant": 0, "mod": 1, "add": 2, "sub": 2, "mul": 2, "less": 2, "equal": 2, "select": 3}


class Trap(Exception):
    """The code cannot be loaded, or has done something that has no meaning."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def load(code: Code) -> dict[LabelId, int]:
    """LBL-37, LBL-38. Returns the position of each label."""
    positions: dict[LabelId, int] = {}
    for position, instruction in enumerate(code.instructions):
        match instruction:
            case Kernel(_, op, args, value):
                if len(args) != ARITY[op] or wrap(value) != value or (op == "mod" and value <= 0):
                    raise Trap("bad-kernel", f"instruction {position} is {op} with {len(args)} args and value {value}")
            case LabelSet(id) if not 0 <= id < code.label_count:
                raise Trap("id-beyond-count", f"instruction {position} sets {id}; the count is {code.label_count}")
            case LabelSet(id):
                if positions.setdefault(id, position) != position:
                    raise Trap("duplicate-id", f"instructions {positions[id]} and {position} both set the label {id}")
            case LabelSwitch(_, ()):
                raise Trap("empty-list", f"instruction {position} is a switch with an empty list")
    for position, instruction in enumerate(code.instructions):
        for id in targets(instruction):
            if id not in positions:
                raise Trap("unknown-target", f"instruction {position} jumps to {id}, which no LabelSet has")
    return positions


class Machine:
    """LBL-32: a program counter, cells and one stack. There are no frames."""

    def __init__(self, code: Code, inputs: Sequence[int], weights: Sequence[int]) -> None:
        if (len(code.inputs), len(code.weights)) != (len(inputs), len(weights)):
            cells = f"{len(code.inputs)} input and {len(code.weights)} weight cells"
            raise Trap("wrong-interface", f"{cells}, for {len(inputs)} inputs and {len(weights)} weights")
        self.code = code
        self.positions = load(code)
        self.counter = 0
        self.cells = dict(zip((*code.inputs, *code.weights), (*inputs, *weights), strict=True))
        self.stack: list[int] = []
        self.steps = 0

    @property
    def ended(self) -> bool:
        return self.counter == len(self.code.instructions)

    def run(self, budget: int) -> None:
        """Execute until the end, or for this many more steps."""
        for _ in range(budget):
            if self.ended:
                return
            self.step()

    def step(self) -> None:
        instruction = self.code.instructions[self.counter]
        following = self.counter + 1
        if type(instruction) is Kernel:  # LBL-33
            self.cells[instruction.result] = self.compute(instruction)
        elif type(instruction) is Assign:  # LBL-33
            self.cells[instruction.destination] = self.read(instruction.source)
        elif type(instruction) is LabelGoto:  # LBL-34
            following = self.positions[instruction.id]
        elif type(instruction) is LabelSwitch:  # LBL-35
            index, entries = self.read(instruction.index), len(instruction.ids)
            if not 0 <= index < entries:
                raise Trap("index-out-of-range", f"instruction {self.counter} picks entry {index} of {entries}")
            following = self.positions[instruction.ids[index]]
        elif type(instruction) is StackPush:  # LBL-36
            self.stack.append(self.read(instruction.source))
        elif type(instruction) is StackPop:  # LBL-36
            if not self.stack:
                raise Trap("empty-stack", f"instruction {self.counter} pops from an empty stack")
            self.cells[instruction.destination] = self.stack.pop()
        self.counter = following
        self.steps += 1

    def compute(self, kernel: Kernel) -> int:
        if kernel.op == "constant":
            return kernel.value
        operands = [self.read(arg) for arg in kernel.args]
        if kernel.op == "select":
            return operands[1] if operands[0] else operands[2]
        return arithmetic(kernel.op, operands, kernel.value)

    def read(self, cell: Cell) -> int:
        if cell not in self.cells:
            reader = "the answer" if self.ended else f"instruction {self.counter}"
            raise Trap("unwritten-cell", f"{reader} reads the cell {cell!r}, which nothing has written")
        return self.cells[cell]

    def answer(self) -> Answer:
        return Answer(tuple(map(self.read, self.code.outputs)), tuple(map(self.read, self.code.weights)))


def execute(code: Code, inputs: Sequence[int], weights: Sequence[int], budget: int) -> Answer:
    """LBL-38, LBL-47: a whole run, which must end, and with an empty stack."""
    machine = Machine(code, inputs, weights)
    machine.run(budget)
    if not machine.ended:
        raise Trap("out-of-steps", f"the code has not ended after {budget:,} steps")
    if machine.stack:
        raise Trap("stack-not-empty", f"{len(machine.stack)} values are left on the stack")
    return machine.answer()
