"""From a program with functions to one with blocks, as releases 0.1 and 0.2 sent it.

They stored and showed a case of `run_structured` as functions. A branch or a loop that only one place enters becomes a
block, every other call a `call`, and a tuple its elements.
"""

from collections.abc import Sequence
from itertools import count, islice
from typing import cast

from ...oracle.data import Invalid
from ...oracle.programs.model import ROOT, FunctionId, Program, Signature, Step, Tuple, Type, ValueId, leaves
from ...oracle.programs.sites import Branch, Site
from ...oracle.programs.structured import Block, Id, Instruction, StructuredRequest, Value, ValueType
from ...oracle.runtime.model import RunRequest
from ...strategies.programs.control import Loop, control_of
from ...strategies.programs.features import CONSTANT_OPS, HIGHER_ORDER_FEATURES, needs, value_types

MAX_INLINED = 160
"""How many branches and loop bodies may lie within each other, with what follows a loop counted as one more."""

Leaves = tuple[Id, ...]
"""What stands for one value of the program: one id for each int, bool or tensor in it."""
Code = list[Instruction]


def to_blocks(case: RunRequest) -> StructuredRequest:
    """A valid case, with the functions that its root leads to. Raises `Invalid` if it has no such form."""
    program = case.program
    if case.schedule or case.trace or case.delivery != "mailbox":
        raise Invalid("a structured request has no schedule, no delivery and no trace")
    if higher := [name for name in needs(program) if name in HIGHER_ORDER_FEATURES]:
        raise Invalid(f"the structured form has no functions as values, but here {HIGHER_ORDER_FEATURES[higher[0]]}")
    order = [ROOT]
    functions = tuple(_Writer(program, order).function(number) for number in order)  # A call adds to `order`.
    return StructuredRequest(functions, case.steps, program.weights)


class _Writer:
    """Writes one function of the structured form."""

    def __init__(self, program: Program, order: list[FunctionId]) -> None:
        self.functions, self.types, self.control = program.functions, value_types(program), control_of(program)
        self.order = order
        self.ids = count()
        self.depth = 0

    def function(self, number: FunctionId) -> Block:
        parameters = [self.define(type_) for type_ in self.functions[number].parameters]
        code: Code = []
        results = self.inline(code, number, list(map(_ids, parameters)))
        return Block(tuple(each for part in parameters for each in part), tuple(code), results)

    def define(self, type_: Type) -> tuple[Value, ...]:
        return tuple(Value(next(self.ids), cast(ValueType, leaf)) for leaf in leaves(type_))

    def inline(self, code: Code, number: FunctionId, arguments: Sequence[Leaves]) -> Leaves:
        self.depth += 1
        if self.depth > MAX_INLINED:
            raise Invalid(f"in the structured form, at most {MAX_INLINED} blocks may lie within each other")
        if loop := self.control.loops.get(number):
            results = self.loop(code, number, loop, arguments)
        else:
            results = self.run(code, number, arguments)[self.functions[number].output]
        self.depth -= 1
        return results

    def run(
        self, code: Code, number: FunctionId, arguments: Sequence[Leaves], *, but_last: bool = False
    ) -> list[Leaves]:
        """Write the function's nodes, and give all of its values. A function as a value leaves nothing."""
        values, function = list(arguments), self.functions[number]
        for value, node in islice(function.numbered(), len(function.nodes) - but_last):
            type_ = self.types[number][value]
            if isinstance(type_, Signature):
                values.append(())
            elif node.op == "call":
                found = self.control.graph.sites[number][value]
                assert found
                values.append(self.site(code, found, values, type_))
            elif node.op == "tuple":
                values.append(_joined([values[arg] for arg in node.args]))
            elif node.op == "item":
                earlier = cast(Tuple, self.types[number][node.args[0]]).elements[: node.value]
                start = sum(len(leaves(element)) for element in earlier)
                values.append(values[node.args[0]][start : start + len(leaves(type_))])
            else:
                code.append(_instruction(node, _joined([values[arg] for arg in node.args]), self.define(type_)))
                values.append(_ids(code[-1].results))
        return values

    def site(self, code: Code, found: Site, values: Sequence[Leaves], result: Type) -> Leaves:
        if found.selector is None:
            return self.enter(code, found.branches[0], values)
        blocks = []
        for branch in found.branches:
            inner: Code = []
            results = self.enter(inner, branch, values)
            blocks.append(Block((), tuple(inner), results))
        op = "if" if found.kind == "switch" else "case"
        code.append(Instruction(op, values[found.selector], self.define(result), blocks=tuple(blocks)))
        return _ids(code[-1].results)

    def enter(self, code: Code, branch: Branch, values: Sequence[Leaves]) -> Leaves:
        arguments = [values[arg] for arg in branch.args]
        if branch.function in self.control.blocks:
            return self.inline(code, branch.function, arguments)
        if branch.function not in self.order:
            self.order.append(branch.function)
        results = self.define(self.functions[branch.function].result)
        code.append(Instruction("call", _joined(arguments), results, self.order.index(branch.function)))
        return _ids(results)

    def loop(self, code: Code, header: FunctionId, loop: Loop, first: Sequence[Leaves]) -> Leaves:
        """A value that never changes, and that nothing after the loop takes from it, is used from outside instead."""
        types = self.functions[header].parameters
        unchanged = [
            position
            for position, value in enumerate(loop.again)
            if loop.body.args[value : value + 1] == (position,) and position not in loop.after.args
        ]
        carried = [position for position in range(len(types)) if position not in unchanged] or list(range(len(types)))
        if not carried:
            raise Invalid("in the structured form, a loop must carry a value")

        def start(inner: Code, given: Sequence[tuple[Value, ...]], *wanted: ValueId) -> list[Leaves]:
            """The header's values, of which only those that are wanted here are computed."""
            now = dict(enumerate(first)) | dict(zip(carried, map(_ids, given), strict=True))
            prelude: Code = []
            values = self.run(prelude, header, list(now.values()), but_last=True)
            inner += _needed(prelude, _joined([values[value] for value in wanted]))
            return values

        test: Code = []
        body: Code = []
        tested, given, last = ([self.define(types[position]) for position in carried] for _ in range(3))
        goes_on = start(test, tested, loop.condition)[loop.condition]
        values = start(body, given, *loop.body.args)
        values = self.run(body, loop.body.function, [values[arg] for arg in loop.body.args], but_last=True)
        again = _joined([values[loop.again[position]] for position in carried])
        blocks = Block(sum(tested, ()), tuple(test), goes_on), Block(sum(given, ()), tuple(body), again)
        code.append(Instruction("while", _joined([first[each] for each in carried]), sum(last, ()), blocks=blocks))
        return self.enter(code, loop.after, start(code, last, *loop.after.args))


def _instruction(node: Step, args: Leaves, results: tuple[Value, ...]) -> Instruction:
    if node.op in CONSTANT_OPS:
        return Instruction("constant", (), results, elements=node.elements or (node.value,))
    return Instruction("select" if node.op == "switch" else node.op, args, results, node.value, node.dims)


def _needed(code: Code, wanted: Leaves) -> Code:
    """Those instructions, of code with no blocks and no effects, on which the wanted values depend."""
    live, kept = set(wanted), []
    for instruction in reversed(code):
        if instruction.results[0].id in live:
            live.update(instruction.args)
            kept.append(instruction)
    return kept[::-1]


def _ids(values: Sequence[Value]) -> Leaves:
    return tuple(value.id for value in values)


def _joined(parts: Sequence[Leaves]) -> Leaves:
    return tuple(id for part in parts for id in part)
