"""Label assignment and lowering as a library."""

from ..oracle.labels.code import Code
from ..oracle.labels.graphs import LabelRequest, LabelResult
from ..oracle.programs.model import Program
from ..strategies.labels import families
from .subject import Subject

__all__ = ["Code", "LabelRequest", "LabelResult", "Program", "assign_labels", "lower"]

assign_labels: Subject[LabelRequest, LabelResult] = Subject(families.GRAPHS)
lower: Subject[Program, Code] = Subject(families.PROGRAMS)
