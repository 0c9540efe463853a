"""Which bug a failure belongs to: one of the list, or one found in this run. Only that very case is evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...common import catalog
from ...formats.cases import StoredCase, restore
from ...formats.known import Entry, Known
from ...formats.pins import case_digest
from ...protocol.child import is_bad_ending
from ...protocol.client import Client
from .errors import own_error
from .failed import Attempt, FailedTrial, attempt, symptom_of
from .workarounds import Workaround, offered


@dataclass(frozen=True)
class Bug:
    operation: str
    property: str
    kind: str
    error: str
    workaround: str
    comes_and_goes: bool = False
    """The case alone does not decide whether it strikes, so it may strike one that passed in the accepted run."""
    entry: int | None = None
    """Its position in the list of known failures."""

    def signature(self) -> str:
        return f"{self.property} {self.error or self.kind}"

    def symptom(self) -> str:
        return symptom_of(self.property, self.kind, self.error)

    def name(self) -> str:
        """Two repros that give the same name show one bug, as far as we can tell."""
        if self.entry is not None:
            return entry_name(self.entry)
        return self.error or (
            f"{self.operation} {self.symptom()} {self.workaround}" if self.workaround else self.signature()
        )


def entry_name(position: int) -> str:
    return f"known-{position + 1}"


def bug_in(repro: StoredCase) -> Bug:
    failure = repro.failure
    assert failure is not None
    kind, error = failure.violation.kind, own_error(failure.violation, failure.stderr)
    comes_and_goes = bool(failure.flaky or failure.earlier) or is_bad_ending(kind)
    operation = catalog.family(repro.family).operation.name
    return Bug(operation, failure.property, kind, error, failure.workaround, comes_and_goes)


def bug_of(entry: Entry) -> Bug:
    if entry.repro.failure is None:
        return Bug(catalog.family(entry.repro.family).operation.name, entry.property, entry.kind, "", entry.workaround)
    return replace(bug_in(entry.repro), workaround=entry.workaround)


def repro_digest(repro: StoredCase) -> str:
    return case_digest(repro.family, restore(repro).case, repro.failure.switch if repro.failure else "")


@dataclass(frozen=True)
class Finding:
    """One failure of a case or of a changed form of it, and the bug that the evidence points to."""

    attempt: Attempt
    failed: FailedTrial
    bug: Bug | None


class Bugs:
    def __init__(self, known: Known, client: Client | None) -> None:
        self.known = [replace(bug_of(entry), entry=position) for position, entry in enumerate(known.entries)]
        self.found: list[Bug] = []
        self._client = client
        self._sent = known.pin.sent.all() if known.pin else set()
        self._judged = set(known.pin.judged if known.pin else ())
        self._repros: dict[tuple[str, str], Bug] = {}
        self._pinned: dict[tuple[str, str], Bug] = {}
        """Both are by the digest of a case and the way in which it failed."""
        for entry, bug in zip(known.entries, self.known, strict=True):
            self._repros[repro_digest(entry.repro), bug.signature()] = bug
            self._pinned |= {
                (one, signature): bug for signature, digests in entry.cases.items() for one in digests.split()
            }
            if entry.repro.failure:
                self._pinned[entry.repro.failure.original, bug.signature()] = bug

    def look_behind(self, first: Attempt, tried: dict[tuple[str, ...], Attempt | None]) -> list[Attempt]:
        """The failing case, and then the same with one bug's workaround after another, until it passes.

        `tried` keeps the attempts by their workarounds, so that to look again repeats no request.
        """
        attempts, used = [first], set[str]()
        while self._client and not first.trial.after:
            last = attempts[-1]
            fitting = ((one, bug) for one, bug in self._workarounds(last) if one.name not in used)
            step = next(((one, bug, request) for one, bug in fitting if (request := one.apply(last.request))), None)
            if step is None:
                break
            workaround, bug, request = step
            used.add(workaround.name)
            workarounds = (*last.workarounds, workaround)
            if (key := tuple(one.name for one in workarounds)) not in tried:
                tried[key] = attempt(self._client, first.judges, request, first.trial)
            if changed := tried[key]:
                longer = [*attempts, replace(changed, workarounds=workarounds)]
                unexplained = (one.failed.symptom for one in self.findings(longer) if one.bug is None)
                # A pass that excuses nothing, as of a case that passed in the accepted run, is no way forward.
                if not changed.is_free_of(bug.symptom()) or bug.symptom() not in unexplained:
                    attempts = longer
        return self._trusted(attempts)

    def findings(self, attempts: Sequence[Attempt]) -> list[Finding]:
        return [
            Finding(one, failed, self._evidence(failed, attempts[position:]))
            for position, one in enumerate(attempts)
            for failed in one.failures
        ]

    def is_pinned(self, attempt: Attempt) -> bool:
        """Whether it fails only as it did when it was accepted."""
        return all(self._pinned_to(attempt, failed) for failed in attempt.failures)

    def is_regression(self, attempt: Attempt, failed: FailedTrial) -> bool:
        """Whether the accepted run had this very case, and it did not fail in this way."""
        was_judged = failed.property in self._judged or failed.property == attempt.judges.answers
        return was_judged and attempt.digest in self._sent and not self._pinned_to(attempt, failed)

    def idle_rewrites(self, attempt: Attempt) -> list[Workaround]:
        """The workarounds for such a failure that find nothing to change in this case."""
        return [one for one, _ in self._workarounds(attempt) if one.apply(attempt.request) is None]

    def resembling(self, bug: Bug) -> Bug | None:
        alike = [one for one in self.known if (one.property, one.kind) == (bug.property, bug.kind)]
        return next(
            (one for one in self.known if replace(one, entry=None).name() == bug.name()), next(iter(alike), None)
        )

    def _workarounds(self, attempt: Attempt) -> Iterator[tuple[Workaround, Bug]]:
        """Those of the bugs that have a symptom of this attempt. The list's come first."""
        assert self._client is not None
        family, symptoms = attempt.judges.family, {failed.symptom for failed in attempt.failures}
        for bugs in (self.known, self.found):
            alike = [bug for bug in bugs if bug.operation == family.operation.name and bug.symptom() in symptoms]
            if any(bug.workaround for bug in alike):
                for workaround in offered(family, self._client.greeting.operations[family.operation.name]):
                    yield from ((workaround, bug) for bug in alike if bug.workaround == workaround.name)

    def _pinned_to(self, attempt: Attempt, failed: FailedTrial) -> Bug | None:
        """An entry's own repro may break further properties too, until an accepted run has pinned which."""
        excusing = [failed] if attempt.digest in self._sent else attempt.failures
        repros = (self._repros.get((attempt.digest, one.signature)) for one in excusing)
        return self._pinned.get((attempt.digest, failed.signature)) or next(filter(None, repros), None)

    def _evidence(self, failed: FailedTrial, attempts: Sequence[Attempt]) -> Bug | None:
        """`attempts` are the one that failed, and those that were made from it."""
        own, *later = attempts
        if pinned := self._pinned_to(own, failed):
            return pinned
        is_regression = self.is_regression(own, failed)
        bugs = [*(bug for bug in self.known if bug.comes_and_goes or not is_regression), *self.found]
        if failed.error:
            return next((bug for bug in bugs if bug.error == failed.error), None)
        cured = next((one for one in later if one.is_free_of(failed.symptom)), own)
        wanted = own.judges.family.operation.name, failed.symptom
        for workaround in reversed(cured.workarounds[len(own.workarounds) :]):
            for bug in bugs:
                if (bug.operation, bug.symptom(), bug.workaround) == (*wanted, workaround.name):
                    return bug
        return None

    def _trusted(self, attempts: list[Attempt]) -> list[Attempt]:
        first = attempts[0]
        if self._client is None or len(attempts) == 1:
            return attempts
        if self.is_pinned(first):  # The accepted run may have changed the case otherwise, and must stay green.
            while any(
                one.bug is None and not self.is_regression(one.attempt, one.failed) for one in self.findings(attempts)
            ):
                attempts = attempts[:-1]
        elif any(one.bug in self.known and not one.failed.error for one in self.findings(attempts)):
            # A failure that strikes by chance would pass under any workaround.
            again = attempt(self._client, first.judges, first.request, first.trial)
            if again and not again.failures:
                return [first]
        return attempts
