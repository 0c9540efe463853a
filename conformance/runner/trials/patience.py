"""Tells an implementation that is slow on a stretched case from one that hangs."""

from typing import Any

from ....strategies.dimensions import Stretch
from ....strategies.family import AnyFamily
from ...protocol.client import Client
from .judging import Trial, run_case
from .shrinker import shrink
from .thresholds import SMALL, is_just_below

_LONGER = 4
"""The second try may take this many time-outs."""


class Patience:
    """Runs stretched cases. The long waits are paid once for each dimension of an operation."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._ceilings: dict[tuple[str, str], int] = {}
        """Where the adapter was slow, the largest value that is still sent."""
        self._hangs: set[tuple[str, str]] = set()

    def run(self, family: AnyFamily, case: Any, stretch: Stretch) -> Trial | None:
        """The trial to judge, which for a hang is of a smaller case; or None, if the case is too slow to judge."""
        key = family.operation.name, stretch.dimension.name
        if stretch.value > self._ceilings.get(key, stretch.value):
            return None
        trial = run_case(self._client, family, case)
        if not trial.timed_out or key in self._hangs:
            return trial
        settled = None
        if key not in self._ceilings:
            again = run_case(self._client, family, case, timeout=_LONGER * self._client.timeout)
            settled = self._hang(family, again, stretch.dimension.name) if again.timed_out else again
        if settled and settled.timed_out:
            self._hangs.add(key)
        else:
            self._ceilings[key] = stretch.value * 3 // 4
        return settled

    def _hang(self, family: AnyFamily, slow: Trial, dimension: str) -> Trial | None:
        """Shrink to the edge of the quick replies, and wait long there.

        A slow implementation answers, since its time grows gradually. One that hangs gives no reply on a small case,
        or on a case barely larger than one that it answered at once.
        """
        client = self._client
        support = client.greeting.operations[family.operation.name]
        short, long = min(client.short_timeout, client.timeout / _LONGER), _LONGER * client.timeout
        quick: set[int] = set()

        def is_late(case: Any) -> bool:
            if not family.valid(case) or family.beyond(case, support):
                return False
            trial = run_case(client, family, case, timeout=short)
            if trial.outcome is not None:
                quick.add(family.extent(case)[dimension])
            return trial.timed_out

        edge = shrink(slow.case, family.size, family.smaller, is_late, max(long, 40 * min(short, 1))).best
        value = family.extent(edge)[dimension]
        if value > SMALL and not any(is_just_below(one, value) for one in quick):
            return None
        trial = slow if edge is slow.case else run_case(client, family, edge, timeout=long)
        return trial if trial.timed_out else None
