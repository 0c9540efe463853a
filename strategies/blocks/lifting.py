"""From blocks to functions: each block becomes a function of the values that it uses."""

from collections.abc import Sequence
from typing import cast

from ...oracle.programs.model import Function, FunctionId, Op, Program, Step, Tensor, Tuple, Type, ValueId
from ...oracle.programs.structured import Block, Id, Instruction, StructuredRequest


def lifted(request: StructuredRequest) -> Program:
    """The program on the inputs of the first step. The request's functions keep their numbers.

    The form with functions has no floats, no scans, and only ints as weights.
    """
    functions = [_UNFINISHED] * len(request.functions)
    for number, block in enumerate(request.functions):
        body = _Body(functions, dict(block.types()), _ids(block), number)
        body.finish(body.packed(body.run(block)), block.results)
    return Program(tuple(functions), request.steps[0], request.weights)


_UNFINISHED = Function((), "int", (), 0)


def _ids(block: Block) -> list[Id]:
    return [parameter.id for parameter in block.parameters]


def _captured(*blocks: Block) -> list[Id]:
    """The values from outside that the blocks use."""
    used = {each for block in blocks for each in block.results}
    for instruction in (each for block in blocks for each in block.walk()):
        used.update(instruction.args, *(inner.results for inner in instruction.blocks))
    return sorted(used.difference(*(block.types() for block in blocks)))


class _Body:
    """One function while it is put together."""

    def __init__(
        self, functions: list[Function], types: dict[Id, Type], given: Sequence[Id], number: FunctionId | None = None
    ) -> None:
        self.functions, self.types, self.given = functions, types, given
        self.values = {id: position for position, id in enumerate(given)}
        self.nodes: list[Step] = []
        self.number = len(functions) if number is None else number
        if number is None:
            functions.append(_UNFINISHED)

    def inner(self, given: Sequence[Id]) -> "_Body":
        return _Body(self.functions, self.types, given)

    def add(self, node: Step) -> ValueId:
        self.nodes.append(node)
        return len(self.given) + len(self.nodes) - 1

    def get(self, ids: Sequence[Id]) -> list[ValueId]:
        return [self.values[id] for id in ids]

    def apply(self, op: Op, function: FunctionId, args: Sequence[ValueId]) -> ValueId:
        return self.add(Step(op, (self.add(Step("function", (), function)), *args)))

    def packed(self, values: Sequence[ValueId]) -> ValueId:
        """Several results travel as one tuple."""
        return values[0] if len(values) == 1 else self.add(Step("tuple", tuple(values)))

    def finish(self, output: ValueId, results: Sequence[Id]) -> None:
        parameters, types = (tuple(self.types[id] for id in ids) for ids in (self.given, results))
        result = types[0] if len(types) == 1 else Tuple(types)
        self.functions[self.number] = Function(parameters, result, tuple(self.nodes), output)

    def run(self, block: Block) -> list[ValueId]:
        for instruction in block.instructions:
            made = self.evaluate(instruction)
            for position, result in enumerate(instruction.results):
                is_packed = len(instruction.results) > 1
                self.values[result.id] = self.add(Step("item", (made,), position)) if is_packed else made
        return self.get(block.results)

    def evaluate(self, instruction: Instruction) -> ValueId:
        args, type_ = tuple(self.get(instruction.args)), instruction.results[0].type
        match instruction.op:
            case "constant" if isinstance(type_, Tensor):
                return self.add(Step("tensor", dims=type_.shape, elements=instruction.elements))
            case "constant":
                return self.add(Step("boolean" if type_ == "bool" else "constant", (), instruction.elements[0]))
            case "select":
                return self.add(Step("switch", args))
            case "call":
                return self.apply("call", instruction.value, args)
            case "if" | "case":
                branches = [self.branch(block) for block in instruction.blocks]
                chosen = self.add(Step("switch" if instruction.op == "if" else "switch_layer", (*args, *branches)))
                return self.add(Step("call", (chosen,)))
            case "while":
                return self.loop(args, *instruction.blocks)
            case op:
                return self.add(Step(cast(Op, op), args, instruction.value, instruction.dims))

    def branch(self, block: Block) -> ValueId:
        inner = self.inner(captured := _captured(block))
        inner.finish(inner.packed(inner.run(block)), block.results)
        return self.apply("partial", inner.number, self.get(captured))

    def loop(self, first: Sequence[ValueId], condition: Block, block: Block) -> ValueId:
        """`header(carried) = header(block(carried)) if condition(carried) else carried`."""
        carried, captured = _ids(block), _captured(condition, block)
        header = self.inner([*_ids(condition), *captured])
        body, after = self.inner([*carried, *captured]), self.inner(carried)
        body.finish(body.apply("call", header.number, [*body.run(block), *body.get(captured)]), carried)
        after.finish(after.packed(after.get(carried)), carried)
        goes_on = header.run(condition)[0]
        again = header.apply("partial", body.number, header.get(header.given))
        done = header.apply("partial", after.number, header.get(_ids(condition)))
        header.finish(header.add(Step("call", (header.add(Step("switch", (goes_on, again, done))),))), carried)
        return self.apply("call", header.number, [*first, *self.get(captured)])
