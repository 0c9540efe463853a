"""Which bug a failure belongs to: one of the list, or one found in this run. Only that very case is evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ...common import catalog
from ...formats.cases import StoredCase, restore
from ...formats.known import Entry, Known
from ...formats.pins import case_digest
from ...protocol.child import is_bad_ending
from ..trials.sending import Sender
from .errors import own_error
from .failed import FLAKY_TRIES, Attempt, FailedTrial, symptom_of
from .workarounds import Workaround, offered


@dataclass(eq=False)
class Bug:
    operation: str
    property: str
    kind: str
    error: str
    workaround: str
    also: list[str]
    """The further workarounds under which each of its cases passes."""
    original: str = ""
    comes_and_goes: bool = False
    entry: int | None = None
    """Its position in the list of known failures."""
    is_new: bool = False
    """It was found in this run, and no entry has its first workaround. That one then tells its cases by itself, and
    each case takes from `also` what was only an accident of the repro."""

    def __post_init__(self) -> None:
        self.signature = f"{self.property} {self.error or self.kind}"
        self.symptom = symptom_of(self.property, self.kind, self.error)
        self.mark = self.error or (self.workaround and f"{self.operation} {self.symptom} {self.workaround}")
        """The evidence that it needs, but for `also`."""
        self.name = self.mark or self.signature if self.entry is None else entry_name(self.entry)
        """Two repros that give the same name show one bug, as far as we can tell."""


def entry_name(position: int) -> str:
    return f"known-{position + 1}"


def bug_of(entry: Entry, position: int | None = None) -> Bug:
    failure, operation = entry.repro.failure, catalog.family(entry.repro.family).operation.name
    error = own_error(failure.violation, failure.stderr) if failure else ""
    original, comes_and_goes = (failure.original, bool(failure.flaky or failure.earlier)) if failure else ("", False)
    workarounds = entry.workaround, list(entry.also)
    return Bug(operation, entry.property, entry.kind, error, *workarounds, original, comes_and_goes, position)


def repro_digest(repro: StoredCase) -> str:
    return case_digest(repro.family, restore(repro).case, repro.failure.switch if repro.failure else "")


class Finding(NamedTuple):
    """One failure of a case or of a changed form of it, and the bug that the evidence points to."""

    attempt: Attempt
    failed: FailedTrial
    bug: Bug | None


class Bugs:
    def __init__(self, known: Known, sender: Sender | None) -> None:
        self.known = [bug_of(entry, position) for position, entry in enumerate(known.entries)]
        self.found: list[Bug] = []
        self._sender = sender
        self._sent = known.pin.sent.all() if known.pin else set()
        self._judged = set(known.pin.judged if known.pin else ())
        self._repros: dict[tuple[str, str], Bug] = {}
        self._pinned: dict[tuple[str, str], Bug] = {}
        """Both are by the digest of a case and the way in which it failed."""
        for entry, bug in zip(known.entries, self.known, strict=True):
            self._repros[repro_digest(entry.repro), bug.signature] = self._pinned[bug.original, bug.signature] = bug
            self._pinned |= {(one, way): bug for way, digests in entry.cases.items() for one in digests.split()}

    def bug_in(self, repro: StoredCase) -> Bug:
        bug = bug_of(Entry.of(repro, ""))
        bug.is_new = all(one.mark != bug.mark for one in self.known)
        bug.name = " ".join([bug.name, *(() if bug.is_new else bug.also)])
        return bug

    def resembling(self, bug: Bug) -> Bug | None:
        """The entry with the same evidence, or else one that no error or workaround tells from it."""
        same = [one for one in self.known if bug.mark and one.mark == bug.mark]
        # Of several, one whose every workaround cures it; then one of its kind; then the one that asks for most.
        same.sort(key=lambda one: (not set(one.also) <= set(bug.also), one.kind != bug.kind, -len(one.also)))
        return next(iter(same or (one for one in self.failing_like(bug) if not (bug.mark and one.mark))), None)

    def is_known(self, bug: Bug) -> bool:
        """Whether its repro has all the evidence that some entry asks for."""
        return any(bug.mark and one.mark == bug.mark and set(one.also) <= set(bug.also) for one in self.known)

    def failing_like(self, bug: Bug) -> list[Bug]:
        return [one for one in self.known if (one.property, one.kind) == (bug.property, bug.kind)]

    def look_behind(self, first: Attempt) -> list[Attempt]:
        """The failing case, and then the same with one bug's workaround after another, until it passes."""
        attempts = [first]
        while not first.trial.after and (changed := self._step(attempts)):
            attempts.append(changed)
        if len(attempts) > 1 and self.is_pinned(first):
            # The accepted run may have changed the case otherwise, and must stay green.
            while any(not one.bug and not self.is_regression(one) for one in self.findings(attempts)):
                attempts.pop()
        elif len(attempts) > 1 and any(one.bug in self.known and not one.bug.error for one in self.findings(attempts)):
            # A failure that strikes by chance would pass under any workaround.
            return [first] if self._sender and first.passes_again(self._sender) else attempts
        return attempts

    def findings(self, attempts: Sequence[Attempt]) -> list[Finding]:
        return [
            Finding(one, failed, self._evidence(failed, attempts[position:]))
            for position, one in enumerate(attempts)
            for failed in one.failures
        ]

    def is_pinned(self, attempt: Attempt) -> bool:
        """Whether it fails only as it did when it was accepted."""
        return all(self._pinned_to(attempt, failed) for failed in attempt.failures)

    def is_regression(self, finding: Finding) -> bool:
        """Whether the accepted run had this very case, and it did not fail in this way.

        A bad ending is the fault of a process, and is only put down to whichever case came last.
        """
        attempt, failed, _ = finding
        was_judged = failed.property in (*self._judged, attempt.judges.answers) and attempt.digest in self._sent
        return was_judged and not is_bad_ending(failed.violation.kind) and not self._pinned_to(attempt, failed)

    def in_force(self, attempt: Attempt) -> list[Workaround]:
        """Those that made its case, and those for such a failure that find nothing to change in it."""
        return [*attempt.workarounds, *(one for one, _ in self._alike(attempt) if not one.apply(attempt.trial.request))]

    def _offered(self, attempt: Attempt) -> dict[str, Workaround]:
        return offered(attempt.judges.family, self._sender.client.greeting) if self._sender else {}

    def _alike(self, attempt: Attempt) -> Iterator[tuple[Workaround, Bug]]:
        """The bugs that have a symptom of this attempt, with their first workarounds. The list's come first."""
        operation = attempt.judges.family.operation.name
        for bugs in (self.known, self.found):
            alike = [
                bug for bug in bugs if bug.workaround and bug.operation == operation and attempt.shows(bug.symptom)
            ]
            for name, workaround in self._offered(attempt).items() if alike else ():
                yield from ((workaround, bug) for bug in alike if bug.workaround == name)

    def _under(self, attempt: Attempt, name: str) -> Attempt | None:
        workaround = self._offered(attempt).get(name)
        return attempt.under(workaround, self._sender) if workaround and self._sender else None

    def _step(self, attempts: list[Attempt]) -> Attempt | None:
        last, doubted, covered = attempts[-1], [], None
        for _, bug in self._alike(last):
            if (changed := self._under(last, bug.workaround)) and last.is_answered and not changed.is_answered:
                covered = covered or changed  # An error may be a dead end, so any other way comes first.
            elif changed:
                unexplained = (one.failed.symptom for one in self.findings([*attempts, changed]) if one.bug is None)
                # A pass that excuses nothing, as of a case that passed in the accepted run, is no way forward.
                if not changed.is_free_of(bug.symptom) or bug.symptom not in unexplained:
                    return changed
                doubted.append(bug)
        return covered or next((changed for bug in doubted for changed in self._doubts(bug, last) if changed), None)

    def _doubts(self, bug: Bug, attempt: Attempt) -> Iterator[Attempt | None]:
        """The case under each further workaround that leaves it failing, or None for one that does not apply."""
        for name in list(bug.also):
            if (changed := self._under(attempt, name)) is None or changed.shows(bug.symptom):
                if bug.is_new or (bug.entry is None and attempt.digest == bug.original):
                    bug.also.remove(name)
                else:
                    yield changed

    def _pinned_to(self, attempt: Attempt, failed: FailedTrial) -> Bug | None:
        """An entry's own repro may break further properties too, until an accepted run has pinned which."""
        excusing = [failed] if attempt.digest in self._sent else attempt.failures
        repros = (self._repros.get((attempt.digest, one.signature)) for one in excusing)
        return self._pinned.get((attempt.digest, failed.signature)) or next(filter(None, repros), None)

    def _evidence(self, failed: FailedTrial, attempts: Sequence[Attempt]) -> Bug | None:
        """`attempts` are the one that failed, and those that were made from it."""
        own = attempts[0]
        if pinned := self._pinned_to(own, failed):
            return pinned
        known = self.known
        if self.is_regression(Finding(own, failed, None)):  # It is none, if the case itself still passes.
            known = [bug for bug in known if bug.comes_and_goes and failed.error and bug.error == failed.error]
            known = known if known and self._sender and own.passes_again(self._sender, FLAKY_TRIES) else []
        if failed.error:
            return next((bug for bug in (*known, *self.found) if bug.error == failed.error), None)
        if (cured := next((at for at, one in enumerate(attempts) if one.is_free_of(failed.symptom)), None)) is None:
            return None
        # The last that shows it counts, since an error may have covered it for a while.
        before, after = [pair for pair in pairwise(attempts[: cured + 1]) if pair[0].shows(failed.symptom)][-1]
        mark = f"{own.judges.family.operation.name} {failed.symptom} {after.workarounds[-1].name}"
        alike = (bug for bug in (*known, *self.found) if bug.mark == mark)
        return next((bug for bug in alike if not any(True for _ in self._doubts(bug, before))), None)
