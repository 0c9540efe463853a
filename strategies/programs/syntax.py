"""What the parser reads off Python's syntax tree: types, literals, and which variables are still needed."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from ...oracle.data import Invalid
from ...oracle.programs.model import Signature, Tensor, Tuple, Type, wrap
from ...oracle.programs.values import Array, Content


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


def quoted(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return f"`{text if len(text) <= 60 else text[:57] + '...'}`"


def annotated_type(annotation: ast.expr | None) -> Type:
    match annotation:
        case None | ast.Name("int"):
            return "int"
        case ast.Name("bool"):
            return "bool"
        case ast.Subscript(ast.Name("Tensor"), inside):
            return Tensor(integers(inside))
        case ast.Subscript(ast.Name("tuple"), inside):
            return Tuple(tuple(map(annotated_type, inside.elts if isinstance(inside, ast.Tuple) else [inside])))
        case ast.Subscript(ast.Name("Callable"), ast.Tuple([ast.List(parameters), result])):
            return Signature(tuple(map(annotated_type, parameters)), annotated_type(result))
    raise Invalid(f"{quoted(annotation)} is not int, bool, Tensor[2, 3], tuple[int, int] or Callable[[int], int]")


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


def content(expression: ast.expr) -> Content:
    """An integer, or `tensor` of nested lists."""
    match expression:
        case ast.Call(ast.Name("tensor"), [ast.List() as rows], []):
            level: list[ast.expr] = [rows]
            shape = []
            while lists := [each.elts for each in level if isinstance(each, ast.List)]:
                if len(lists) < len(level) or len(set(map(len, lists))) > 1 or not lists[0]:
                    raise Invalid("the rows of a tensor must have one length, which is not 0")
                shape.append(len(lists[0]))
                level = [each for row in lists for each in row]
            return Array(tuple(shape), tuple(map(integer, level)))
        case ast.Call(ast.Name("tensor")):
            raise Invalid("a constant tensor is written as tensor([[1, 2], [3, 4]])")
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
