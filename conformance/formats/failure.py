"""How a case failed, as a repro records it (docs/files.md)."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec

from ...oracle.data import Data
from ...properties.property import Violation

SWITCH, SPELLING = "switch:", "spelling:"
"""How the name of a workaround begins if it is no rewrite of the case."""


class Earlier(Data, frozen=True):
    """A case that the adapter must have been sent, so many times in a row, for a later one to fail."""

    family: str
    case: Any
    times: Annotated[int, msgspec.Meta(ge=1, le=1_000_000)] = 1
    notation: tuple[str, ...] = ()


class Threshold(Data, frozen=True):
    """A dimension in which the shrunk case is still large, and the value at which a variant of it passed."""

    dimension: str
    fails_from: int
    passes_at: int


class Failure(Data, frozen=True, kw_only=True):
    """How a case failed."""

    property: str
    rules: tuple[str, ...] = ()
    violation: Violation
    implementation: str = ""
    notation: tuple[str, ...] = ()
    """The case for people, by lines."""
    features: tuple[str, ...] = ()
    introduced: tuple[str, ...] = ()
    """Only in repros of earlier releases: those of the features that shrinking brought in."""
    size: int = 0
    stderr: str = ""
    flaky: str = ""
    """Empty if the case failed each time it was run again, and otherwise how often it did."""
    limit: float | None = None
    """The limit that a measure went above."""
    switch: str = ""
    """The adapter's switch with which the case fails, if it needs one."""
    workaround: str = ""
    """The name of the first change under which it passes, if there is one."""
    passes: str = ""
    """That change in words, such as "if there is one stream"."""
    also: dict[str, str] = {}
    """The further changes under which it passes: by name, their words."""
    resembles: str = ""
    """The known failure that it is like, although nothing shows that they are one bug."""
    passed_before: bool = False
    """It is a case of the accepted run, where it did not fail in this way. It was left unshrunk."""
    original: str = ""
    """The digest of the case that it was shrunk from."""
    original_size: int = 0
    shrink_runs: int = 0
    minimal: bool = False
    """Shrinking ran until no smaller case failed, and not out of time."""
    earlier: tuple[Earlier, ...] = ()
    """What a fresh process must be sent first. Empty if the case fails by itself."""
    thresholds: tuple[Threshold, ...] = ()


def earliest(rules: Iterable[str]) -> float:
    """The lowest number of these rules. Where a case breaks several, the later ones are often consequences."""
    numbers = (rule.rpartition("-")[2] for rule in rules)
    return min((int(number) for number in numbers if number.isdecimal() and len(number) < 9), default=float("inf"))
