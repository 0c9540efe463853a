"""The stack actor as a library."""

from ..oracle.stack.model import StackRequest, StackResult
from ..strategies.stack import families
from .subject import Subject

__all__ = ["StackRequest", "StackResult", "stack"]

stack: Subject[StackRequest, StackResult] = Subject(families.SEQUENCE)
