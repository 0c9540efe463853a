"""The Python library (docs/library.md). Each component is a module of its own: `from anfcheck.api import somas`."""

from ..oracle.operation import Error, Refusal, Support
from ..properties.property import SKIP, Undecided, Violation

__all__ = ["SKIP", "Error", "Refusal", "Support", "Undecided", "Violation"]
