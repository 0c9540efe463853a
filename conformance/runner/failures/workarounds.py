"""A workaround is a change under which a failing case passes: a switch of the adapter, or a rewrite of the case."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ....strategies.family import AnyFamily
from ...formats.failure import SPELLING, SWITCH
from ...protocol.lines import Greeting
from ..trials.judging import Request


@dataclass(frozen=True)
class Workaround:
    name: str
    words: str
    """The end of the sentence "It passes ..."."""
    apply: Callable[[Request], Request | None] = field(compare=False)
    """Gives None where it changes nothing, or where the result could not be judged."""


def offered(family: AnyFamily, greeting: Greeting) -> dict[str, Workaround]:
    """By name, in the order in which they are tried: what leaves most of the case as it is comes first."""
    support = greeting.operations[family.operation.name].at_most()

    def rewritten(change: Callable[[Any], Any], request: Request) -> Request | None:
        case = change(request.case)
        is_usable = case != request.case and family.valid(case) and not family.beyond(case, support)
        return Request(case, request.switch) if is_usable else None

    def switched(name: str, request: Request) -> Request | None:
        return None if request.switch == name else Request(request.case, name)

    found = [Workaround(SWITCH + one, f"with `{one}` turned off", partial(switched, one)) for one in support.switches]
    for word in support.spellings:
        respelt = partial(rewritten, partial(family.without_spelling, word))
        found.append(Workaround(SPELLING + word, f"without the spelling `{word}`", respelt))
    found += [Workaround(one.name, f"if {one.words}", partial(rewritten, one.apply)) for one in family.rewrites]
    return {one.name: one for one in found}


def with_all(workarounds: Iterable[Workaround], request: Request) -> Request:
    for workaround in workarounds:
        request = workaround.apply(request) or request
    return request
