"""A failing case: one property's view of it, and all of them together."""

import builtins
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from ....properties.property import Judgement, Skip, Undecided, Violation
from ....strategies.family import AnyFamily
from ...common import catalog
from ...common.text import first_lines
from ...formats.cases import StoredCase, store
from ...formats.failure import Failure
from ...formats.pins import case_digest
from ..trials.judging import ABOVE_LIMIT, Judges, Request, Trial
from ..trials.sending import Sender
from .errors import own_error
from .workarounds import Workaround

FLAKY_TRIES = 20
"""How often to run a case that is known to fail only sometimes, before taking it to pass."""
_NOTATION_LINES = 200
_STDERR_LINES = 60


def symptom_of(property: str, kind: str, error: str) -> str:
    """Failures with different symptoms are never taken for one bug.

    All wrong answers are one symptom, since one bug breaks now this property and now that.
    """
    if property.endswith(".answers") and not kind.endswith("-wrong-shape"):
        return error or kind
    return property if kind == ABOVE_LIMIT else "wrong answer"


@dataclass(frozen=True)
class FailedTrial:
    """One property failing on one trial."""

    judges: Judges
    property: str
    trial: Trial
    violation: Violation
    stderr: str = ""

    @cached_property
    def error(self) -> str:
        return own_error(self.violation, _end_of(self.stderr))

    @builtins.property
    def signature(self) -> str:
        """Two failures with one signature failed in the same way."""
        return f"{self.property} {self.error or self.violation.kind}"

    @builtins.property
    def symptom(self) -> str:
        return symptom_of(self.property, self.violation.kind, self.error)

    @builtins.property
    def rules(self) -> tuple[str, ...]:
        of_property = (rule for one in self.judges.only(self.property).properties for rule in one.rules)
        return (self.violation.rule,) if self.violation.rule else tuple(of_property)

    def on(self, trial: Trial, stderr: str = "") -> "FailedTrial | None":
        """The same failure on another trial, if it has it. Its property may be one that this one `shrinks_to`."""
        heirs = (id for one in self.judges.only(self.property).properties for id in one.shrinks_to)
        for id in (self.property, *heirs):
            judgement = self.judges.only(id).judge(trial).get(id)
            if isinstance(judgement, Violation) and judgement.kind == self.violation.kind:
                other = FailedTrial(self.judges, id, trial, judgement, stderr)
                return other if other.error == self.error else None
        return None

    def stored(self, implementation: str, shrunk_from: "FailedTrial | None" = None, **notes: Any) -> StoredCase:
        family, case = self.judges.family, self.trial.case
        failure = Failure(
            property=self.property,
            rules=self.rules,
            violation=self.violation,
            implementation=implementation,
            notation=_notation(family, case),
            features=tuple(sorted(set(family.features(case)))),
            size=family.size(case)[0],
            original=case_digest(family.id, *shrunk_from.trial.request) if shrunk_from else "",
            original_size=family.size((shrunk_from or self).trial.case)[0],
            stderr=_end_of(self.stderr),
            limit=self.judges.limits.get(self.property),
            switch=self.trial.switch,
            earlier=tuple(
                replace(one, notation=_notation(catalog.family(one.family), one.case)) for one in self.trial.after
            ),
        )
        return store(family, case, self.trial.outcome, replace(failure, **notes))


def _notation(family: AnyFamily, case: Any) -> tuple[str, ...]:
    return tuple(first_lines(family.show(case).rstrip(), _NOTATION_LINES).split("\n"))


def _end_of(stderr: str) -> str:
    return "\n".join(line[:500] for line in stderr.splitlines()[-_STDERR_LINES:])


@dataclass(frozen=True)
class Attempt:
    """One trial, judged by every property."""

    judges: Judges
    trial: Trial
    judgements: dict[str, Judgement]
    stderr: str = ""
    workarounds: tuple[Workaround, ...] = ()
    """Those that made its case from the one that first failed."""
    _tried: dict[str, "Attempt | None"] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        return case_digest(self.judges.family.id, *self.trial.request)

    @cached_property
    def failures(self) -> list[FailedTrial]:
        return [
            FailedTrial(self.judges, id, self.trial, judgement, self.stderr)
            for id, judgement in self.judgements.items()
            if isinstance(judgement, Violation)
        ]

    @property
    def is_answered(self) -> bool:
        return self.judgements.get(self.judges.answers) is None

    def shows(self, symptom: str) -> bool:
        return any(failed.symptom == symptom for failed in self.failures)

    def is_free_of(self, symptom: str) -> bool:
        return self.is_answered and not self.shows(symptom)

    def under(self, workaround: Workaround, sender: Sender) -> "Attempt | None":
        """None if it changes nothing, or is in force already. To ask again repeats no request."""
        if workaround.name not in self._tried and workaround not in self.workarounds:
            request, workarounds = workaround.apply(self.trial.request), (*self.workarounds, workaround)
            self._tried[workaround.name] = request and attempt(sender, self.judges, request, self.trial, workarounds)
        return self._tried.get(workaround.name)

    def passes_again(self, sender: Sender, tries: int = 1) -> bool:
        """Several tries are made in a fresh process."""
        if (key := f"again {tries}") not in self._tried:
            if tries > 1:
                sender.client.stop()
            attempts = (attempt(sender, self.judges, self.trial.request, self.trial) for _ in range(tries))
            self._tried[key] = next((one for one in attempts if one and not one.failures), None)
        return self._tried[key] is not None


def attempt(
    sender: Sender, judges: Judges, request: Request, like: Trial, workarounds: tuple[Workaround, ...] = ()
) -> Attempt | None:
    """Run a case that is like a failing one. None if that shows nothing, as when the adapter declines it."""
    trial, stderr = sender.run(judges.family, request, like, short_wait=like.timed_out)
    judgements = judges.judge(trial)
    is_unclear = (like.timed_out and trial.timed_out) or any(
        isinstance(one, Undecided) or (isinstance(one, Skip) and (one.declined or id == judges.answers))
        for id, one in judgements.items()
    )
    return None if is_unclear else Attempt(judges, trial, judgements, stderr, workarounds)
