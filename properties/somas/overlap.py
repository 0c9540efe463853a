"""Tensors that can be live together must not share bytes (SOM-18). z3 decides, and its model is the explanation."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from ...oracle.somas.model import Bytes, MayShare, NodeId, Plan, Problem, TensorId
from ...strategies.somas.families import PROBLEMS, SHARING, SMALL_PROBLEMS
from ...strategies.somas.shrink.cutting import order_among
from ..property import SKIP, Judgement, Undecided, Violation, register
from .definitions import (
    Placed,
    arenas_of,
    edges,
    has_rivals,
    in_arena_text,
    is_complete,
    leaders,
    placed,
    planned,
    range_text,
    waits,
    with_added_events,
)
from .executions import Meeting, Moment, find_moment
from .explanation import explain, marks
from .sweep.narrowing import bearing_nodes

MOST_WITHOUT_SWEEP = 40
"""Up to this many nodes and this many tensors, z3 is given the whole plan."""

_LIVENESS = ("SOM-2", "SOM-3", "SOM-4", "SOM-5", "SOM-6", "SOM-7", "SOM-12", "SOM-13", "SOM-14", "SOM-Q1", "SOM-Q2")
_BYTES = ("SOM-18", "SOM-35", "SOM-9", "SOM-36", "SOM-37", "SOM-38", "SOM-39", "SOM-40")


@register("somas.no-live-overlap", PROBLEMS, SMALL_PROBLEMS, rules=(*_BYTES, *_LIVENESS))
def no_live_overlap(problem: Problem, outcome: list[Plan]) -> Judgement:
    """No execution has a moment at which two tensors that are not aliases hold the same byte."""
    (plan,) = outcome
    if not is_complete(problem, plan) or not has_rivals(problem):
        return SKIP
    problem = with_added_events(problem, plan)
    if is_small(problem):
        return judge_whole(problem, plan)
    from .sweep.search import find_overlap

    pair = find_overlap(problem, plan)  # Only for speed: the verdict is the one that `judge_whole` would give.
    return None if pair is None else judge_pair(problem, *placed(problem, plan, pair))


def is_small(problem: Problem) -> bool:
    return max(len(problem.nodes), len(problem.tensors)) <= MOST_WITHOUT_SWEEP


def judge_whole(problem: Problem, plan: Plan) -> Violation | Undecided | None:
    places = placed(problem, plan, range(len(problem.tensors)))
    return _judge(problem, range(len(problem.nodes)), edges(waits(problem)), places)


def judge_pair(problem: Problem, one: Placed, other: Placed) -> Violation | Undecided:
    """Have z3 confirm and explain what the sweep found, on the few nodes that bear on it."""
    direct = waits(problem)
    nodes = bearing_nodes(problem, direct, one.tensor, other.tensor)
    return _judge(problem, nodes, order_among(direct, nodes), (one, other)) or unconfirmed(problem, one.tensor)


def unconfirmed(problem: Problem, id: TensorId) -> Undecided:
    return Undecided(f"the fast check objects to {problem.tensor_name(id)}, but z3 does not: a fault of anfcheck")


def _judge(
    problem: Problem, nodes: Sequence[NodeId], order: Iterable[tuple[NodeId, NodeId]], places: Sequence[Placed]
) -> Violation | Undecided | None:
    shared = list(_shared(problem, places))
    moment = find_moment(problem, nodes, order, [meeting for meeting, *_ in shared])
    if not isinstance(moment, Moment):
        return moment
    _, one, other, low, high = shared[moment.hazard]
    pair, where = (one.tensor, other.tensor), in_arena_text(problem, arenas_of(problem).get(one.tensor, 0))
    return Violation(
        kind="overlap",
        rule="SOM-18",
        required="tensors that can be live together have no byte in common",
        seen=f"{range_text(problem, one)} and {range_text(problem, other)} share bytes [{low}, {high}){where}",
        details=explain(problem, pair, moment, whole=len(nodes) == len(problem.nodes)),
        marks=marks(pair, moment) | {"bytes": (low, high)},
    )


def _shared(problem: Problem, places: Sequence[Placed]) -> Iterator[tuple[Meeting, Placed, Placed, Bytes, Bytes]]:
    """Each stretch of bytes that two tensors of one arena and different classes both have, with what may free it."""
    leader, arena = leaders(problem), arenas_of(problem)
    overwrites = {(each.input, each.output) for each in problem.overwrites}
    classes = {place.tensor: leader.get(place.tensor, place.tensor) for place in places}
    for position, other in enumerate(places):
        for one in places[:position]:
            if one.low < other.high and other.low < one.high and classes[one.tensor] != classes[other.tensor]:
                if arena.get(one.tensor) != arena.get(other.tensor):
                    continue
                pair = (
                    (other.tensor, one.tensor)
                    if (other.tensor, one.tensor) in overwrites
                    else (one.tensor, other.tensor)
                )
                in_place = pair in overwrites and one.offset == other.offset
                low, high = max(one.low, other.low), min(one.high, other.high)
                kept = [
                    (hole, place.offset + hole.low, place.offset + hole.high)
                    for place in (one, other)
                    for hole in problem.tensors[place.tensor].holes
                ]
                cuts = {low, high, *(end for _, *ends in kept if ends[0] < ends[1] for end in ends if low < end < high)}
                for start, stop in pairwise(sorted(cuts)):
                    freeing = tuple(hole for hole, first, last in kept if not first <= start < last)
                    yield Meeting(*pair, freeing, in_place), one, other, start, stop


@register("somas.may-share-is-safe", SHARING, rules=("SOM-15", *_LIVENESS))
def may_share_is_safe(problem: Problem, outcome: list[MayShare]) -> Judgement:
    """No execution has both tensors of a may-share pair live at once. To leave a pair out is legal."""
    claimed: set[tuple[TensorId, TensorId]] = set()
    in_arena = set(planned(problem, range(len(problem.tensors))))
    for one, other in outcome[0].pairs:
        if not (0 <= one < len(problem.tensors) and 0 <= other < len(problem.tensors)):
            required = f"pairs of tensor ids below {len(problem.tensors)}"
            return Violation("unknown-tensor", required, f"the pair ({one}, {other})", rule="SOM-15")
        if one != other and one in in_arena and other in in_arena:
            claimed.add((min(one, other), max(one, other)))
    if len(in_arena) < 2:
        return SKIP
    pairs, direct = sorted(claimed), waits(problem)
    if is_small(problem):
        moment = find_moment(problem, range(len(problem.nodes)), edges(direct), [Meeting(*pair) for pair in pairs])
    else:
        from .sweep.search import find_conflict  # Only for speed, as in `no_live_overlap`.

        if not (found := find_conflict(problem, pairs)):
            return None
        pairs, nodes = [found], bearing_nodes(problem, direct, *found)
        moment = find_moment(problem, nodes, order_among(direct, nodes), [Meeting(*found)])
        moment = moment or unconfirmed(problem, found[0])
    if not isinstance(moment, Moment):
        return moment
    pair = pairs[moment.hazard]
    return Violation(
        kind="too-bold",
        rule="SOM-15",
        required="tensors that can be live together may not share",
        seen=f"{problem.tensor_name(pair[0])} and {problem.tensor_name(pair[1])} are said to be able to share",
        details=explain(problem, pair, moment, whole=is_small(problem)),
        marks=marks(pair, moment),
    )
