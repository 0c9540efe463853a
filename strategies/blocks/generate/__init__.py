"""The Hypothesis strategies of programs with blocks."""

from .hazard_parts import OPENING, coverage
from .requests import structured_requests

__all__ = ["OPENING", "coverage", "structured_requests"]
