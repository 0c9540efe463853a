"""Sends the variants of a failing case. Idle workers run the next ones meanwhile, in case those are needed."""

import time
from collections.abc import Iterable
from itertools import islice
from typing import Protocol

import msgspec

from ....oracle.data import Data
from ....properties.property import Violation
from ....strategies.family import AnyFamily
from ...common.errors import NoVerdict
from ...formats.cases import StoredCase, restore, store
from ...formats.failure import Earlier
from ...protocol.client import Client
from .judging import Request, Trial, run_case
from .shrinker import fingerprint

_SLOW_SECONDS = 0.05
"""A quicker reply takes less time than asking for help."""
_MOST_AHEAD = 4
"""Variants further on are seldom reached, since one before them is kept."""


class Helpers(Protocol):
    """The idle workers. Each answers a question by `answer`."""

    def send(self, questions: list[bytes]) -> None: ...
    def receive(self) -> tuple[list[bytes | None], int]:
        """The answers to the first questions, and how many workers are idle."""


class _Question(Data, frozen=True):
    case: StoredCase
    switch: str
    timeout: float | None


class _Answer(Data, frozen=True):
    case: StoredCase
    no_reply: Violation | None
    stderr: str


class Sender:
    def __init__(self, client: Client, helpers: Helpers | None = None) -> None:
        self.client = client
        self._helpers, self._idle, self._is_slow = helpers, 0, False
        self._expected: Iterable[Request] | None = None
        self._ready: dict[bytes, bytes | None] = {}

    def expect(self, requests: Iterable[Request] | None) -> None:
        """These may well follow the next request, which any worker may have run."""
        self._expected = requests

    def run(
        self, family: AnyFamily, request: Request, like: Trial, short_wait: bool, after: tuple[Earlier, ...] = ()
    ) -> tuple[Trial, str]:
        """The trial of a case that is like a failing one, and what the adapter logged."""
        client, expected, self._expected = self.client, self._expected, None
        timeout = None if like.timed_out else like.timeout  # A slow answer is waited for again.
        if expected is not None and (text := self._ready.pop(fingerprint(request), None)):
            given = msgspec.json.decode(text, type=_Answer)
            outcome = restore(given.case).outcome
            return Trial(request.case, outcome, given.no_reply, timeout=timeout, switch=request.switch), given.stderr
        helpers = self._helpers if expected is not None and self._is_slow and not client.ends_each_case else None
        if helpers:
            ahead = list(islice(expected or (), min(self._idle, _MOST_AHEAD)))
            wait = client.short_timeout if short_wait else timeout
            helpers.send([msgspec.json.encode(_Question(store(family, one.case), one.switch, wait)) for one in ahead])
        client.take_stderr()
        started = time.monotonic()
        try:
            trial = run_case(client, family, request.case, short_wait, timeout, after, request.switch)
            self._is_slow = time.monotonic() - started > _SLOW_SECONDS
        finally:
            if helpers:
                answers, self._idle = helpers.receive()
                self._ready = dict(zip(map(fingerprint, ahead), answers, strict=False))
        return trial, client.take_stderr()


def answer(client: Client, text: bytes) -> bytes | None:
    """Run a case for another worker. None if the adapter cannot be started."""
    question = msgspec.json.decode(text, type=_Question)
    asked = restore(question.case)
    client.take_stderr()
    try:
        trial = run_case(client, asked.family, asked.case, timeout=question.timeout, switch=question.switch)
    except NoVerdict:
        return None
    stored = store(asked.family, asked.case, trial.outcome)
    return msgspec.json.encode(_Answer(stored, trial.no_reply, client.take_stderr()))
