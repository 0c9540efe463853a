"""One operation as a library: its strategies, its oracle, assertions, the shrinker, and properties of one's own."""

import builtins
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import msgspec
from hypothesis import strategies as st

from ..conformance.common import catalog
from ..conformance.common.errors import NoVerdict
from ..conformance.formats.stored import require_known_fields
from ..conformance.runner.trials.shrinker import shrink
from ..oracle.data import Error, Invalid, Refusal
from ..properties.property import Judgement, register
from ..strategies.choices import Choices, composite
from ..strategies.dimensions import Dimension, Stretch
from ..strategies.family import Family
from ..strategies.operation import Support
from .asserting import Verifier

Case = TypeVar("Case")
Result = TypeVar("Result")

_SEEDS = 10**6


def _words(given: Iterable[str] | str) -> tuple[str, ...]:
    return tuple(given.replace(",", " ").split() if isinstance(given, str) else given)


@dataclass(frozen=True)
class Subject(Generic[Case, Result]):
    """An operation, with the family that `cases` draws from and what the implementation supports."""

    _family: Family[Case]
    _declared: Support | None = None

    def within(
        self,
        features: Iterable[str] | str = (),
        limits: Mapping[str, int] | None = None,
        spellings: Iterable[str] | str = (),
    ) -> "Subject[Case, Result]":
        """The same, for an implementation that supports only these features, limits and spellings."""
        support = Support(_words(features), dict(limits or {}), spellings=_words(spellings))
        operation = self._family.operation
        unknown = [str(name) for name in support.features if name not in operation.features]
        unknown += [str(name) for name in support.limits if name not in operation.limits]
        if unknown:
            raise ValueError(f"`{operation.name}` has no feature or limit named {', '.join(unknown)}")
        for name, bound in support.limits.items():
            if not isinstance(bound, int) or bound < 0:
                raise ValueError(f"the limit {name} is {bound!r}, not a whole number from 0")
        return replace(self, _declared=support)

    @builtins.property
    def families(self) -> tuple[str, ...]:
        """The ids of the operation's kinds of case."""
        return tuple(family.id for family in self._siblings())

    def family(self, id: str) -> "Subject[Case, Result]":
        """The same, for another kind of case, such as `runtime.schedules`, or `schedules` for short."""
        for family in self._siblings():
            if id in (family.id, family.id.partition(".")[2]):
                return replace(self, _family=family)
        raise ValueError(f"`{self._family.operation.name}` has no family {id!r}; it has {', '.join(self.families)}")

    @builtins.property
    def dimensions(self) -> dict[str, str]:
        """The counts and magnitudes that `cases` can be asked for, each with its meaning."""
        return {dimension.name: dimension.meaning for dimension in self._family.stretchable(self._support)}

    def cases(self, **size: int | st.SearchStrategy[int]) -> st.SearchStrategy[Case]:
        """Valid cases, for `@given`. With one dimension, as in `cases(nodes=300)`, cases that are about that large."""
        support = self._able_support()
        if not size:
            return self._family.strategy(support)
        dimensions = {dimension.name: dimension for dimension in self._family.stretchable(support)}
        (name, value), *more = size.items()
        if more or name not in dimensions:
            raise ValueError(f"give one dimension, out of {', '.join(dimensions) or 'none within these features'}")
        dimension = dimensions[name]
        most = support.cap(dimension.limit, dimension.most)

        def stretched(value: int) -> st.SearchStrategy[Case]:
            if not isinstance(value, int) or not 1 <= value <= most:
                raise ValueError(f"{name} is {value!r}, not a whole number from 1 to {most:,}")
            return self._stretched(lambda pick: Stretch(dimension, value))

        return value.flatmap(stretched) if isinstance(value, st.SearchStrategy) else stretched(value)

    def large_cases(self) -> st.SearchStrategy[Case]:
        """Cases that are each large in some dimension, often just at or past a power of two."""
        dimensions = self._family.stretchable(self._able_support())

        def wanted(pick: Choices) -> Stretch:
            dimension: Dimension = pick.among(dimensions)
            return Stretch(dimension, pick.size(1, dimension.reach + 2))

        return self._stretched(wanted) if dimensions else self.cases()

    def oracle(self, case: Case | Mapping[str, Any]) -> Result | Error:
        """The reference implementation's answer to the case's first request. Raises `ValueError` if it is not valid."""
        family, typed = self._recognised(case)
        try:
            result: Result = family.operation.reference(family.requests(typed)[0])
        except Refusal as refusal:
            return Error(refusal.kind, refusal.message)
        return result

    def assert_conforms(
        self, case: Case | Mapping[str, Any], outcome: Result | Error | Mapping[str, Any], strict: bool = False
    ) -> None:
        """Raise `AssertionError`, with the explanation, if a property fails or stays undecided.

        The outcome is the result, the same as plain dicts and lists, or the `Error` that the implementation gave.
        """
        __tracebackhide__ = True
        family, typed = self._recognised(case)
        if len(family.requests(typed)) > 1:
            raise ValueError(f"a case of {family.id} is several requests; use check(case, implementation)")
        Verifier(family, self._support, strict).assert_conforms(typed, [outcome])

    def check(self, case: Case | Mapping[str, Any], implementation: Callable[[Any], Any], strict: bool = False) -> None:
        """Call `implementation` on each request of the case, and judge. A failure is shrunk before it is raised."""
        __tracebackhide__ = True
        family, typed = self._recognised(case)
        Verifier(family, self._support, strict).check(typed, implementation)

    def shrink(self, case: Case | Mapping[str, Any], still_fails: Callable[[Case], bool], seconds: float = 30) -> Case:
        """The smallest valid case, within the features and limits, that is found for which `still_fails` holds."""
        family, typed = self._recognised(case)
        if not still_fails(typed):
            raise ValueError("the case does not fail, so there is nothing to shrink")

        def fails(other: Case) -> bool:
            return family.valid(other) and not family.beyond(other, self._support) and still_fails(other)

        return shrink(typed, family.size, family.smaller, fails, seconds).best

    def property(
        self, id: str, strict: bool = False
    ) -> Callable[[Callable[[Case, Result], Judgement]], Callable[[Case, Result], Judgement]]:
        """Register the decorated `check(case, result)` under an id such as `somas.acme-no-slack`."""

        def decorate(check: Callable[[Case, Result], Judgement]) -> Callable[[Case, Result], Judgement]:
            def on_outcome(case: Case, outcome: list[Result]) -> Judgement:
                return check(case, outcome[0])

            on_outcome.__doc__ = check.__doc__
            if any(one.id == id for one in catalog.properties(self._family.component)):
                raise ValueError(f"there is already a property {id}")
            register(id, self._family, level="strict" if strict else "required")(on_outcome)
            return check

        return decorate

    @builtins.property
    def _support(self) -> Support:
        return self._declared or self._family.operation.full_support

    def _able_support(self) -> Support:
        if missing := [name for name in self._family.needs if not self._support.has(name)]:
            raise ValueError(f"the cases of {self._family.id} need `within` with the features {', '.join(missing)}")
        return self._support

    def _siblings(self) -> list[Family[Case]]:
        """This family first."""
        families = catalog.families(catalog.properties(self._family.component))
        others = [one for one in families if one.operation is self._family.operation and one.examples]
        return sorted(others, key=lambda one: (one is not self._family, -one.examples))

    def _stretched(self, wanted: Callable[[Choices], Stretch]) -> st.SearchStrategy[Case]:
        """Hypothesis bounds the draws of one case, so the bulk of a large one grows from a drawn seed."""

        @composite
        def cases(pick: Choices) -> Case:
            stretch = wanted(pick)
            return self._family.stretched(str(pick.below(_SEEDS)), self._support, stretch)[0]

        return cases().filter(lambda case: not self._family.beyond(case, self._support))

    def _recognised(self, case: object) -> tuple[Family[Case], Case]:
        """The case, typed, and the first family of the operation in which it is valid."""
        typed = self._typed(case)
        try:
            self._family.validate(typed)
        except Invalid:
            for family in self._siblings()[1:]:
                if family.valid(typed) and len(family.requests(typed)) == 1:
                    return family, typed
            raise
        return self._family, typed

    def _typed(self, case: object) -> Case:
        kind = self._family.case_type
        if isinstance(case, kind):
            return case
        try:
            written = msgspec.json.encode(case)
            typed = msgspec.json.decode(written, type=kind)
            require_known_fields(msgspec.json.decode(written), typed)
        except (TypeError, msgspec.ValidationError, NoVerdict) as error:
            raise ValueError(f"the case is not a {kind.__name__}, nor the same as dicts and lists: {error}") from None
        return typed
