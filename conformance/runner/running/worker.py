"""Runs the items of a job against one adapter, and reports what it finds."""

import time
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from ....properties.property import Judgement, Measured, Skip, Undecided, Violation
from ....strategies.family import AnyFamily
from ....strategies.operation import Support
from ...common import catalog
from ...common.errors import NoVerdict
from ...common.garbage import seldom_collected
from ...common.user_modules import describe
from ...formats.artefact import Artefact
from ...formats.cases import restore
from ...formats.failure import Earlier
from ...formats.pins import case_digest
from ...protocol.child import NoReply, is_bad_ending
from ...protocol.client import Client
from ..failures.failed import FLAKY_TRIES, Attempt
from ..failures.handling import SLOW_SECONDS, FailureHandler, Handled
from ..planning.job import Item, Job
from ..planning.selection import select
from ..trials.generation import Generated, Pace, Search, Stop, sample
from ..trials.judging import Judges, Trial, judges_for, run_case, violation_of
from ..trials.late_replies import LateReplies
from ..trials.results import AboveLimit, Done, Found, Record, Result, Tally
from ..trials.sending import Helpers, Sender, answer
from ..trials.withheld import Withheld
from .breakages import Breakages
from .stored_cases import judges_of

_KEPT_LOG_CHARACTERS = 16_000
_CASES_FOR_WORKAROUNDS = 200
"""A family with a new bug gets this many cases in all, unless the adapter is slow."""


class Worker:
    def __init__(
        self, job: Job, send: Callable[[Result], None], shrinks: bool = True, helpers: Helpers | None = None
    ) -> None:
        settings = job.settings
        self._job = job
        self._send = send
        self._selected = select(settings, sorted({item.family.partition(".")[0] for item in job.items}))
        self._client = Client(settings.implementation, settings.timeout) if settings.implementation else None
        self._late = LateReplies(self._client) if self._client else None
        self._withheld = Withheld()
        self._last: tuple[Item, Judges, Trial] | None = None
        """The latest case that the adapter replied to."""
        self.news: deque[Found] = deque()
        """What other workers have found. Another thread adds to it."""
        self._failures = FailureHandler(job, Sender(self._client, helpers) if self._client else None, send, shrinks)
        self._failing: dict[str, Judges] = {}
        """By family, for those with a failure that no entry excuses."""
        self._breakages = Breakages()
        self._paces: dict[str, Pace] = defaultdict(Pace)
        self._log = ""
        self._lost = ""
        """Why the adapter could not be started again."""

    def close(self, interrupted: bool = False) -> None:
        if self._client:
            with self._client:
                if not interrupted:
                    self._end_adapter()
                    with suppress(NoVerdict):
                        self._try_further_cases(self._client)

    def _try_further_cases(self, client: Client) -> None:
        """A short run has too few cases of a bug to show which of its workarounds hold for all, so it gets more."""
        settings, left = self._job.settings, self._failures.further_workarounds()
        cases = max(0, _CASES_FOR_WORKAROUNDS - settings.examples) if settings.examples else 0
        deadline = time.monotonic() + settings.shrink_for
        for judges in self._failing.values() if left and cases and client.slowest_reply < SLOW_SECONDS else ():
            family, support = judges.family, self._support(judges.family)
            for case in sample(family, support, f"{settings.seed} further", cases):
                if time.monotonic() > deadline or not any(left.values()):
                    break
                if not family.beyond(case, support):
                    trial = run_case(client, family, case, short_wait=True)
                    evidence = Attempt(judges, trial, judges.judge(trial), client.take_stderr())
                    left |= self._failures.further_workarounds(evidence)
            self._send(Done(f"further cases of {family.id}", family.id, Tally(), Record(also=left)))

    def answer(self, question: bytes) -> bytes | None:
        return answer(self._client, question) if self._client else None

    def _end_adapter(self) -> None:
        """A bad ending is a failure of the last case, after those before it. Shrinking finds the ones that matter."""
        if self._client is None or self._last is None:
            return
        (item, judges, trial), self._last = self._last, None
        if not self._client.is_running:  # A crash or a hang must not hide how it would have ended.
            with suppress(NoVerdict):
                run_case(self._client, judges.family, trial.case, timeout=trial.timeout)
        try:
            self._client.end()
        except NoReply as ending:
            history, stderr = self._client.history.add(item.family, trial.case), self._client.take_stderr()
            done = Done(f"ending after {item.id}", item.family, Tally(), stderr=stderr)
            trial = Trial(trial.case, None, violation_of(ending), history=history)
            try:
                with self._client.ending_each_case():
                    self._count(Item(item.id, item.family), judges, trial, stderr, done)
            except NoVerdict as error:
                done = replace(done, unfinished=f"{ending.seen}, and then could not be restarted: {error}")
            done.tally.unanswered = done.tally.accepted = 0
            self._send(done)

    @seldom_collected()
    def run(self, item: Item, artefact: Artefact | None = None, search: Search | None = None) -> Done:
        """Run one item.

        An artefact, if given, is its stored case; with no adapter, its own outcome is judged. A search, if given, makes
        its batch.
        """
        done = Done(item.id, item.family, Tally(), unfinished=self._lost)
        started, spent_before = time.monotonic(), self._failures.seconds_shrinking
        try:
            if not self._lost:
                artefact = artefact or (restore(item.stored) if item.stored else None)
                done = (
                    self._replay(item, artefact, done)
                    if artefact
                    else self._search(item, search or self.search(item), done)
                )
        except NoVerdict as error:
            self._lost = f"the adapter could not be restarted: {error}"
            done = replace(done, unfinished=self._lost)
        except Exception as error:
            done = replace(done, unfinished=f"anfcheck itself failed, with {describe(error)}")
        done.tally.shrinking_seconds = self._failures.seconds_shrinking - spent_before
        done.tally.seconds = time.monotonic() - started - done.tally.shrinking_seconds
        record = done.record.without_cases() if self._job.settings.duration else done.record
        done, self._log = replace(done, record=record, stderr=self._log), ""
        self._send(done)
        return done

    def search(self, item: Item) -> Search:
        assert item.batch is not None
        family, settings = catalog.family(item.family), self._job.settings
        pace = self._paces[family.id]
        return Search(family, self._support(family), settings.seed, item.batch, settings.remembers, pace)

    def _search(self, item: Item, search: Search, done: Done) -> Done:
        family = catalog.family(item.family)
        support = self._support(family)
        judges = judges_for(family, self._selected, support, self._job.settings.limits)
        trouble: list[Exception] = []
        given_up = ""

        def examine(generated: Generated) -> bool:
            nonlocal given_up
            if given_up := self._breakages.given_up(family.id):
                raise Stop
            try:
                if family.beyond(generated.case, support):
                    return False
                failed = done.tally.failed
                self._examine(item, judges, generated, done)
                has_failed = done.tally.failed > failed
            except Exception as error:  # It is no failure of the case, as Hypothesis would think.
                trouble.append(error)
                raise Stop from None
            return has_failed

        search.run(examine, self._failures.seconds_left())
        if trouble:
            raise trouble[0]
        return replace(done, unfinished=given_up)

    def _replay(self, item: Item, artefact: Artefact, done: Done) -> Done:
        judges, skipped = judges_of(artefact, self._selected, self._job)
        done, failure = replace(done, skipped=skipped), artefact.failure
        if judges is None:
            return done
        if self._client is None:
            done.tally.count_case("stored", {})
            self._count(item, judges, Trial(artefact.case, artefact.outcome), "", done)
            return done
        after, switch = (failure.earlier, failure.switch) if failure else ((), "")
        ends = failure is not None and is_bad_ending(failure.violation.kind)
        if ends or after:
            self._end_adapter()
        with self._client.ending_each_case(ends):
            for _ in range(FLAKY_TRIES if failure and failure.flaky else 1):
                judgements = self._examine(item, judges, Generated(artefact.case, "stored"), done, after, switch)
                if any(isinstance(judgement, Violation | Undecided) for judgement in judgements.values()):
                    break
        if item.entry is None:
            return done
        entry = self._job.known.entries[item.entry]
        # `answers` is judged whether or not it is selected, and holds if it gave no violation.
        judgements.setdefault(judges.answers, None)
        is_mended = entry.property in judgements and isinstance(judgements[entry.property], Skip | Measured | None)
        return replace(done, stale=is_mended)

    def _support(self, family: AnyFamily) -> Support:
        return self._job.greeting.operations[family.operation.name]

    def _examine(
        self,
        item: Item,
        judges: Judges,
        generated: Generated,
        done: Done,
        after: tuple[Earlier, ...] = (),
        switch: str = "",
    ) -> dict[str, Judgement]:
        assert self._client is not None and self._late is not None
        family, case, stretch = judges.family, generated.case, generated.stretch
        if not stretch:
            # A run that has found a new hang fails in any case, so it need not wait long for the next.
            short_wait = bool(item.batch) and self._breakages.has_hung
            trial = run_case(self._client, family, case, short_wait, after=after, switch=switch)
        elif isinstance(late := self._late.run(family, case, stretch), Trial):
            trial = late
        else:
            done.tally.count_too_slow(*late)
            return {}
        stderr = self._client.take_stderr()
        self._log = (self._log + stderr)[-_KEPT_LOG_CHARACTERS:]
        if not trial.no_reply:
            self._last = item, judges, trial
        done.tally.count_case(generated.source, family.extent(trial.case))
        judgements, handled = self._count(item, judges, trial, stderr, done)
        if judgements.get(judges.answers) is None:
            done.tally.count_contents((), generated.aims)
        if item.batch and not item.batch.seconds:
            self._failing |= {family.id: judges} if handled.unexcused else {}
            is_new = judges.answers in handled.unexcused
            self._breakages.count(family.id, trial.no_reply.kind if trial.no_reply and is_new else "")
        return judgements

    def _count(
        self, item: Item, judges: Judges, trial: Trial, stderr: str, done: Done
    ) -> tuple[dict[str, Judgement], Handled]:
        """Gives the judgements of the case itself, and what came of them."""
        family, tally, record = judges.family, done.tally, done.record
        judgements, features = judges.judge(trial), set(family.features(trial.case))
        answers = judgements.get(judges.answers)
        counts = family.counts(trial.case, trial.outcome or ()) if family.counts and answers is None else ()
        tally.count_contents(features, counts)
        record.begin(case_digest(family.id, trial.case, trial.switch))
        for id in self._withheld.properties(judges, trial, judgements):
            tally.of(id).withheld += 1
        # Nearly all are None, and `isinstance` is slow to say no to a struct.
        notable = {id: one for id, one in judgements.items() if one is not None}
        for id, figure in notable.items():
            if isinstance(figure, Measured | AboveLimit):
                record.note_figure(id, figure.value)
        if any(isinstance(one, Skip) and (one.declined or one is answers) for one in notable.values()):
            record.declined.append(record.cases[-1])
        handled = Handled(judgements, is_answered=answers is None)
        if any(isinstance(one, Violation) for one in notable.values()):
            while self.news:
                self._failures.hear_of(self.news.popleft())
            handled = self._failures.handle(item, Attempt(judges, trial, judgements, stderr), done)
        for id, judgement in handled.judgements.items():
            tally.of(id).count(judgement, excused=id not in handled.unexcused)
        if isinstance(answers, Skip):
            tally.count_declined(trial.declined or "")
        elif not handled.is_answered:
            tally.unanswered += 1
            tally.accepted += handled.is_pinned
        if not handled.is_answered and not handled.is_pinned and item.batch:
            tally.count_unjudged(features)
        return judgements, handled
