"""The one shrinker: it reduces any case, from its family's `size` and `smaller`, while it keeps failing."""

import hashlib
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Generic, TypeVar

import msgspec

from ....strategies.family import Size
from ....strategies.reduce import Move, in_passes, made

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Shrunk(Generic[Subject]):
    best: Subject
    minimal: bool
    """No smaller variant fails. False when time ran out first."""
    failure: Any = None
    """What `still_fails` gave for the best, unless that is the start."""
    tries: int = 0


def shrink(
    start: Subject,
    size: Callable[[Subject], Size],
    smaller: Callable[[Subject], Iterable[Subject]],
    still_fails: Callable[[Subject], object],
    seconds: float,
    expect: Callable[[Iterator[Subject]], None] = lambda variants: None,
) -> Shrunk[Subject]:
    """Take the first smaller variant that still fails, until there is none.

    After a success the search resumes at the same place in the new list of variants, since those before it have mostly
    just been refused. It ends once a whole round from the top finds nothing. `smaller` may give `Passes`.

    Before each try, `expect` is given the variants that would follow if it is refused. They are made only on demand.
    """
    deadline = time.monotonic() + seconds
    refused: set[bytes] = set()
    needed: list[frozenset[Hashable]] = []
    best, best_size, variants = start, size(start), in_passes(smaller, start)

    def worth_trying(number: int, resume: int) -> Iterator[tuple[int, Subject | Move[Subject], Subject]]:
        for position, variant in enumerate(islice(variants.passes[number](), resume, None), start=resume):
            if time.monotonic() >= deadline:
                return
            if isinstance(variant, Move) and any(map(variant.takes.issuperset, needed)):
                continue
            if (candidate := made(variant)) is None or fingerprint(candidate) in refused:
                continue
            if variants.keeps(candidate) and size(candidate) < best_size:
                yield position, variant, candidate

    current = fruitless = tried = 0
    failure: object = None
    while fruitless < len(variants.passes):
        before, tries = best_size, worth_trying(current, 0)
        while next_try := next(tries, None):
            position, variant, candidate = next_try
            later = (worth_trying(number, 0) for number in range(current + 1, len(variants.passes)))
            expect(one for _, _, one in chain(worth_trying(current, position + 1), chain.from_iterable(later)))
            tried += 1
            if found := still_fails(candidate):
                best, best_size, variants, failure = candidate, size(candidate), in_passes(smaller, candidate), found
                tries = worth_trying(current, position)
            else:
                refused.add(fingerprint(candidate))
                needed += [variant.takes] if isinstance(variant, Move) else []
        if time.monotonic() >= deadline:
            return Shrunk(best, False, failure, tried)
        fruitless = fruitless + 1 if best_size == before else 0
        current = 0 if best_size[:1] < before[:1] else (current + 1) % len(variants.passes)
    return Shrunk(best, True, failure, tried)


def fingerprint(subject: object) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(subject), digest_size=16).digest()
