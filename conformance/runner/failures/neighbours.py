"""Cases like those that failed, which show in what other ways a bug fails, and which features it can do without.

A run that is accepted should know all that. Otherwise the next seed shows it, and is taken for a new bug.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any

from msgspec.structs import replace

from ....properties.property import Violation
from ....strategies.choices import RandomChoices
from ...protocol.client import Client
from ..trials.judging import Judges, run_case
from ..trials.shrinker import shrink
from .repro import FailedTrial

Way = tuple[str, str]
"""A property and a kind of violation."""

_VARIANTS = 25
"""The most smaller variants that are sent of one failing case."""
_BUILDS = 8
"""Of at most this many fresh cases, the one most like the failing ones is sent."""


class _Enough(Exception):
    """Ends the shrinking."""


@dataclass
class Neighbours:
    """The search around the new failures of one batch. Until its time is over, it depends on that batch alone."""

    client: Client
    judges: Judges
    is_known: Callable[[FailedTrial], bool]
    deadline: float
    smallest: dict[Way, FailedTrial] = field(default_factory=dict)
    shared_features: dict[Way, frozenset[str]] = field(default_factory=dict)
    """What all the cases that failed in each way had."""
    _sent: int = 0

    def search(self, failures: Sequence[FailedTrial], cases: int, seed: str) -> None:
        """Send at most this many cases: up to half are smaller variants of the failing ones, and the rest are fresh."""
        for failed in failures:
            self._note(failed)
        for failed in _ways_in_turn(failures):
            if self._may_send(cases // 2):
                self._try_variants(failed, min(cases // 2, self._sent + _VARIANTS))
        for number in range(cases - self._sent):
            if not self._may_send(cases):
                return
            features = [*self.shared_features.values()][number % len(self.shared_features)]
            self._try(self._case_like(features, f"{seed} like {number}"))

    def _may_send(self, most: int) -> bool:
        return self._sent < most and time.monotonic() < self.deadline

    def _try_variants(self, failed: FailedTrial, most: int) -> None:
        def still_fails(case: Any) -> bool:
            if not self._may_send(most):
                raise _Enough
            return family.valid(case) and failed.way in self._try(case)

        family = self.judges.family
        with contextlib.suppress(_Enough):
            shrink(failed.trial.case, family.size, family.smaller, still_fails, self.deadline - time.monotonic())

    def _case_like(self, features: frozenset[str], seed: str) -> Any:
        """A case with as many of these features as is soon found. Half of the time it is to lack one of them."""
        family, pick = self.judges.family, RandomChoices(seed)
        support = self.client.greeting.operations[family.operation.name]
        avoidable = sorted(features.difference(family.needs))
        avoided = {pick.among(avoidable)} if avoidable and pick.chance(0.5) else set()
        narrower = replace(support, features=tuple(one for one in support.features if one not in avoided))
        built = []
        for _ in range(_BUILDS):
            case = family.build(pick, narrower)
            own = features.intersection(family.features(case))
            if own == features - avoided:
                return case
            built.append(((not own & avoided, len(own)), case))
        return max(built, key=lambda pair: pair[0])[1]

    def _try(self, case: Any) -> list[Way]:
        """The ways in which the case fails, but for the known ones."""
        family = self.judges.family
        if family.beyond(case, self.client.greeting.operations[family.operation.name]):
            return []
        self._sent += 1
        self.client.take_stderr()
        trial = run_case(self.client, family, case)
        stderr = self.client.take_stderr()
        if trial.no_reply:  # Each further one would cost a restart or a time-out.
            self.deadline = 0
        failures = [
            FailedTrial(self.judges, id, trial, judgement, stderr)
            for id, judgement in self.judges.judge(trial).items()
            if isinstance(judgement, Violation)
        ]
        new = [failed for failed in failures if not self.is_known(failed)]
        for failed in new:
            self._note(failed)
        return [failed.way for failed in new]

    def _note(self, failed: FailedTrial) -> None:
        family, way = self.judges.family, failed.way
        features = frozenset(family.features(failed.trial.case))
        self.shared_features[way] = self.shared_features.get(way, features) & features
        self.smallest[way] = min(self.smallest.get(way, failed), failed, key=lambda one: family.size(one.trial.case))


def _ways_in_turn(failures: Sequence[FailedTrial]) -> Iterator[FailedTrial]:
    """One failure of each way, the rarest first, and then a second of each, and so on."""
    ways = dict.fromkeys(failed.way for failed in failures)
    alike = sorted(([failed for failed in failures if failed.way == way] for way in ways), key=len)
    return filter(None, chain.from_iterable(zip_longest(*alike)))
