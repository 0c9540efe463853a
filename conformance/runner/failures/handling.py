"""Takes a failing case to its bug. The first failure of a new bug is shrunk and reported, and the others counted."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from ....properties.property import SKIP, Judgement, Skip
from ....strategies.family import AnyFamily
from ...formats.cases import StoredCase
from ...formats.failure import earliest
from ...protocol.client import Client
from ..planning.job import Item, Job
from ..trials.generation import sample
from ..trials.results import Done, Found, Result
from .bugs import Bug, Bugs, Finding, bug_in
from .failed import Attempt, FailedTrial
from .repro import Reducer

_OTHER_STARTS = 100
"""The further cases that are tried as starts for shrinking a failure."""
_MOST_ERRORS = 8
"""Of one kind of refusal, this many different messages get a repro. A message may quote the case, and always differ."""
_LEAST_SHARE = 0.05
"""However late a time-limited run finds a bug, it may spend this share of its time on shrinking that."""
_SHRINKING_SHARE = 0.2
"""Beyond this share of its time, a time-limited run shrinks only the first case that fails in each way."""


@dataclass(frozen=True)
class Handled:
    judgements: dict[str, Judgement]
    """Those of the case, and where it left a property nothing to judge, those of its changed form."""
    is_answered: bool
    unexcused: frozenset[str] = frozenset()
    """The properties with a failure that no entry excuses."""
    is_pinned: bool = False


class FailureHandler:
    """One worker's, for the whole run."""

    def __init__(self, job: Job, client: Client | None, send: Callable[[Result], None], shrinks: bool) -> None:
        self.seconds_shrinking = 0.0
        self._job, self._client, self._send, self._shrinks = job, client, send, shrinks
        self._bugs = Bugs(job.known, client)
        self._lookalikes: dict[str, Bug] = {}
        """By the way of failing, a bug of this run that no workaround or error tells from others. Such failures are
        counted with it: they fail the run all the same."""
        self._shrunk: dict[str, float] = {}
        """By the way of failing, how long it last took to make a repro."""
        self._reports = 0
        self._started = time.monotonic()

    def seconds_left(self) -> float:
        return self._started + (self._job.settings.duration or math.inf) - time.monotonic()

    def handle(self, item: Item, first: Attempt, done: Done) -> Handled:
        if not item.batch and not self._shrinks:  # Each file that the user gave is reported by itself.
            self._bugs.found, self._lookalikes = [], {}
        tried: dict[tuple[str, ...], Attempt | None] = {}
        shrunk: list[Any] = []
        may_look_again = bool(self._job.settings.duration)
        while True:
            attempts = self._bugs.look_behind(first, tried)
            findings = self._bugs.findings(attempts)
            unexplained = [one for one in findings if one.bug is None]
            new = [one for one in unexplained if not self._lookalike(one.failed)]
            finding = _deepest(new or unexplained, findings) if unexplained else None
            if not finding or not (new or (may_look_again and self._seconds_for(finding.failed))):
                return self._counted(attempts, findings, done)
            self._report(item, done, first, finding, shrunk)
            may_look_again = False

    def _lookalike(self, failed: FailedTrial) -> Bug | None:
        errors = [bug for bug in self._bugs.found if bug.error and bug.kind == failed.violation.kind]
        return errors[-1] if len(errors) >= _MOST_ERRORS else self._lookalikes.get(failed.signature)

    def _seconds_for(self, failed: FailedTrial) -> float | None:
        """The time for its repro. None if it is to stay unshrunk."""
        duration, most = self._job.settings.duration, self._job.settings.shrink_for
        if not duration:
            return most
        is_lookalike, needed = self._lookalike(failed) is not None, self._shrunk.get(failed.signature)
        if needed is None and not is_lookalike:  # Time is kept for the next bug, and the run may end a little late.
            return min(most, max(self.seconds_left() / 2, _LEAST_SHARE * duration))
        # A lookalike is likely to be the same bug again, so it may use only the share of the time that has passed.
        spare = _SHRINKING_SHARE * (duration - is_lookalike * max(0, self.seconds_left())) - self.seconds_shrinking
        seconds = min(spare, self.seconds_left())
        return min(most, seconds) if seconds > (most if needed is None else needed) else None

    def _report(self, item: Item, done: Done, first: Attempt, finding: Finding, shrunk: list[Any]) -> None:
        """`shrunk` gathers what the other failures of the same case were reduced to."""
        failed, settings = finding.failed, self._job.settings
        self._reports += 1
        number = done.tally.cases - 1 if item.batch else 0
        repro = unshrunk = failed.stored(self._job.greeting.name)
        if not self._lookalike(failed):  # At once, so that an interrupted run keeps it.
            self._send(Found(item.id, number, self._reports, bug_in(repro).name(), self._compared(repro)))
        if self._client and self._shrinks and (seconds := self._seconds_for(failed)) is not None:
            started = time.monotonic()
            repro = Reducer(self._client, seconds).reduce(
                failed,
                start=first.request,
                in_force=(*finding.attempt.workarounds, *self._bugs.idle_rewrites(finding.attempt)),
                shortcuts=shrunk,
                # In a time-limited run another case may show another bug, and is shrunk in its own right.
                others=self._small_cases(failed.judges.family) if item.batch and not settings.duration else (),
            )
            self._shrunk[failed.signature] = time.monotonic() - started
            self.seconds_shrinking += self._shrunk[failed.signature]
            shrunk.append(repro.case)
            self._send(Found(item.id, number, self._reports, bug_in(repro).name(), self._compared(repro)))
        bug = bug_in(repro)
        if repro.case != unshrunk.case and self._bugs.resembling(bug) and self._is_regression(finding):
            # Shrinking may have slid to the known bug. Only the case itself is sure to show the new one.
            witness = self._compared(failed.stored(self._job.greeting.name, passed_before=True))
            self._send(Found(item.id, number, -self._reports, f"{failed.signature} passed before", witness))
        self._remember(bug, failed.signature)

    def _is_regression(self, finding: Finding) -> bool:
        return self._bugs.is_regression(finding.attempt, finding.failed)

    def _remember(self, bug: Bug, signature: str) -> None:
        is_repeat = any(bug.name() == other.name() for other in self._bugs.found)
        if is_repeat or not (bug.error or bug.workaround):
            self._lookalikes.setdefault(signature, bug)
        if not is_repeat:
            self._bugs.found.append(bug)

    def _compared(self, repro: StoredCase) -> StoredCase:
        """With the entry that it resembles, if any."""
        alike = self._bugs.resembling(bug_in(repro))
        if alike is None or alike.entry is None or repro.failure is None:
            return repro
        words = f"entry {alike.entry + 1} ({self._job.known.entries[alike.entry].reason})"
        return replace(repro, failure=replace(repro.failure, resembles=words))

    def _counted(self, attempts: Sequence[Attempt], findings: Sequence[Finding], done: Done) -> Handled:
        judgements, is_pinned = dict(attempts[0].judgements), self._bugs.is_pinned(attempts[0])
        for attempt in attempts[1:]:
            judgements |= {
                id: one for id, one in attempt.judgements.items() if isinstance(judgements.get(id, SKIP), Skip)
            }
        if is_pinned:  # It was accepted that the failure keeps these from being judged.
            judgements |= {id: SKIP for id, one in judgements.items() if isinstance(one, Skip)}
        unexcused, entries = set(), set()
        done.record.others += [attempt.digest for attempt in attempts[1:]]
        for finding in findings:
            failed = finding.failed
            bug = finding.bug or self._lookalike(failed)
            assert bug is not None
            done.record.note_failing(bug.name(), failed.signature, finding.attempt.digest)
            if bug.entry is None:
                judgements[failed.property] = failed.violation
                unexcused.add(failed.property)
            else:
                entries.add(bug.name())
        done.tally.count_excused(entries)
        is_answered = any(attempt.is_answered for attempt in attempts)
        return Handled(judgements, is_answered, frozenset(unexcused), is_pinned)

    def _small_cases(self, family: AnyFamily) -> Iterator[Any]:
        """Further cases, smallest first."""
        support = self._job.greeting.operations[family.operation.name]
        yield from sorted(sample(family, support, self._job.settings.seed, _OTHER_STARTS), key=family.size)


def _deepest(unexplained: Sequence[Finding], findings: Sequence[Finding]) -> Finding:
    """The one to shrink: of a case with as many workarounds as leave it failing, so that it is clear of their bugs."""
    signature = min(
        unexplained, key=lambda one: (-len(one.attempt.workarounds), earliest(one.failed.rules))
    ).failed.signature
    return [one for one in findings if one.failed.signature == signature][-1]
