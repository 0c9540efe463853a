"""Constants and kernels as Python expressions, for both forms of program."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...oracle.programs.kernels import Applied, immediates
from ...oracle.programs.model import FunctionId, Type, dtype_of
from ...oracle.programs.values import Array, Content, arguments, elements_of

CONDITIONAL, COMPARISON, SUM, PRODUCT, ATOM = range(5)
"""How tightly an expression binds."""

INFIX = {
    "add": ("+", SUM),
    "sub": ("-", SUM),
    "mul": ("*", PRODUCT),
    "mod": ("%", PRODUCT),
    "matmul": ("@", PRODUCT),
    "less": ("<", COMPARISON),
    "equal": ("==", COMPARISON),
}
"""Every other kernel is written as a call."""

MAX_WIDTH = 60
"""An expression that grows wider than this gets a variable."""


@dataclass(frozen=True)
class Expression:
    text: str
    binding: int = ATOM

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def applied(node: Applied, operands: Sequence[Expression]) -> Expression:
    """A kernel on its operands. In a call, its `value` and `dims` follow them under the kernel's own names."""
    if node.op in INFIX:
        sign, binding = INFIX[node.op]
        left, right = *operands, *(Expression(str(each)) for each in immediates(node).values())
        return Expression(f"{left.within(binding)} {sign} {right.within(binding + 1)}", binding)
    keywords = (f"{name}={given}" for name, given in immediates(node).items())
    return Expression(f"{node.op}({', '.join([*(operand.text for operand in operands), *keywords])})")


def literal(content: Content, type_: Type = "int") -> str:
    written = bool if type_ == "bool" else float if dtype_of(type_) == "float" else int
    texts = [str(written(element)) for element in elements_of(content)]
    if not isinstance(content, Array):
        return texts[0]
    for length in reversed(content.shape):
        texts = [f"[{', '.join(texts[start : start + length])}]" for start in range(0, len(texts), length)]
    return f"tensor({texts[0]})"


def literals(types: Sequence[Type], elements: Iterable[int]) -> list[str]:
    """Values of these types, from all their elements in a row."""
    return list(map(literal, arguments(types, elements), types))


def function_name(position: FunctionId) -> str:
    return ("main", "f", "g", "h")[position] if position < 4 else f"f{position}"


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]
