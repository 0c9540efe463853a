"""All the properties judge one outcome in turn, so the work that they share is done once."""

from collections.abc import Callable
from typing import TypeVar

Case = TypeVar("Case")
Reply = TypeVar("Reply")
Found = TypeVar("Found")


def latest(work: Callable[[Case, Reply], Found]) -> Callable[[Case, Reply], Found]:
    """Remember the latest result of a pure function, by the identity of its arguments, which need not be hashable."""
    kept: tuple[Case, Reply, Found] | None = None

    def remembering(case: Case, reply: Reply) -> Found:
        nonlocal kept
        entry = kept
        if entry is None or entry[0] is not case or entry[1] is not reply:
            entry = kept = (case, reply, work(case, reply))
        return entry[2]

    return remembering
