"""An excused case that passed in the accepted run is a regression, unless it fails only by chance."""

from collections.abc import Sequence

from ...formats.known import Known
from ...protocol.client import Client
from ..trials.judging import run_case
from ..trials.results import Record
from .repro import FailedTrial

_RERUNS = 4
_TRIED = 3
"""The most cases that a worker reruns for one family, property and kind."""


class Rechecks:
    def __init__(self, known: Known, client: Client) -> None:
        self._client = client
        unsteady = {
            (entry.property, entry.kind)
            for entry in known.entries
            if (failure := entry.repro.failure) and (failure.flaky or failure.earlier)
        }
        self._shares = {one.key(): one for one in known.shares if (one.property, one.kind) not in unsteady}
        self._tries_left = dict.fromkeys(self._shares, _TRIED)

    def run(self, excused: Sequence[tuple[int, FailedTrial]], record: Record) -> None:
        """Given a finished batch's excused failures by position, note one of each kind that is new and steady."""
        for position, failed in excused:
            key = failed.judges.family.id, failed.property, failed.violation.kind
            before = self._shares[key].batches.get(record.digest) if self._tries_left.get(key) else None
            if before is not None and not int(before, 16) >> position & 1:
                self._tries_left[key] -= 1
                if self._is_steady(failed):
                    self._tries_left[key] = 0
                    record.regressed.append((failed.property, failed.violation.kind, position))

    def _is_steady(self, failed: FailedTrial) -> bool:
        self._client.stop()
        family, case = failed.judges.family, failed.trial.case
        return all(failed.on(run_case(self._client, family, case)) for _ in range(_RERUNS))
