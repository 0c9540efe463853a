"""When a broken adapter is not worth asking again."""

from collections import Counter, defaultdict

_MOST_FAILURES = {"hang": 4, "flood": 2, "crash": 10, "malformed": 10}
"""A counted run gives up on a family after this many failures of a kind that costs a time-out or a restart, if they
are all of its cases. Otherwise it goes on, since only a run that was finished can be pinned whole."""
_LOST_SECONDS = 60
"""It also gives up once those many failures have cost this long."""
_PLURALS = {"hang": "hangs", "flood": "endless replies", "crash": "crashes", "malformed": "malformed replies"}


class Breakages:
    """The new crashes, hangs and the like of a counted run. The adapter is restarted, until that costs too much."""

    def __init__(self) -> None:
        self.has_hung = False
        self._cases: Counter[str] = Counter()
        self._broken: dict[str, Counter[str]] = defaultdict(Counter)
        self._seconds: dict[str, float] = defaultdict(float)
        self._restarting = ""
        """The family whose last case broke the adapter. The next case pays for the restart."""

    def count(self, family: str, kind: str, seconds: float) -> None:
        """One case, with the kind of its unexcused failure of `answers`, if it has one."""
        broke = kind in _MOST_FAILURES
        self._cases[family] += 1
        self._broken[family][kind] += broke
        self._seconds[self._restarting or (family if broke else "")] += seconds
        self._restarting = family if broke else ""
        self.has_hung |= kind == "hang"

    def given_up(self, family: str) -> str:
        for kind, most in _MOST_FAILURES.items():
            broken = self._broken[family][kind]
            if broken >= most and (broken == self._cases[family] or self._seconds[family] > _LOST_SECONDS):
                return f"stopped early, after too many {_PLURALS[kind]} of the adapter"
        return ""
