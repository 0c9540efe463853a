"""Takes a failing case to its bug. The first failure of a new bug is shrunk and reported, and the others counted."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ....properties.property import SKIP, Judgement, Skip
from ...common.text import few
from ...formats.cases import StoredCase
from ...formats.failure import earliest
from ..planning.job import Item, Job
from ..trials.results import Done, Found, Result
from ..trials.sending import Sender
from ..trials.stand_in import quickest
from .bugs import Bug, Bugs, Finding
from .failed import Attempt, FailedTrial
from .repro import Reducer

_MOST_ERRORS = 8
"""Of one kind of refusal, this many different messages get a repro. A message may quote the case, and always differ."""
SLOW_SECONDS = 1
"""An adapter is slow once a reply has taken this long."""
_LEAST_SHARE = 0.05
"""However late a time-limited run finds a bug, it may spend this share of its time on shrinking that."""
_SHRINKING_SHARE = 0.2
"""Beyond this share of its time, a time-limited run shrinks only the first case that fails in each way."""


class Handled(NamedTuple):
    judgements: dict[str, Judgement]
    """Those of the case, and where it left a property nothing to judge, those of its changed form."""
    is_answered: bool
    unexcused: frozenset[str] = frozenset()
    """The properties with a failure that no entry excuses."""
    is_pinned: bool = False


class FailureHandler:
    """One worker's, for the whole run."""

    def __init__(self, job: Job, sender: Sender | None, send: Callable[[Result], None], shrinks: bool) -> None:
        self.seconds_shrinking = 0.0
        self._job, self._sender, self._send, self._shrinks = job, sender, send, shrinks
        self._bugs = Bugs(job.known, sender)
        self._lookalikes: dict[str, Bug] = {}
        """By the way of failing, a bug of this run that no workaround or error tells from others. Such failures are
        counted with it: they fail the run all the same."""
        self._shrunk: dict[str, float] = {}
        """By the way of failing, how long it last took to make a repro."""
        self._reports = 0
        self._started = time.monotonic()

    def seconds_left(self) -> float:
        return self._started + (self._job.settings.duration or math.inf) - time.monotonic()

    def hear_of(self, found: Found) -> None:
        """Another worker's bug need not be shrunk again. A counted run of a quick adapter keeps to its own, so that its
        repros do not depend on which worker was first."""
        bug = self._bugs.bug_in(found.repro)
        is_slow = self._sender and self._sender.client.slowest_reply > SLOW_SECONDS
        if bug.mark and (is_slow or self._job.settings.duration):
            self._bugs.found = [*(one for one in self._bugs.found if one.name != bug.name), bug]

    def handle(self, item: Item, first: Attempt, done: Done) -> Handled:
        if not item.batch and not self._shrinks:  # Each file that the user gave is reported by itself.
            self._bugs.found, self._lookalikes = [], {}
        may_look_again = bool(self._job.settings.duration)
        while True:
            attempts = self._bugs.look_behind(first)
            findings = self._bugs.findings(attempts)
            unexplained = [one for one in findings if one.bug is None]
            new = [one for one in unexplained if not self._lookalike(one.failed)]
            finding = _deepest(new or unexplained, findings) if unexplained else None
            if not finding or not (new or (may_look_again and self._seconds_for(finding.failed))):
                return self._counted(attempts, findings, done)
            self._report(item, done, first, finding)
            may_look_again = False

    def further_workarounds(self, evidence: Attempt | None = None) -> dict[str, list[str]]:
        """Those of each new bug that has any. A case that is no part of the run may first show some to be accidents."""
        bugs = [bug for bug in self._bugs.found if bug.is_new and bug.also]
        if evidence:
            self._bugs.findings(self._bugs.look_behind(evidence))
        return {bug.name: list(bug.also) for bug in bugs}

    def _lookalike(self, failed: FailedTrial) -> Bug | None:
        errors = [bug for bug in self._bugs.found if bug.error and bug.kind == failed.violation.kind]
        return errors[-1] if len(errors) >= _MOST_ERRORS else self._lookalikes.get(failed.signature)

    def _seconds_for(self, failed: FailedTrial) -> float | None:
        """The time for its repro. None if it is to stay unshrunk."""
        duration, most = self._job.settings.duration, self._job.settings.shrink_for
        if not duration:
            return most
        is_lookalike, needed = self._lookalike(failed) is not None, self._shrunk.get(failed.signature)
        # Time is kept for the next bug, and the run may end a little late.
        affordable = max(self.seconds_left() / 2, _LEAST_SHARE * duration)
        if 2 * failed.trial.seconds > max(most, affordable):  # A repro takes two reruns at least.
            return None
        if needed is None and not is_lookalike:
            return min(most, affordable)
        # A lookalike is likely to be the same bug again, so it may use only the share of the time that has passed.
        spare = _SHRINKING_SHARE * (duration - is_lookalike * max(0, self.seconds_left())) - self.seconds_shrinking
        seconds = min(spare, self.seconds_left())
        return min(most, seconds) if seconds > (most if needed is None else needed) else None

    def _report(self, item: Item, done: Done, first: Attempt, finding: Finding) -> None:
        failed, implementation = finding.failed, self._job.greeting.name
        self._reports += 1

        def send(repro: StoredCase, name: str = "") -> Bug:
            """With the entry that it resembles, if any. A `name` makes it a further repro."""
            bug = self._bugs.bug_in(repro)
            if (alike := self._bugs.resembling(bug)) and alike.entry is not None and repro.failure:
                words = _likeness(bug, alike, alike.entry, self._job.known.entries[alike.entry].reason)
                repro = replace(repro, failure=replace(repro.failure, resembles=words))
            number = done.tally.cases - 1 if item.batch else 0
            self._send(Found(item.id, number, -self._reports if name else self._reports, name or bug.name, repro))
            return bug

        repro = failed.stored(implementation)
        bug = self._lookalike(failed) or send(repro)  # At once, so that an interrupted run keeps it.
        if self._sender and self._shrinks and (seconds := self._seconds_for(failed)) is not None:
            started, in_force = time.monotonic(), self._bugs.in_force(finding.attempt)
            stand_in = self._job.settings.named().stand_in() if seconds else None
            with quickest(self._sender, stand_in, failed.judges.family, failed.trial, failed.on) as sender:
                bug = send(repro := Reducer(sender, failed, seconds).reduce(first.trial.request, in_force))
            self._shrunk[failed.signature] = time.monotonic() - started
            self.seconds_shrinking += self._shrunk[failed.signature]
        looks_known = self._bugs.resembling(bug) or self._bugs.failing_like(bug)
        if repro.case != failed.trial.case and looks_known:
            # Shrinking may have slid to the known bug. Only the case itself is sure to show the new one.
            if self._bugs.is_regression(finding):
                send(failed.stored(implementation, passed_before=True), f"{failed.signature} passed before")
            elif self._bugs.is_known(bug):
                send(failed.stored(implementation), f"{failed.signature} before shrinking")
        is_repeat = any(bug.name == other.name for other in self._bugs.found)
        if is_repeat or not bug.mark:
            self._lookalikes.setdefault(failed.signature, bug)
        if not is_repeat:
            self._bugs.found.append(bug)

    def _counted(self, attempts: Sequence[Attempt], findings: Sequence[Finding], done: Done) -> Handled:
        judgements, is_pinned = dict(attempts[0].judgements), self._bugs.is_pinned(attempts[0])
        for attempt in attempts[1:]:
            judgements |= attempt.judgements | {id: one for id, one in judgements.items() if not isinstance(one, Skip)}
        if is_pinned:  # It was accepted that the failure keeps these from being judged.
            judgements |= {id: SKIP for id, one in judgements.items() if isinstance(one, Skip)}
        unexcused, entries = set(), set()
        done.record.others += [attempt.digest for attempt in attempts[1:]]
        for attempt, failed, own in findings:
            bug = own or self._lookalike(failed)
            assert bug is not None
            done.record.note_failing(bug.name, failed.signature, attempt.digest)
            if bug.entry is None:
                done.record.also |= {bug.name: list(bug.also)} if own else {}
                judgements[failed.property] = failed.violation
                unexcused.add(failed.property)
            else:
                entries.add(bug.name)
        done.tally.count_excused(entries)
        is_answered = any(attempt.is_answered for attempt in attempts)
        return Handled(judgements, is_answered, frozenset(unexcused), is_pinned)


def _likeness(bug: Bug, alike: Bug, entry: int, reason: str) -> str:
    """Names the entry, and those of its further workarounds that were not found for the repro."""
    lacking = [f"`{name}`" for name in alike.also if name not in bug.also] if bug.mark and not bug.error else []
    return f"entry {entry + 1} ({reason}{f'; it also needs a pass under {few(lacking, 5)}' if lacking else ''})"


def _deepest(unexplained: Sequence[Finding], findings: Sequence[Finding]) -> Finding:
    """The one to shrink: of a case with as many workarounds as leave it failing, so that it is clear of their bugs."""
    deepest = min(unexplained, key=lambda one: (-len(one.attempt.workarounds), earliest(one.failed.rules)))
    return [one for one in findings if one.failed.signature == deepest.failed.signature][-1]
