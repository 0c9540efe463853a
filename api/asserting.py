"""Judging an implementation that is a Python function, with an `AssertionError` for a verdict."""

import traceback
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from ..conformance.common import catalog
from ..conformance.common.user_modules import describe
from ..conformance.reports.explanation import explanation
from ..conformance.runner.failures.failed import FailedTrial
from ..conformance.runner.trials.judging import Trial, judges_for
from ..conformance.runner.trials.shrinker import shrink
from ..oracle.data import Error, Refusal
from ..properties.property import Undecided, Violation
from ..strategies.family import AnyFamily
from ..strategies.operation import Support

_SHRINK_SECONDS = 30
_LAST_REPROS: dict[tuple[str, str, str], tuple[Any, bool]] = {}
"""By family, property and kind. Hypothesis calls a failing test many times, and each would shrink from the start."""


class Verifier:
    def __init__(self, family: AnyFamily, support: Support, strict: bool) -> None:
        checks = [one for one in catalog.properties(family.component) if one.basis != "measure"]
        self._family, self._support = family, support
        self._judges = judges_for(family, [one for one in checks if strict or one.level == "required"], support, {})

    def assert_conforms(self, case: Any, outcome: Sequence[object]) -> None:
        __tracebackhide__ = True
        if failed := self._failure(self._trial(case, outcome)):
            raise _told(failed)

    def check(self, case: Any, implementation: Callable[[Any], Any]) -> None:
        __tracebackhide__ = True
        family = self._family
        first = self._failure(*self._run(case, implementation))
        if first is None:
            return

        def still_fails(other: Any) -> FailedTrial | None:
            usable = family.valid(other) and not family.beyond(other, self._support)
            return first.on(*self._run(other, implementation)) if usable else None

        key = (family.id, first.property, first.violation.kind)
        earlier, minimal = _LAST_REPROS.get(key, (None, False))
        if earlier is None or family.size(case) < family.size(earlier) or not (best := still_fails(earlier)):
            shrunk = shrink(case, family.size, family.smaller, still_fails, _SHRINK_SECONDS)
            _, minimal = _LAST_REPROS[key] = shrunk.best, shrunk.minimal
            best = shrunk.failure or first
        raise _told(best, original_size=family.size(case)[0], minimal=minimal)

    def _run(self, case: Any, implementation: Callable[[Any], Any]) -> tuple[Trial, str]:
        """The trial, and the traceback of an exception. That is a refusal, as it is of a Python adapter."""
        outcome, log = [], ""
        for request in self._family.requests(case):
            try:
                outcome.append(implementation(request))
            except Refusal as refusal:
                outcome.append(Error(refusal.kind, refusal.message))
            except Exception as error:
                outcome.append(Error("exception", describe(error)))
                log = "".join(traceback.format_exception(error))
        return self._trial(case, outcome), log

    def _trial(self, case: Any, outcome: Sequence[object]) -> Trial:
        """The outcome as it would arrive from an adapter."""
        kind = self._family.operation.result_type
        try:
            replies = [
                reply if isinstance(reply, Error) else msgspec.json.decode(msgspec.json.encode(reply), type=kind)
                for reply in outcome
            ]
        except (TypeError, msgspec.ValidationError) as error:
            return Trial(case, None, Violation("malformed", "a well-formed result", str(error)))
        return Trial(case, replies)

    def _failure(self, trial: Trial, log: str = "") -> FailedTrial | None:
        """The first violation. If there is none, a property that stays undecided raises: it has not passed."""
        __tracebackhide__ = True
        judgements = self._judges.judge(trial)
        for id, judgement in judgements.items():
            if isinstance(judgement, Violation):
                return FailedTrial(self._judges, id, trial, judgement, log)
        for id, judgement in judgements.items():
            if isinstance(judgement, Undecided):
                raise AssertionError(f"{id} is undecided: {judgement.reason}")
        if trial.declined is not None:
            raise AssertionError(f"the case was declined, which is not a pass: {trial.declined}")
        return None


def _told(failed: FailedTrial, **notes: Any) -> AssertionError:
    failure = failed.stored("", **notes).failure
    assert failure is not None
    return AssertionError("\n".join(explanation(failure)))
