"""Running the label pass or the lowering with its class changed."""

from ....oracle.labels.operations import ASSIGN_LABELS, LOWER
from ..classes import ClassFault

pass_fault = ClassFault(ASSIGN_LABELS, lambda changed, request: changed(request).run())
lowering_fault = ClassFault(LOWER, lambda changed, request: changed(request).code())
