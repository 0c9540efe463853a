"""The actor runtime as a library."""

from ..oracle.runtime.model import RunRequest, RunResult
from ..strategies.runtime import families
from .subject import Subject

__all__ = ["RunRequest", "RunResult", "run_program"]

run_program: Subject[RunRequest, RunResult] = Subject(families.PROGRAMS)
