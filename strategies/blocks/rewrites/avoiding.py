"""Rewrites that do without some construct. They may change the results."""

from msgspec.structs import replace

from ....oracle.programs.model import ROOT, shape_of
from ....oracle.programs.structured import Block, Id, Instruction, StructuredRequest
from ..shrink.retyping import of_ints, retyped
from .rewriting import Code, Rewriting


def guarded(rewriting: Rewriting, loop: Instruction) -> Code:
    inner = replace(loop, results=tuple(rewriting.new(result.type) for result in loop.results))
    return _if_it_goes_on(rewriting, loop, Block((), (inner,), tuple(result.id for result in inner.results)))


def loop(rewriting: Rewriting, loop: Instruction) -> Code:
    """At most one round is made."""
    code: Code = []
    results = rewriting.copy(code, loop.blocks[1], loop.args)
    return _if_it_goes_on(rewriting, loop, Block((), tuple(code), results))


def _if_it_goes_on(rewriting: Rewriting, loop: Instruction, then: Block) -> Code:
    code: Code = []
    goes_on = rewriting.copy(code, loop.blocks[0], loop.args)
    return [*code, Instruction("if", goes_on, loop.results, blocks=(then, Block((), (), loop.args)))]


def negative_index(rewriting: Rewriting, case: Instruction) -> Code:
    code: Code = []
    index = rewriting.kernel(code, "mod", case.args, len(case.blocks))
    return [*code, replace(case, args=(index,))]


def reverse(rewriting: Rewriting, scan: Instruction) -> Code:
    return [replace(scan, dims=(1,))]


def instruction(rewriting: Rewriting, instruction: Instruction) -> Code:
    """Its result is given, with the first content that it had."""
    (result,), facts = instruction.results, rewriting.facts
    return facts.given(rewriting.edit, rewriting.number, result, facts.contents(rewriting.number, result))


def assign(rewriting: Rewriting, assign: Instruction) -> Code:
    rewriting.edit.substitute(rewriting.number, assign.results, assign.args)
    return []


def inner_assign(rewriting: Rewriting, instruction: Instruction) -> Code:
    at_the_top = (each.results for each in rewriting.facts.request.functions[ROOT].instructions)
    return (
        [instruction]
        if rewriting.number == ROOT and instruction.results in at_the_top
        else assign(rewriting, instruction)
    )


def choice(rewriting: Rewriting, choice: Instruction) -> Code:
    arms = rewriting.facts.arms_taken[rewriting.number, choice.results[0].id]
    if len(arms) > 1:
        return [choice]
    rewriting.edit.substitute(rewriting.number, choice.results, choice.blocks[arms[0]].results)
    return list(choice.blocks[arms[0]].instructions)


def call(rewriting: Rewriting, call: Instruction) -> Code:
    """The calls within the callee stay."""
    if call.value in rewriting.recursive:
        return [call]
    code: Code = []
    results = rewriting.copy(code, rewriting.facts.request.functions[call.value], call.args)
    rewriting.edit.substitute(rewriting.number, call.results, results)
    return code


def scan(rewriting: Rewriting, scan: Instruction) -> Code:
    code: Code = []

    def row_of(tensor: Id, row: int) -> Id:
        part = rewriting.kernel(code, "slice", [tensor], 0, (row, row + 1))
        return rewriting.kernel(code, "reshape", [part], dims=shape_of(rewriting.type_of(tensor))[1:])

    def as_row(value: Id) -> Id:
        return rewriting.kernel(code, "reshape", [value], dims=(1, *shape_of(rewriting.type_of(value))))

    carried, tensors, (direction,) = scan.args[: scan.value], scan.args[scan.value :], scan.dims
    outputs = []
    for row in range(shape_of(rewriting.type_of(tensors[0]))[0])[::direction]:
        if rewriting.room <= 0:
            return [scan]
        results = rewriting.copy(code, scan.blocks[0], [*carried, *(row_of(tensor, row) for tensor in tensors)])
        carried = results[: scan.value]
        outputs.append(list(map(as_row, results[scan.value :])))
    stacked = [rewriting.kernel(code, "concat", rows) for rows in zip(*outputs[::direction], strict=True)]
    rewriting.edit.substitute(rewriting.number, scan.results, [*carried, *stacked])
    return code


def floats(request: StructuredRequest) -> StructuredRequest:
    return request if request.gradients else retyped(request, of_ints)
