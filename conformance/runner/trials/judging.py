"""From a case to its outcome, and from the outcome to a judgement by each property."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ....oracle.data import Error
from ....properties.property import SKIP, Judgement, Measured, Property, Undecided, Violation
from ....strategies.family import AnyFamily, Outcome
from ....strategies.operation import Support
from ...common import catalog
from ...common.text import one_line
from ...common.user_modules import describe
from ...formats.cases import earlier_requests
from ...formats.failure import Earlier
from ...formats.pins import DECLINED
from ...protocol.child import NoReply, is_bad_ending
from ...protocol.client import Client
from ...protocol.history import Entry
from .results import AboveLimit

ABOVE_LIMIT = "above-limit"
_A_REPLY = "one well-formed reply to each valid request, in time"
_AN_ENDING = "an exit with code 0 at the end of the input"
_MOST_DETAIL_CHARACTERS = 50_000


class Request(NamedTuple):
    """A case, and the switch with which it is sent."""

    case: Any
    switch: str = ""


@dataclass(frozen=True)
class Trial:
    """One case, run once."""

    case: Any
    outcome: Outcome | None
    """None if the adapter broke."""
    no_reply: Violation | None = None
    after: tuple[Earlier, ...] = ()
    """If not empty, a fresh process was sent these first."""
    timeout: float | None = None
    """If not the usual one."""
    history: Callable[[], list[Entry]] = field(default=list, compare=False)
    """Gives the cases that the same process was sent before."""
    switch: str = ""
    seconds: float = field(default=0, compare=False)
    """How long its last reply took, if it got them all."""

    @property
    def request(self) -> Request:
        return Request(self.case, self.switch)

    @property
    def timed_out(self) -> bool:
        return self.no_reply is not None and self.no_reply.kind == "hang"

    @property
    def declined(self) -> str | None:
        """The adapter's reason, if it declined a request of the case."""
        errors = (reply for reply in self.outcome or () if isinstance(reply, Error) and reply.kind == DECLINED)
        return next((one_line(error.message.strip(), 100) or "no reason given" for error in errors), None)


def violation_of(no_reply: NoReply) -> Violation:
    return Violation(no_reply.kind, _AN_ENDING if is_bad_ending(no_reply.kind) else _A_REPLY, no_reply.seen)


def _refusal(error: Error) -> Violation:
    """The first paragraph of a message says what happened. The rest, such as a traceback, becomes the details."""
    kind = one_line(error.kind, 80)
    opening, _, rest = error.message.strip().partition("\n\n")
    seen = f"the error `{kind}`" + (f": {one_line(opening, 600)}" if opening else "")
    details = tuple(rest[-_MOST_DETAIL_CHARACTERS:].splitlines())
    return Violation(f"refusal:{kind}", "a result, since the case is valid", seen, details=details)


def run_case(
    client: Client,
    family: AnyFamily,
    case: Any,
    short_wait: bool = False,
    timeout: float | None = None,
    after: tuple[Earlier, ...] = (),
    switch: str = "",
) -> Trial:
    outcome, broke = None, None
    try:
        if after:
            client.stop()
            for operation, request in earlier_requests(after):
                client.ask(operation, request)
            client.take_stderr()
        outcome = [client.ask(family.operation, one, short_wait, timeout, switch) for one in family.requests(case)]
        if client.ends_each_case:
            client.end()
    except NoReply as no_reply:
        outcome, broke = None, violation_of(no_reply)
    for one in after:
        for _ in range(one.times):
            client.history.add(one.family, one.case)
    history, seconds = client.history.add(family.id, case), client.latest_reply if outcome else 0
    return Trial(case, outcome, broke, after, timeout, history, switch, seconds)


@dataclass(frozen=True)
class Judges:
    """The properties that judge one family."""

    family: AnyFamily
    properties: Sequence[Property]
    limits: Mapping[str, float] = field(default_factory=dict)

    @property
    def answers(self) -> str:
        return catalog.answers_id(self.family.component)

    def only(self, id: str) -> "Judges":
        return Judges(self.family, [property for property in self.properties if property.id == id], self.limits)

    def judge(self, trial: Trial) -> dict[str, Judgement]:
        """By property id. A crash or a refusal is one failure, of `answers`, and leaves the others nothing to judge.

        A declined case is judged by none.
        """
        if trial.outcome is None:
            return {self.answers: trial.no_reply}
        for reply in trial.outcome:
            if isinstance(reply, Error) and reply.kind not in (*self.family.errors, DECLINED):
                return {self.answers: _refusal(reply)}
        if trial.declined is not None:
            return {self.answers: SKIP}
        return {property.id: self._judgement(property, trial.case, trial.outcome) for property in self.properties}

    def _judgement(self, property: Property, case: Any, outcome: Outcome) -> Judgement:
        try:
            judgement = property.judge(case, outcome)
        except Exception as error:
            return Undecided(f"the check itself failed, with {describe(error)}")
        if judgement is None or judgement is SKIP:  # Nearly always, and `isinstance` is slow to say no to a struct.
            return judgement
        if not isinstance(judgement, Judgement):
            return Undecided(f"the check returned {one_line(repr(judgement), 40)}, not None or a Violation")
        if isinstance(judgement, Measured) and judgement.value > (limit := self.limits.get(property.id, float("inf"))):
            seen = f"{judgement.value:.4g} ({judgement.seen})"
            return AboveLimit(ABOVE_LIMIT, f"at most {limit:g}", seen, value=judgement.value)
        return judgement


def judges_for(family: AnyFamily, among: Sequence[Property], support: Support, limits: Mapping[str, float]) -> Judges:
    """Those of the properties that can judge this family on an adapter with this support."""
    able = [property for property in among if family in property.families and all(map(support.has, property.needs))]
    return Judges(family, able, limits)
