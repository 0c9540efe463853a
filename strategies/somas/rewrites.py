"""The workarounds of a planning problem. Each takes one thing out of it."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from ...oracle.somas.model import Problem
from ..family import Rewrite
from .bounds import unbounded
from .shrink.cutting import only_nodes, only_tensors
from .shrink.moves import each_tensor, mended, resized, restreamed
from .validate import is_valid

_FEW = 16
_UNIT = 512
_LIFELONG = ("all", "start", "end")


def _rewrite(name: str, words: str, change: Callable[[Problem], Problem]) -> Rewrite[Problem]:
    """The changed problem may need more room, so it loses its capacities. It loses pins and holes that do not fit."""

    def apply(problem: Problem) -> Problem:
        if (changed := change(problem)) == problem:
            return problem
        changed = unbounded(mended(changed))
        return changed if is_valid(changed) else _tensors_with(pin=None, holes=())(changed)

    return Rewrite(name, words, apply)


def _without(field: str) -> Callable[[Problem], Problem]:
    return lambda problem: replace(problem, **{field: ()})


def _tensors_with(**fields: Any) -> Callable[[Problem], Problem]:
    return lambda problem: each_tensor(problem, lambda tensor: replace(tensor, **fields))


def _without_gaps(problem: Problem) -> Problem:
    return replace(problem, lists=tuple(replace(each, gap=0) for each in problem.lists))


def _without_empty_tensors(problem: Problem) -> Problem:
    return each_tensor(problem, lambda tensor: replace(tensor, size=tensor.size or tensor.alignment))


def _with_two_streams(problem: Problem) -> Problem:
    return restreamed(problem, lambda stream: stream % 2)


def _with_last_readers(problem: Problem) -> Problem:
    return each_tensor(problem, lambda tensor: replace(tensor, consumers=tensor.consumers[-1:]))


def _all_read(problem: Problem) -> Problem:
    """A further node reads whatever no other does."""
    last = len(problem.nodes)
    read = each_tensor(problem, lambda one: one if one.consumers else replace(one, consumers=(last,), workspace=False))
    return problem if read == problem else replace(read, nodes=(*problem.nodes, problem.nodes[-1]))


def _beginning(problem: Problem) -> Problem:
    if max(len(problem.nodes), len(problem.tensors)) <= _FEW:
        return problem
    kept = [id for id, tensor in enumerate(problem.tensors) if tensor.producer < _FEW][:_FEW]
    return only_nodes(only_tensors(problem, kept), range(min(_FEW, len(problem.nodes))))


def _with_small_numbers(problem: Problem) -> Problem:
    is_small = all(tensor.size + (tensor.pin or 0) < 1 << 20 for tensor in problem.tensors)
    return problem if is_small else _with_equal_sizes(problem)


def _with_equal_sizes(problem: Problem) -> Problem:
    return resized(problem, lambda size: _UNIT * (size > 0), lambda alignment: 1)


def _with_round_sizes(problem: Problem) -> Problem:
    return resized(problem, lambda size: size + -size % _UNIT, lambda alignment: alignment)


def _with_short_lists(problem: Problem) -> Problem:
    return replace(problem, lists=tuple(replace(each, tensors=each.tensors[:1]) for each in problem.lists))


def _with_pairs(problem: Problem) -> Problem:
    return replace(problem, unions=tuple(union[:2] for union in problem.unions))


def _without_lifelong(kind: str) -> Callable[[Problem], Problem]:
    return lambda problem: each_tensor(
        problem, lambda one: replace(one, lifelong="none") if one.lifelong == kind else one
    )


REWRITES = (
    Rewrite("no-capacity", "there is no capacity", unbounded),
    _rewrite("no-gaps", "no list has a guard gap", _without_gaps),
    _rewrite("no-holes", "no tensor has a hole", _tensors_with(holes=())),
    _rewrite("no-pins", "no tensor is pinned", _tensors_with(pin=None)),
    _rewrite("no-overwrites", "no node may work in place", _without("overwrites")),
    _rewrite("no-views", "no tensor is a view", _without("views")),
    _rewrite("no-unions", "there are no unions", _without("unions")),
    _rewrite("no-lists", "there are no contiguous lists", _without("lists")),
    _rewrite("one-arena", "there is one arena", _without("arenas")),
    _rewrite("no-loops", "there are no loops", _without("loops")),
    _rewrite("no-branches", "there are no branches", _without("branches")),
    _rewrite("implicit-waits", "each read waits for its write", lambda one: replace(one, explicit_waits=False)),
    _rewrite("no-groups", "there are no groups of streams", _without("groups")),
    _rewrite("no-events", "there are no events", _without("events")),
    _rewrite("no-workspaces", "no tensor is marked as a workspace", _tensors_with(workspace=False)),
    _rewrite("no-empty-tensors", "no tensor has size 0", _without_empty_tensors),
    _rewrite("none-lifelong", "no tensor is lifelong", _tensors_with(lifelong="none")),
    _rewrite("no-alignment", "every alignment is 1", _tensors_with(alignment=1)),
    _rewrite("small-sizes", "no size is a mebibyte or more", _with_small_numbers),
    _rewrite("few-parts", f"it is cut to {_FEW} nodes and tensors", _beginning),
    _rewrite("two-streams", "there are at most two streams", _with_two_streams),
    _rewrite("one-reader", "each tensor has only its last reader", _with_last_readers),
    _rewrite("one-stream", "there is one stream", lambda problem: restreamed(problem, lambda _: 0)),
    _rewrite("all-read", "each tensor is read", _all_read),
    _rewrite("equal-sizes", f"each tensor has {_UNIT} bytes", _with_equal_sizes),
    _rewrite("no-reuse", "each tensor lives for the whole run", _tensors_with(lifelong="all")),
    # These seldom cure all cases of a bug, so they come last. Where they do, they tell it from its neighbours.
    _rewrite("round-sizes", f"each size is a multiple of {_UNIT}", _with_round_sizes),
    _rewrite("short-lists", "each list has one tensor", _with_short_lists),
    _rewrite("pair-unions", "each union is a pair", _with_pairs),
    *(
        _rewrite(f"none-lifelong-{one}", f"no tensor is lifelong as `{one}`", _without_lifelong(one))
        for one in _LIFELONG
    ),
)
