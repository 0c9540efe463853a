"""The ANF graph utilities as a library."""

from ..oracle.anf.calls import Answers, Script
from ..strategies.anf import families
from .subject import Subject

__all__ = ["Answers", "Script", "anf"]

anf: Subject[Script, Answers] = Subject(families.CALLS)
