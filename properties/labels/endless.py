"""Tell code that never ends from code that is only slow."""

from collections.abc import Sequence

from ...oracle.labels.code import Assign, Cell, Instruction, Kernel, LabelSwitch, StackPop, StackPush
from ...oracle.labels.machine import Machine

MAX_LAPS = 12


def find_endless_lap(machine: Machine, budget: int) -> list[int] | None:
    """Run for up to this many steps. Returns the positions of a lap that the machine is proved to repeat for ever.

    A lap returns to where it began, and pops nothing that was pushed before it. It repeats if none of its switches
    depends on a cell that changes from lap to lap.
    """
    lap: list[int] = []
    cells, height, laps = dict(machine.cells), len(machine.stack), 0
    for _ in range(budget):
        if machine.ended:
            return None
        lap.append(machine.counter)
        machine.step()
        if len(machine.stack) < height or laps == MAX_LAPS:
            lap, cells, height, laps = [], dict(machine.cells), len(machine.stack), 0
        elif machine.counter == lap[0]:
            laps += 1
            changed = {cell for cell, value in machine.cells.items() if cells.get(cell) != value}
            if _repeats([machine.code.instructions[position] for position in lap], changed):
                return lap
    return None


def _repeats(lap: Sequence[Instruction], changing: set[Cell]) -> bool:
    """`changing` grows until, after a lap, no other cell depends on it."""
    while True:
        unsteady = set(changing)
        pushed: list[bool] = []
        for instruction in lap:
            match instruction:
                case LabelSwitch(index) if index in unsteady:
                    return False
                case StackPush(source):
                    pushed.append(source in unsteady)
                case StackPop(destination):
                    (unsteady.add if pushed.pop() else unsteady.discard)(destination)
                case Assign(destination, source):
                    (unsteady.add if source in unsteady else unsteady.discard)(destination)
                case Kernel(result, _, args):
                    (unsteady.discard if unsteady.isdisjoint(args) else unsteady.add)(result)
        if unsteady <= changing:
            return True
        changing = changing | unsteady
