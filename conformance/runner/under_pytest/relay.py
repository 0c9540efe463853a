"""Carries the questions of a worker that is shrinking to those that have no cases left, and the answers back.

Each worker has two channels. It asks on the first, and closes that when it has run its last item. It then answers on
the second, which is closed once no worker is busy.
"""

import threading
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple


class Channels(NamedTuple):
    asking: Any
    helping: Any


class Relay:
    """The controller's side. execnet calls it on a thread for each worker."""

    def __init__(self) -> None:
        self._busy = 0
        self._idle: list[Any] = []
        self._lock = threading.Lock()

    def add(self, gateway: Any) -> Channels:
        channels = Channels(gateway.newchannel(), gateway.newchannel())
        with self._lock:
            self._busy += 1
        channels.asking.setcallback(partial(self._receive, channels), endmarker=None)
        return channels

    def _receive(self, worker: Channels, questions: list[bytes] | None) -> None:
        if questions is None:
            self._rest(worker.helping)
            return
        with self._lock:
            helpers, self._idle = self._idle[: len(questions)], self._idle[len(questions) :]
        for helper, question in zip(helpers, questions, strict=False):
            with suppress(OSError):
                helper.send(question)
        answers: list[bytes | None] = [None] * len(helpers)
        for position, helper in enumerate(helpers):
            with suppress(EOFError, helper.RemoteError):  # One that went down is not asked again.
                answers[position] = helper.receive()
                with self._lock:
                    self._idle.append(helper)
        with suppress(OSError):
            worker.asking.send((answers, len(self._idle)))

    def _rest(self, helper: Any) -> None:
        with self._lock:
            self._busy -= 1
            self._idle.append(helper)
            dismissed, self._idle = ([], self._idle) if self._busy else (self._idle, [])
        for one in dismissed:
            with suppress(OSError):
                one.close()
