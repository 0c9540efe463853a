"""What a picture is drawn from, and how it finds the place to point at."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ....properties.property import Violation
from ....strategies.family import AnyFamily, Outcome

Reply = TypeVar("Reply")


@dataclass(frozen=True)
class Scene:
    """A valid case. Of the rest, nothing can be assumed but the types."""

    family: AnyFamily
    case: Any
    outcome: Outcome
    """Empty after a crash or a hang."""
    violations: Sequence[Violation]

    def reply(self, kind: type[Reply], request: int = 0) -> Reply | None:
        """None if there is no reply, or it is an error."""
        reply = self.outcome[request] if request < len(self.outcome) else None
        return reply if isinstance(reply, kind) else None

    def marked(self, what: str, pattern: str, first: int = 0) -> list[int]:
        """The violations' marks of this name.

        One that has none marks the numbers in what `pattern` finds in its text, which counts from `first`.
        """
        numbers: list[int] = []
        for violation in self.violations:
            named = re.findall(pattern, f"{violation.seen}\n{violation.required}")
            numbers += violation.marks.get(what) or (int(at) - first for at in re.findall(r"\d{1,18}", " ".join(named)))
        return list(dict.fromkeys(numbers))


def window(length: int, around: Iterable[int], most: int) -> range:
    """At most `most` positions: chiefly those that lead up to the first one given, or else to the end."""
    focus = next((position for position in around if 0 <= position < length), length)
    start = max(0, min(focus - most * 3 // 4, length - most))
    return range(start, min(length, start + most))


def cropped(shown: range, length: int, things: str, first: int = 0) -> str:
    """A sentence for the caption, if something is left out. `first` is the number that the first thing goes by."""
    if len(shown) == length:
        return ""
    return f" Of {length:,} {things}, {shown.start + first:,} to {shown.stop - 1 + first:,} are shown."
