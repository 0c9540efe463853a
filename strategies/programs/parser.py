"""Programs from their notation. It reads all that `notation.show` prints; docs/rules/programs.md describes it."""

import ast
import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

from ...oracle.data import Invalid
from ...oracle.programs.model import ROOT, Op, Program, Signature, Tensor, Tuple, ValueId, type_name
from ...oracle.programs.typecheck import MAX_VALUES, check_type, types_of
from ...oracle.programs.values import Array, elements_of
from .builders import FunctionBuilder, ProgramBuilder
from .notation import MAX_NESTING
from .syntax import annotated_type, at, content, integer, integers, is_literal, names, needed, quoted, returns

MAX_CHARACTERS = 4_000_000

OPERATORS: dict[type[ast.AST], Op] = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Lt: "less", ast.Eq: "equal"}

BUILT_IN = {
    "load": "load(w0)",
    "assign": "assign(w0, x)",
    "partial": "partial(f, x)",
    "switch": "switch(c, a, b)",
    "reshape": "reshape(a, (2, 3))",
    "transpose": "transpose(a, (1, 0))",
    "slice": "slice(a, axis, start, stop) or slice(a, axis, start, stop, offset)",
    "update": "update(a, part, axis, start) or update(a, part, axis, start, offset)",
    "concat": "concat(axis, a, b)",
    "sum": "sum(a)",
}
"""How each is written."""


def parse(source: str) -> Program:
    """The program, on the inputs of its first step."""
    return parse_steps(source)[0]


def parse_steps(source: str) -> tuple[Program, tuple[tuple[int, ...], ...]]:
    """A well-typed program, and the inputs of its further steps. Raises `Invalid`, with the line where there is one."""
    if len(source) > MAX_CHARACTERS:
        raise Invalid(f"a program's text may have {MAX_CHARACTERS:,} characters")
    try:
        program, later_inputs = _Parser(ast.parse(textwrap.dedent(source)).body).read()
    except SyntaxError as error:
        raise Invalid(f"line {error.lineno or 1}: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise Invalid("the text is nested too deeply") from None
    except ValueError as error:
        raise Invalid(str(error)) from None
    types_of(program)
    return program, later_inputs


@dataclass(frozen=True)
class _Scope:
    """One function while its lines are read."""

    builder: FunctionBuilder
    variables: dict[str, ValueId]
    depth: int = 0
    """How many blocks lie around these lines."""
    kept: Sequence[str] = ()
    """The variables that `ending` needs."""
    ending: Callable[["_Scope"], ValueId] | None = None
    """Gives the result where the lines run out. None where they must end in a `return`."""

    def packed(self) -> ValueId:
        """The kept variables as one value."""
        if missing := [name for name in self.kept if name not in self.variables]:
            raise Invalid(f"`{missing[0]}` is used after this, but not set on every way through it")
        values = [self.variables[name] for name in self.kept] or [self.builder.add("constant")]
        return values[0] if len(values) == 1 else self.builder.add("tuple", values)

    def unpack(self, targets: Sequence[str], value: ValueId) -> None:
        for position, name in enumerate(targets):
            self.variables[name] = self.builder.add("item", [value], position) if len(targets) > 1 else value


class _Parser:
    def __init__(self, lines: list[ast.stmt]) -> None:
        self.program_builder = ProgramBuilder()
        self.weights: dict[str, int] = {}
        self.definitions: dict[str, ast.FunctionDef] = {}
        self.launches: list[ast.Call] = []
        self.functions: dict[str, FunctionBuilder] = {}
        self.mentions = Counter(node.id for line in lines for node in ast.walk(line) if isinstance(node, ast.Name))
        self.statements = 0
        for line in lines:
            with at(line):
                self.declare(line)

    def declare(self, line: ast.stmt) -> None:
        match line:
            case ast.Assign([ast.Name(name)]) | ast.FunctionDef(name) if (
                name in self.weights or name in self.definitions
            ):
                raise Invalid(f"`{name}` is defined twice")
            case ast.FunctionDef(name) if name in (*BUILT_IN, "tensor"):
                raise Invalid(f"`{name}` is built in, so a function needs another name")
            case ast.Assign([ast.Name(name)], value):
                self.weights[name] = integer(value)
            case ast.FunctionDef(name, ast.arguments([], given, None, [], [], None, []), _, []):
                if len({each.arg for each in given}) < len(given):
                    raise Invalid(f"two parameters of `{name}` have one name")
                self.definitions[name] = line
            case ast.Expr(ast.Call(ast.Name(), _, []) as call):
                self.launches.append(call)
            case _:
                raise Invalid(f"{quoted(line)} is no weight (w0 = 5), plain `def`, or call of the root (main(3))")

    def read(self) -> tuple[Program, tuple[tuple[int, ...], ...]]:
        if not self.launches:
            raise Invalid("the last line must call the root, as in main(3)")
        root = ast.unparse(self.launches[0].func)
        for name, line in sorted(self.definitions.items(), key=lambda entry: entry[0] != root):
            with at(line):
                parameters = tuple(annotated_type(arg.annotation) for arg in line.args.args)
                check_type(Signature(parameters, result := annotated_type(line.returns)))
                self.functions[name] = self.program_builder.new(parameters, result)
        first, *later = (self.inputs(launch, root) for launch in self.launches)
        for name, line in self.definitions.items():
            with at(line):
                builder = self.functions[name]
                output = self.lines(_Scope(builder, {arg.arg: id for id, arg in enumerate(line.args.args)}), line.body)
                if (found := builder.types[output]) != builder.result:
                    raise Invalid(f"`{name}` returns {type_name(found)}, so its `def` needs `-> {type_name(found)}`")
                builder.finish(output)
        return self.program_builder.program(first, list(self.weights.values())), tuple(later)

    def inputs(self, launch: ast.Call, root: str) -> tuple[int, ...]:
        with at(launch):
            if ast.unparse(launch.func) != root or root not in self.functions:
                raise Invalid(f"every step must call one function that is defined here, not {quoted(launch.func)}")
            given = list(map(content, launch.args))
            parameters = self.functions[root].parameters
            if tuple(Tensor(each.shape) if isinstance(each, Array) else "int" for each in given) != parameters:
                raise Invalid(f"`{root}` takes ({', '.join(map(type_name, parameters))})")
            return tuple(element for each in given for element in elements_of(each))

    # Statements

    def lines(self, scope: _Scope, lines: Sequence[ast.stmt]) -> ValueId:
        """The result that the lines end with."""
        for position, line in enumerate(lines):
            self.statements += 1  # What follows an `if` that may return is read once for each branch.
            with at(line):
                if self.statements > MAX_VALUES:
                    raise Invalid(f"a program may have {MAX_VALUES:,} statements")
                match line:
                    case ast.Return(ast.expr() as value) if not scope.ending:
                        return self.value(scope, value)
                    case ast.If(test, body, otherwise) if returns(line):
                        rest = lines[position + 1 :]
                        return self.choice(scope, test, [*body, *rest], [*otherwise, *rest])
                    case ast.While(_, _, []) if self.is_header(scope, line):
                        return self.loop(scope, line, lines[position + 1 :])
                    case ast.If() | ast.While(_, _, []):
                        live = needed(lines[position + 1 :], scope.kept)
                        self.compound(scope, line, sorted(live & names(line, ast.Store)))
                    case _:
                        self.simple(scope, line)
        if not scope.ending:
            raise Invalid("every way through a function must end in a `return`")
        return scope.ending(scope)

    def simple(self, scope: _Scope, line: ast.stmt) -> None:
        match line:
            case ast.Assign([ast.Name(name)], value):
                scope.variables[name] = self.value(scope, value)
            case ast.AugAssign(ast.Name(name) as target, operator, value):
                scope.variables[name] = self.value(scope, ast.BinOp(target, operator, value))
            case ast.Assign([ast.Tuple(targets)], value) if all(isinstance(each, ast.Name) for each in targets):
                values = self.elements(scope, value)
                if len(values) != len(targets):
                    raise Invalid(f"{len(targets)} variables are given {len(values)} values")
                scope.variables.update(zip(map(ast.unparse, targets), values, strict=True))
            case ast.Expr(value):
                self.value(scope, value)
            case ast.Return(ast.expr()):
                raise Invalid("there can be no `return` within a `while`")
            case ast.Pass():
                pass
            case _:
                raise Invalid(f"{quoted(line)} is no assignment, `if`, `while`, expression, or `return` of a value")

    def elements(self, scope: _Scope, expression: ast.expr) -> list[ValueId]:
        if isinstance(expression, ast.Tuple):
            return [self.value(scope, each) for each in expression.elts]
        whole = self.value(scope, expression)
        type_ = scope.builder.types[whole]
        count = len(type_.elements) if isinstance(type_, Tuple) else 0
        return [scope.builder.add("item", [whole], position) for position in range(count)] or [whole]

    def compound(self, scope: _Scope, line: ast.If | ast.While, changed: Sequence[str]) -> None:
        """An `if` or a `while` that more lines follow. Its result is the variables that it sets for them."""
        giving = replace(scope, kept=changed, ending=_Scope.packed)
        if isinstance(line, ast.If):
            scope.unpack(changed, self.choice(giving, line.test, line.body, line.orelse))
            return
        header, given = self.inner(giving, needed([line], changed))
        header.builder.finish(self.loop(header, line, []))
        scope.unpack(changed, scope.builder.add("call", [scope.builder.closure(header.builder), *given]))

    def is_header(self, scope: _Scope, line: ast.stmt) -> bool:
        """A function that begins with a `while` is that loop, as `show` prints it."""
        return scope.builder.number != ROOT and any(
            definition.body[0] is line for definition in self.definitions.values()
        )

    def loop(self, header: _Scope, line: ast.While, rest: Sequence[ast.stmt]) -> ValueId:
        def again(body: _Scope) -> ValueId:
            values = [body.variables[name] for name in header.variables]
            for name, value, type_ in zip(header.variables, values, header.builder.parameters, strict=True):
                if body.builder.types[value] != type_:
                    raise Invalid(f"`{name}` must stay {type_name(type_)} from one round to the next")
            return body.builder.add("call", [body.builder.closure(header.builder), *values])

        condition = self.condition(header, line.test)
        done = self.branch(header, rest)
        header.builder.result = (
            cast(Signature, header.builder.types[done]).result if not rest else header.builder.result
        )
        body = self.branch(replace(header, kept=list(header.variables), ending=again), line.body)
        return self.switched(header, condition, body, done)

    def choice(self, scope: _Scope, test: ast.expr, *blocks: Sequence[ast.stmt]) -> ValueId:
        condition = self.condition(scope, test)
        return self.switched(scope, condition, *(self.branch(scope, lines) for lines in blocks))

    def condition(self, scope: _Scope, test: ast.expr) -> ValueId:
        value = self.value(scope, test)
        if scope.builder.types[value] != "bool":
            raise Invalid(f"the condition {quoted(test)} must be a bool, such as x < 1")
        return value

    def switched(self, scope: _Scope, condition: ValueId, *branches: ValueId) -> ValueId:
        first, second = (cast(Signature, scope.builder.types[each]).result for each in branches)
        if first != second:
            raise Invalid(f"one way gives {type_name(first)}, and the other {type_name(second)}")
        return scope.builder.add("call", [scope.builder.add("switch", [condition, *branches])])

    def inner(self, scope: _Scope, wanted: set[str]) -> tuple[_Scope, list[ValueId]]:
        """A new function of the wanted variables, and their values here."""
        given = {name: value for name, value in scope.variables.items() if name in wanted}
        builder = self.program_builder.new([scope.builder.types[value] for value in given.values()])
        variables = {name: position for position, name in enumerate(given)}
        return replace(scope, builder=builder, variables=variables, depth=scope.depth + 1), list(given.values())

    def branch(self, scope: _Scope, lines: Sequence[ast.stmt]) -> ValueId:
        """A function of the variables that the lines use, with all of them bound."""
        if call := self.named_branch(scope, lines):
            callee, args = self.value(scope, call.func), [self.value(scope, each) for each in call.args]
            self.check_call(scope, call, callee, args)
            return scope.builder.add("partial", [callee, *args]) if args else callee
        inner, given = self.inner(scope, needed(lines, scope.kept))
        inner.builder.finish(self.lines(inner, lines))
        return scope.builder.closure(inner.builder, given)

    def named_branch(self, scope: _Scope, lines: Sequence[ast.stmt]) -> ast.Call | None:
        """`show` writes a branch that it cannot put in place as one plain call. This is that call."""
        match lines:
            case [ast.Return(ast.Call(ast.Name(name), args, []) as call), *_] if not scope.ending:
                pass
            case [ast.Assign([ast.Name(target)], ast.Call(ast.Name(name), args, []) as call)] if (
                scope.ending is _Scope.packed and list(scope.kept) == [target]
            ):
                pass
            case _:
                return None
        given = [each.id for each in args if isinstance(each, ast.Name)]
        if (
            name not in self.definitions
            or name in scope.variables
            or len(given) + sum(map(is_literal, args)) < len(args)
        ):
            return None
        definition = self.definitions[name]
        variables = {scope.variables.get(each, each) for each in given}.difference(scope.builder.constants())
        uses_all = needed(definition.body).issuperset(each.arg for each in definition.args.args)
        fits_in_place = self.mentions[name] == 1 and len(variables) == len(args) and uses_all
        return None if fits_in_place and scope.depth < MAX_NESTING else call

    # Expressions

    def value(self, scope: _Scope, expression: ast.expr) -> ValueId:
        def values(*expressions: ast.expr) -> list[ValueId]:
            return [self.value(scope, each) for each in expressions]

        def add(op: Op, args: Sequence[ValueId], value: int = 0) -> ValueId:
            return _add(scope, expression, op, args, value)

        match expression:
            case ast.Constant(bool(truth)):
                return add("boolean", [], int(truth))
            case _ if is_literal(expression):
                found = content(expression)
                if isinstance(found, Array):
                    return scope.builder.add("tensor", dims=found.shape, elements=found.elements)
                return add("constant", [], found)
            case ast.Name(name):
                return self.named(scope, name)
            case ast.BinOp(left, ast.Mod(), modulus):
                return add("mod", values(left), integer(modulus))
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]) if (
                type(operator) in OPERATORS
            ):
                return add(OPERATORS[type(operator)], values(left, right))
            case ast.Compare(left, [ast.Gt()], [right]):
                return add("less", values(left, right)[::-1])
            case ast.IfExp(test, body, otherwise):
                ways = ([ast.copy_location(ast.Return(each), each)] for each in (body, otherwise))
                return self.choice(replace(scope, kept=(), ending=None), test, *ways)
            case ast.Tuple(elements):
                return add("tuple", values(*elements))
            case ast.Subscript(ast.List(elements) | ast.Tuple(elements), index):
                made = values(*elements)
                types = {scope.builder.types[each] for each in made}
                if is_literal(index) and (len(types) > 1 or not all(isinstance(each, Signature) for each in types)):
                    return add("item", [add("tuple", made)], integer(index))
                return add("switch_layer", [*values(index), *made])
            case ast.Subscript(whole, position):
                return add("item", values(whole), integer(position))
            case ast.Call(ast.Name(name), args, []) if name in BUILT_IN and name not in scope.variables:
                return self.built_in(scope, expression, cast(Op, name), args)
            case ast.Call(function, args, []):
                callee, *given = values(function, *args)
                self.check_call(scope, expression, callee, given)
                return add("call", [callee, *given])
        raise Invalid(f"{quoted(expression)} is not an expression of a program, whose operators are + - * % < > ==")

    def named(self, scope: _Scope, name: str) -> ValueId:
        if name in scope.variables:
            return scope.variables[name]
        if name in self.weights:
            raise Invalid(f"a weight is read as load({name})")
        if name not in self.functions:
            raise Invalid(f"`{name}` is not defined here")
        if self.functions[name].number == ROOT:
            raise Invalid(f"`{name}` is the root, which no function may name")
        return scope.builder.closure(self.functions[name])

    def check_call(self, scope: _Scope, call: ast.Call, callee: ValueId, args: Sequence[ValueId]) -> None:
        type_, given = scope.builder.types[callee], tuple(scope.builder.types[each] for each in args)
        if not isinstance(type_, Signature):
            raise Invalid(f"{quoted(call.func)} is {type_name(type_)}, not a function")
        if given != type_.parameters:
            wanted, found = (", ".join(map(type_name, each)) for each in (type_.parameters, given))
            raise Invalid(f"{quoted(call.func)} takes ({wanted}), but is given ({found})")

    def built_in(self, scope: _Scope, call: ast.Call, op: Op, args: list[ast.expr]) -> ValueId:
        value, dims = 0, tuple[int, ...]()
        match op, args:
            case "load" | "assign", [ast.Name(weight), *operands]:
                if weight not in self.weights:
                    raise Invalid(f"`{weight}` is no weight; a line such as `{weight} = 5` at the top makes it one")
                value = list(self.weights).index(weight)
            case "reshape" | "transpose", [operand, shape]:
                operands, dims = [operand], integers(shape)
            case "slice", [operand, axis, start, stop, *offset]:
                operands, value, dims = [operand, *offset], integer(axis), (integer(start), integer(stop))
            case "update", [operand, part, axis, start, *offset]:
                operands, value, dims = [operand, part, *offset], integer(axis), (integer(start),)
            case "concat", [axis, *operands]:
                value = integer(axis)
            case "partial" | "switch" | "sum", operands:
                pass
            case _:
                raise Invalid(f"{quoted(call)} must have the form {BUILT_IN[op]}")
        return _add(scope, call, op, [self.value(scope, each) for each in operands], value, dims)


def _add(
    scope: _Scope, source: ast.expr, op: Op, args: Sequence[ValueId], value: int, dims: Sequence[int] = ()
) -> ValueId:
    try:
        return scope.builder.add(op, args, value, dims)
    except Invalid as error:
        raise Invalid(f"{quoted(source)} is not well typed: {error}") from None
