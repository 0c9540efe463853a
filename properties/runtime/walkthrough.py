"""The interpreter's run of a program, step by step, to set beside an implementation that gives a wrong value."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...oracle.programs.interpreter import Activation, Closure, interpret
from ...oracle.programs.kernels import KERNELS
from ...oracle.programs.model import Program, Tuple, Type
from ...oracle.programs.typecheck import types_of
from ...strategies.programs.expressions import Expression, applied
from ...strategies.programs.notation import function_names
from .wording import content_text, listed

_AT_EACH_END = 14
_DEEPEST = 8
_UNSHOWN = ("constant", "boolean", "tensor", "function", "partial", "tuple", "item", "call")


class Lines:
    """The first and the last lines of a run. A line is given as a function, and is written only if it is shown."""

    def __init__(self) -> None:
        self.first: list[tuple[int, Callable[[], str]]] = []
        self.last: deque[tuple[int, Callable[[], str]]] = deque(maxlen=_AT_EACH_END)
        self.count = 0

    def add(self, depth: int, text: Callable[[], str]) -> None:
        self.count += 1
        (self.first if len(self.first) < _AT_EACH_END else self.last).append((depth, text))

    def shown(self) -> tuple[str, ...]:
        lines = ["  " * min(1 + depth, _DEEPEST) + text() for depth, text in (*self.first, *self.last)]
        if left_out := self.count - len(lines):
            lines.insert(_AT_EACH_END, f"... {left_out:,} more steps ...")
        return ("the right values, step by step:", *lines) if lines else ()


def walkthrough(program: Program) -> tuple[str, ...]:
    """Lines for a violation's details: each call and each computed value of a valid program, in order."""
    run = _Walk(program)
    interpret(program, on_call=run.called, on_return=run.returned)
    return run.lines.shown()


class _Walk:
    def __init__(self, program: Program) -> None:
        self.functions, self.types, self.names = program.functions, types_of(program), function_names(program)
        self.lines = Lines()
        self._depth = 0
        self._told = [0]
        """For each activation on the stack, how many of its nodes have been gone through."""

    def called(self, stack: Sequence[Activation]) -> None:
        self._catch_up(stack[-2])
        self._told.append(0)
        if not self._is_block(stack[-1]):
            self._note(stack[-1], "call")
            self._depth += 1

    def returned(self, activation: Activation) -> None:
        self._catch_up(activation)
        self._told.pop()
        if not self._is_block(activation):
            self._depth = max(0, self._depth - 1)
            self._note(activation, "return")

    def _is_block(self, activation: Activation) -> bool:
        """The notation writes it inside its caller, and names it after that, as in `f.else`."""
        return "." in self.names[activation.function]

    def _catch_up(self, activation: Activation) -> None:
        function = self.functions[activation.function]
        count = len(function.parameters)
        for value in range(count + self._told[-1], len(activation.values)):
            if function.nodes[value - count].op not in _UNSHOWN and not isinstance(activation.values[value], Closure):
                self._note(activation, value)
        self._told[-1] = len(activation.values) - count

    def _note(self, activation: Activation, what: int | str) -> None:
        self.lines.add(self._depth, partial(self._line, activation, what))

    def _line(self, activation: Activation, what: int | str) -> str:
        """`what` is the id of a value that was computed, or `call` or `return`."""
        number, values = activation
        function = self.functions[number]

        def shown(value: int) -> str:
            return self._text(values[value], self.types[number][value])

        if isinstance(what, str):
            call = f"{self.names[number]}({listed([*map(shown, range(len(function.parameters)))])})"
            return f"{call}:" if what == "call" else f"{call} returns {shown(function.output)}"
        node = function.nodes[what - len(function.parameters)]
        operands = [f"w{node.value}"] * (node.op in ("load", "assign")) + [*map(shown, node.args)]
        if node.op in KERNELS:
            return f"{applied(node, [*map(Expression, operands)]).text} gives {shown(what)}"
        return f"{node.op}({listed(operands)}) gives {shown(what)}"

    def _text(self, content: Any, type_: Type) -> str:
        if isinstance(type_, Tuple):
            return f"({listed([self._text(*each) for each in zip(content, type_.elements, strict=True)])})"
        if isinstance(content, Closure):
            name = self.names[content.function]
            return f"partial({name}, ...)" if content.bound else name
        return content_text(content, type_)
