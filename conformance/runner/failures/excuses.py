"""Which failures the known ones excuse, and how to make cases that they do not."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from msgspec.structs import replace

from ....properties.property import Violation
from ....strategies.choices import RandomChoices
from ....strategies.family import AnyFamily
from ....strategies.operation import Support
from ...formats.known import Entry
from .repro import FailedTrial

_STEERING_TRIES = 10


class Excuses:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self._alike: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, entry in enumerate(entries):
            self._alike[entry.property, entry.kind].append(index)

    def matching(self, property: str, kind: str, features: Collection[str]) -> list[int]:
        """The indices of the entries that excuse such a failure."""
        alike = self._alike.get((property, kind), ())
        return [index for index in alike if self.entries[index].excuses(property, kind, features)]

    def cover(self, property: str, kind: str, family: AnyFamily, case: Any) -> bool:
        """Whether such a failure of this case would be excused."""
        return (property, kind) in self._alike and bool(self.matching(property, kind, set(family.features(case))))

    def cover_another(self, failed: FailedTrial) -> bool:
        """Whether the case has a known failure of another property."""
        family, case = failed.judges.family, failed.trial.case
        return any(
            isinstance(judgement, Violation) and self.cover(id, judgement.kind, family, case)
            for id, judgement in failed.judges.judge(failed.trial).items()
            if id != failed.property
        )

    def can_be_escaped(self, property: str, kind: str) -> bool:
        """Whether such a failure that no entry excuses can exist, and would then be another bug."""
        alike = [self.entries[index] for index in self._alike[property, kind]]
        return all(entry.tested and entry.features for entry in alike)


def steered(family: AnyFamily, support: Support, away_from: Collection[Entry], seed: str) -> Any | None:
    """An ordinary case that lacks a feature of each of these entries, if one is soon found.

    A feature that adapters declare is left out by construction. For any other, cases are made until one lacks it.
    """
    avoidable = [needs for entry in away_from if (needs := [one for one in entry.features if one not in family.needs])]
    for attempt in range(_STEERING_TRIES if avoidable else 0):
        pick = RandomChoices(f"{seed} steered {attempt}")
        avoided = [pick.among(needs) for needs in avoidable]
        narrower = replace(support, features=tuple(one for one in support.features if one not in avoided))
        case = family.build(pick, narrower)
        features = set(family.features(case))
        if not any(map(features.issuperset, avoidable)) and not family.beyond(case, support):
            return case
    return None
