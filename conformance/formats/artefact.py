"""What every reader of a file gives."""

from dataclasses import dataclass
from typing import Any

from ...strategies.family import AnyFamily, Outcome


@dataclass(frozen=True)
class Artefact:
    """A valid case and, if the file holds one, its answer."""

    family: AnyFamily
    case: Any
    outcome: Outcome | None = None
    notes: tuple[str, ...] = ()
    """What the person should know about this file, such as what it cannot show."""
