"""What the parsers of both forms read off Python's syntax tree: definitions, types, literals and kernels."""

import ast
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from ...oracle.data import Invalid
from ...oracle.programs.kernels import KERNELS
from ...oracle.programs.model import Signature, Tensor, Tuple, Type, type_name, type_with, wrap
from ...oracle.programs.structured import ValueType

MAX_CHARACTERS = 4_000_000

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Lt: "less",
    ast.Eq: "equal",
}


class Misread(Invalid):
    """Its message begins with the line."""


@contextmanager
def at(line: ast.stmt | ast.expr) -> Iterator[None]:
    """Gives an error the number of the innermost line that it arose in."""
    try:
        yield
    except Misread:
        raise
    except Invalid as error:
        raise Misread(f"line {line.lineno}: {error}") from None


@contextmanager
def reading() -> Iterator[None]:
    """Turns what Python itself has against a text into `Invalid`."""
    try:
        yield
    except SyntaxError as error:
        raise Invalid(f"line {error.lineno or 1}: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise Invalid("the text is nested too deeply") from None
    except ValueError as error:
        raise Invalid(str(error)) from None


def settings(source: str, forms: Mapping[str, tuple[str, str]]) -> dict[str, list[str]]:
    """The words of the lines such as `# trace: yes`. `forms` has for each name a pattern, and that pattern in words."""
    found: dict[str, list[str]] = {}
    for number, line in enumerate(source.splitlines(), 1):
        if (setting := re.match(r"\s*#\s*(\w+)\s*:(.*)", line)) and (name := setting[1].lower()) in forms:
            pattern, wanted = forms[name]
            if not re.fullmatch(pattern, " ".join(words := setting[2].split()), re.IGNORECASE):
                raise Invalid(f"line {number}: after `# {name}:` there must be {wanted}")
            found.setdefault(name, []).extend(words)
    return found


class Constant(NamedTuple):
    type: ValueType
    elements: tuple[int, ...]


class Module:
    """The lines that lie in no function: weights, definitions, and a call of the root for each step."""

    def __init__(self, source: str) -> None:
        if len(source) > MAX_CHARACTERS:
            raise Invalid(f"a program's text may have {MAX_CHARACTERS:,} characters")
        self.tree = ast.parse(textwrap.dedent(source))
        self.weights: dict[str, Constant] = {}
        self.definitions: dict[str, ast.FunctionDef] = {}
        """The root comes first."""
        self._launches: list[ast.Call] = []
        for line in self.tree.body:
            with at(line):
                self._declare(line)
        if not self._launches:
            raise Invalid("the last line must call the root, as in main(3)")
        self.root = ast.unparse(self._launches[0].func)
        self.definitions = dict(sorted(self.definitions.items(), key=lambda entry: entry[0] != self.root))
        self.steps = tuple(map(self._inputs, self._launches))

    def _declare(self, line: ast.stmt) -> None:
        match line:
            case ast.Assign([ast.Name(name)]) | ast.FunctionDef(name) if (
                name in self.weights or name in self.definitions
            ):
                raise Invalid(f"`{name}` is defined twice")
            case ast.FunctionDef(name) if name in ("load", "assign", "partial", "switch", "tensor"):
                raise Invalid(f"`{name}` is built in, so a function needs another name")
            case ast.Assign([ast.Name(name)], value):
                self.weights[name] = constant(value)
            case ast.FunctionDef(name, ast.arguments([], given, None, [], [], None, []), _, []):
                if len({each.arg for each in given}) < len(given):
                    raise Invalid(f"two parameters of `{name}` have one name")
                self.definitions[name] = line
            case ast.Expr(ast.Call(ast.Name(), _, []) as call):
                self._launches.append(call)
            case _:
                raise Invalid(f"{quoted(line)} is no weight (w0 = 5), plain `def`, or call of the root (main(3))")

    def _inputs(self, launch: ast.Call) -> tuple[int, ...]:
        with at(launch):
            if ast.unparse(launch.func) != self.root or self.root not in self.definitions:
                raise Invalid(f"every step must call one function that is defined here, not {quoted(launch.func)}")
            given, parameters = list(map(constant, launch.args)), self.parameters(self.root)
            if tuple(each.type for each in given) != parameters:
                raise Invalid(f"`{self.root}` takes ({', '.join(map(type_name, parameters))})")
            return tuple(element for each in given for element in each.elements)

    def parameters(self, function: str) -> tuple[Type, ...]:
        with at(line := self.definitions[function]):
            return tuple(annotated_type(arg.annotation) for arg in line.args.args)

    def weight(self, name: str) -> int:
        if name not in self.weights:
            raise Invalid(f"`{name}` is no weight; a line such as `{name} = 5` at the top makes it one")
        return list(self.weights).index(name)


class KernelCall(NamedTuple):
    op: str
    operands: Sequence[ast.expr]
    value: int = 0
    dims: tuple[int, ...] = ()


def kernel_call(expression: ast.expr) -> KernelCall | None:
    """The kernel that an expression applies, if any."""
    match expression:
        case ast.BinOp(left, ast.Mod(), modulus):
            return KernelCall("mod", [left], integer(modulus))
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]) if type(operator) in _OPERATORS:
            return KernelCall(_OPERATORS[type(operator)], [left, right])
        case ast.Compare(left, [ast.Gt()], [right]):
            return KernelCall("less", [right, left])
        case ast.Call(ast.Name(op), args, keywords) if op in KERNELS:
            if not keywords and (positional := _without_keywords(op, args)):
                return positional
            record, given = KERNELS[op], {each.arg: each.value for each in keywords}
            if set(given) != set(wanted := list(filter(None, (record.value, record.dims)))):
                form = ", ".join(["...", *(f"{name}=..." for name in wanted)])
                raise Invalid(f"{quoted(expression)} must have the form {op}({form})")
            value = integer(given[record.value]) if record.value else 0
            return KernelCall(op, args, value, integers(given[record.dims]) if record.dims else ())
    return None


def _without_keywords(op: str, args: list[ast.expr]) -> KernelCall | None:
    """As in the repros of releases 0.1 and 0.2."""
    match op, args:
        case "reshape" | "transpose", [operand, shape]:
            return KernelCall(op, [operand], 0, integers(shape))
        case "slice", [operand, axis, start, stop, *offset]:
            return KernelCall(op, [operand, *offset], integer(axis), (integer(start), integer(stop)))
        case "update", [operand, part, axis, start, *offset]:
            return KernelCall(op, [operand, part, *offset], integer(axis), (integer(start),))
        case "concat", [ast.Constant() as axis, *operands]:
            return KernelCall(op, operands, integer(axis))
    return None


def quoted(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return f"`{text if len(text) <= 60 else text[:57] + '...'}`"


def annotated_type(annotation: ast.expr | None) -> Type:
    match annotation:
        case None | ast.Name("int"):
            return "int"
        case ast.Name("bool"):
            return "bool"
        case ast.Name("float"):
            return "float"
        case ast.Subscript(ast.Name("FloatTensor"), inside):
            return Tensor(integers(inside), "float")
        case ast.Subscript(ast.Name("Tensor"), inside):
            return Tensor(integers(inside))
        case ast.Subscript(ast.Name("tuple"), inside):
            return Tuple(tuple(map(annotated_type, inside.elts if isinstance(inside, ast.Tuple) else [inside])))
        case ast.Subscript(ast.Name("Callable"), ast.Tuple([ast.List(parameters), result])):
            return Signature(tuple(map(annotated_type, parameters)), annotated_type(result))
    raise Invalid(f"{quoted(annotation)} is not int, bool, float, Tensor[2], FloatTensor[2], a tuple or a Callable")


def integer(expression: ast.expr) -> int:
    match expression:
        case ast.Constant(int(number)) if not isinstance(number, bool):
            pass
        case ast.UnaryOp(ast.USub(), ast.Constant(int(size))):
            number = -size
        case _:
            raise Invalid(f"{quoted(expression)} must be a plain integer")
    if wrap(number) != number:
        raise Invalid("an integer must fit in int32")
    return number


def integers(expression: ast.expr) -> tuple[int, ...]:
    return tuple(map(integer, expression.elts if isinstance(expression, ast.Tuple | ast.List) else [expression]))


def is_literal(expression: ast.expr) -> bool:
    match expression:
        case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant()) | ast.Call(ast.Name("tensor")):
            return True
    return False


def constant(expression: ast.expr) -> Constant:
    """A scalar, or `tensor` of nested lists. It is of floats if any of its elements is written as one."""
    level, shape = [expression], []
    match expression:
        case ast.Constant(bool(truth)):
            return Constant("bool", (int(truth),))
        case ast.Call(ast.Name("tensor"), [ast.List() as rows], []):
            level = [rows]
            while lists := [each.elts for each in level if isinstance(each, ast.List)]:
                if len(lists) < len(level) or len(set(map(len, lists))) > 1 or not lists[0]:
                    raise Invalid("the rows of a tensor must have one length, which is not 0")
                shape.append(len(lists[0]))
                level = [each for row in lists for each in row]
        case ast.Call(ast.Name("tensor")):
            raise Invalid("a constant tensor is written as tensor([[1, 2], [3, 4]])")
    numbers = list(map(_number, level))
    dtype: Type = "float" if float in map(type, numbers) else "int"
    return Constant(type_with(dtype, tuple(shape)), tuple(map(int, numbers)))


def _number(expression: ast.expr) -> float:
    match expression:
        case ast.Constant(float(number)) if number.is_integer():
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(float(size))) if size.is_integer():
            return -size
    return integer(expression)


@lru_cache(maxsize=4096)
def names(node: ast.AST, context: type[ast.expr_context] = ast.Load) -> frozenset[str]:
    """The variables that it reads or, given `ast.Store`, sets."""
    return frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, context))


def needed(lines: Sequence[ast.stmt], afterwards: Iterable[str] = ()) -> set[str]:
    """The variables whose values before these lines are used, in them or afterwards."""
    live = set(afterwards)
    for line in reversed(lines):
        match line:
            case ast.Return():
                live = set(names(line))
            case ast.If(test, body, otherwise):
                live = needed(body, live) | needed(otherwise, live) | names(test)
            case ast.While(test, body):
                live |= needed(body) | names(test)
            case ast.AugAssign():
                live |= names(line) | names(line, ast.Store)
            case _:
                live -= names(line, ast.Store)
                live |= names(line)
    return live


def returns(line: ast.stmt) -> bool:
    return any(isinstance(each, ast.Return) for each in ast.walk(line))
