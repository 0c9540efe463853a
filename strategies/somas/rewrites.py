"""The workarounds of a planning problem. Each takes one thing out of it."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from ...oracle.somas.model import Problem, Tensor
from ..family import Rewrite
from .bounds import unbounded
from .shrink.cutting import only_nodes, only_tensors
from .shrink.moves import each_tensor, mended, resized, restreamed

_FEW = 16
_UNIT = 512


def _rewrite(name: str, words: str, change: Callable[[Problem], Problem]) -> Rewrite[Problem]:
    """The changed problem may need more room, so it loses its capacities."""

    def apply(problem: Problem) -> Problem:
        changed = change(problem)
        return problem if changed == problem else unbounded(mended(changed))

    return Rewrite(name, words, apply)


def _without(field: str) -> Callable[[Problem], Problem]:
    return lambda problem: replace(problem, **{field: ()})


def _tensors_with(**fields: Any) -> Callable[[Problem], Problem]:
    return lambda problem: each_tensor(problem, lambda tensor: replace(tensor, **fields))


def _unpinned(change: Callable[[Problem], Problem]) -> Callable[[Problem], Problem]:
    """For a change after which pinned tensors may collide, and holes lie outside their tensors."""
    loosen = _tensors_with(pin=None, holes=())
    return lambda problem: problem if (changed := change(problem)) == problem else loosen(changed)


def _not_lifelong(*kinds: str) -> Callable[[Problem], Problem]:
    def change(tensor: Tensor) -> Tensor:
        return replace(tensor, lifelong="none") if tensor.lifelong in kinds else tensor

    return lambda problem: each_tensor(problem, change)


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
    read = each_tensor(problem, lambda one: one if one.consumers or one.workspace else replace(one, consumers=(last,)))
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


REWRITES = (
    Rewrite("no-capacity", "there is no capacity", unbounded),
    _rewrite("no-gaps", "no list has a guard gap", _unpinned(_without_gaps)),
    _rewrite("no-holes", "no tensor has a hole", _unpinned(_tensors_with(holes=()))),
    _rewrite("no-pins", "no tensor is pinned", _tensors_with(pin=None)),
    _rewrite("no-overwrites", "no node may work in place", _unpinned(_without("overwrites"))),
    _rewrite("no-views", "no tensor is a view", _unpinned(_without("views"))),
    _rewrite("no-unions", "there are no unions", _unpinned(_without("unions"))),
    _rewrite("no-lists", "there are no contiguous lists", _without("lists")),
    _rewrite("one-arena", "there is one arena", _unpinned(_without("arenas"))),
    _rewrite("no-loops", "there are no loops", _without("loops")),
    _rewrite("no-branches", "there are no branches", _unpinned(_without("branches"))),
    _rewrite("implicit-waits", "each read waits for its write", lambda one: replace(one, explicit_waits=False)),
    _rewrite("no-groups", "there are no groups of streams", _unpinned(_without("groups"))),
    _rewrite("no-events", "there are no events", _unpinned(_without("events"))),
    _rewrite("no-workspaces", "no tensor is marked as a workspace", _tensors_with(workspace=False)),
    _rewrite("no-empty-tensors", "no tensor has size 0", _unpinned(_without_empty_tensors)),
    _rewrite("none-from-start", "no tensor lives only from the start", _not_lifelong("start")),
    _rewrite("none-to-end", "no tensor lives only to the end", _not_lifelong("end")),
    _rewrite("none-lifelong", "no tensor is lifelong", _not_lifelong("start", "end", "all")),
    _rewrite("no-alignment", "every alignment is 1", _tensors_with(alignment=1)),
    _rewrite("small-sizes", "no size is a mebibyte or more", _unpinned(_with_small_numbers)),
    _rewrite("few-parts", f"it is cut to {_FEW} nodes and tensors", _unpinned(_beginning)),
    _rewrite("two-streams", "there are at most two streams", _unpinned(_with_two_streams)),
    _rewrite("one-reader", "each tensor has only its last reader", _unpinned(_with_last_readers)),
    _rewrite("one-stream", "there is one stream", _unpinned(lambda problem: restreamed(problem, lambda _: 0))),
    _rewrite("all-read", "each tensor is read", _unpinned(_all_read)),
    _rewrite("equal-sizes", f"each tensor has {_UNIT} bytes", _unpinned(_with_equal_sizes)),
    _rewrite("no-reuse", "each tensor lives for the whole run", _unpinned(_tensors_with(lifelong="all"))),
)
