"""The Hypothesis strategies of programs with blocks."""

from .requests import structured_requests

__all__ = ["structured_requests"]
