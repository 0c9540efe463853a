"""Variants of a request with the same actor and the same order of messages, but plainer partials and lower ids."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, count

from msgspec.structs import replace

from ....oracle.stack.model import Partial, PartialMessage, StackRequest, tensors
from ...plainer import FEW, Plainer, some
from ...reduce import lower, replaced
from ..nesting import step_ids
from ..numbers import ID_KINDS, IdKind, numbers_of, renamed

_PLAINER = Plainer(("partial", "arguments", "then_cleared"))


def plainer_values(request: StackRequest) -> Iterator[StackRequest]:
    partials = [(at, message) for at, message in enumerate(request.messages) if isinstance(message, PartialMessage)]
    for position, message in some(partials):
        flat = replace(message, partial=Partial(message.partial.function, tuple(tensors(message.partial))))
        for plainer in (flat, *_PLAINER(message)):
            yield StackRequest(request.config, replaced(request.messages, position, plainer))
    steps = step_ids(request)
    for gone, heir in combinations(some(steps)[::-1], 2):
        yield _with_ids(request, "step_id", {gone: heir})
    yield _with_ids(request, "step_id", {step: number for number, step in enumerate(steps)})
    yield _all_different(request, "tensor_id")
    yield _all_different(request, "branch_id")
    yield renamed(request, "branch_id", lambda _: 1)
    yield renamed(request, "function_id", lambda _: 1)
    yield _numbered_from_one(request, "tensor_id")
    yield _numbered_from_one(request, "actor_id")
    for kind in ID_KINDS:
        yield from _lower_ids(request, kind)


def _with_ids(request: StackRequest, kind: IdKind, ids: dict[int, int]) -> StackRequest:
    return renamed(request, kind, lambda id: ids.get(id, id))


def _all_different(request: StackRequest, kind: IdKind) -> StackRequest:
    fresh = count(1)
    return renamed(request, kind, lambda _: next(fresh))


def _numbered_from_one(request: StackRequest, kind: IdKind) -> StackRequest:
    numbers: defaultdict[int, int] = defaultdict(count(1).__next__)
    return renamed(request, kind, numbers.__getitem__)


def _lower_ids(request: StackRequest, kind: IdKind) -> Iterator[StackRequest]:
    """For ids that must be high: the lowest top bit that will do, and then the lowest id with that bit."""
    ids = set(numbers_of(request).ids[kind])
    highest = max(ids, default=0)
    if highest <= max(FEW, len(ids)):
        return
    bit = highest.bit_length() - 1
    top = 1 << bit
    ranks = {rest: rank for rank, rest in enumerate(sorted({id % top for id in ids}))}
    for new_bit in (*lower(bit), bit):  # Two ids that differ in the top bit alone go on doing so.
        yield _with_ids(request, kind, {id: (id >> bit << new_bit) + ranks[id % top] for id in ids})
    for id in lower(highest, min(top, highest - 1)):
        yield _with_ids(request, kind, {highest: id})
