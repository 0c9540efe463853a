"""What a plan's tensors hold, as pieces: one range of bytes, from the start of one node until some nodes finish."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....oracle.somas.model import Bytes, NodeId, Plan, Problem, Tensor
from .arrays import Flags, Integers, TensorColumns, integers, roots, spans

GRAPH_START = -1
"""As a first node, it has no ancestors. Likewise the number of nodes, as a user, is nobody's ancestor."""


@dataclass(frozen=True)
class Pieces:
    """A column for each field. The sweep takes pieces in the order of their first nodes."""

    tensor: Integers
    low: Integers
    high: Integers
    """The bytes are [low, high), never empty."""
    first: Integers
    user_start: Integers
    user_count: Integers
    users: Integers
    """A piece lives until the nodes `users[user_start : user_start + user_count]` have finished."""

    def take(self, chosen: Integers) -> Pieces:
        columns = self.tensor, self.low, self.high, self.first, self.user_start, self.user_count
        tensor, low, high, first, user_start, user_count = (column[chosen] for column in columns)
        return Pieces(tensor, low, high, first, user_start, user_count, self.users)

    def in_order(self, kept: Flags) -> Pieces:
        chosen = kept.nonzero()[0]
        return self.take(chosen[self.first[chosen].argsort(kind="stable")])


@dataclass(frozen=True)
class Classes:
    """SOM-8, SOM-37."""

    leader: Integers
    """For each tensor, the smallest id in its class."""
    planned: Flags

    @staticmethod
    def of(problem: Problem, tensors: TensorColumns) -> Classes:
        unions = (*problem.unions, *((view.base, view.tensor) for view in problem.views))
        one = integers([union[0] for union in unions for _ in union[1:]])
        other = integers([member for union in unions for member in union[1:]])
        leader = np.arange(len(problem.tensors))
        while (leader[one] != leader[other]).any():
            ours, theirs = leader[one], leader[other]
            np.minimum.at(leader, np.maximum(ours, theirs), np.minimum(ours, theirs))
            leader = roots(leader)
        outside = np.zeros(len(leader), bool)
        outside[leader[tensors.size == 0]] = True
        return Classes(leader, ~outside[leader])


def held_pieces(problem: Problem, plan: Plan, tensors: TensorColumns, classes: Classes) -> Pieces:
    """A piece for each planned tensor, guard gaps included, or several where it has holes."""
    offsets = integers(_addresses(problem, plan))
    gaps = integers([each.gap for each in problem.lists])
    below, above = np.zeros((2, len(offsets)), gaps.dtype)
    below[[each.tensors[0] for each in problem.lists]] = above[[each.tensors[-1] for each in problem.lists]] = gaps

    # A producer is an ancestor of its consumers, so it counts as a user only where there are none.
    user_count = np.maximum(tensors.consumer_count, 1)
    user_start = np.cumsum(user_count) - user_count
    users = np.repeat(tensors.producer, user_count)
    users[np.repeat(tensors.consumer_count > 0, user_count)] = tensors.consumers

    unusual = [(id, tensor) for id, tensor in enumerate(problem.tensors) if tensor.holes or tensor.lifelong != "none"]
    first, kept = tensors.producer.copy(), classes.planned.copy()
    first[[id for id, tensor in unusual if tensor.from_start]] = GRAPH_START
    users[user_start[[id for id, tensor in unusual if tensor.to_end]]] = len(problem.nodes)
    columns = [np.arange(len(offsets)), offsets - below, offsets + tensors.size + above, first, user_start, user_count]

    holed = [(id, tensor) for id, tensor in unusual if tensor.holes and kept[id]]
    if holed:
        kept[[id for id, _ in holed]] = False
        rows = [(id, *row) for id, tensor in holed for row in _stretches(tensor, len(problem.nodes))]
        ids, low, high, start, last = (integers([row[field] for row in rows]) for field in range(5))
        more = ids, offsets[ids] + low, offsets[ids] + high, start, len(users) + np.arange(len(ids)), np.ones_like(ids)
        columns = [np.concatenate(both) for both in zip(columns, more, strict=True)]
        users, kept = np.concatenate((users, last)), np.concatenate((kept, (low < high) & (start <= last)))
    return Pieces(*columns, users).in_order(kept)  # type: ignore[call-arg]


def _addresses(problem: Problem, plan: Plan) -> list[Bytes]:
    """The offsets, with each arena moved far above the one before it (SOM-38)."""
    offsets = [offset or 0 for offset in plan.offsets]
    if problem.arenas and offsets:
        widest = max(tensor.size for tensor in problem.tensors) + 2 * max(
            (each.gap for each in problem.lists), default=0
        )
        stride = max(offsets) - min(offsets) + widest
        for number, arena in enumerate(problem.arenas, start=1):
            for id in arena.tensors:
                offsets[id] += number * stride
    return offsets


def _stretches(tensor: Tensor, node_count: int) -> Iterator[tuple[Bytes, Bytes, NodeId, NodeId]]:
    """SOM-35: the bytes held, with the first and the last node of each stretch. Some may be empty."""
    start = GRAPH_START if tensor.from_start else tensor.producer
    for hole in tensor.holes:
        yield 0, tensor.size, start, hole.first - 1
        yield hole.low, hole.high, hole.first, hole.last
        start = hole.last + 1
    yield 0, tensor.size, start, node_count if tensor.to_end else tensor.users[-1]


def hulls(problem: Problem, pieces: Pieces, tensors: TensorColumns, classes: Classes) -> Pieces:
    """The pieces, with those of a class made one that covers them all in bytes and in time."""
    if not problem.unions and not problem.views:
        return pieces
    head = _heads(pieces, tensors, classes, len(problem.nodes))
    low, high, first = pieces.low.copy(), pieces.high.copy(), pieces.first.copy()
    np.minimum.at(low, head, pieces.low)
    np.maximum.at(high, head, pieces.high)
    np.minimum.at(first, head, pieces.first)
    user_count = np.zeros_like(head)
    np.add.at(user_count, head, pieces.user_count)
    by_head = head.argsort(kind="stable")
    users = pieces.users[spans(pieces.user_start[by_head], pieces.user_count[by_head])[1]]
    merged = Pieces(pieces.tensor, low, high, first, np.cumsum(user_count) - user_count, user_count, users)
    return merged.in_order(user_count > 0)


def _heads(pieces: Pieces, tensors: TensorColumns, classes: Classes, node_count: int) -> Integers:
    """For each piece, the one whose hull it joins: that of an alias which its producer reads, or else its own.

    So the head's producer is an ancestor of every other member's, and no member is born before the hull.
    """
    leader = classes.leader[pieces.tensor]
    members = np.flatnonzero(np.bincount(classes.leader)[leader] > 1)
    ids, class_key = pieces.tensor[members], leader[members] * node_count
    consumer_start = np.cumsum(tensors.consumer_count) - tensors.consumer_count
    read, position = spans(consumer_start[ids], tensors.consumer_count[ids])
    reads, one_such = np.unique(class_key[read] + tensors.consumers[position], return_index=True)
    writes = class_key + tensors.producer[ids]
    in_place = np.isin(writes, reads)
    parent = np.arange(len(leader))
    parent[members[in_place]] = members[read[one_such[np.searchsorted(reads, writes[in_place])]]]
    return roots(parent)
