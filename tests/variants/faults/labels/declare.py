"""A fault of this component is a subclass of the oracle's pass or lowering. Its docstring says what is wrong."""

from anfcheck.oracle.labels.assign import LabelPass
from anfcheck.oracle.labels.lowering import Lowering
from anfcheck.strategies.labels.operations import ASSIGN_LABELS, LOWER

from ..subclassing import Subclassing

wrong = Subclassing(
    {
        LabelPass: (ASSIGN_LABELS, lambda label_pass, request: label_pass(request).run()),
        Lowering: (LOWER, lambda lowering, request: lowering(request).code()),
    }
)
