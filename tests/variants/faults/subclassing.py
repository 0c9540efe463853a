"""Lets a fault be written as a subclass of one of the oracle's classes, with the one method that is wrong."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from anfcheck.strategies.operation import AnyOperation, Support

from ..variant import fault

Subclass = TypeVar("Subclass", bound=type)


@dataclass(frozen=True)
class Subclassing:
    bases: Mapping[type, tuple[AnyOperation, Callable[[Any, Any], Any]]]
    """For each class that may be subclassed: its operation, and how to answer a request with a subclass of it."""
    support: Support | None = None

    def __call__(
        self, name: str, rules: str, *caught_by: str, upstream: str = "", blind: bool = False, needs_size: bool = False
    ) -> Callable[[Subclass], Subclass]:
        """Make the decorated class `fault/COMPONENT-NAME`. Its docstring says what is wrong.

        `rules` has spaces between its ids. Properties are named without `COMPONENT.`.
        """

        def decorate(subclass: Subclass) -> Subclass:
            operation, answer = next(entry for base, entry in self.bases.items() if issubclass(subclass, base))

            def handler(request: Any) -> Any:
                return answer(subclass, request)

            handler.__doc__ = subclass.__doc__
            fault(
                f"{operation.component}-{name}",
                operation,
                rules=tuple(rules.split()),
                caught_by=tuple(f"{operation.component}.{each}" for each in caught_by),
                upstream=upstream,
                blind=blind,
                needs_size=needs_size,
                support=self.support,
            )(handler)
            return subclass

        return decorate
