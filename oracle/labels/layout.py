"""From blocks of code with provisional labels to one flat list, by way of the label pass."""

from collections.abc import Sequence
from typing import cast

from ..anf.model import NodeId, Parameter
from .assign import LabelPass
from .code import Instruction, LabelGoto, LabelId, LabelSet, LabelSwitch
from .draft import Draft
from .graphs import LABEL_GOTO, LABEL_SET, LABEL_SWITCH, LABEL_SWITCH_LIST, KernelGraph, LabelRequest


def numbered(blocks: Sequence[Sequence[Instruction]]) -> tuple[list[Instruction], int]:
    """The blocks end to end with the pass's ids, and the label count. The first block is the parent of the others."""
    draft = Draft()
    index = draft.add(Parameter())
    labels = {each.id: draft.op(LABEL_SET) for block in blocks for each in block if isinstance(each, LabelSet)}
    flat: list[Instruction] = []
    ops: dict[int, NodeId] = {}
    graphs: list[KernelGraph] = []
    for block in blocks:
        positions = range(len(flat), len(flat) + len(block))
        flat += block
        for position, instruction in zip(positions, block, strict=True):
            if isinstance(instruction, LabelSet):
                ops[position] = labels[instruction.id]
            elif isinstance(instruction, LabelGoto):
                ops[position] = draft.op(LABEL_GOTO, [labels[instruction.id]])
            elif isinstance(instruction, LabelSwitch):
                ops[position] = draft.op(LABEL_SWITCH, [index, *(labels[id] for id in instruction.ids)])
        order = tuple(ops[position] for position in positions if position in ops)
        graphs.append(KernelGraph(order, children=() if graphs else tuple(range(1, len(blocks)))))

    label_pass = LabelPass(LabelRequest(draft.module(), tuple(graphs), calls=()))
    label_pass.assign_label(0)
    for position, op in ops.items():
        instruction = flat[position]
        if isinstance(instruction, LabelSwitch) and (ids := label_pass.attr(op, LABEL_SWITCH_LIST)):
            flat[position] = LabelSwitch(instruction.index, cast(tuple[LabelId, ...], ids.value))
        elif isinstance(instruction, LabelSet | LabelGoto):
            flat[position] = type(instruction)(label_pass.id_of(op))
    return flat, label_pass.get_label_num(0)


def exclusive(instructions: Sequence[Instruction], count: int) -> tuple[list[Instruction], int]:
    """LBL-61: a list entry whose id has another user gets a fresh id, set right before the original."""
    used = {each.id for each in instructions if isinstance(each, LabelGoto)}
    aliases: dict[LabelId, list[Instruction]] = {}
    renamed = list(instructions)
    for position, instruction in enumerate(instructions):
        if isinstance(instruction, LabelSwitch):
            ids = list(instruction.ids)
            for entry, id in enumerate(instruction.ids):
                if id in used:
                    aliases.setdefault(id, []).append(LabelSet(count))
                    ids[entry] = count
                    count += 1
                used.add(id)
            renamed[position] = LabelSwitch(instruction.index, tuple(ids))
    flat: list[Instruction] = []
    for instruction in renamed:
        if isinstance(instruction, LabelSet):
            flat += aliases.get(instruction.id, ())
        flat.append(instruction)
    return flat, count
