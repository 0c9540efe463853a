"""Checks the words of a greeting. One that is misspelt would leave something untested, and the run green."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import msgspec

from ...strategies.components import COMPONENT_OF, operations_named
from ...strategies.operation import Support
from ..common.errors import NoVerdict
from ..common.text import one_line
from .lines import Greeting


def read_greeting(result: Mapping[str, Any]) -> Greeting:
    """Beside `name` and `operations` an adapter may say what it likes, unless that looks like a declaration."""
    outer, inner = Greeting.__struct_fields__, Support.__struct_fields__
    for key in result:
        near = difflib.get_close_matches(key.lower(), [*outer, *inner, *COMPONENT_OF], 1, 0.8)
        if near and key not in outer:
            place = "" if near[0] in outer else ", inside `operations`"
            raise NoVerdict(f"the greeting has no key `{one_line(key, 80)}`; did you mean `{near[0]}`{place}?")
    try:
        greeting = msgspec.convert(result, Greeting)
    except msgspec.ValidationError as error:
        raise NoVerdict(f"the adapter's greeting is malformed: {one_line(str(error))}") from None
    require_known(greeting.operations, COMPONENT_OF, "there is no operation")
    known = operations_named(greeting.operations)
    for name, support in greeting.operations.items():
        require_known(result["operations"][name], inner, f"`{name}` has no key")
        require_known(support.features, known[name].features, f"`{name}` has no feature")
        require_known(support.limits, known[name].limits, f"`{name}` has no limit")
        upper = [limit for limit in support.limits if limit.startswith("max_")]
        require_known(support.soft_limits or (), upper, f"the `limits` of `{name}` have no upper limit")
    return greeting


def require_known(words: Iterable[str], known: Collection[str], lack: str) -> None:
    for word in words:
        if word not in known:
            raise NoVerdict(
                f"{lack} `{one_line(word, 80)}`{nearest(word, known)}. Correct the word in the greeting, delete it, "
                "or upgrade anfcheck; `anfcheck list features` shows what there is to declare"
            )


def nearest(word: str, known: Iterable[str]) -> str:
    return "".join(f"; the nearest is `{one}`" for one in difflib.get_close_matches(word[:80].lower(), known, 1, 0))
