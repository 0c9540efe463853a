"""Changing a program, and mending the numbers that refer to what changed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from ....oracle.programs.interpreter import Closure
from ....oracle.programs.model import ROOT, Function, FunctionId, Program, Signature, Step, Tensor, Tuple, Type, ValueId
from ....oracle.programs.values import Content, arguments, elements_of


class FunctionEdit:
    """Values keep their ids until `finished`. Nodes that an edit leaves unused go; those unused before it stay."""

    def __init__(self, function: Function) -> None:
        self.parameters = dict(enumerate(function.parameters))
        self.result = function.result
        self.nodes = dict(function.numbered())
        self._old = list(self.nodes)
        self._before: dict[ValueId | None, list[ValueId]] = defaultdict(list)
        self.output = function.output
        used = {function.output, *(arg for node in function.nodes for arg in node.args)}
        self.kept = {value for value, node in self.nodes.items() if value not in used or node.op == "assign"}
        self._substitutes: dict[ValueId, ValueId] = {}
        self._next = len(self.parameters) + len(self.nodes)

    def insert(self, node: Step, before: ValueId | None = None) -> ValueId:
        """A new node. By default it comes before all the old ones."""
        value = self._new_id()
        self.nodes[value] = node
        self._before[before].append(value)
        return value

    def add_parameter(self, type_: Type) -> ValueId:
        value = self._new_id()
        self.parameters[value] = type_
        return value

    def substitute(self, value: ValueId, other: ValueId) -> None:
        """Whatever used the value now uses the other."""
        self._substitutes[value] = other
        self.kept.discard(value)

    def drop_args(self, value: ValueId, positions: Iterable[int]) -> None:
        node, dropped = self.nodes[value], set(positions)
        args = tuple(arg for position, arg in enumerate(node.args) if position not in dropped)
        self.nodes[value] = replace(node, args=args)
        if node.op == "partial" and len(args) == 1:
            self.substitute(value, args[0])

    def inline(self, call: ValueId, callee: Function, args: Sequence[ValueId]) -> None:
        values = list(args)
        kept = FunctionEdit(callee).kept
        for value, node in callee.numbered():
            copy = replace(node, args=tuple(values[arg] for arg in node.args))
            values.append(self.insert(copy, call))
            if value in kept or (value == callee.output and call in self.kept):
                self.kept.add(values[-1])
        self.substitute(call, values[callee.output])

    def finished(self) -> Function:
        """What refers to a parameter that has gone gets the id -1, which no valid program has."""
        live = {self._resolved(self.output), *self.kept}
        everything = self._in_order([*self._before[None], *self._old])
        for value in reversed(everything):
            if value in live:
                live.update(map(self._resolved, self.nodes[value].args))
        order = [value for value in everything if value in live]
        ids = {value: position for position, value in enumerate((*self.parameters, *order))}
        nodes = (self.nodes[value] for value in order)
        return Function(
            tuple(self.parameters.values()),
            self.result,
            tuple(replace(n, args=tuple([ids.get(self._resolved(arg), -1) for arg in n.args])) for n in nodes),
            ids.get(self._resolved(self.output), -1),
        )

    def _in_order(self, values: list[ValueId]) -> list[ValueId]:
        order: list[ValueId] = []
        for value in values:
            order += (*self._in_order(self._before[value]), value) if value in self._before else (value,)
        return order

    def _resolved(self, value: ValueId) -> ValueId:
        while value in self._substitutes:
            value = self._substitutes[value]
        return value

    def _new_id(self) -> ValueId:
        self._next += 1
        return self._next - 1


class Edit:
    """`edit[number]` is the edit of one function."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._edits: dict[FunctionId, FunctionEdit] = {}
        self.inputs: dict[ValueId, Content] = dict(
            enumerate(arguments(program.functions[ROOT].parameters, program.inputs))
        )
        """By the root's parameter."""

    def __getitem__(self, number: FunctionId) -> FunctionEdit:
        if number not in self._edits:
            self._edits[number] = FunctionEdit(self._program.functions[number])
        return self._edits[number]

    def given(self, number: FunctionId, content: Any, type_: Type, before: ValueId | None = None) -> ValueId:
        """A new value with this content, made of inputs in the root and of constants elsewhere."""
        function = self[number]
        if isinstance(type_, Tuple):
            parts = [self.given(number, *each, before) for each in zip(content, type_.elements, strict=True)]
            return function.insert(Step("tuple", tuple(parts)), before)
        if isinstance(content, Closure):
            types = self._program.functions[content.function].parameters
            bound = [self.given(number, *each, before) for each in zip(content.bound, types, strict=False)]
            named = function.insert(Step("function", (), content.function), before)
            return function.insert(Step("partial", (named, *bound)), before) if bound else named
        if type_ == "bool":
            compared = (self.given(number, 1, "int", before), self.given(number, 2, "int", before))
            return function.insert(Step("less", compared if content else compared[::-1]), before)
        if number == ROOT:
            parameter = function.add_parameter(type_)
            self.inputs[parameter] = content
            return parameter
        if isinstance(type_, Tensor):
            return function.insert(Step("tensor", dims=type_.shape, elements=content.elements), before)
        return function.insert(Step("constant", (), content), before)

    def finished(self) -> Program:
        """Functions that the edit leaves unused go; those unused before it stay."""
        functions = list(self._program.functions)
        for number, edit in self._edits.items():
            functions[number] = edit.finished()
        parameters = self._edits[ROOT].parameters if ROOT in self._edits else self.inputs
        inputs = tuple(element for parameter in parameters for element in elements_of(self.inputs[parameter]))
        return tidied(Program(tuple(functions), inputs, self._program.weights), kept=unreached(self._program))


def length(program: Program) -> int:
    return sum(len(function.nodes) for function in program.functions)


def substituted(program: Program, number: FunctionId, value: ValueId, other: ValueId) -> Program:
    edit = Edit(program)
    edit[number].substitute(value, other)
    return edit.finished()


def with_node(program: Program, number: FunctionId, value: ValueId, node: Step) -> Program:
    edit = Edit(program)
    edit[number].nodes[value] = node
    return edit.finished()


def retyped(program: Program, change: Callable[[Type], Type]) -> Program:
    """With `change` applied to every type in every signature, from the outside in. The nodes stay as they are."""

    def changed(type_: Type) -> Type:
        if (new := change(type_)) != type_:
            return new
        if isinstance(type_, Tuple):
            return Tuple(tuple(map(changed, type_.elements)))
        if isinstance(type_, Signature):
            return Signature(tuple(map(changed, type_.parameters)), changed(type_.result))
        return type_

    functions = (
        replace(each, parameters=tuple(map(changed, each.parameters)), result=changed(each.result))
        for each in program.functions
    )
    return replace(program, functions=tuple(functions))


def _reached(program: Program, starts: Iterable[FunctionId]) -> set[FunctionId]:
    pending = list(starts)
    reached = set(pending)
    for number in pending:
        named = {node.value for node in program.functions[number].nodes if node.op == "function"}
        pending += named - reached
        reached |= named
    return reached


def unreached(program: Program) -> set[FunctionId]:
    return set(range(len(program.functions))) - _reached(program, [ROOT])


def tidied(program: Program, kept: Iterable[FunctionId] = ()) -> Program:
    """Without the functions and weights that neither the root nor a kept function leads to."""
    reached = _reached(program, [ROOT, *kept])
    nodes = (node for number in reached for node in program.functions[number].nodes)
    weights = {node.value for node in nodes if node.op in ("load", "assign")}
    if len(reached) == len(program.functions) and len(weights) == len(program.weights):
        return program
    weight_ids = {weight: position for position, weight in enumerate(sorted(weights))}
    function_ids = {number: position for position, number in enumerate(sorted(reached))}
    ids = {"function": function_ids, "load": weight_ids, "assign": weight_ids}

    def renumbered(function: Function) -> Function:
        nodes = (Step(n.op, n.args, ids[n.op][n.value]) if n.op in ids else n for n in function.nodes)
        return Function(function.parameters, function.result, tuple(nodes), function.output)

    functions = tuple(renumbered(program.functions[number]) for number in function_ids)
    return Program(functions, program.inputs, tuple(program.weights[weight] for weight in weight_ids))
