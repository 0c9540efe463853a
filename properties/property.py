"""A property is a pure function of a case and its outcome. It returns nothing when it holds."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ..oracle.data import Data, Error
from ..strategies.family import AnyFamily, Outcome


class Violation(Data, frozen=True):
    kind: str
    """Which way the property was broken, as a stable word or two, such as `fired-early`. The shrinker keeps it."""
    required: str
    seen: str
    rule: str = ""
    """The one rule that was broken, where the property checks several."""
    details: tuple[str, ...] = ()
    """Further lines of explanation: the witness, what waits for what."""
    marks: dict[str, tuple[int, ...]] = {}
    """What a picture should point at, such as `{"tensors": (1, 3)}`."""


class Skip(Data, frozen=True):
    """The case gives the property nothing to judge, so it does not count as judged."""

    declined: str = ""
    """Given where the implementation's answer is the cause, such as "does not fit". The report counts these."""


class Undecided(Data, frozen=True):
    """The check gave up. This is never a pass."""

    reason: str


class Measured(Data, frozen=True):
    """A measure's figure, lower being better. It is a violation only above a limit that the user sets."""

    value: float
    seen: str
    """How the figure came about, such as "footprint 1536, optimum 1024"."""


Judgement = Violation | Skip | Undecided | Measured | None
Verdicts = Iterator[Judgement]
"""One for each thing that a check judges. The first that is not None counts. With none, the case is skipped."""
Check = Callable[[Any, Any], Judgement | Verdicts]
Basis = Literal["law", "agreement", "measure"]
Level = Literal["required", "strict"]

SKIP = Skip()


@dataclass(frozen=True, eq=False)
class Property:
    id: str
    summary: str
    families: tuple[AnyFamily, ...]
    rules: tuple[str, ...]
    check: Check
    basis: Basis = "law"
    level: Level = "required"
    needs: tuple[str, ...] = ()
    sees_errors: bool = False
    shrinks_to: tuple[str, ...] = ()

    def judge(self, case: Any, outcome: Outcome) -> Judgement:
        if not self.sees_errors:
            for reply in outcome:
                if isinstance(reply, Error):
                    return Skip(declined=reply.kind)
        found = self.check(case, outcome)
        return _overall(found) if isinstance(found, Iterator) else found


def _overall(verdicts: Verdicts) -> Judgement:
    overall: Judgement = SKIP
    for verdict in verdicts:
        if verdict is None:
            overall = None
        elif not isinstance(verdict, Skip):
            return verdict
    return overall


REGISTERED: dict[str, Property] = {}


def register(
    id: str,
    *families: AnyFamily,
    rules: tuple[str, ...] = (),
    basis: Basis = "law",
    level: Level = "required",
    needs: tuple[str, ...] = (),
    sees_errors: bool = False,
    shrinks_to: tuple[str, ...] = (),
) -> Callable[[Check], Property]:
    """Make the decorated `check(case, outcome)` a property. The first paragraph of its docstring is its summary.

    A law does not call the code that it judges; an agreement compares with the oracle; a measure returns `Measured`.
    A check that judges several things in a case may yield its `Verdicts`.
    `needs` names the features without which the property is unsupported. Unless `sees_errors` is set, an outcome
    that holds an error is skipped, so the check meets results only. `shrinks_to` names the properties that
    find the same kinds of violation in a smaller case, where this one has nothing to judge.
    """

    def decorate(check: Check) -> Property:
        if id in REGISTERED:
            raise ValueError(f"there is already a property {id}")
        if not families or any(not id.startswith(f"{family.component}.") for family in families):
            raise ValueError(f"{id} must name one or more families, and begin with their component and a dot")
        summary = " ".join((inspect.getdoc(check) or "").split("\n\n")[0].split())
        REGISTERED[id] = Property(id, summary, families, rules, check, basis, level, needs, sees_errors, shrinks_to)
        return REGISTERED[id]

    return decorate
