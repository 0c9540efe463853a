"""A hazard is a place where reusing a buffer is tempting and wrong. Its five parts, and how a run covers them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

from ...choices import Choices, RandomChoices
from ...operation import Support
from ..features import CALLER_BUFFERS
from .draft import BRANCH, CALL, ROWS, abilities


class Hazard(NamedTuple):
    place: str
    """Where it happens."""
    source: str
    """Where the buffer comes from."""
    reader: str
    """Who still needs the old contents."""
    veil: str
    """What hides that two values share the buffer."""
    writer: str
    """What would write it."""


Able = frozenset[str]
Combination = tuple[tuple[str, str], ...]
"""Two or three parts, each with its name, such as `(("place", "scan"), ("veil", "slice"))`."""

_IN_A_LOOP = ("while", "scan", "arm-in-loop", "nested-loops")
_VEILS = {
    "nothing": "tensor",
    "reshape": "tensor",
    "transpose": ROWS,
    "slice": "tensor",
    "reverse": "reverse",
    "broadcast": "broadcast",
    "select": "select",
    "call": CALL,
    "arm": BRANCH,
    "idle-loop": "loop",
}
"""Each with what it needs."""

_WRITERS = {
    "elementwise": "tensor",
    "update": "tensor",
    "overlap": "tensor",
    "reorder": "tensor",
    "matmul": "matmul",
    "concat": "tensor",
}

_WITH_GRADIENTS = 0.38
_HAZARDS_IN_A_PROGRAM = 2
_CANDIDATES = 12
_NAMED_PAIRS = 10

OPENING = 100
"""How many programs of a run have hazards that are chosen to cover most."""


def _those(possible: Mapping[str, object]) -> list[str]:
    return [name for name, is_possible in possible.items() if is_possible]


def _loops(able: Able) -> bool:
    return "loop" in able or "scan" in able


def _places(able: Able) -> list[str]:
    return _those(
        {
            "top": True,
            "arm": BRANCH in able,
            "call": CALL in able,
            "while": "loop" in able,
            "scan": "scan" in able,
            "arm-in-loop": _loops(able),
            "nested-loops": _loops(able),
        }
    )


def _sources(able: Able, place: str) -> list[str]:
    return _those(
        {
            "input": True,
            "constant": True,
            "weight": able >= {"tensor-weight", "weight-read"},
            "computed": True,
            "captured": place != "top",
            "carried": place in (*_IN_A_LOOP, "call"),
            "row": place in _IN_A_LOOP and ROWS in able and (place == "scan" or "dynamic-slice" in able),
        }
    )


def _readers(able: Able, place: str, source: str) -> list[str]:
    may_store = able >= {"tensor-weight", "weight-read", "weight-assign"} and "gradient" not in able
    return _those(
        {
            "nobody": True,
            "later-instruction": True,
            "another-result": True,
            "next-round": place in _IN_A_LOOP,
            "backward-pass": "gradient" in able,
            "caller": source != "input" or CALLER_BUFFERS in able,
            "next-step": "steps" in able and (source in ("constant", "weight") or may_store),
        }
    )


def veils(able: Collection[str]) -> list[str]:
    return [name for name, need in _VEILS.items() if need in able]


def _writers(able: Able) -> list[str]:
    return [name for name, need in _WRITERS.items() if need in able] + ["next-round"] * _loops(able)


def _any_hazard(pick: Choices, able: Able) -> Hazard:
    place = pick.among(_places(able))
    source = pick.among(_sources(able, place))
    reader = pick.among(_readers(able, place, source) + ["backward-pass"] * 2 * ("gradient" in able))
    return Hazard(place, source, reader, pick.among(veils(able)), pick.among(_writers(able)))


def _combinations(hazard: Hazard, size: int) -> Iterator[Combination]:
    return combinations(zip(Hazard._fields, hazard, strict=True), size)


class Outline(NamedTuple):
    """What is settled about a program before it is drawn."""

    able: Able
    hazards: tuple[Hazard, ...]


def _modes(support: Support) -> tuple[Able, Able]:
    """What a program can use: without gradients, and with them if there can be any."""
    plain = abilities(support)
    return plain, abilities(support, gradients=True) or plain


def outline(pick: Choices, support: Support) -> Outline:
    modes = _modes(support)
    if pick.stretch or "tensor" not in modes[0]:
        return Outline(modes[not pick.stretch and pick.chance(_WITH_GRADIENTS)], ())
    if pick.turn:
        return _covering(modes, pick.turn.seed)[pick.turn.number]
    able = modes[pick.chance(_WITH_GRADIENTS)]
    return Outline(able, tuple(_any_hazard(pick, able) for _ in range(pick.weighted({1: 3, 2: 4, 0: 3}))))


@lru_cache(maxsize=4)
def _covering(modes: tuple[Able, Able], seed: int) -> list[Outline]:
    """Each hazard is the one of a few candidates whose pairs and triples of parts have been seen least."""
    pick, seen = RandomChoices(f"hazards {seed}"), Counter[Combination]()

    def parts(hazard: Hazard) -> list[Combination]:
        return [*_combinations(hazard, 2), *_combinations(hazard, 3)]

    def staleness(hazard: Hazard) -> int:
        return sum(seen[each] > 0 for each in parts(hazard))

    def freshest(able: Able) -> Hazard:
        hazard = min((_any_hazard(pick, able) for _ in range(_CANDIDATES)), key=staleness)
        seen.update(parts(hazard))
        return hazard

    by_turn = (modes[int((number + 1) * _WITH_GRADIENTS) > int(number * _WITH_GRADIENTS)] for number in range(OPENING))
    return [Outline(able, tuple(freshest(able) for _ in range(_HAZARDS_IN_A_PROGRAM))) for able in by_turn]


def coverage(aims: Mapping[str, int], support: Support) -> dict[str, int]:
    """For the report, from how often each hazard was run: the triples of each kind, and the first missing pairs."""
    if not aims:
        return {}
    hazards, counts = [Hazard(*name.split()) for name in aims], {"hazards": sum(aims.values())}
    for size, noun in ((2, "pairs"), (3, "triples")):
        possible = _possible_in(_modes(support), size)
        covered = {each for hazard in hazards for each in _combinations(hazard, size)}
        counts[f"{noun} of hazard parts taken"] = len(covered)
        counts[f"{noun} of hazard parts not taken"] = len(possible - covered)
        if size == 2:
            for pair in sorted(possible - covered)[:_NAMED_PAIRS]:
                counts[f"hazards with {' and '.join(map(' '.join, pair))}"] = 0
        else:
            kinds, seen = (Counter(", ".join(part for part, _ in one) for one in each) for each in (possible, covered))
            counts |= {f"triples of {kind}, out of {total}": seen[kind] for kind, total in kinds.items()}
    return counts


@lru_cache(maxsize=4)  # A run writes its report again at each failure.
def _possible_in(modes: tuple[Able, Able], size: int) -> frozenset[Combination]:
    return frozenset(each for able in set(modes) for each in _possible(able, size))


def _possible(able: Able, size: int) -> Iterator[Combination]:
    """The first three parts constrain each other, and the other two go with anything."""
    bound = [
        (place, source, reader)
        for place in _places(able)
        for source in _sources(able, place)
        for reader in _readers(able, place, source)
    ]
    free = {3: veils(able), 4: _writers(able)}
    for chosen in combinations(range(len(Hazard._fields)), size):
        firsts = {tuple(each[part] for part in chosen if part not in free) for each in bound}
        for first, rest in product(firsts, product(*(free[part] for part in chosen if part in free))):
            yield tuple(zip((Hazard._fields[part] for part in chosen), (*first, *rest), strict=True))
