"""A table of buffers on one time line, with or without offsets, such as MiniMalloc's CSV (docs/plan-formats.md)."""

import csv
import io
import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from ....oracle.data import Invalid
from ....oracle.somas.aliases import arena_numbers
from ....oracle.somas.model import Arena, Bytes, Hole, Node, NodeId, Plan, Problem, Tensor
from ....strategies.somas.families import PROBLEMS
from ...common.errors import NoVerdict
from ...common.garbage import seldom_collected
from ...common.text import one_line, shell_line
from ..artefact import Artefact
from .other_columns import require_harmless
from .rows import REQUIRED, Row, Table, find_header

Lifetimes = Literal["inclusive", "half-open"]
"""Whether a buffer is still live at the time in the column `upper`."""

_OPTIONAL = ("alignment", "gaps", "offset", "arena", "capacity")
_INCLUSIVE = {"upper": False, "last": True, "last_use": True}
"""The headings that say how lifetimes end. Under others, such as `end`, tools differ."""
_FOREVER = 10**20
"""Later than any time that a table can state."""
_GAP = re.compile(r"(-?N)-(-?N)(?:@(N):(N))?".replace("N", "[0-9]{1,19}"))


@dataclass(frozen=True)
class Dialect:
    """What the user says about a table, where it does not say so itself."""

    lifetimes: Lifetimes | None = None
    never_freed: str | None = None
    """What the column `upper` holds for a buffer that is live to the end."""
    columns: tuple[tuple[str, str], ...] = ()
    """The name of a heading, and the column that it stands for."""

    def flags(self) -> list[str]:
        given = [("lifetimes", self.lifetimes), ("never-freed", self.never_freed)]
        given += [("column", f"{name}={column}") for name, column in self.columns]
        return [f"--{flag}={value}" for flag, value in given if value is not None]

    def table(self, text: str) -> Table:
        return Table(text, REQUIRED, _OPTIONAL, dict(self.columns))


PLAIN = Dialect()


class _Gap(NamedTuple):
    """In the times [lower, upper) the buffer keeps only the bytes [low, high)."""

    lower: int
    upper: int
    low: Bytes
    high: Bytes


class _Buffer(NamedTuple):
    line: int
    id: str
    lower: int
    upper: int
    size: Bytes
    alignment: Bytes
    gaps: list[_Gap]
    offset: Bytes | None
    arena: str
    capacity: Bytes | None

    @property
    def real_gaps(self) -> list[_Gap]:
        return [gap for gap in self.gaps if gap.lower < gap.upper]


def recognises(text: str, dialect: Dialect = PLAIN) -> bool:
    return find_header(text, dict(dialect.columns)) is not None


def has_whole_header(text: str, dialect: Dialect) -> bool:
    header = find_header(text, dict(dialect.columns))
    return header is not None and len(header.known.intersection((*REQUIRED, "offset"))) >= len(REQUIRED)


@seldom_collected()
def parse(text: str, dialect: Dialect = PLAIN) -> Artefact:
    """A file in which every row has an offset holds a plan. If only some rows have one, those are pins."""
    table = dialect.table(text)
    heading = table.name_of("upper")
    inclusive = dialect.lifetimes == "inclusive" if dialect.lifetimes else _INCLUSIVE.get(heading, True)
    buffers = [_buffer(row, dialect, inclusive) for row in table.rows()]
    require_harmless(table)
    artefact = _artefact(table, buffers)
    if dialect.lifetimes or _INCLUSIVE.get(heading) or not _ends_matter(buffers, artefact, inclusive):
        return artefact
    if inclusive and artefact.outcome:
        raise NoVerdict(
            f"line {table.header.line}: live buffers overlap if they are still live at `{heading}`, and not otherwise; "
            "say which with --lifetimes inclusive or --lifetimes half-open"
        )
    meaning, other = ("still", "half-open") if inclusive else ("no longer", "inclusive")
    note = f"a buffer is {meaning} live at `{heading}`; if that is not meant, give --lifetimes {other}"
    return replace(artefact, notes=(note, *artefact.notes))


def _ends_matter(buffers: list[_Buffer], artefact: Artefact, inclusive: bool) -> bool:
    """Whether the other reading of lifetimes changes the verdict on overlap or, for a problem, which buffers meet."""
    if not artefact.outcome:
        return not {buffer.lower for buffer in buffers}.isdisjoint(buffer.upper - inclusive for buffer in buffers)
    (plan,), shift = artefact.outcome, -1 if inclusive else +1
    others = [_shifted(buffer, shift) for buffer in buffers]
    if any(map(_flaw, others)):
        return False
    from ....properties.somas.sweep.search import find_overlap

    return (find_overlap(artefact.case, plan) is None) != (find_overlap(_problem(others, True), plan) is None)


def _shifted(buffer: _Buffer, shift: int) -> _Buffer:
    gaps = [gap._replace(upper=gap.upper + shift) for gap in buffer.gaps]
    return buffer._replace(upper=buffer.upper + shift, gaps=gaps)


def _artefact(table: Table, buffers: list[_Buffer]) -> Artefact:
    if not buffers:
        raise NoVerdict(f"line {table.header.line}: no row follows the header")
    *others, last = buffers
    if last.id.lower().endswith(("total", "totals")) and last.size == sum(buffer.size for buffer in others):
        raise NoVerdict(f"line {last.line}: this looks like a row of totals; delete it, or rename it if it is a buffer")
    free = [buffer for buffer in buffers if buffer.offset is None and buffer.size and buffer.lower < buffer.upper]
    solved = "offset" in table.columns and not free
    problem = _problem(buffers, solved)
    try:
        PROBLEMS.validate(problem)
    except Invalid as error:
        raise NoVerdict(f"line {_line_of(buffers, problem, str(error))}: not a well-formed problem: {error}") from None
    if solved:
        return Artefact(PROBLEMS, problem, (plan_of(problem, tuple(buffer.offset for buffer in buffers)),))
    if "offset" in table.columns:
        note = f"line {free[0].line} has no offset, so this is a problem, and any offsets given are pins"
        return Artefact(PROBLEMS, problem, notes=(note,), unfinished=True)
    return Artefact(PROBLEMS, problem)


def plan_of(problem: Problem, offsets: tuple[Bytes | None, ...]) -> Plan:
    """The file states no footprint, so that of each arena is its highest end."""
    heights = [0] * len(problem.capacities)
    for tensor, offset, arena in zip(problem.tensors, offsets, arena_numbers(problem), strict=True):
        if tensor.size and offset is not None:
            heights[arena] = max(heights[arena], offset + tensor.size)
    return Plan(offsets, heights[0], tuple(heights[1:]))


def _buffer(row: Row, dialect: Dialect, inclusive: bool) -> _Buffer:
    lower, size = row.number("lower"), row.number("size")
    upper = _FOREVER if row.text("upper") == dialect.never_freed else _upper(row, lower, size, dialect, inclusive)
    alignment = row.number("alignment") if row.text("alignment") else 1
    gaps = sorted(_gap(row, word, inclusive) for word in row.text("gaps").split())
    offset, capacity = (row.number(column) if row.text(column) else None for column in ("offset", "capacity"))
    id = one_line(row.text("id"))
    buffer = _Buffer(row.line, id, lower, upper, size, alignment, gaps, offset, _arena(row), capacity)
    if flaw := _flaw(buffer):
        raise row.error(flaw)
    return buffer


def _upper(row: Row, lower: int, size: Bytes, dialect: Dialect, inclusive: bool) -> int:
    """The first time at which it is dead. No buffer is dropped for a lifetime that may mean something else."""
    text = row.text("upper")
    if not any(map(str.isdigit, text)) or (upper := row.number("upper")) < lower or upper == lower == -1:
        flag = shell_line([f"--never-freed={one_line(text, 40)}"])
        raise row.error(f"the lifetime from {lower} ends at `{one_line(text, 40)}`; if that means never, give {flag}")
    if upper == lower and size and not inclusive and not dialect.lifetimes:
        raise row.error(
            f"the lifetime begins and ends at {lower}; give --lifetimes inclusive if the buffer is live then, "
            "or --lifetimes half-open if it never is"
        )
    return upper + inclusive


def _flaw(buffer: _Buffer) -> str:
    lower, upper, size = buffer.lower, buffer.upper, buffer.size
    if size < 0 or buffer.alignment < 1:
        return f"the size {size} is negative" if size < 0 else f"the alignment {buffer.alignment} is below 1"
    for gap in buffer.gaps:
        if not lower <= gap.lower <= gap.upper <= upper:
            return f"the gap [{gap.lower}, {gap.upper}) is not a part of the lifetime [{lower}, {upper})"
        if not gap.low <= gap.high <= size:
            return f"the window {gap.low}:{gap.high} is not a part of the buffer's {size} bytes"
    if buffer.gaps and any(later.lower < earlier.upper for earlier, later in pairwise(buffer.real_gaps)):
        return "two gaps overlap"
    return ""


def _arena(row: Row) -> str:
    """A number or a name. To take two spellings of one arena for two arenas would hide overlaps."""
    if "arena" not in row.columns:
        return ""
    text = unicodedata.normalize("NFKC", row.text("arena")).casefold()
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise row.error("the name of the arena is not in UTF-8 or UTF-16; save the file in one of those")
    return "-".join(re.findall(r"[^\W_]+", text)) if text[:1].isalpha() else str(row.number("arena"))


def _gap(row: Row, word: str, inclusive: bool) -> _Gap:
    if not (match := _GAP.fullmatch(word)):
        raise row.error(f"the gap `{one_line(word, 40)}` is not like 2-4 or 5-7@0:2")
    lower, upper, low, high = map(int, match.groups("0"))
    return _Gap(lower, upper + inclusive, low, high)


def _problem(buffers: list[_Buffer], solved: bool) -> Problem:
    """A node for each time at which something begins or a gap ends. What only ends in between changes no verdict."""
    times = sorted(
        {buffer.lower for buffer in buffers}
        | {time for buffer in buffers for gap in buffer.real_gaps for time in (gap.lower, gap.upper)}
    )
    uses = Counter(buffer.id for buffer in buffers)
    tensors = []
    for buffer in buffers:
        first, last = _nodes(times, buffer.lower, buffer.upper)
        size = buffer.size if buffer.lower < buffer.upper else 0
        holes = (Hole(*_nodes(times, gap.lower, gap.upper), gap.low, gap.high) for gap in buffer.real_gaps)
        tensors.append(
            Tensor(
                size,
                first,
                (last,) if last > first else (),
                alignment=buffer.alignment,
                pin=None if solved or not size else buffer.offset,
                holes=tuple(holes) if size else (),
                name=_name(buffer, unique=uses[buffer.id] == 1),
            )
        )
    members: dict[str, list[int]] = {}
    for id, buffer in enumerate(buffers):
        members.setdefault(buffer.arena, []).append(id)
    # Arena 0 has no name of its own, so with several it is left empty unless the table has a 0.
    further = [name for name in sorted(members) if name != "0"] if len(members) > 1 else []
    capacities = {name: _capacity([buffers[id] for id in ids]) for name, ids in members.items()}
    arenas = tuple(Arena(tuple(members[name]), capacities.pop(name), f"arena {one_line(name, 60)}") for name in further)
    nodes = tuple(Node(name=f"time={time}") for time in times)
    return Problem(nodes, tuple(tensors), capacity=next(iter(capacities.values()), None), arenas=arenas)


def _capacity(members: list[_Buffer]) -> Bytes | None:
    stated = [buffer for buffer in members if buffer.capacity is not None]
    if other := next((buffer for buffer in stated if buffer.capacity != stated[0].capacity), None):
        raise NoVerdict(
            f"line {other.line}: its arena has another capacity on line {stated[0].line}; "
            "if the column means something else, give --column capacity=ignore"
        )
    return stated[0].capacity if stated else None


def _nodes(times: list[int], lower: int, upper: int) -> tuple[NodeId, NodeId]:
    return bisect_left(times, lower), bisect_left(times, upper) - 1


def _name(buffer: _Buffer, unique: bool) -> str:
    return buffer.id if buffer.id and unique else f"{buffer.id}(line {buffer.line})"


def _line_of(buffers: list[_Buffer], problem: Problem, message: str) -> int:
    """The row of the first buffer that a message about the problem names."""
    lines = {tensor.name: buffer.line for tensor, buffer in zip(problem.tensors, buffers, strict=True)}
    named = (lines.get(word.rstrip(",:").removesuffix("'s")) for word in message.split())
    return next(filter(None, named), buffers[-1].line)


def require_fit(problem: Problem) -> None:
    """Raise `NoVerdict` unless the format can say which of the problem's tensors may share bytes."""
    beyond = {
        "several streams": len({node.stream for node in problem.nodes}) > 1,
        "unions": problem.unions,
        "contiguous lists": problem.lists,
        "overwrites": problem.overwrites,
        "views": problem.views,
        "branches": problem.branches,
        "loops": problem.loops,
        "no tensors": not problem.tensors,
    }
    if found := [name for name, present in beyond.items() if present]:
        raise NoVerdict(f"a CSV file cannot hold a problem with {' and '.join(found)}; write JSON instead")


def write(problem: Problem, plan: Plan | None = None) -> str:
    """Node ids serve as times. An optional column is written only if some buffer uses it, as MiniMalloc does."""
    require_fit(problem)
    tensors = problem.tensors
    columns: dict[str, Sequence[object]] = {
        "id": [problem.tensor_name(id) for id in range(len(tensors))],
        "lower": [0 if tensor.from_start else tensor.producer for tensor in tensors],
        "upper": [len(problem.nodes) if tensor.to_end else tensor.users[-1] + 1 for tensor in tensors],
        "size": [tensor.size for tensor in tensors],
    }
    if any(tensor.alignment > 1 for tensor in tensors):
        columns["alignment"] = [tensor.alignment for tensor in tensors]
    if any(tensor.holes for tensor in tensors):
        columns["gaps"] = [" ".join(map(_gap_text, tensor.holes)) for tensor in tensors]
    if problem.arenas:
        columns["arena"] = arena_numbers(problem)
    if plan is not None:
        columns["offset"] = [offset or 0 for offset in plan.offsets]
    elif any(tensor.pin is not None for tensor in tensors):
        columns["offset"] = [tensor.pin for tensor in tensors]
    return _text([list(columns), *zip(*columns.values(), strict=True)])


def with_offsets(text: str, plan: Plan, dialect: Dialect = PLAIN) -> str:
    """The table that `text` holds, with its own times and columns, and with the plan's offsets as the last column."""
    table = dialect.table(text)
    names = table.header.names
    kept = [position for position, name in enumerate(names) if name and position != table.columns.get("offset")]
    rows = (
        [*(row.cells[position].strip() for position in kept), offset or 0]
        for row, offset in zip(table.rows(), plan.offsets, strict=True)
    )
    heading = table.name_of("offset") if "offset" in table.columns else "offset"
    return _text([[*(names[position] for position in kept), heading], *rows])


def _gap_text(hole: Hole) -> str:
    return f"{hole.first}-{hole.last + 1}" + (f"@{hole.low}:{hole.high}" if hole.low < hole.high else "")


def _text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
