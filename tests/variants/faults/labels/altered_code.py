"""Wrong lowerings, each written as a change to the reference's code."""

from itertools import groupby, pairwise

from msgspec.structs import replace

from anfcheck.oracle.labels.code import (
    Assign,
    Code,
    Instruction,
    Kernel,
    LabelGoto,
    LabelSet,
    LabelSwitch,
    LowerRequest,
    StackPop,
    StackPush,
)
from anfcheck.strategies.labels.operations import LOWER

from ...variant import fault


def return_indexes(code: Code) -> set[str]:
    """The cells that are set to a constant right before a goto, and that a switch reads."""
    pairs = pairwise(code.instructions)
    stored = {each.result for each, then in pairs if isinstance(each, Kernel) and isinstance(then, LabelGoto)}
    return stored & {each.index for each in code.instructions if isinstance(each, LabelSwitch)}


@fault(
    "labels-goto-offset-in-thirteen-bits",
    LOWER,
    rules=("LBL-38", "LBL-47"),
    caught_by=("labels.computes-the-answer",),
    blind=True,
    needs_size=True,
)
def goto_offset_in_thirteen_bits(request: LowerRequest) -> Code:
    """A goto holds a signed 13-bit distance. One that spans more than 4,096 instructions lands somewhere else."""
    code = LOWER.reference(request)
    instructions = list(code.instructions)
    positions = {each.id: position for position, each in enumerate(instructions) if isinstance(each, LabelSet)}
    landings: dict[int, int] = {}
    for position, each in enumerate(instructions):
        if isinstance(each, LabelGoto) and not -4096 <= (distance := positions[each.id] - position) < 4096:
            landing = (position + (distance + 4096) % 8192 - 4096) % len(instructions)
            instructions[position] = replace(each, id=landings.setdefault(landing, code.label_count + len(landings)))
    for landing in sorted(landings, reverse=True):
        instructions.insert(landing, LabelSet(landings[landing]))
    return replace(code, instructions=tuple(instructions), label_count=code.label_count + len(landings))


@fault(
    "labels-return-index-in-four-bits",
    LOWER,
    rules=("LBL-47",),
    caught_by=("labels.computes-the-answer",),
    blind=True,
    needs_size=True,
)
def return_index_in_four_bits(request: LowerRequest) -> Code:
    """The return index has four bits, so a function's 17th call site is returned to as its first."""
    code = LOWER.reference(request)
    cells = return_indexes(code)
    instructions = (replace(each, value=each.value % 16) if isinstance(each, Kernel) and each.result in cells else each
                    for each in code.instructions)  # fmt: skip
    return replace(code, instructions=tuple(instructions))


@fault(
    "labels-saves-thirty-two-cells",
    LOWER,
    rules=("LBL-47",),
    caught_by=("labels.computes-the-answer",),
    blind=True,
    needs_size=True,
)
def saves_thirty_two_cells(request: LowerRequest) -> Code:
    """A recursive site saves its return index and the cells of a 32-bit mask. Later cells are not saved."""
    code = LOWER.reference(request)
    indexes = return_indexes(code)
    instructions: list[Instruction] = []
    for _, group in groupby(code.instructions, type):
        run = list(group)
        for position, each in enumerate(run):
            match each:
                case StackPush(source=cell) if position >= 32 and cell not in indexes:
                    continue
                case StackPop(destination=cell) if len(run) - position > 32 and cell not in indexes:
                    continue
            instructions.append(each)
    return replace(code, instructions=tuple(instructions))


@fault(
    "labels-layer-index-normalised-in-place",
    LOWER,
    rules=("LBL-47",),
    caught_by=("labels.computes-the-answer",),
    blind=True,
)
def layer_index_normalised_in_place(request: LowerRequest) -> Code:
    """A switch_layer's negative index is made positive in its own cell, which a branch or a later node then reads."""
    code = LOWER.reference(request)
    instructions: list[Instruction] = list(code.instructions[:1])
    for before, each in pairwise(code.instructions):
        match before, each:
            case Kernel(op="mod", result=result, args=(source,)), LabelSwitch(index=index) if result == index:
                instructions.append(Assign(source, index))
        instructions.append(each)
    return replace(code, instructions=tuple(instructions))


@fault(
    "labels-load-repeated-after-recursion",
    LOWER,
    rules=("LBL-47", "PRG-7"),
    caught_by=("labels.computes-the-answer",),
    blind=True,
)
def load_repeated_after_recursion(request: LowerRequest) -> Code:
    """A loaded value is restored after a recursive call by loading it again, though the callee may have assigned it."""
    code = LOWER.reference(request)
    loads = {each.destination: each for each in code.instructions
             if isinstance(each, Assign) and each.source in code.weights}  # fmt: skip
    instructions: list[Instruction] = []
    for each in code.instructions:
        instructions.append(each)
        if isinstance(each, StackPop) and each.destination in loads:
            instructions.append(loads[each.destination])
    return replace(code, instructions=tuple(instructions))
