"""Draws a structured program as the adapter gets it: a line for each instruction, and an arrow back for each loop."""

from collections.abc import Iterable

from ....oracle.programs.model import shape_of, type_name
from ....oracle.programs.structured import Block, Id, Instruction, StructuredRequest, Value
from ....oracle.programs.values import shaped
from ....strategies.programs.notation import literal
from ...common.text import one_line
from . import listing
from .canvas import Picture
from .listing import Jump, Row
from .scene import cropped

_MOST_ROWS = 70
_MOST_INDENTS = 12
_INDENT = "\N{MIDDLE DOT}\N{NO-BREAK SPACE}\N{NO-BREAK SPACE}"
_HEADINGS = {"if": ("then", "else"), "while": ("test", "body")}


def paint(request: StructuredRequest) -> Picture:
    sheet = _Sheet()
    for number, function in enumerate(request.functions):
        sheet.block(f"function {number}", function, 0, "strong", "focus")
    shown = range(min(len(sheet.rows), _MOST_ROWS))
    caption = "The program in the structured form that the adapter got. %3 is the value with the id 3."
    caption += " An arrow leads from the end of a loop's body back to its test." * bool(sheet.jumps)
    canvas = listing.draw(("instruction", "types"), sheet.rows[: shown.stop], sheet.jumps)
    return canvas.picture(caption + cropped(shown, len(sheet.rows), "lines", 1))


class _Sheet:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.jumps: list[Jump] = []

    def row(self, depth: int, text: str, defined: Iterable[Value] = (), style: str = "", band: str = "") -> None:
        types = ", ".join(type_name(value.type) for value in defined)
        cells = _INDENT * min(depth, _MOST_INDENTS) + one_line(text, 64), one_line(types, 44)
        self.rows.append(Row(cells, style, band))

    def block(self, heading: str, block: Block, depth: int, style: str, band: str = "") -> None:
        parameters = _ids(each.id for each in block.parameters)
        self.row(depth, f"{heading}({parameters})" if parameters else heading, block.parameters, style, band)
        for instruction in block.instructions:
            text = f"{_ids(each.id for each in instruction.results)} = {_text(instruction)}"
            self.row(depth + 1, text, instruction.results, "strong" if instruction.blocks else "")
            first = len(self.rows)
            for position, inner in enumerate(instruction.blocks):
                name = _HEADINGS[instruction.op][position] if instruction.op in _HEADINGS else f"case {position}"
                self.block(name, inner, depth + 2, "focus")
            if instruction.op == "while":
                self.jumps.append(Jump(len(self.rows) - 1, first, "focus"))
        self.row(depth + 1, f"give {_ids(block.results)}")


def _text(instruction: Instruction) -> str:
    op, value, dims = instruction.op, instruction.value, instruction.dims
    match op:
        case "constant" if instruction.results[0].type == "bool":
            return str(bool(instruction.elements[0]))
        case "constant":
            return literal(shaped(shape_of(instruction.results[0].type), instruction.elements))
        case "call":
            return f"call function {value}({_ids(instruction.args)})"
        case "load" | "assign":
            return f"{op} w{value} {_ids(instruction.args)}"
        case "mod":
            detail = f", {value}"
        case "reshape" | "transpose":
            detail = f", {dims}"
        case "slice" | "update" | "concat":
            detail = f", axis {value}" + f", at {':'.join(map(str, dims))}" * bool(dims)
        case _:
            detail = ""
    return f"{op} {_ids(instruction.args)}{detail}"


def _ids(ids: Iterable[Id]) -> str:
    return ", ".join(f"%{id}" for id in ids)
