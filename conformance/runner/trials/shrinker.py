"""The one shrinker: it reduces any case, from its family's `size` and `smaller`, while it keeps failing."""

import hashlib
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

import msgspec

from ....strategies.family import Size
from ....strategies.reduce import Move, in_passes, made

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Shrunk(Generic[Subject]):
    best: Subject
    minimal: bool
    """No smaller variant fails. False when time ran out first."""


def shrink(
    start: Subject,
    size: Callable[[Subject], Size],
    smaller: Callable[[Subject], Iterable[Subject]],
    still_fails: Callable[[Subject], bool],
    seconds: float,
) -> Shrunk[Subject]:
    """Take the first smaller variant that still fails, until there is none.

    After a success the search resumes at the same place in the new list of variants, since those before it have mostly
    just been refused. It ends once a whole round from the top finds nothing. `smaller` may give `Passes`.
    """
    deadline = time.monotonic() + seconds
    refused: set[bytes] = set()
    needed: list[frozenset[Hashable]] = []
    best, best_size, variants = start, size(start), in_passes(smaller, start)
    current = fruitless = 0
    while fruitless < len(variants.passes):
        before, resume = best_size, 0
        while True:
            for position, variant in enumerate(islice(variants.passes[current](), resume, None), start=resume):
                if time.monotonic() >= deadline:
                    return Shrunk(best, minimal=False)
                if isinstance(variant, Move) and any(map(variant.takes.issuperset, needed)):
                    continue
                if (candidate := made(variant)) is None or (key := fingerprint(candidate)) in refused:
                    continue
                if variants.keeps(candidate) and (candidate_size := size(candidate)) < best_size:
                    if still_fails(candidate):
                        best, best_size, resume = candidate, candidate_size, position
                        variants = in_passes(smaller, best)
                        break
                    refused.add(key)
                    if isinstance(variant, Move):
                        needed.append(variant.takes)
            else:
                break
        fruitless = fruitless + 1 if best_size == before else 0
        current = 0 if best_size[:1] < before[:1] else (current + 1) % len(variants.passes)
    return Shrunk(best, minimal=True)


def fingerprint(subject: object) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(subject), digest_size=16).digest()
