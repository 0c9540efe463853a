"""What `accept` records of a run, for later runs to be compared with (docs/known-failures.md)."""

import base64
import hashlib
from collections.abc import Iterable
from typing import Annotated

import msgspec

from ...oracle.data import Data
from ...strategies.operation import Support

DECLINED = "declined"
"""The kind of error by which an adapter declines a case."""
NOT_GENERATED = "other"
"""Stands for the family of stored cases and of cases with a workaround applied."""

Count = Annotated[int, msgspec.Meta(ge=0)]
Digests = str
"""The digests of some cases, with spaces between them."""
FailingCases = dict[str, Digests]
"""By the way in which they failed: the property, a space, and the error or else the kind."""


def digest(*values: object) -> str:
    hashed = hashlib.blake2b(msgspec.json.encode(values), digest_size=6)
    return base64.b64encode(hashed.digest()).decode()


def case_digest(family: str, case: object, switch: str) -> str:
    return digest(family, case, switch)


def joined(digests: Iterable[Digests]) -> Digests:
    return " ".join(sorted({one for some in digests for one in some.split()}))


def merged(*parts: dict[str, Digests]) -> dict[str, Digests]:
    keys = sorted({key for part in parts for key in part if part[key]})
    return {key: joined(part.get(key, "") for part in parts) for key in keys}


class Figures(Data, frozen=True):
    """What one measure gave."""

    cases: Count
    mean: float
    worst: float
    batches: dict[str, dict[int, float]] = {}
    """By the digest of a batch's cases, the figure of each case that had one."""


class Judged(Data, frozen=True):
    """On how many cases a property was judged, of all those of its families."""

    cases: Count
    of: Count


class Sent(Data, frozen=True):
    """The cases that a run sent. A time-limited run lists none, since no later run has the same."""

    cases: dict[str, Digests] = {}
    """By family."""
    declined: Digests = ""

    def all(self) -> set[str]:
        return {one for some in self.cases.values() for one in some.split()}


class Pin(Data, frozen=True, kw_only=True):
    """What a run judged, which later runs must judge too."""

    anfcheck: str
    hypothesis: str
    implementation: str
    seed: int = 0
    operations: dict[str, Support]
    judged: dict[str, Judged]
    measures: dict[str, Figures] = {}
    sent: Sent = Sent()
