"""The list of known failures (docs/known-failures.md)."""

import os
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...oracle.data import Data
from ..common.errors import NoVerdict
from .cases import StoredCase, restore, upgraded
from .failure import SPELLING, SWITCH
from .pins import FailingCases, Pin
from .stored import decode, format_of, read_text, require_format, require_known_fields

FORMAT, _THIRD_FORMAT = "anfcheck-known/4", "anfcheck-known/3"
"""An entry of the third has only one workaround."""
_EARLIER_FORMATS = ("anfcheck-known/1", "anfcheck-known/2")
"""Their entries matched on features, which reading drops. They have no workaround, and pin no case."""


class Entry(Data, frozen=True, kw_only=True):
    reason: str
    property: str
    kind: str
    workaround: str = ""
    """The name of the change under which its cases pass, if one was found."""
    also: tuple[str, ...] = ()
    """Further such changes. A case of this bug passes under each."""
    repro: StoredCase
    cases: FailingCases = {}
    """The cases of accepted runs that failed through this bug."""

    @classmethod
    def of(cls, repro: StoredCase, reason: str) -> "Entry":
        failure = repro.failure
        assert failure is not None
        return cls(
            reason=reason,
            property=failure.property,
            kind=failure.violation.kind,
            workaround=failure.workaround,
            also=tuple(failure.also),
            repro=repro,
        )


class Known(Data, frozen=True, kw_only=True):
    format: str = FORMAT
    entries: tuple[Entry, ...]
    pin: Pin | None = None


NOTHING_KNOWN = Known(entries=())


def read_known(path: Path) -> Known:
    if not os.path.lexists(path):
        raise NoVerdict(f"{path}: no such file; `anfcheck accept` makes it, so leave `known` unset until then")
    text = read_text(path)
    where, entries = f"{path}: ", []
    try:
        if (found := format_of(text)) not in (*_EARLIER_FORMATS, _THIRD_FORMAT):
            require_format(found, FORMAT)
        known = decode(text, Known)
        if found not in _EARLIER_FORMATS:  # A misspelt `pin` would switch the pin off.
            written = decode(text, dict[str, Any])
            written["entries"] = [dict.fromkeys(entry) for entry in written["entries"]]
            require_known_fields(written, known)
        for number, entry in enumerate(known.entries, start=1):
            where = f"{path}: entry {number}: "
            entries.append(replace(entry, repro=upgraded(entry.repro)))
            _check(entries[-1])
    except NoVerdict as error:
        raise NoVerdict(f"{where}{error}") from None
    return Known(entries=tuple(entries), pin=known.pin)


def _check(entry: Entry) -> None:
    """An entry that does not fit its own repro was mistyped, and could only fail every run."""
    repro = restore(entry.repro)
    if (failure := repro.failure) and (entry.property, entry.kind) != (failure.property, failure.violation.kind):
        raise NoVerdict(f"its `property` and `kind` are not its repro's: {failure.property}, {failure.violation.kind}")
    rewrites = [rewrite.name for rewrite in repro.family.rewrites]
    for name in (entry.workaround, *entry.also):
        if name not in ("", *rewrites) and not name.startswith((SWITCH, SPELLING)):
            names = ", ".join([f"{SWITCH}NAME", *rewrites])
            raise NoVerdict(f"{repro.family.id} has no workaround {name[:80]!r}; it has {names}")
    if not entry.reason.strip():
        raise NoVerdict("it needs a reason")
