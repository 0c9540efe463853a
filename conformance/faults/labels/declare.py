"""A fault of this component is a subclass of the oracle's pass or lowering. Its docstring says what is wrong."""

from collections.abc import Callable
from typing import Any

from ....oracle.labels.assign import LabelPass
from ....oracle.labels.lowering import Lowering
from ....oracle.labels.operations import ASSIGN_LABELS, LOWER
from ...variant import fault


def wrong(name: str, rules: str, caught_by: str, upstream: str = "") -> Callable[[type[LabelPass | Lowering]], None]:
    """Make the decorated class `fault/labels-NAME`. `rules` and `caught_by` are lists with spaces between."""

    def decorate(subclass: type[LabelPass | Lowering]) -> None:
        def handler(request: Any) -> object:
            made = subclass(request)
            return made.run() if isinstance(made, LabelPass) else made.code()

        handler.__doc__ = subclass.__doc__
        operation = ASSIGN_LABELS if issubclass(subclass, LabelPass) else LOWER
        properties = tuple(f"labels.{each}" for each in caught_by.split())
        fault(f"labels-{name}", operation, rules=tuple(rules.split()), caught_by=properties, upstream=upstream)(handler)

    return decorate
