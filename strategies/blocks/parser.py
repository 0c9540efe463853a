"""A program with blocks from its notation. It reads all that `notation.show` prints."""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

from msgspec.structs import replace

from ...oracle.data import Invalid
from ...oracle.programs.kernels import kernel_type
from ...oracle.programs.model import ROOT, Signature, Tensor, Tuple, Type, shape_of, type_name, type_with
from ...oracle.programs.structured import Block, Id, Instruction, StructuredRequest, Value, ValueType
from ..programs.syntax import Module, annotated_type, at, constant, is_literal, kernel_call, quoted, reading, settings
from .validate import validate

_SETTINGS = {"spellings": (".*", "words"), "gradients": ("yes|no", "yes or no")}


def parse(source: str) -> StructuredRequest:
    """A valid request. Raises `Invalid`, with the line where there is one."""
    with reading():
        module, given = Module(source), settings(source, _SETTINGS)
        functions = tuple(_Reader(module).function(name) for name in module.definitions)
    types = tuple(weight.type for weight in module.weights.values())
    request = StructuredRequest(
        functions,
        module.steps,
        weights=tuple(element for weight in module.weights.values() for element in weight.elements),
        weight_types=types if any(type_ != "int" for type_ in types) else (),
        gradients=given.get("gradients", ["no"])[-1].lower() == "yes",
        spellings=tuple(given.get("spellings", ())),
    )
    validate(request)
    return request


@dataclass
class _Scope:
    """One block while its lines are read."""

    variables: dict[str, Value]
    parameters: Sequence[Value] = ()
    instructions: list[Instruction] = field(default_factory=list)
    lists: set[str] = field(default_factory=set)
    """The variables that hold `[]`, for a scan to fill."""

    def block(self, results: Iterable[Value]) -> Block:
        return Block(tuple(self.parameters), tuple(self.instructions), _ids(results))


class _Reader:
    """Reads one function."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.ids = count()

    def function(self, name: str) -> Block:
        definition = self.module.definitions[name]
        with at(definition):
            parameters = self.new(self.module.parameters(name))
            names = (arg.arg for arg in definition.args.args)
            scope = _Scope(dict(zip(names, parameters, strict=True)), parameters)
            *lines, last = definition.body
            self.lines(scope, lines)
            with at(last):
                if not (isinstance(last, ast.Return) and last.value):
                    raise Invalid("a function's last line must be the `return` of its results")
                results = self.values(scope, last.value)
            if (definition.returns or name != self.module.root) and _types(results) != self.results_of(name):
                found = results[0].type if len(results) == 1 else Tuple(_types(results))
                raise Invalid(f"`{name}` returns {type_name(found)}, so its `def` needs `-> {type_name(found)}`")
        return scope.block(results)

    def results_of(self, function: str) -> tuple[Type, ...]:
        with at(definition := self.module.definitions[function]):
            result = annotated_type(definition.returns)
        return result.elements if isinstance(result, Tuple) else (result,)

    def new(self, types: Iterable[Type]) -> tuple[Value, ...]:
        return tuple(Value(next(self.ids), _value_type(type_)) for type_ in types)

    def add(self, scope: _Scope, instruction: Instruction, types: Iterable[Type]) -> tuple[Value, ...]:
        """The instruction with results of these types."""
        scope.instructions.append(replace(instruction, results=self.new(types)))
        return scope.instructions[-1].results

    # Statements

    def lines(self, scope: _Scope, lines: Iterable[ast.stmt]) -> _Scope:
        for line in lines:
            with at(line):
                self.line(scope, line)
        return scope

    def line(self, scope: _Scope, line: ast.stmt) -> None:
        match line:
            case ast.Assign([ast.Name(name)], ast.List([])):
                scope.variables.pop(name, None)
                scope.lists.add(name)
            case ast.Assign([target], value):
                names, values = _names(target), self.values(scope, value)
                if len(names) != len(values):
                    raise Invalid(f"{len(names)} variables are given {len(values)} values")
                scope.variables.update(zip(names, values, strict=True))
            case ast.AugAssign(ast.Name(name) as target, operator, value):
                scope.variables[name] = self.value(scope, ast.BinOp(target, operator, value))
            case ast.Expr(value):
                self.values(scope, value)
            case ast.If(test, then, otherwise):
                self.choice(scope, "if", self.typed(scope, test, "bool"), [then, otherwise])
            case ast.Match(index, cases):
                for position, case in enumerate(cases):
                    pattern = f"{position} | {position - len(cases)}"
                    if case.guard or ast.unparse(case.pattern) not in (pattern, str(position)):
                        raise Invalid(f"arm {position} of this `match` must begin with `case {pattern}:`")
                self.choice(scope, "case", self.typed(scope, index, "int"), [case.body for case in cases])
            case ast.While(_, _, []):
                self.loop(scope, line)
            case ast.For(_, _, _, []):
                self.scan(scope, line)
            case ast.Return():
                raise Invalid("in a program with blocks, only a function's last line is a `return`")
            case ast.Pass():
                pass
            case _:
                raise Invalid(f"{quoted(line)} is no assignment, `if`, `match`, `while`, `for` or expression")

    def choice(self, scope: _Scope, op: str, selector: Value, arms: Sequence[list[ast.stmt]]) -> None:
        """Its results are the variables that some arm sets, and that have a value after every arm."""
        inner = [self.lines(_Scope(dict(scope.variables)), arm) for arm in arms]
        names = _set_in(line for arm in arms for line in arm)
        if len(arms) == 1:  # Then that holds of its own variables too.
            names = [name for name in names if name in scope.variables or name in _set_in(arms[0][-1:])]
        names = [name for name in names if all(name in arm.variables for arm in inner)]
        if not names:
            raise Invalid("it needs a result: a variable that it sets, and that has a value after every arm")
        for name in names:
            first, *others = dict.fromkeys(type_name(arm.variables[name].type) for arm in inner)
            if others:
                raise Invalid(f"one arm leaves `{name}` {first}, and another {others[0]}")
        blocks = tuple(arm.block(arm.variables[name] for name in names) for arm in inner)
        types = (inner[0].variables[name].type for name in names)
        results = self.add(scope, Instruction(op, (selector.id,), (), blocks=blocks), types)
        scope.variables.update(zip(names, results, strict=True))

    def loop(self, scope: _Scope, line: ast.While) -> None:
        before, condition, lines = _parts_of_loop(line)
        carried = _carried(scope, lines)
        if not carried or any(name in scope.variables for name in _set_in(before)):
            raise Invalid("a `while` must set a variable that had a value before it, and do so after its test")
        test = self.lines(self.inner(scope, carried), before)
        goes_on = self.typed(test, condition, "bool")
        body = self.lines(self.inner(scope, carried), lines)
        blocks = test.block([goes_on]), body.block(_next_round(body, carried))
        loop = Instruction("while", _ids(carried.values()), (), blocks=blocks)
        scope.variables.update(zip(carried, self.add(scope, loop, _types(carried.values())), strict=True))

    def scan(self, scope: _Scope, line: ast.For) -> None:
        rows, (sources, is_reversed) = _names(line.target), _scanned(line.iter)
        tensors = [self.value(scope, each) for each in sources]
        if len(rows) != len(tensors) or not all(isinstance(each.type, Tensor) for each in tensors):
            raise Invalid("a `for` goes through one or more tensors, with a variable for the row of each")
        for name in rows:
            scope.variables.pop(name, None)
        carried = _carried(scope, line.body)
        body = self.inner(scope, carried)
        row_values = self.new(type_with(each.type, shape_of(each.type)[1:]) for each in tensors)
        body.parameters = (*body.parameters, *row_values)
        body.variables.update(zip(rows, row_values, strict=True))
        outputs: dict[str, Value] = {}
        for inner in line.body:
            with at(inner):
                if (output := _output(inner, is_reversed)) is None:
                    self.line(body, inner)
                elif output[0] in scope.lists:
                    scope.lists.remove(output[0])
                    outputs[output[0]] = self.value(body, output[1])
                else:
                    raise Invalid(f"`{output[0]}` must be [] before the `for`, and get one row in each round")
        block = body.block([*_next_round(body, carried), *outputs.values()])
        rounds = shape_of(tensors[0].type)[0]
        stacked = [type_with(each.type, (rounds, *shape_of(each.type))) for each in outputs.values()]
        args = _ids([*carried.values(), *tensors])
        scan = Instruction("scan", args, (), len(carried), (-1 if is_reversed else 1,), blocks=(block,))
        results = self.add(scope, scan, [*_types(carried.values()), *stacked])
        scope.variables.update(zip([*carried, *outputs], results, strict=True))

    def inner(self, scope: _Scope, carried: dict[str, Value]) -> _Scope:
        parameters = self.new(_types(carried.values()))
        return _Scope(scope.variables | dict(zip(carried, parameters, strict=True)), parameters)

    # Expressions

    def typed(self, scope: _Scope, expression: ast.expr, type_: ValueType) -> Value:
        if (value := self.value(scope, expression)).type != type_:
            raise Invalid(f"{quoted(expression)} must be {type_name(type_)}, but is {type_name(value.type)}")
        return value

    def value(self, scope: _Scope, expression: ast.expr) -> Value:
        values = self.values(scope, expression)
        if len(values) != 1:
            raise Invalid(f"{quoted(expression)} is {len(values)} values, where one is needed")
        return values[0]

    def values(self, scope: _Scope, expression: ast.expr) -> Sequence[Value]:
        def each_of(expressions: Iterable[ast.expr]) -> list[Value]:
            return [self.value(scope, each) for each in expressions]

        match expression:
            case ast.Tuple(elements):
                return each_of(elements)
            case ast.Name(name):
                if name in scope.variables:
                    return [scope.variables[name]]
                is_weight = name in self.module.weights
                raise Invalid(f"a weight is read as load({name})" if is_weight else f"`{name}` has no value here")
            case _ if is_literal(expression):
                type_, numbers = constant(expression)
                return self.add(scope, Instruction("constant", (), (), elements=numbers), [type_])
            case ast.Call(ast.Name("load" | "assign" as op), [ast.Name(weight), *args], []):
                number, type_ = self.module.weight(weight), self.module.weights[weight].type
                stored = [self.typed(scope, each, type_) for each in args]
                return self.add(scope, Instruction(op, _ids(stored), (), number), [type_])
            case ast.Call(ast.Name(name), args, []) if name in self.module.definitions:
                return self.call(scope, name, each_of(args))
            case _ if kernel := kernel_call(expression):
                operands = each_of(kernel.operands)
                instruction = Instruction(kernel.op, _ids(operands), (), kernel.value, kernel.dims)
                try:
                    return self.add(scope, instruction, [kernel_type(instruction, _types(operands))])
                except Invalid as error:
                    raise Invalid(f"{quoted(expression)} is not well typed: {error}") from None
        raise Invalid(f"{quoted(expression)} is no variable, constant, kernel, or call of a function of this program")

    def call(self, scope: _Scope, name: str, args: Sequence[Value]) -> Sequence[Value]:
        number, parameters = list(self.module.definitions).index(name), self.module.parameters(name)
        if number == ROOT:
            raise Invalid(f"`{name}` is the root, which no function may call")
        if _types(args) != parameters:
            wanted, found = (", ".join(map(type_name, each)) for each in (parameters, _types(args)))
            raise Invalid(f"`{name}` takes ({wanted}), but is given ({found})")
        return self.add(scope, Instruction("call", _ids(args), (), number), self.results_of(name))


def _ids(values: Iterable[Value]) -> tuple[Id, ...]:
    return tuple(value.id for value in values)


def _types(values: Iterable[Value]) -> tuple[Type, ...]:
    return tuple(value.type for value in values)


def _value_type(type_: Type) -> ValueType:
    if isinstance(type_, Tuple | Signature):
        raise Invalid(f"in a program with blocks, no value is a {type_name(type_)}")
    return type_


def _names(target: ast.expr) -> list[str]:
    parts = target.elts if isinstance(target, ast.Tuple) else [target]
    if not all(isinstance(part, ast.Name) for part in parts):
        raise Invalid(f"only variables can be set, not {quoted(target)}")
    return list(map(ast.unparse, parts))


def _set_in(lines: Iterable[ast.stmt]) -> list[str]:
    """The variables that the lines set, in the order of the text."""
    found = (node for line in lines for node in ast.walk(line) if isinstance(node, ast.Name))
    targets = [node for node in found if isinstance(node.ctx, ast.Store)]
    return list(dict.fromkeys(node.id for node in sorted(targets, key=lambda node: (node.lineno, node.col_offset))))


def _carried(scope: _Scope, body: Iterable[ast.stmt]) -> dict[str, Value]:
    """The variables that a loop sets, and that had a value before it; in the order in which they first got one."""
    changed = set(_set_in(body))
    return {name: value for name, value in scope.variables.items() if name in changed}


def _next_round(body: _Scope, carried: dict[str, Value]) -> list[Value]:
    for name, first in carried.items():
        if name not in body.variables or body.variables[name].type != first.type:
            raise Invalid(f"`{name}` must stay {type_name(first.type)} from one round to the next")
    return [body.variables[name] for name in carried]


def _parts_of_loop(loop: ast.While) -> tuple[list[ast.stmt], ast.expr, list[ast.stmt]]:
    """The lines of its test, its condition, and its body."""
    for position, line in enumerate(loop.body):
        match loop.test, line:
            case ast.Constant(True), ast.If(ast.UnaryOp(ast.Not(), condition), [ast.Break()], []):
                return loop.body[:position], condition, loop.body[position + 1 :]
    return [], loop.test, loop.body


def _scanned(source: ast.expr) -> tuple[list[ast.expr], bool]:
    """The tensors that a `for` goes through, and whether it does so in reverse."""
    match source:
        case ast.Call(ast.Name("reversed"), [tensor], []):
            return [tensor], True
        case ast.Call(ast.Name("zip"), [_, *_] as args, []):
            parts = list(map(_scanned, args))
            if len({is_reversed for _, is_reversed in parts}) > 1:
                raise Invalid("all the tensors of a `zip` are reversed, or none")
            return [tensor for tensors, _ in parts for tensor in tensors], parts[0][1]
    return [source], False


def _output(line: ast.stmt, is_reversed: bool) -> tuple[str, ast.expr] | None:
    """The list to which a line of a scan adds a row, and that row."""
    match line:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method), args, [])):
            match is_reversed, method, args:
                case (False, "append", [row]) | (True, "insert", [ast.Constant(0), row]):
                    return name, row
            raise Invalid(f"this `for` adds a row by {name}.{'insert(0, row)' if is_reversed else 'append(row)'}")
    return None
