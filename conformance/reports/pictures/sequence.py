"""Draws the messages that reach one actor, a row for each, with what the actor then holds and does."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .canvas import LINE, Canvas, width_of

ENTRIES_SHOWN = 3
_MOST_COLUMNS = 10
_FEW_COLUMNS = 4
"""With more, each shows only its top entry."""
_PAD = 6

Column = tuple[str, str]
"""The two lines of a heading."""


class Pile(NamedTuple):
    """What a stack or a list holds."""

    depth: int
    top: Sequence[str]
    """Its last entries, the newest last."""
    taken: int = 0
    """How many of them the firing must take."""
    grew: bool = False
    """The message of this row is its last entry."""


class Row(NamedTuple):
    number: str
    message: str
    piles: Mapping[Column, Pile]
    required: Sequence[str]
    seen: Sequence[str]
    marked: bool = False


def draw(columns: Sequence[Column], rows: Sequence[Row], numbering: str) -> Canvas:
    used = [column for column in columns if any(column in row.piles for row in rows)]
    columns = columns if len(columns) <= _MOST_COLUMNS else used[:_MOST_COLUMNS]
    most = ENTRIES_SHOWN if len(columns) <= _FEW_COLUMNS else 1
    message = width_of(numbering, *(row.number for row in rows)) + 16
    lifeline = message + width_of("message", *(row.message for row in rows)) + 36
    starts = [lifeline + 12]
    for column in columns:
        widths = (_draw_pile(Canvas(), 0, 0, row.piles[column], most) for row in rows if column in row.piles)
        starts.append(starts[-1] + max([width_of(*column), *widths]) + 16)
    required = starts[-1] + 8
    seen = required + width_of("required", *(line for row in rows for line in row.required)) + 24
    right = seen + width_of("seen", *(line for row in rows for line in row.seen)) + 10

    canvas, y = Canvas(), 0.0
    for x, heading in ((4, numbering), (message, "message"), (required, "required"), (seen, "seen")):
        canvas.text(x, -12, heading, "faint")
    for x, (kind, name) in zip(starts, columns, strict=False):
        canvas.text(x, -12 - LINE, kind, "faint")
        canvas.text(x, -12, name, "faint")
    for row in rows:
        height, middle = LINE * max(1, len(row.required), len(row.seen)) + 2 * _PAD, y + _PAD + LINE / 2
        if row.marked:
            canvas.box(0, y, right, height, "band wrong")
        canvas.line([(0, y), (right, y)], "grid")
        canvas.text(4, middle, row.number, "wrong strong" if row.marked else "faint")
        canvas.text(message, middle, row.message)
        canvas.line([(message + width_of(row.message) + 6, middle), (lifeline, middle)], arrow=True)
        for x, column in zip(starts, columns, strict=False):
            _draw_pile(canvas, x, middle, row.piles.get(column, Pile(0, ())), most)
        for x, lines, tone in ((required, row.required, ""), (seen, row.seen, "wrong" * row.marked)):
            for number, line in enumerate(lines):
                canvas.text(x, middle + number * LINE, line, tone or "faint" * (line == "waits" and not row.marked))
        y += height
    for x in (lifeline, starts[-1] - 4):
        canvas.line([(x, -2 * LINE - 4), (x, y)])
    return canvas


def _draw_pile(canvas: Canvas, x: float, y: float, pile: Pile, most: int) -> float:
    """The depth, then the entries. Returns where they end."""
    top = pile.top[-most:]
    depth = f"{pile.depth}{' ..' * (pile.depth > len(top))}"
    canvas.text(x, y, depth, "strong" if pile.depth else "faint")
    x += width_of(depth) + 6
    for from_top, entry in zip(range(len(top), 0, -1), top, strict=True):
        width = width_of(entry) + 8
        style = f"{'right' * (from_top <= pile.taken)} {'strong' * (pile.grew and from_top == 1)}"
        canvas.box(x, y - 9, width, 18, style, radius=3)
        canvas.text(x + 4, y, entry)
        x += width + 2
    return x
