"""The pictures for a failing case, chosen by the type of the case."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module

from ...formats.cases import restore
from ..model import FailureReport
from .canvas import Picture
from .scene import Scene

Painter = Callable[[Scene], Iterable[Picture]]


def illustrate(failures: Sequence[FailureReport]) -> tuple[list[Picture], str]:
    """The pictures for these failures of one case; and why one is missing, if it is. This never raises."""
    pictures: list[Picture] = []
    first = failures[0].repro
    try:
        artefact = restore(first)
        violations = [one.failure.violation for one in failures if one.repro.outcome == first.outcome]
        painters: dict[type, Painter] = import_module(f".{artefact.family.component}", __package__).PAINTERS
        if painter := painters.get(artefact.family.case_type):
            for picture in painter(Scene(artefact.family, artefact.case, artefact.outcome or (), violations)):
                pictures.append(picture)
    except Exception as error:  # A picture must never cost the report.
        return pictures, f"{type(error).__name__}: {error}"
    return pictures, ""
