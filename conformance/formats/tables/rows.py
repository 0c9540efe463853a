"""The text of a table of buffers, as a header and rows. buffers.py gives them their meaning."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from ...common.errors import NoVerdict
from ...common.text import one_line, shell_line

MAX_LINES = 4_000_000
MAX_LINES_ABOVE_HEADER = 100

NAMES = {
    "id": ("buffer", "buffer_id", "tensor_id", "tensor", "name", "tensor_name", "buffer_name"),
    "lower": ("start", "begin", "first", "first_use", "start_time", "lifetime_start"),
    "upper": ("end", "last", "last_use", "end_time", "lifetime_end"),
    "size": ("bytes", "nbytes", "size_bytes", "size_in_bytes", "byte_size"),
    "alignment": ("align", "alignment_bytes"),
    "offset": ("mem_offset", "offset_bytes", "byte_offset", "address", "addr"),
    "arena": ("arena_id", "mem_id", "memid", "pool", "pool_id", "memory_space"),
    "capacity": (),
    "gaps": (),
    "ignore": ("hint",),
}
"""Each column, with its other names."""
REQUIRED = ("id", "lower", "upper", "size")

_COLUMNS = {name: column for column, names in NAMES.items() for name in (column, *names)}
_MINIMALLOCS = {*REQUIRED, "alignment", "gaps", "offset", "buffer", "buffer_id", "start", "begin", "end"}
_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 10_000
_WHOLE = re.compile(r"([-+]?[0-9]{1,19})(?:[.,]0{1,2})?")
"""A spreadsheet may write 512 as 512.0 or 512,00. With three zeros it could mean thousands."""
_SCIENTIFIC = re.compile(r"-?[0-9](?:\.[0-9]{1,30})?[eE]\+[01][0-9]")
_HEXADECIMAL = re.compile(r"[-+]?0[xX][0-9a-fA-F]{1,16}")
_WORDS = re.compile(r"[^\s_()\[\]#-]+")
_HUMP = re.compile("(?<=[A-Za-z][a-z])(?=[A-Z][a-zD])")


def name_in(heading: str) -> str:
    """`Size (bytes)` and `sizeBytes` are `size_bytes`."""
    return "_".join(_WORDS.findall(_HUMP.sub(" ", heading).lower()))


def column_flag(name: str, column: str) -> str:
    return shell_line(["--column", f"{one_line(name, 60)}={column}"])


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    cells: list[str]
    given: Mapping[str, str]
    """The column that the user says a name stands for."""

    @property
    def names(self) -> list[str]:
        return list(map(name_in, self.cells))

    def column(self, name: str) -> str | None:
        return self.given.get(name) or _COLUMNS.get(name)

    @property
    def known(self) -> set[str]:
        return {column for name in self.names if (column := self.column(name))} - {"ignore"}

    @property
    def is_of_buffers(self) -> bool:
        """Many a table of something else has a `name` and a `size`, so it takes more than those to tell."""
        telling = "offset" in self.known or len(_MINIMALLOCS.intersection(self.names)) > 1
        return len(self.known) > (1 if telling else 2)


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: list[str]
    columns: dict[str, int]

    def text(self, column: str) -> str:
        return self.cells[self.columns[column]].strip() if column in self.columns else ""

    def number(self, column: str) -> int:
        if match := _WHOLE.fullmatch(text := self.text(column)):
            return int(match[1])
        if _HEXADECIMAL.fullmatch(text):
            return int(text, 16)
        if (
            _SCIENTIFIC.fullmatch(text)
            and (number := Decimal(text)) == int(number)
            and int(number.as_tuple().exponent) <= 0
        ):
            return int(number)  # Its digits reach the units, so it was not rounded.
        if not text:
            raise self.error(f"`{column}` is empty")
        raise self.error(
            f"`{column}` is `{one_line(text, 40)}`; write a whole number such as 64 or 0x40, of at most 19 digits, "
            "without separators, unit or exponent"
        )

    def error(self, cause: str) -> NoVerdict:
        return NoVerdict(f"line {self.line}: {cause}")


def find_header(text: str, given: Mapping[str, str]) -> Header | None:
    """Of the first lines, with any delimiter, the first that names the most of the required columns."""
    lines = text[: MAX_LINES_ABOVE_HEADER * _LONGEST_HEADER].split("\n")[: MAX_LINES_ABOVE_HEADER + 1]
    candidates = (
        Header(number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)), given)
        for number, line in enumerate(lines, 1)
        for delimiter in _DELIMITERS
        if delimiter in line and len(line) <= _LONGEST_HEADER and "\r" not in line
    )
    headers = (each for each in candidates if each.is_of_buffers)
    return max(headers, key=lambda each: len(each.known.intersection(REQUIRED)), default=None)


class Table:
    def __init__(
        self, text: str, required: Collection[str], optional: Collection[str], given: Mapping[str, str]
    ) -> None:
        if text.count("\n") > MAX_LINES:
            raise NoVerdict(f"line {MAX_LINES + 1}: a CSV file may have at most {MAX_LINES:,} lines")
        header = find_header(text, given)
        if header is None:
            raise NoVerdict(f"line 1: no header with the columns {', '.join(required)}")
        self.header, self._text = header, text
        self.columns = {column: at for column in (*required, *optional) if (at := self._position(column)) is not None}
        """The position of each column that is read."""
        if missing := [name for name in required if name not in self.columns]:
            raise NoVerdict(
                f"line {header.line}: the header has no column `{'` or `'.join(missing)}`; "
                f"if it has another heading, give {column_flag('HEADING', missing[0])}"
            )

    def _position(self, column: str) -> int | None:
        names = self.header.names
        found = [at for at, name in enumerate(names) if self.header.column(name) == column]
        found = [at for at in found if names[at] in self.header.given] or found
        if len(found) > 1 and column != "id":  # Either label will do, since no verdict depends on it.
            one, other = (names[at] for at in found[:2])
            flags = f"; choose with {column_flag(one, column)} or {column_flag(other, column)}" * (one != other)
            raise NoVerdict(f"line {self.header.line}: `{one}` and `{other}` both name the column `{column}`{flags}")
        return min(found, key=lambda at: names[at] != column, default=None)

    def name_of(self, column: str) -> str:
        return self.header.names[self.columns[column]]

    def rows(self) -> Iterator[Row]:
        """Those below the header that are not empty."""
        header, width = self.header, len(self.header.cells)
        needed = max(position for position, cell in enumerate(header.cells) if cell.strip()) + 1
        lines = islice(io.StringIO(self._text), header.line, None)
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
        line = header.line + 1
        try:
            for cells in reader:
                if "".join(cells).strip() and cells != header.cells:
                    if len(cells) < needed or "".join(cells[width:]).strip():
                        raise NoVerdict(f"line {line}: the header has {width} fields, but this row has {len(cells)}")
                    yield Row(line, cells, self.columns)
                line = header.line + reader.line_num + 1
        except csv.Error as error:
            raise NoVerdict(f"line {line}: not a row of CSV: {error}") from None
