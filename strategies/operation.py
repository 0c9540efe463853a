"""An operation is one kind of request, with the features and limits that an adapter may declare for it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from ..oracle.data import Data
from .dimensions import Dimension

Request = TypeVar("Request")
Result = TypeVar("Result")


class Support(Data, frozen=True):
    """What an adapter can take within one operation. Features are opt-in; a limit that is not given is no limit."""

    features: tuple[str, ...] = ()
    limits: dict[str, int] = {}
    switches: tuple[str, ...] = ()
    """Parts of the implementation, such as passes, that a request may ask to have turned off; the narrowest first."""
    spellings: tuple[str, ...] = ()
    """Words for other ways in which the adapter can write a program for its compiler. A request names some of them."""
    soft_limits: tuple[str, ...] | UnsetType = UNSET  # So it is not written into lists and vectors.
    """The `max_...` limits that only save time. A failing case may grow to twice these under a workaround."""

    def at_most(self) -> "Support":
        """What the adapter can take at all, which is more than is generated for it if it has soft limits."""
        doubled = {name: 2 * self.limits[name] for name in self.soft_limits or ()}
        return replace(self, limits=self.limits | doubled, soft_limits=UNSET)

    def has(self, feature: str) -> bool:
        return feature in self.features

    def cap(self, limit: str, wanted: int) -> int:
        """`wanted`, or the adapter's `max_...` limit if that is lower."""
        return min(wanted, self.limits.get(limit, wanted))


@dataclass(frozen=True, eq=False)
class Operation(Generic[Request, Result]):
    """One kind of request. Its name is also the name of a Python adapter's method."""

    name: str
    component: str
    summary: str
    request_type: type[Request]
    result_type: type[Result]
    reference: Callable[[Request], Result]
    """The oracle."""
    example: Request
    """A trivial request that needs no feature, for `anfcheck smoke`."""
    features: Mapping[str, str] = field(default_factory=dict)
    """The features an adapter may declare, each with its meaning."""
    needs: Callable[[Request], Iterable[str]] = lambda request: ()
    """The features that a request uses."""
    dimensions: tuple[Dimension, ...] = ()
    """The ways in which a request can be large. An adapter may declare a limit for each."""
    other_limits: Mapping[str, str] = field(default_factory=dict)
    """The further limits that an adapter may declare, each named `max_...` or `min_...`, with its meaning."""
    measure: Callable[[Request], Mapping[str, int]] = lambda request: {}
    """The value that a request reaches under each limit that applies to it."""
    errors: Mapping[str, str] = field(default_factory=dict)
    """The kinds of error that can be the right answer, each with its meaning."""

    @property
    def limits(self) -> dict[str, str]:
        return {dimension.limit: dimension.meaning for dimension in self.dimensions} | dict(self.other_limits)

    @property
    def full_support(self) -> Support:
        return Support(features=tuple(self.features))

    def beyond(self, request: Request, support: Support) -> list[str]:
        """The features and limits by which a request goes beyond what an adapter declared."""
        excess = sorted(set(self.needs(request)).difference(support.features))
        if support.limits:
            for limit, reached in self.measure(request).items():
                bound = support.limits.get(limit, reached)
                if reached > bound if limit.startswith("max_") else reached < bound:
                    excess.append(limit)
        return excess


AnyOperation = Operation[Any, Any]
