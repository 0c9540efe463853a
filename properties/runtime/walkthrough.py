"""The interpreter's run of a program, step by step, to set beside an implementation that gives a wrong value."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...oracle.programs.interpreter import Activation, Closure, interpret
from ...oracle.programs.model import Program, Step, Tuple, Type
from ...oracle.programs.typecheck import types_of
from ...oracle.programs.values import Array
from ...strategies.programs.notation import function_names

_AT_EACH_END = 14
"""Of a long run, this many steps are shown from its start, and as many from its end."""
_DEEPEST = 8
_ELEMENTS = 12
_SIGNS = {"add": "+", "sub": "-", "mul": "*", "less": "<", "equal": "=="}
_UNSHOWN = ("constant", "boolean", "tensor", "function", "partial", "tuple", "item", "call")


class _Event(NamedTuple):
    depth: int
    activation: Activation
    what: int | str
    """The id of a value that was computed, or `call` or `return`."""


def walkthrough(program: Program) -> tuple[str, ...]:
    """Lines for a violation's details: each call and each computed value of a valid program, in order."""
    run = _Walk(program)
    interpret(program, on_call=run.called, on_return=run.returned)
    left_out = run.count - len(run.first) - len(run.last)
    gap = [f"... {left_out:,} more steps ..."] if left_out else []
    return ("the right values, step by step:", *map(run.line, run.first), *gap, *map(run.line, run.last))


class _Walk:
    def __init__(self, program: Program) -> None:
        self.functions, self.types, self.names = program.functions, types_of(program), function_names(program)
        self.first: list[_Event] = []
        self.last: deque[_Event] = deque(maxlen=_AT_EACH_END)
        self.count = 0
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
        self.count += 1
        (self.first if len(self.first) < _AT_EACH_END else self.last).append(_Event(self._depth, activation, what))

    def line(self, event: _Event) -> str:
        number, values = event.activation
        function = self.functions[number]

        def shown(value: int) -> str:
            return self._text(values[value], self.types[number][value])

        if isinstance(event.what, int):
            node = function.nodes[event.what - len(function.parameters)]
            text = f"{_expression(node, [*map(shown, node.args)])} gives {shown(event.what)}"
        else:
            call = f"{self.names[number]}({_listed([*map(shown, range(len(function.parameters)))])})"
            text = f"{call}:" if event.what == "call" else f"{call} returns {shown(function.output)}"
        return "  " * min(1 + event.depth, _DEEPEST) + text

    def _text(self, content: Any, type_: Type) -> str:
        if isinstance(type_, Tuple):
            return f"({_listed([self._text(*each) for each in zip(content, type_.elements, strict=True)])})"
        if isinstance(content, Closure):
            name = self.names[content.function]
            return f"partial({name}, ...)" if content.bound else name
        if isinstance(content, Array):
            return _nested(content.shape, content.elements)
        return str(bool(content) if type_ == "bool" else content)


def _expression(node: Step, operands: list[str]) -> str:
    if node.op in _SIGNS:
        return f" {_SIGNS[node.op]} ".join(operands)
    match node.op:
        case "mod":
            return f"{operands[0]} % {node.value}"
        case "load" | "assign":
            operands = [f"w{node.value}", *operands]
        case "reshape" | "transpose":
            operands = [*operands, str(node.dims)]
        case "slice" | "update":
            tensors = 1 + (node.op == "update")
            operands = [*operands[:tensors], *map(str, (node.value, *node.dims)), *operands[tensors:]]
        case "concat":
            operands = [str(node.value), *operands]
    return f"{node.op}({_listed(operands)})"


def _nested(shape: Sequence[int], elements: Sequence[int]) -> str:
    if len(shape) == 1 or len(elements) > _ELEMENTS:
        return f"[{_listed([*map(str, elements[: _ELEMENTS + 1])])}]"
    step = len(elements) // shape[0]
    return f"[{', '.join(_nested(shape[1:], elements[at : at + step]) for at in range(0, len(elements), step))}]"


def _listed(texts: list[str]) -> str:
    return ", ".join(texts[:_ELEMENTS] + ["..."] * (len(texts) > _ELEMENTS))
