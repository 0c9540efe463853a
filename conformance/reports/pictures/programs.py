"""Draws a program: a box for each function, with the flow of its values."""

from bisect import bisect
from collections import Counter
from collections.abc import Mapping, Sequence

from ....oracle.programs.interpreter import interpret
from ....oracle.programs.kernels import KERNELS, immediates
from ....oracle.programs.model import ROOT, Function, FunctionId, Program, Step, Tensor, Type, type_name
from ....oracle.programs.values import Array
from ....strategies.programs.expressions import literal
from ....strategies.programs.notation import function_names
from ...common.text import counted, one_line
from . import layers
from .canvas import LINE, Canvas, Picture, width_of
from .layers import Edge, Vertex

_MOST_FUNCTIONS = 12
_MOST_VALUES = 40
_MOST_ARGS = 12
_SHEET = 1040
_PAD = 12
_EDGE_LABELS = {"switch": ("if", "then", "else")}


def paint(program: Program, remarks: Mapping[FunctionId, Sequence[str]] = {}) -> Picture:
    """The functions that have an entry in `remarks` are marked, and the first of them is the chief suspect."""
    names, calls = function_names(program), Counter([ROOT])
    interpret(program, on_call=lambda stack: calls.update([stack[-1].function]))
    numbers = list(dict.fromkeys([ROOT, *remarks, *sorted(range(len(names)), key=lambda number: not calls[number])]))
    sheet, x, y = Canvas(), 0.0, 0.0
    for number in sorted(numbers[:_MOST_FUNCTIONS], key=lambda number: (number != ROOT, names[number])):
        style = "wrong" if number == next(iter(remarks), None) else "other" if number in remarks else "grid"
        runs = f"runs {counted(calls[number], 'time')}" if calls[number] else "never runs"
        canvas = _draw_function(program.functions[number], names, (names[number], runs), remarks.get(number, ()), style)
        if x and x + canvas.width > _SHEET:
            x, y = 0, sheet.bottom + _PAD
        sheet.paste(canvas, x, y)
        x += canvas.width + _PAD
    caption = "The program's functions, and how often each must run on the first inputs. Values flow down, calls are "
    caption += "blue, and a node's arguments reach it from left to right."
    if remarks:
        caption += " The function that the explanation names first is red."
    if len(names) > _MOST_FUNCTIONS:
        caption += f" Of {len(names):,} functions, {_MOST_FUNCTIONS} are shown."
    return sheet.picture(caption)


def _draw_function(
    function: Function, names: Sequence[str], heading: tuple[str, str], remarks: Sequence[str], style: str
) -> Canvas:
    vertices, edges = _flow(function, names)
    notes = [one_line(remark, 64) for remark in remarks]
    if len(vertices) > _MOST_VALUES:
        notes.append(f"the last {_MOST_VALUES} of {len(vertices):,} nodes")
    graph = layers.draw(dict(list(vertices.items())[-_MOST_VALUES:]), edges)
    canvas, (name, runs) = Canvas(), heading
    width, top = max(graph.width, width_of(f"{name}  {runs}", *notes)) + 2 * _PAD, LINE + _PAD + 4
    bottom = top + graph.height + _PAD
    marked = "" if style == "grid" else style
    canvas.box(
        0, 0, width, bottom + (LINE * len(notes) + 6) * bool(notes), f"hollow {style} {marked and 'strong'}", radius=6
    )
    canvas.text(_PAD, LINE, name, f"strong {marked}")
    canvas.text(_PAD + width_of(f"{name}  "), LINE, runs, "faint")
    canvas.paste(graph, (width - graph.width) / 2, top)
    for number, note in enumerate(notes):
        canvas.text(_PAD, bottom + LINE * (number + 0.4), note, marked or "faint")
    return canvas


def _flow(function: Function, names: Sequence[str]) -> tuple[dict[int, Vertex], list[Edge]]:
    """A function that is called or bound by name is written into that node."""
    vertices = {value: Vertex([f"arg {value}", *_shape(type_)]) for value, type_ in enumerate(function.parameters)}
    edges, folded = [], set()
    calls = [value for value, node in function.numbered() if node.op == "call"]
    for value, node in function.numbered():
        label, args = _label(node, names), node.args
        if node.op == "call" and len(calls) > 1:
            label += f" #{bisect(calls, value)}"
        callee = function.node(args[0]) if node.op in ("call", "partial") else None
        if callee and callee.op == "function":
            folded.add(args[0])
            label, args = f"{label} {names[callee.value]}", args[1:]
        vertices[value] = Vertex([label], "focus" if node.op == "call" else "")
        labels = dict(enumerate(_EDGE_LABELS.get(node.op, ())))
        edges += [Edge(arg, value, labels.get(position, "")) for position, arg in enumerate(args[:_MOST_ARGS])]
    end = len(vertices)
    vertices[end] = Vertex(["return"], "hollow")
    edges.append(Edge(function.output, end))
    for value in folded.difference(edge.source for edge in edges):
        del vertices[value]
    return vertices, edges


def _shape(type_: Type) -> list[str]:
    return [type_name(type_)] if isinstance(type_, Tensor) else []


def _label(node: Step, names: Sequence[str]) -> str:
    match node.op:
        case "constant":
            return str(node.value)
        case "boolean":
            return str(bool(node.value))
        case "tensor":
            return one_line(literal(Array(node.dims, node.elements)), 28)
        case "function":
            return names[node.value]
        case "load" | "assign":
            return f"{node.op} w{node.value}"
        case "item":
            return f"item {node.value}"
        case op if op in KERNELS:
            return " ".join([op, *(f"{name}={given}" for name, given in immediates(node).items())])
    return node.op
