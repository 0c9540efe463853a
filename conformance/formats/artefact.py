"""What every reader of a file gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ...strategies.family import AnyFamily, Outcome
from ...strategies.operation import Support
from .failure import Failure


@dataclass(frozen=True)
class Artefact:
    """A valid case and, if the file holds one, its answer."""

    family: AnyFamily
    case: Any
    outcome: Outcome | None = None
    notes: tuple[str, ...] = ()
    """What the person should know about this file, such as what it cannot show."""
    failure: Failure | None = None
    """For a repro, how it failed when it was stored."""
    fitted: "Callable[[Mapping[str, Support]], Artefact] | None" = None
    """For a model or a program, which can be put to an adapter in several ways: the way for one that offers these."""
    left_out: str = ""
    """For a model, what needs memory too and is not in the problem. Then no footprint is the least for the model."""
    unfinished: bool = False
    """It is a problem only because a plan lacks offsets."""
