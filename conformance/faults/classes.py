"""Faults that are written as a subclass of one of the oracle's classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ...oracle.operation import AnyOperation
from ..variant import fault

Class = TypeVar("Class", bound=type)


@dataclass(frozen=True)
class ClassFault:
    """Like `fault`, for a class. Its docstring says what is wrong."""

    operation: AnyOperation
    run: Callable[[Any, Any], Any]
    """Given the class and a request, answers as the oracle would with that class in the place of its base."""

    def __call__(
        self,
        id: str,
        *,
        rules: tuple[str, ...],
        caught_by: tuple[str, ...] = (),
        upstream: str = "",
        blind: bool = False,
    ) -> Callable[[Class], Class]:
        def decorate(changed: Class) -> Class:
            def handler(request: Any) -> Any:
                return self.run(changed, request)

            handler.__doc__ = changed.__doc__
            fault(id, self.operation, rules=rules, caught_by=caught_by, upstream=upstream, blind=blind)(handler)
            return changed

        return decorate
