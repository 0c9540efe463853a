"""How a case failed, as a repro records it (docs/files.md)."""

from typing import Annotated, Any

import msgspec

from ...oracle.data import Data
from ...properties.property import Violation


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
    """Those of the features that shrinking brought in. The case failed without them too."""
    size: int = 0
    stderr: str = ""
    flaky: str = ""
    """Empty if the case failed each time it was run again, and otherwise how often it did."""
    limit: float | None = None
    """The limit that a measure went above."""
    original_size: int = 0
    shrink_runs: int = 0
    minimal: bool = False
    """Shrinking ran until no smaller case failed, and not out of time."""
    earlier: tuple[Earlier, ...] = ()
    """What a fresh process must be sent first. Empty if the case fails by itself."""
    thresholds: tuple[Threshold, ...] = ()
