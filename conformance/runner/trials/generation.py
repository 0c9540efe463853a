"""The cases of one batch. They depend on the seed, the family, the batch and what the adapter declares, and no more.

A batch has cases from three sources. Hypothesis draws the first inside a `@given`, where they are judged. A seeded
random number generator then makes further ordinary ones, and the stretched ones. That generator also makes a family's
opening cases, in batches of their own: Hypothesis cannot be told what the next case must bring.

Hypothesis is imported when it is to draw, which `check` and `replay` never ask of it.
"""

import contextlib
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from typing import Any, Literal, NamedTuple

from ....oracle.data import Data
from ....strategies.choices import Choices, RandomChoices, SimplestChoices, Turn, composite
from ....strategies.dimensions import Dimension, Stretch
from ....strategies.family import AnyFamily
from ....strategies.operation import Support
from .shrinker import fingerprint

Source = Literal["hypothesis", "random", "stretched", "stored"]

_BATCHES = 8
"""Enough for one family to keep several workers busy. Each batch is a pytest item for every property."""
_BATCH_SIZES = range(10, 501)
"""Hypothesis's memory grows with the cases of one `@given`."""
_FIRST_BATCH = 20
"""Most bugs show in the first few cases, so every family has had those before any has had the rest."""
_OPENING_BATCH = 20
_OPENING_SHARE = 0.8
"""The most of a counted run's cases that go to the opening."""
_STRETCHED_TIME, _STRETCHED_CASES = 0.3, 0.2
"""The most of a time-limited run's time and cases that go to stretched ones."""
_SMALLEST_STRETCH = 8


class Batch(Data, frozen=True, omit_defaults=True):
    number: int = 0
    drawn: int = 0
    """How many cases Hypothesis draws."""
    random: int = 0
    stretched: tuple[int, ...] = ()
    """Positions in the family's endless series of stretched cases."""
    seconds: float = 0
    """For a slice of a time-limited run, which makes random and stretched cases until its time is over."""
    growth: float = 1
    """The factor by which stretched cases go further than in the default run."""
    turns: tuple[int, ...] = ()
    """Positions among the family's opening cases. A batch that has some has nothing else."""

    @property
    def cases(self) -> int:
        return self.drawn + self.random + len(self.stretched) + len(self.turns)


class Generated(NamedTuple):
    case: Any
    source: Source
    stretch: Stretch | None = None
    aims: tuple[str, ...] = ()
    """What the strategy put into the case on purpose."""


Examine = Callable[[Generated], bool]
"""Judges a case, and says whether it failed. It raises `Stop` to end the batch."""


class Stop(BaseException):
    """Ends a batch early. Hypothesis would take an `Exception` for a failure of the case."""


class _Failed(AssertionError):
    """Tells Hypothesis that a case failed, so that it keeps the case in its example database."""


@dataclass
class Pace:
    """What a worker has spent on one family's slices of time. A slow adapter may answer only one case in a slice."""

    cases: int = 0
    seconds: float = 0
    stretched_cases: int = 0
    stretched_seconds: float = 0

    def is_turn_to_stretch(self) -> bool:
        has_time = self.stretched_seconds <= _STRETCHED_TIME * self.seconds
        return has_time and self.stretched_cases + 1 <= _STRETCHED_CASES * (self.cases + 1)

    def count(self, stretched: bool, seconds: float) -> None:
        self.cases += 1
        self.seconds += seconds
        self.stretched_cases += stretched
        self.stretched_seconds += stretched * seconds


def batches(family: AnyFamily, support: Support, examples: int | None) -> list[Batch]:
    """A counted run's cases, by default the family's own number. The opening comes first."""
    opens_with = min(family.opening, int(_OPENING_SHARE * examples)) if examples else family.opening
    return [*opening(opens_with), *_ordinary(family, support, examples and examples - opens_with)]


def opening(cases: int, seconds: float = 0) -> list[Batch]:
    turns = tuple(range(cases))
    starts = enumerate(turns[::_OPENING_BATCH])
    return [Batch(number, seconds=seconds, turns=turns[start : start + _OPENING_BATCH]) for number, start in starts]


def _ordinary(family: AnyFamily, support: Support, examples: int | None) -> list[Batch]:
    """`examples` scales the three sources alike."""
    stretched = sum(dimension.cases for dimension in family.stretchable(support))
    default = family.examples + family.extra + stretched
    total = examples or default
    first = total if total < 2 * _BATCH_SIZES[0] else min(total // 2, _FIRST_BATCH)
    rest = total - first
    if not rest:
        return [Batch(drawn=first)]
    stretched = min(rest // 2, stretched * total // default)
    random = min(rest - stretched, family.extra * total // default)
    drawn = rest - stretched - random
    parts = max(min(_BATCHES - 1, rest // _BATCH_SIZES[0]), math.ceil(drawn / _BATCH_SIZES[-1]))
    shares = [
        Batch(1 + part, len(range(part, drawn, parts)), len(range(part, random, parts)), _part(stretched, part, parts))
        for part in range(parts)
    ]
    return [Batch(drawn=first), *shares]


def _part(total: int, part: int, parts: int) -> tuple[int, ...]:
    return tuple(range(total * part // parts, total * (part + 1) // parts))


def sample(family: AnyFamily, support: Support, seed: int | str, size: int) -> Iterator[Any]:
    """Ordinary cases made without Hypothesis, so they do not change with its releases."""
    return (each.case for each in islice(_random_cases(family, support, f"{seed} {family.id}"), size))


@composite
def _generated(pick: Choices, family: AnyFamily, support: Support, source: Source) -> Generated:
    return Generated(family.build(pick, support), source, aims=pick.aims)


def _random_cases(family: AnyFamily, support: Support, seed: str) -> Iterator[Generated]:
    return (_generated.build(RandomChoices(f"{seed} {number}"), family, support, "random") for number in count())


class Search:
    """One batch, ready to run. With `remembers`, Hypothesis's example database brings back the last failure."""

    def __init__(
        self,
        family: AnyFamily,
        support: Support,
        seed: int,
        batch: Batch,
        remembers: bool = False,
        pace: Pace | None = None,
    ) -> None:
        self._family, self.support, self._batch, self._pace = family, support, batch, pace or Pace()
        self._run_seed = seed
        self._seed = f"{seed} {family.id} {batch.number}"
        self._remembers = remembers
        self._examine: Examine = lambda generated: False
        self._seen: dict[bytes, bool] = {}
        """The cases that Hypothesis has drawn, and whether each failed."""
        self._judged = 0

    def run(self, examine: Examine, seconds: float = math.inf) -> bool:
        """Whether it ran to its end.

        `seconds` is what is left of a time-limited run. The first batch runs a case even if nothing is.
        """
        end = time.monotonic() + min(self._batch.seconds or math.inf, seconds)

        def in_time(generated: Generated) -> bool:
            if time.monotonic() >= end and (self._judged or not self._batch.drawn):
                raise Stop
            self._judged += 1
            return examine(generated)

        self._examine = in_time
        with contextlib.suppress(Stop):
            if self._batch.drawn:
                self._draw()
            later = self._opening if self._batch.turns else self._timed if self._batch.seconds else self._counted
            for generated in later():
                in_time(generated)
            return True
        return False

    def cases(self) -> list[Generated]:
        """The cases of a counted batch, unjudged."""
        found: list[Generated] = []

        def keep(generated: Generated) -> bool:
            found.append(generated)
            return False

        self.run(keep)
        return found

    @cached_property
    def test(self) -> Callable[[], None]:
        """The Hypothesis test that draws and judges the batch's first cases."""
        return self._given(self._remembers)

    def _draw(self) -> None:
        from hypothesis.errors import Unsatisfiable

        if self._batch.number:  # Hypothesis always begins with the simplest case, which one batch is enough for.
            self._seen[fingerprint(self._family.build(SimplestChoices(), self.support))] = False
        with contextlib.suppress(Unsatisfiable):  # Narrow limits may leave no other case.
            try:
                self.test()
            except _Failed:  # That ended the test, but the batch goes on for the other properties.
                if self._judged < self._batch.drawn:
                    self._given(remembers=False)()

    def _given(self, remembers: bool) -> Callable[[], None]:
        import hypothesis

        from .database import FamilyDatabase

        whole = hypothesis.settings().database if remembers else None
        database = whole and FamilyDatabase(whole, self._family.id)
        reuse = [hypothesis.Phase.reuse] if database and self._batch.number == 0 else []

        # What is not given here comes from the user's profile. Shrinking is left to our own shrinker.
        @hypothesis.settings(
            max_examples=max(1, self._batch.drawn - self._judged),
            phases=[*reuse, hypothesis.Phase.generate],
            database=database,
            derandomize=False,
            deadline=None,
            report_multiple_bugs=False,
            print_blob=False,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.seed(self._seed)
        @hypothesis.given(_generated(self._family, self.support, "hypothesis"))
        def conforms(generated: Generated) -> None:
            case, key = generated.case, fingerprint(generated.case)
            hypothesis.assume(not self._family.beyond(case, self.support))
            if key not in self._seen:
                for feature in sorted(set(self._family.features(case))):
                    hypothesis.event(feature)
                self._seen[key] = self._examine(generated)
            elif not (database and self._seen[key]):
                hypothesis.reject()  # Other draws gave this case already, and the adapter need not run it again.
            if database and self._seen[key]:
                raise _Failed

        return conforms

    def _opening(self) -> Iterator[Generated]:
        for number in self._batch.turns:
            pick = RandomChoices(f"{self._seed} turn {number}", turn=Turn(self._run_seed, number))
            yield _generated.build(pick, self._family, self.support, "random")

    def _counted(self) -> Iterator[Generated]:
        """Random cases also make up for those that Hypothesis did not find."""
        cases = _random_cases(self._family, self.support, self._seed)
        yield from islice(cases, max(0, self._batch.drawn + self._batch.random - self._judged))
        yield from map(self._stretched, self._batch.stretched)

    def _timed(self) -> Iterator[Generated]:
        positions = count(RandomChoices(self._seed).below(1 << 20))
        ordinary = _random_cases(self._family, self.support, self._seed)
        can_stretch = bool(self._family.stretchable(self.support))
        while True:
            started, stretches = time.monotonic(), can_stretch and self._pace.is_turn_to_stretch()
            yield self._stretched(next(positions)) if stretches else next(ordinary)
            self._pace.count(stretches, time.monotonic() - started)

    def _stretched(self, position: int) -> Generated:
        """Every second case of a dimension goes past its reach. The others stop at some power of two on the way."""
        series = _series(self._family.stretchable(self.support))
        dimension, turn = series[position % len(series)]
        pick = RandomChoices(f"{self._seed} size {position}")
        reach = int(dimension.reach * self._batch.growth)
        value = reach + pick.between(2, 2 + reach // 4) if turn % 2 else pick.size(min(_SMALLEST_STRETCH, reach), reach)
        stretch = Stretch(dimension, value)
        case, stretch = self._family.stretched(f"{self._seed} stretched {position}", self.support, stretch)
        return Generated(case, "stretched", stretch)


def _series(dimensions: Iterable[Dimension]) -> list[tuple[Dimension, int]]:
    """Each dimension once for each of its cases, with the number of that turn; the dimensions take turns."""
    turns = [(dimension, turn) for dimension in dimensions for turn in range(dimension.cases)]
    return sorted(turns, key=lambda pair: pair[1] / pair[0].cases)
