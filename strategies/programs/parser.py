"""Programs from their notation. It reads all that `notation.show` prints; docs/rules/programs.md describes it."""

import ast
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast, get_args

from ...oracle.data import Invalid
from ...oracle.programs.model import (
    ROOT,
    Op,
    Program,
    Signature,
    Tensor,
    Tuple,
    Type,
    ValueId,
    dtype_of,
    leaves,
    type_name,
)
from ...oracle.programs.typecheck import MAX_VALUES, check_type, types_of
from .builders import FunctionBuilder, ProgramBuilder
from .notation import MAX_NESTING
from .syntax import (
    Module,
    annotated_type,
    at,
    constant,
    integer,
    is_literal,
    kernel_call,
    names,
    needed,
    quoted,
    reading,
    returns,
)

_ONLY_WITH_BLOCKS = "only a program with blocks has {}; such a text begins with the line `# form: blocks`"


def parse(source: str) -> Program:
    """The program, on the inputs of its first step."""
    return parse_steps(source)[0]


def parse_steps(source: str) -> tuple[Program, tuple[tuple[int, ...], ...]]:
    """A well-typed program, and the inputs of its further steps. Raises `Invalid`, with the line where there is one."""
    with reading():
        module = Module(source)
        program = _Parser(module).read()
    types_of(program)
    return program, module.steps[1:]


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
    def __init__(self, module: Module) -> None:
        self.module, self.definitions = module, module.definitions
        self.program_builder = ProgramBuilder()
        self.functions: dict[str, FunctionBuilder] = {}
        self.mentions = Counter(node.id for node in ast.walk(module.tree) if isinstance(node, ast.Name))
        self.statements = 0

    def read(self) -> Program:
        if any(weight.type != "int" for weight in self.module.weights.values()):
            raise Invalid(_ONLY_WITH_BLOCKS.format("weights that are not ints"))
        for name, line in self.definitions.items():
            with at(line):
                parameters, result = self.module.parameters(name), annotated_type(line.returns)
                check_type(Signature(parameters, result))
                _refuse_floats(Tuple((*parameters, result)))
                self.functions[name] = self.program_builder.new(parameters, result)
        for name, line in self.definitions.items():
            with at(line):
                builder = self.functions[name]
                output = self.lines(_Scope(builder, {arg.arg: id for id, arg in enumerate(line.args.args)}), line.body)
                if (found := builder.types[output]) != builder.result:
                    raise Invalid(f"`{name}` returns {type_name(found)}, so its `def` needs `-> {type_name(found)}`")
                builder.finish(output)
        weights = [weight.elements[0] for weight in self.module.weights.values()]
        return self.program_builder.program(self.module.steps[0], weights)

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
            case ast.For() | ast.Match():
                raise Invalid(_ONLY_WITH_BLOCKS.format("`for` and `match`"))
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
        """A function that begins with a `while` is that loop, as earlier releases printed it."""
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
            case _ if is_literal(expression):
                type_, numbers = constant(expression)
                _refuse_floats(type_)
                if isinstance(type_, Tensor):
                    return scope.builder.add("tensor", dims=type_.shape, elements=numbers)
                return add("boolean" if type_ == "bool" else "constant", [], numbers[0])
            case ast.Name(name):
                return self.named(scope, name)
            case ast.Call(ast.Name(name), _, []) if name in scope.variables or name in self.functions:
                return self.call(scope, expression)
            case ast.Compare(left, [ast.Gt()], [right]):
                return add("less", values(left, right)[::-1])
            case _ if kernel := kernel_call(expression):
                if kernel.op not in get_args(Op):
                    raise Invalid(_ONLY_WITH_BLOCKS.format(f"`{kernel.op}`"))
                return _add(scope, expression, cast(Op, kernel.op), values(*kernel.operands), kernel.value, kernel.dims)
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
            case ast.Call(ast.Name("load" | "assign" as op), [ast.Name(weight), *args], []):
                return add(op, values(*args), self.module.weight(weight))
            case ast.Call(ast.Name("partial" | "switch" as op), args, []):
                return add(op, values(*args))
            case ast.Call(_, _, []):
                return self.call(scope, expression)
        raise Invalid(f"{quoted(expression)} is not an expression of a program, whose operators are + - * % < > ==")

    def call(self, scope: _Scope, call: ast.Call) -> ValueId:
        callee, *given = (self.value(scope, each) for each in (call.func, *call.args))
        self.check_call(scope, call, callee, given)
        return _add(scope, call, "call", [callee, *given], 0)

    def named(self, scope: _Scope, name: str) -> ValueId:
        if name in scope.variables:
            return scope.variables[name]
        if name in self.module.weights:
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


def _refuse_floats(type_: Type) -> None:
    if "float" in map(dtype_of, leaves(type_)):
        raise Invalid(_ONLY_WITH_BLOCKS.format("floats"))


def _add(
    scope: _Scope, source: ast.expr, op: Op, args: Sequence[ValueId], value: int, dims: Sequence[int] = ()
) -> ValueId:
    try:
        return scope.builder.add(op, args, value, dims)
    except Invalid as error:
        raise Invalid(f"{quoted(source)} is not well typed: {error}") from None
