"""The columns that a table has beyond ours. One that only describes is ignored, and any other stops the verdict."""

import re

from ...common.errors import NoVerdict
from ...common.text import one_line
from .rows import NAMES, Table, column_flag

_PLACES = re.compile(r"stream|queue|thread|core|engine|device|mem|bank|region|space|scope|section|heap|arena|pool|loc")
"""Where a buffer is used or lies. That makes no difference if it is the same for all."""
_CONSTRAINTS = re.compile(
    r"alia|view|inplace|place|reuse|share|persist|live|life|offset|addr|align|pad|capac|limit|unit"
)
"""Both match the start of any word of a heading."""
_DESCRIPTIONS = re.compile(r"|note|comment|description|label|op|operator|layer|index|row|shape|rank|dims|elements")
"""These describe even where they hold numbers. So does a column without a heading."""
_QUANTITY = re.compile(r"[-+]?\d[\d.,]*\s*([kmg]i?)?b?|0x\w+|true|false|yes|no", re.IGNORECASE)


def require_harmless(table: Table) -> None:
    header = table.header
    cells: dict[int, set[str]] = {at: set() for at, name in enumerate(header.names) if not header.column(name)}
    for row in table.rows() if cells else ():
        for at, seen in cells.items():
            seen.update(cell.strip() for cell in row.cells[at : at + 1])
    for at, seen in cells.items():
        if _may_matter(name := header.names[at], seen):
            raise NoVerdict(
                f"line {header.line}: the column `{one_line(header.cells[at].strip(), 60)}` could change the verdict. "
                f"If it does not, give {column_flag(name, 'ignore')}. In place of `ignore`, that flag takes "
                f"{', '.join(column for column in NAMES if column != 'ignore')}"
            )


def _may_matter(name: str, cells: set[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in ("", "-", "n/a", "none", "nan")]
    if not filled or _DESCRIPTIONS.fullmatch(name):
        return False
    if any(map(_CONSTRAINTS.match, name.split("_"))):
        return True
    if any(map(_PLACES.match, name.split("_"))):
        return len(cells) > 1
    return all(map(_QUANTITY.fullmatch, filled))
