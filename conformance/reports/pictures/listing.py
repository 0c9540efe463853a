"""Draws rows of text in columns, with an arrow in the margin for each jump."""

from collections.abc import Sequence
from typing import NamedTuple

from .canvas import Canvas, width_of

_ROW = 20
_LANE = 10
_MOST_JUMPS = 120


class Row(NamedTuple):
    cells: Sequence[str]
    style: str = ""
    band: str = ""
    """The style of the stripe behind it, if it is to have one."""


class Jump(NamedTuple):
    source: int
    target: int
    """Positions among the rows. A jump from or to one that is not there runs off the top or the bottom."""
    style: str = ""


def draw(headings: Sequence[str], rows: Sequence[Row], jumps: Sequence[Jump] = ()) -> Canvas:
    canvas, starts = Canvas(), [8.0]
    for column, heading in enumerate(headings):
        canvas.text(starts[-1], -_ROW / 2, heading, "faint")
        starts.append(starts[-1] + 22 + width_of(heading, *(cell for row in rows for cell in row.cells[column:][:1])))
    canvas.line([(0, 0), (starts[-1], 0)], "grid")
    for position, row in enumerate(rows):
        if row.band:
            canvas.box(0, position * _ROW + 1, starts[-1], _ROW - 1, f"band {row.band}")
        for start, cell in zip(starts, row.cells, strict=False):
            canvas.text(start, (position + 0.5) * _ROW, cell, row.style)
    _draw_jumps(canvas, jumps, len(rows))
    return canvas


def _draw_jumps(canvas: Canvas, jumps: Sequence[Jump], length: int) -> None:
    """Short jumps get the inner lanes."""
    clamped = (Jump(max(-1, min(one, length)), max(-1, min(other, length)), style) for one, other, style in jumps)
    visible = [jump for jump in dict.fromkeys(clamped) if 0 <= jump.source < length or 0 <= jump.target < length]
    lanes: list[set[int]] = []
    for source, target, style in sorted(visible[:_MOST_JUMPS], key=lambda jump: abs(jump.source - jump.target)):
        passed = set(range(min(source, target), max(source, target) + 1))
        lane = next((number for number, taken in enumerate(lanes) if not taken & passed), len(lanes))
        if lane == len(lanes):
            lanes.append(set())
        lanes[lane] |= passed
        nudge = 4 if "wrong" in style else 0
        x, leaves, arrives = -18 - lane * _LANE, (source + 0.5) * _ROW + nudge, (target + 0.5) * _ROW + nudge
        start = [(-2, leaves)] if 0 <= source < length else []
        end = [(-2, arrives)] if 0 <= target < length else []
        canvas.line([*start, (x, leaves), (x, arrives), *end], style, arrow=True)
