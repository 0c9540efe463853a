"""Moves that take control flow away. The run tells which arm or round matters."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from msgspec.structs import replace

from ....oracle.programs.model import FunctionId
from ....oracle.programs.structured import Block, Instruction, Value
from ...reduce import chunks
from ..editing import Edit
from .facts import FEW, Change, Facts, Variant


def as_it_ran(facts: Facts) -> Iterator[Variant]:
    """Each choice that always went one way becomes that arm, and each loop that never made a round goes."""
    changes: list[Change] = []
    for function, instruction in facts.instructions:
        if len(arms := facts.arms_taken.get((function, instruction.results[0].id), [])) == 1:
            changes.append(_arm(function, instruction, arms[0]))
        elif instruction.op == "while" and not facts.times(instruction.blocks[1]):
            changes.append(_skipped(function, instruction))
    return facts.halving(changes, down_to=3) if len(changes) > 2 else facts.together(changes)


def one_by_one(facts: Facts) -> Iterator[Variant]:
    """A choice becomes an arm, a loop no round or one, and a call its function's body."""
    changes: list[Change] = []
    for function, instruction in facts.instructions:
        match instruction.op:
            case "if" | "case":
                taken = facts.arms_taken[function, instruction.results[0].id]
                arms = dict.fromkeys([*taken, *range(len(instruction.blocks))])
                changes += (_arm(function, instruction, arm) for arm in islice(arms, FEW))
            case "while":
                changes += (_skipped(function, instruction), _one_round(facts, function, instruction))
            case "scan":
                changes.append(_one_round(facts, function, instruction))
            case "call":
                changes.append(_inlined(facts, function, instruction))
    return facts.singly(changes)


def plainer(facts: Facts) -> Iterator[Variant]:
    """A `case` loses arms, and a scan goes forwards."""
    changes: list[Change] = []
    for function, instruction in facts.instructions:
        name, count = (function, instruction.results[0].id), len(instruction.blocks)
        if instruction.op == "scan" and instruction.dims == (-1,):
            changes.append(Change(("forwards", name), partial(_put, function, instruction, dims=(1,))))
        for gone in chunks(count, FEW) if instruction.op == "case" else ():
            if kept := [arm for arm in range(count) if arm not in gone]:
                changes.append(Change(("arms", name, count, *kept), partial(_keep, facts, function, instruction, kept)))
    return facts.singly(changes)


def _put(function: FunctionId, instruction: Instruction, edit: Edit, dims: tuple[int, ...]) -> None:
    edit.put(function, instruction, [replace(instruction, dims=dims)])


def _keep(facts: Facts, function: FunctionId, case: Instruction, kept: Sequence[int], edit: Edit) -> None:
    """The index names the first arm that it named, from the same end, or else the last."""
    index = facts.run.last.get((function, case.args[0]), 0)
    assert isinstance(index, int)
    arm = index % len(case.blocks)
    place = (kept.index(arm) if arm in kept else len(kept) - 1) - len(kept) * (index < 0)
    selector = edit.new("int")
    code = facts.given(edit, function, selector, [place] * len(facts.request.steps))
    edit.put(function, case, [*code, replace(case, args=(selector.id,), blocks=tuple(case.blocks[at] for at in kept))])


def _in_place(function: FunctionId, instruction: Instruction, block: Block, edit: Edit) -> None:
    edit.put(function, instruction, block.instructions)
    edit.substitute(function, instruction.results, block.results)


def _arm(function: FunctionId, choice: Instruction, arm: int) -> Change:
    return Change(
        ("arm", function, choice.results[0].id, len(choice.blocks), arm),
        partial(_in_place, function, choice, choice.blocks[arm]),
    )


def _skipped(function: FunctionId, loop: Instruction) -> Change:
    return Change(("skip", function, loop.results[0].id), partial(_in_place, function, loop, Block((), (), loop.args)))


def _one_round(facts: Facts, function: FunctionId, loop: Instruction) -> Change:
    """Its body, on the first carried values. The rows of a scan are given, and its outputs are not stacked."""
    body = loop.blocks[-1]
    carried = len(loop.args) if loop.op == "while" else loop.value

    def do(edit: Edit) -> None:
        edit.substitute(function, body.parameters[:carried], loop.args[:carried])
        rows: Sequence[Value] = body.parameters[carried:]
        code = [each for row in rows for each in facts.given(edit, function, row, facts.contents(function, row))]
        _in_place(function, loop, replace(body, instructions=(*code, *body.instructions)), edit)

    return Change(("once", function, loop.results[0].id), do)


def _inlined(facts: Facts, function: FunctionId, call: Instruction) -> Change:
    def do(edit: Edit) -> None:
        _in_place(function, call, edit.copy(facts.request.functions[call.value], call.args), edit)

    return Change(("inline", function, call.results[0].id), do)
