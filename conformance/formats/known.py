"""The list of known failures (docs/ci.md)."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ...oracle.operation import Data
from ..errors import NoVerdict
from .cases import StoredCase, restore
from .stored import decode, format_of, read_text, require_format, write_json

FORMAT = "anfcheck-known/1"


class Entry(Data, frozen=True):
    reason: str
    property: str
    kind: str
    features: tuple[str, ...]
    """The entry excuses only cases that have all of these."""
    repro: StoredCase

    def excuses(self, property: str, kind: str, features: Collection[str]) -> bool:
        return (property, kind) == (self.property, self.kind) and all(name in features for name in self.features)


class _KnownFile(Data, frozen=True):
    format: str
    entries: tuple[Entry, ...]


def read_known(path: Path) -> tuple[Entry, ...]:
    text = read_text(path)
    where = f"{path}: "
    try:
        require_format(format_of(text), FORMAT)
        entries = decode(text, _KnownFile).entries
        for number, entry in enumerate(entries, start=1):
            where = f"{path}: entry {number}: "
            restore(entry.repro)
            if not entry.reason.strip():
                raise NoVerdict("it needs a reason")
    except NoVerdict as error:
        raise NoVerdict(f"{where}{error}") from None
    return entries


def write_known(path: Path, entries: Sequence[Entry]) -> None:
    write_json(path, _KnownFile(FORMAT, tuple(entries)))
