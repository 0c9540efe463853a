"""A family is a kind of case: all that the runner, the shrinker and the reports need to know about it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..oracle.data import Invalid
from .choices import Choices, RandomChoices, composite
from .dimensions import Dimension, Stretch
from .operation import AnyOperation, Support
from .reduce import Move, Passes, in_passes

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Case = TypeVar("Case")

Outcome = Sequence[Any]
"""One reply for each request of a case: the operation's result, or an `Error`."""

Size = tuple[int, ...]
"""Compared left to right. The first number counts the case's main parts, and is the size that people are shown."""


@dataclass(frozen=True)
class Rewrite(Generic[Case]):
    """A change that takes one thing out of a case. If a failing case then passes, the rewrite is its workaround."""

    name: str
    """Such as `fresh-destination`. Lists of known failures hold it, so it never changes."""
    words: str
    """The end of the sentence "It passes if ...", such as "each update gets a fresh destination"."""
    apply: Callable[[Case], Case]
    """It need not keep the meaning, but must leave the rest of the case as it is, so that other bugs still show. It
    gives an equal case where there is nothing to change. A result that is not valid is not used."""


@dataclass(frozen=True, eq=False)
class Family(Generic[Case]):
    id: str
    """`component.name`. Repro files hold it, so it never changes."""
    summary: str
    operation: AnyOperation
    case_type: type[Case]
    examples: int
    """How many cases Hypothesis draws in the default run. 0 for a family whose cases come only from files."""
    cases: composite[[Support], Case]
    """The Hypothesis strategy of valid cases, within what the adapter declared."""
    validate: Callable[[Case], None]
    """Raises `Invalid`, and nothing else, for any value of `case_type` that the properties cannot judge."""
    size: Callable[[Case], Size]
    smaller: Callable[[Case], Iterable[Case]]
    """Candidates for the shrinker, lazily, the boldest first. It drops those that are invalid or no smaller."""
    show: Callable[[Case], str]
    """The case in a notation for people."""
    features: Callable[[Case], Iterable[str]]
    """What the case exercises, for the report to count."""
    rewrites: tuple[Rewrite[Case], ...] = ()
    """The workarounds to try on a failing case, the narrowest first."""
    without_spelling: Callable[[str, Case], Case] = lambda word, case: case
    requests: Callable[[Case], Sequence[Any]] = lambda case: (case,)
    extra: int = 0
    """How many further ordinary cases the default run makes without Hypothesis, for the sake of rare faults."""
    opening: int = 0
    """How many cases come before all those. Each knows its turn, and brings what the earlier ones lack. A slow
    implementation may get no further."""
    dimensions: tuple[Dimension, ...] = ()
    """Those of the operation's dimensions that `cases` can stretch."""
    needs: tuple[str, ...] = ()
    """The features without which there is no case of this family."""
    errors: tuple[str, ...] = ()
    """The kinds of error that the properties judge. Any other is the refusal of a valid case."""
    counts: Callable[[Case, Outcome], Iterable[str]] | None = None
    """Names to count in the report, once for each time they occur."""
    coverage: Callable[[Mapping[str, int], Support], dict[str, int]] = lambda counts, support: dict(counts)
    """What the report shows of those counts, and of the `aims` that the strategy noted."""
    smaller_recorded: Callable[[Case, Outcome], Iterator[tuple[Case, Outcome]]] | None = None
    """Like `smaller`, for an artefact that holds its own answer and has no adapter to ask."""
    narrowed: Callable[[Case, Outcome], Iterable[Move[Case]]] = lambda case, outcome: ()
    """The moves that a failing outcome suggests, such as to keep only the first wrong result."""

    @property
    def component(self) -> str:
        return self.operation.component

    def valid(self, case: Case) -> bool:
        try:
            self.validate(case)
        except Invalid:
            return False
        return True

    def smaller_after(self, case: Case, outcome: Outcome | None) -> Passes[Case]:
        """Like `smaller`, for a case that has just failed with this outcome: None after a crash or a hang."""
        variants = in_passes(self.smaller, case)
        return Passes([lambda: self.narrowed(case, outcome) if outcome else (), *variants.passes], variants.keeps)

    def beyond(self, case: Case, support: Support) -> list[str]:
        """The features and limits by which a case goes beyond what an adapter declared."""
        if not support.limits and all(map(support.has, self.operation.features)):
            return []
        return sorted({name for request in self.requests(case) for name in self.operation.beyond(request, support)})

    def build(self, pick: Choices, support: Support) -> Case:
        return self.cases.build(pick, support)

    def strategy(self, support: Support | None = None) -> "SearchStrategy[Case]":
        """The ordinary cases, for `@given`. By default they use every feature."""
        within = support or self.operation.full_support
        return self.cases(within).filter(lambda case: not self.beyond(case, within))

    def stretchable(self, support: Support) -> list[Dimension]:
        return [one for one in self.dimensions if all(map(support.has, one.needs)) and support.cap(one.limit, 2) > 1]

    def stretched(self, seed: str, support: Support, wanted: Stretch) -> tuple[Case, Stretch]:
        """A stretched case, as near to what is wanted as the limits allow, and the stretch that it was built for.

        To stretch one dimension can take another past its limit, so the value is lowered until the case fits.
        """
        dimension = wanted.dimension
        value = support.cap(dimension.limit, min(wanted.value, dimension.most))
        while True:
            stretch = Stretch(dimension, value)
            case = self.build(RandomChoices(f"{seed} {value}", stretch), support)
            if value <= 1 or not self.beyond(case, support):
                return case, stretch
            value = value * 3 // 4

    def extent(self, case: Case) -> dict[str, int]:
        """The value that a case reaches in each dimension of its operation."""
        measures = [self.operation.measure(request) for request in self.requests(case)]
        return {
            dimension.name: max((measure.get(dimension.limit, 0) for measure in measures), default=0)
            for dimension in self.operation.dimensions
        }


AnyFamily = Family[Any]
