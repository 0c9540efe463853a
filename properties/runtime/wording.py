"""A runtime's own words, made to fit the program as it is shown."""

import re
from collections.abc import Sequence

from ...oracle.runtime.model import Elements, Holding, RunRequest
from ...strategies.programs.notation import function_names

SHOWN = 8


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


def _number(element: float | None) -> str:
    return "not finite" if element is None else str(element).removesuffix(".0")


def numbers(values: Elements) -> str:
    shown = [*map(_number, values[: 2 * SHOWN]), *["..."] * (len(values) > 2 * SHOWN)]
    return shown[0] if len(shown) == 1 else f"({', '.join(shown)})"


def first_difference(required: Elements, seen: Elements) -> str:
    """Where two lists part, if they are too long for `numbers` to show it."""
    if max(len(required), len(seen)) <= 2 * SHOWN:
        return ""
    for position, (right, wrong) in enumerate(zip(required, seen, strict=False)):
        if right != wrong:
            return f"; at position {position} that has {_number(wrong)} in place of {_number(right)}"
    return f"; that is {len(seen)} values in place of {len(required)}"
