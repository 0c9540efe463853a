"""Values, and a runtime's own words, made to fit the program as it is shown."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from ...oracle.programs.model import Type, shape_of, size_of
from ...oracle.programs.values import Array, Content
from ...oracle.runtime.model import Elements, Holding, RunRequest
from ...strategies.programs.notation import function_names

SHOWN = 8
_ELEMENTS = 12


def named(text: str, request: RunRequest) -> str:
    """With each `function N` replaced by that function's name."""
    names = {f"function {number}": name for number, name in enumerate(function_names(request.program))}
    return re.sub(r"\bfunction \d+\b", lambda match: names.get(match[0], match[0]), text)


def holdings(items: Sequence[Holding], request: RunRequest | None) -> tuple[str, ...]:
    lines = [
        f"{item.actor}: {item.waits_for or 'waits'}{f'. It holds {item.holds}' if item.holds else ''}"
        for item in items[:SHOWN]
    ]
    lines = [named(line, request) if request else line for line in lines]
    return (*lines, f"and {len(items) - SHOWN} more") if len(items) > SHOWN else tuple(lines)


def listed(texts: Sequence[str]) -> str:
    return ", ".join([*texts[:_ELEMENTS], *["..."] * (len(texts) > _ELEMENTS)])


def content_text(content: Content, type_: Type = "int") -> str:
    if isinstance(content, Array):
        return _nested(content.shape, content.elements)
    return str(bool(content) if type_ == "bool" else int(content))


def _nested(shape: Sequence[int], elements: Sequence[float | None]) -> str:
    if not shape:
        return "not finite" if elements[0] is None else str(elements[0]).removesuffix(".0")
    if len(elements) > _ELEMENTS:
        return f"[{listed([_nested((), (each,)) for each in elements[: _ELEMENTS + 1]])}]"
    step = len(elements) // shape[0]
    return f"[{', '.join(_nested(shape[1:], elements[at : at + step]) for at in range(0, len(elements), step))}]"


def numbers(elements: Sequence[float | None], types: Sequence[Type] = ()) -> str:
    """As values of these types. If there are more or fewer than those have, each element stands alone."""
    if sum(map(size_of, types)) != len(elements):
        types = ["int"] * len(elements)
    ends = list(accumulate(map(size_of, types[: _ELEMENTS + 1]), initial=0))
    texts = [
        _nested(shape_of(type_), elements[at:end]) for type_, (at, end) in zip(types, pairwise(ends), strict=False)
    ]
    return texts[0] if len(texts) == 1 else f"({listed(texts)})"


def first_difference(required: Elements, seen: Elements) -> str:
    """Where two lists part, if they are too long for `numbers` to be sure to show it."""
    if max(len(required), len(seen)) <= _ELEMENTS:
        return ""
    for position, (right, wrong) in enumerate(zip(required, seen, strict=False)):
        if right != wrong:
            return f"; at position {position} that has {numbers((wrong,))} in place of {numbers((right,))}"
    return f"; that is {len(seen)} values in place of {len(required)}"
