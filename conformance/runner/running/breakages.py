"""When a broken adapter is not worth asking again."""

from collections import Counter, defaultdict

_MOST_FAILURES = {"hang": 4, "flood": 2, "crash": 10, "malformed": 10}
"""A counted run gives up on a family after this many failures of a kind that costs a time-out or a restart, if they
are all of its cases. Otherwise it goes on, since only a run that was finished can be pinned whole."""
_PLURALS = {"hang": "hangs", "flood": "endless replies", "crash": "crashes", "malformed": "malformed replies"}


class Breakages:
    """The new crashes, hangs and the like of a counted run."""

    def __init__(self) -> None:
        self.has_hung = False
        self._kinds: dict[str, Counter[str]] = defaultdict(Counter)

    def count(self, family: str, kind: str) -> None:
        """One case, with the kind of its unexcused failure of `answers`, if it has one."""
        self._kinds[family][kind] += 1
        self.has_hung |= kind == "hang"

    def given_up(self, family: str) -> str:
        kinds = self._kinds[family]
        for kind, most in _MOST_FAILURES.items():
            if most <= kinds[kind] == kinds.total():
                return f"stopped early, after too many {_PLURALS[kind]} of the adapter"
        return ""
