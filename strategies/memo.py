"""A case is built, judged by each property and counted in turn, so the work that these share is done once."""

from collections import deque
from collections.abc import Callable
from functools import wraps
from operator import is_
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Found = TypeVar("Found")

_KEPT = 4
"""As many as one case has requests."""


def once_per_case(work: Callable[[*Arguments], Found]) -> Callable[[*Arguments], Found]:
    """Remember a pure function's latest results, by the identity of its arguments: to hash a case is slow."""
    kept: deque[tuple[tuple[*Arguments], Found]] = deque(maxlen=_KEPT)

    @wraps(work)
    def remembering(*arguments: *Arguments) -> Found:
        for earlier, found in tuple(kept):
            if all(map(is_, earlier, arguments)):
                return found
        found = work(*arguments)
        kept.appendleft((arguments, found))
        return found

    return remembering
