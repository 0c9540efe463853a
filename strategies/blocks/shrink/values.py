"""Moves that get a value more cheaply: from an operand, or as an input with the content that it had."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from ....oracle.data import Invalid
from ....oracle.programs.kernels import KERNELS, kernel_type
from ....oracle.programs.model import ROOT, FunctionId, Tensor, dtype_of
from ....oracle.programs.structured import Block, Id, Instruction, Value
from ....oracle.programs.values import flattened
from ...reduce import chunks, spread
from ..editing import Edit, captured, count_uses, ids
from .facts import FEW, Change, Facts, Variant

_BULK = 6
"""Fewer changes than this are tried one by one."""


def without_assigns(facts: Facts) -> Iterator[Variant]:
    assigns = [(function, each) for function, each in facts.instructions if each.op == "assign"]
    return facts.together([_bypassed(function, each, 0, each.args[0]) for function, each in assigns])


def in_bulk(facts: Facts) -> Iterator[Variant]:
    """Many instructions go at once. Those that steer stay, so that the run takes the same way."""
    changes = []
    for function, instruction in facts.instructions:
        for place, result in enumerate(instruction.results if not instruction.blocks else ()):
            if (function, result.id) not in facts.steering and instruction.args:
                changes += [
                    *_bypasses(facts, function, instruction, place, alike=True),
                    *_given(facts, function, instruction, place),
                ][:1]
    return facts.halving(changes, down_to=_BULK)


def one_by_one(facts: Facts) -> Iterator[Variant]:
    changes = []
    for function, instruction in facts.instructions:
        for place in spread(range(len(instruction.results)), 2 * FEW):
            changes += _given(facts, function, instruction, place)
            changes += _bypasses(facts, function, instruction, place, alike=True)
            changes += _bypasses(facts, function, instruction, place, alike=False)
    return facts.singly(changes)


def on_its_own(facts: Facts) -> Iterator[Variant]:
    """The root becomes an inner block or another function, up to some instruction, on the values that it last had."""

    def do(function: FunctionId, start: Sequence[Instruction], edit: Edit) -> None:
        inside = Block((), tuple(start), tuple(each.id for each in start[-1].results if each.type != "bool"))
        outside = [Value(id, facts.types[function][id]) for id in captured(inside)]
        stand_ins = [edit.new(value.type) for value in outside]
        code: list[Instruction] = []
        for value, stand_in in zip(outside, stand_ins, strict=True):
            code += facts.given(edit, ROOT, stand_in, [facts.last(function, value)] * len(facts.request.steps))
        copy = edit.copy(replace(inside, parameters=tuple(outside)), ids(stand_ins))
        edit.with_root(instructions=(*code, *copy.instructions), results=copy.results)

    blocks = [*enumerate(facts.request.functions)][1:]
    blocks += ((function, block) for function, each in facts.instructions for block in each.blocks)
    return facts.singly(
        [
            Change(("on its own", function, each.results[0].id), partial(do, function, block.instructions[:end]))
            for function, block in blocks
            for end, each in enumerate(block.instructions, 1)
            if each.args and (function, each.results[0].id) not in facts.steering
            if any(result.type != "bool" for result in each.results)  # The root gives no bool, and must give something.
        ]
    )


def folded(facts: Facts) -> Iterator[Variant]:
    """A scalar that is computed from constants alone becomes a constant. An input in its place may hide the failure."""

    def do(function: FunctionId, kernel: Instruction, edit: Edit) -> None:
        elements = flattened([facts.last(function, kernel.results[0])])
        edit.put(function, kernel, [Instruction("constant", (), kernel.results, elements=elements)])

    return facts.singly(
        [
            Change(("folded", function, each.results[0].id), partial(do, function, each))
            for function, each in facts.instructions
            if function == ROOT and each.op in KERNELS and each.results[0].type in ("int", "float")
            if all((function, arg) in facts.scalar_constants for arg in each.args)
        ]
    )


def constants_in_place(facts: Facts) -> Iterator[Variant]:
    """A constant scalar that is used once moves to that place, where the notation needs no name for it."""

    def do(function: FunctionId, constant: Instruction, user: Instruction, edit: Edit) -> None:
        moved = replace(constant, results=(edit.new(constant.results[0].type),))
        edit.substitute(function, constant.results, ids(moved.results))
        edit.put_before(function, user, [moved])

    users = {(function, arg): each for function, each in facts.instructions for arg in each.args}
    uses = list(map(count_uses, facts.request.functions))
    return facts.together(
        [
            Change(("in place", name), partial(do, function, each, users[name]))
            for function, each in facts.instructions
            if (name := (function, each.results[0].id)) in facts.scalar_constants
            and name in users
            and uses[function][name[1]] == 1
        ]
    )


def fewer_operands(facts: Facts) -> Iterator[Variant]:
    """A kernel loses those that its type rule does not ask for, such as an offset."""

    def put(function: FunctionId, kernel: Instruction, edit: Edit) -> None:
        edit.put(function, kernel, [kernel])

    changes = []
    for function, kernel in facts.instructions:
        for gone in chunks(len(kernel.args), FEW) if kernel.op in KERNELS else ():
            fewer = replace(kernel, args=kernel.args[: gone.start] + kernel.args[gone.stop :])
            with suppress(Invalid):
                kernel_type(fewer, [facts.types[function][arg] for arg in fewer.args])
                name = "operands", function, kernel.results[0].id, len(kernel.args), gone
                changes.append(Change(name, partial(put, function, fewer)))
    return facts.singly(changes)


def _given(facts: Facts, function: FunctionId, instruction: Instruction, place: int) -> list[Change]:
    """A constant scalar stays, as it reads better than an input. So does a comparison."""
    result = instruction.results[place]
    if result.type == "bool" and instruction.op in ("less", "equal"):
        return []
    if instruction.op == "constant" and not (function == ROOT and isinstance(result.type, Tensor)):
        return []

    def do(edit: Edit) -> None:
        code = facts.given(edit, function, result, facts.contents(function, result))
        edit.put(function, instruction, [*code, instruction] if len(instruction.results) > 1 else code)

    return [Change(("given", function, result.id), do)]


def _bypasses(facts: Facts, function: FunctionId, instruction: Instruction, place: int, alike: bool) -> list[Change]:
    """An operand takes the place of a result: one of the same type, or else one with the same kind of elements."""
    result, types = instruction.results[place], facts.types[function]
    if instruction.op == "while" or (instruction.op == "scan" and place < instruction.value):
        return [_uncarried(function, instruction, place)] if alike else []
    operands = [] if instruction.op in ("if", "case") else list(dict.fromkeys(instruction.args))
    operands = [arg for arg in operands if (function, arg) not in facts.scalar_constants]
    same = [arg for arg in operands if types[arg] == result.type]
    others = [arg for arg in operands if arg not in same and dtype_of(types[arg]) == dtype_of(result.type)]
    return [_bypassed(function, instruction, place, arg) for arg in spread(same if alike else others, 2)]


def _bypassed(function: FunctionId, instruction: Instruction, place: int, operand: Id) -> Change:
    def do(edit: Edit) -> None:
        edit.substitute(function, [instruction.results[place]], [operand])
        if len(instruction.results) == 1:
            edit.put(function, instruction, [])

    return Change(("bypass", function, instruction.results[place].id, instruction.args.index(operand)), do)


def _uncarried(function: FunctionId, loop: Instruction, place: int) -> Change:
    """A carried value keeps its first content, so the loop need not carry it."""
    values: list[Value] = [loop.results[place], *(block.parameters[place] for block in loop.blocks)]
    return Change(
        ("uncarry", function, values[0].id),
        lambda edit: edit.substitute(function, values, [loop.args[place]] * len(values)),
    )
