"""Rewrites that put a fresh value where a buffer may be shared. They keep the results as they are."""

from msgspec.structs import replace

from ....oracle.programs.model import ROOT, Tensor
from ....oracle.programs.structured import Block, Instruction, StructuredRequest, Value
from ...reduce import replaced
from ..editing import captured, ids
from . import avoiding
from .rewriting import Change, Code, Rewriting


def operand(position: int) -> Change:
    def change(rewriting: Rewriting, instruction: Instruction) -> Code:
        code: Code = []
        (copy,) = rewriting.fresh(code, [instruction.args[position]])
        return [*code, replace(instruction, args=replaced(instruction.args, position, copy))]

    return change


def operands(rewriting: Rewriting, instruction: Instruction) -> Code:
    code: Code = []
    args = rewriting.fresh(code, instruction.args)
    return [*code, replace(instruction, args=args)]


def results(rewriting: Rewriting, instruction: Instruction) -> Code:
    """The copies take over the ids of the results."""
    made = tuple(each if each.type == "bool" else rewriting.new(each.type) for each in instruction.results)
    copies = (
        Instruction("add", (new.id, rewriting.zero(old.type)), (old,))
        for old, new in zip(instruction.results, made, strict=True)
        if old != new
    )
    return [replace(instruction, results=made), *copies]


def given_by_blocks(rewriting: Rewriting, instruction: Instruction) -> Code:
    return [replace(instruction, blocks=tuple(_giving_copies(rewriting, block) for block in instruction.blocks))]


def root_results(request: StructuredRequest) -> StructuredRequest:
    rewriting = Rewriting(request, (), operands)
    return rewriting.finished([_giving_copies(rewriting, request.functions[ROOT]), *request.functions[1:]])


def root_inputs(request: StructuredRequest) -> StructuredRequest:
    rewriting, root = Rewriting(request, (), operands), request.functions[ROOT]
    code: Code = []
    gives = rewriting.copy(code, root, rewriting.fresh(code, ids(root.parameters)))
    return rewriting.finished([Block(root.parameters, tuple(code), gives), *request.functions[1:]])


def _giving_copies(rewriting: Rewriting, block: Block) -> Block:
    code = list(block.instructions)
    copies = rewriting.fresh(code, block.results)
    return Block(block.parameters, tuple(code), copies)


def captures(rewriting: Rewriting, instruction: Instruction) -> Code:
    """Only tensors are copied, so that a loop's bounds stay plain to see."""

    def copying(block: Block) -> Block:
        outside = [Value(id, type_) for id in captured(block) if isinstance(type_ := rewriting.type_of(id), Tensor)]
        if not outside:
            return block
        code: Code = []
        given = (*ids(block.parameters), *rewriting.fresh(code, ids(outside)))
        gives = rewriting.copy(code, replace(block, parameters=(*block.parameters, *outside)), given)
        return Block(block.parameters, tuple(code), gives)

    return [replace(instruction, blocks=tuple(map(copying, instruction.blocks)))]


def tensor_constant(rewriting: Rewriting, constant: Instruction) -> Code:
    """It becomes an input; or in a function that is called, a computed value."""
    if not isinstance(constant.results[0].type, Tensor):
        return [constant]
    return (avoiding.instruction if rewriting.number == ROOT else results)(rewriting, constant)


def scalar_constant(rewriting: Rewriting, constant: Instruction) -> Code:
    """It is computed from an input."""
    (result,) = constant.results
    if result.type == "bool":
        return [Instruction("equal" if constant.elements[0] else "less", (rewriting.zero("int"),) * 2, (result,))]
    return [constant] if isinstance(result.type, Tensor) else results(rewriting, constant)
