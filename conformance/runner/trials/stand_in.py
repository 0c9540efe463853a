"""Shrinking with a stand-in: a quicker adapter that a target names, such as a compiler without its last stage.

Most variants of a failing case pass, and only the stand-in runs those. One that fails there goes on to the adapter
under test, so every repro is that adapter's own.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ....strategies.family import AnyFamily
from ...formats.failure import Earlier
from ...protocol.client import Client
from ...targets.implementation import Implementation
from .judging import Request, Trial
from .sending import Sender

FailsAlike = Callable[[Trial, str], object]
"""Whether a trial, with what the adapter logged, has the failure that is being shrunk."""


class _Screened(Sender):
    def __init__(self, client: Client, stand_in: Sender, fails_alike: FailsAlike) -> None:
        super().__init__(client)
        self._stand_in, self._fails_alike = stand_in, fails_alike

    def run(
        self, family: AnyFamily, request: Request, like: Trial, short_wait: bool, after: tuple[Earlier, ...] = ()
    ) -> tuple[Trial, str]:
        if not request.switch and not after:
            outcome = self._stand_in.run(family, request, like, short_wait)
            if not self._fails_alike(*outcome):
                return outcome
        return super().run(family, request, like, short_wait, after)


@contextmanager
def quickest(
    sender: Sender, implementation: Implementation | None, family: AnyFamily, first: Trial, fails_alike: FailsAlike
) -> Iterator[Sender]:
    """The sender as it is, unless the stand-in `implementation` has the failure too."""
    if implementation is None or first.switch or first.after:
        yield sender
        return
    with Client(implementation, sender.client.timeout) as client:
        stand_in = Sender(client)
        has_it = fails_alike(*stand_in.run(family, Request(first.case), first, short_wait=False))
        yield _Screened(sender.client, stand_in, fails_alike) if has_it else sender
