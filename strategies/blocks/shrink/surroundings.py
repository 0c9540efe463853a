"""Moves on all but the code: steps, settings, the root's results, and what nothing uses."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from ....oracle.programs.model import ROOT, size_of
from ....oracle.programs.structured import StructuredRequest
from ....oracle.runtime.model import RunResult
from ...reduce import Move, chunks, spread
from ..editing import Edit
from .facts import FEW, Change, Facts, Variant
from .unused import swept


def first_wrong(facts: Facts, reply: RunResult) -> Iterator[Variant]:
    """Keep only the first step that went wrong, and of its results only the first wrong one."""
    wrong_steps = [
        number
        for number, (seen, right) in enumerate(zip(reply.steps, facts.run.expected, strict=False))
        if (seen.values, seen.weights, seen.gradients) != (right.values, right.weights, right.gradients)
    ]
    if not wrong_steps:
        return
    number = wrong_steps[0]
    wrong = _place_of_difference(facts.request, reply.steps[number].values, facts.run.expected[number].values)
    others = [change for place, change in enumerate(_without_results(facts)) if wrong not in (None, place)]
    alone, up_to = (_only_steps(facts, range(first, number + 1)) for first in (number, 0))
    yield from facts.together([*alone, *others])
    yield from facts.together(alone)
    yield from facts.together(up_to)
    yield from facts.halving(others)


def _place_of_difference(request: StructuredRequest, seen: Sequence[object], right: Sequence[int]) -> int | None:
    root, start = request.functions[ROOT], 0
    types = root.types()
    for place, id in enumerate(root.results):
        stop = start + size_of(types[id])
        if seen[start:stop] != right[start:stop]:
            return place
        start = stop
    return None


def fewer_steps(facts: Facts) -> Iterator[Variant]:
    every = range(len(facts.request.steps))
    for kept in (
        every[:1],
        every[-1:],
        *([*every[: gone.start], *every[gone.stop :]] for gone in chunks(len(every), FEW)),
    ):
        yield from facts.together(_only_steps(facts, kept))


def _only_steps(facts: Facts, kept: Sequence[int]) -> list[Change]:
    """The first of them starts with the weights that it had."""
    request = facts.request

    def keep(edit: Edit) -> None:
        weights = facts.run.expected[kept[0] - 1].weights if kept[0] else request.weights
        edit.request = replace(edit.request, steps=tuple(request.steps[step] for step in kept), weights=weights)

    return [Change(("steps", len(request.steps), *kept), keep)] if 0 < len(kept) < len(request.steps) else []


def plainer_settings(facts: Facts) -> Iterator[Variant]:
    def without_spelling(word: str, edit: Edit) -> None:
        edit.request = replace(edit.request, spellings=tuple(each for each in edit.request.spellings if each != word))

    def without_gradients(edit: Edit) -> None:
        edit.request = replace(edit.request, gradients=False)

    changes = [Change(("spelling", word), partial(without_spelling, word)) for word in facts.request.spellings]
    yield from facts.halving([Change("gradients", without_gradients)] * facts.request.gradients + changes)


def fewer_results(facts: Facts) -> Iterator[Variant]:
    changes = _without_results(facts)
    return (move for move in facts.halving(changes) if len(move.takes) < len(changes))


def earlier_result(facts: Facts) -> Iterator[Variant]:
    """The root gives one of its other values in place of all its results."""

    def give(id: int, edit: Edit) -> None:
        edit.with_root(results=(id,))

    root = facts.request.functions[ROOT]
    values = [value for each in root.instructions if each.args for value in each.results if value.type != "bool"]
    earlier = [value.id for value in values if value.id not in root.results]
    return facts.singly([Change(("give", id), partial(give, id)) for id in spread(earlier, FEW)])


def _without_results(facts: Facts) -> list[Change]:
    def drop(id: int, edit: Edit) -> None:
        left = list(edit.request.functions[ROOT].results)
        left.remove(id)
        edit.with_root(results=tuple(left))

    results = facts.request.functions[ROOT].results
    return [Change(("result", id, results[:place].count(id)), partial(drop, id)) for place, id in enumerate(results)]


def without_unused(facts: Facts) -> Iterator[Variant]:
    names = facts.unused
    for chunk in chunks(len(names), 4 * FEW):
        gone = frozenset(("unused", name) for name in names[chunk.start : chunk.stop])
        yield Move(gone, partial(swept, facts.request, names[: chunk.start] + names[chunk.stop :]))
