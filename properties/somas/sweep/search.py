"""The overlap check for large plans (SOM-18). It shares nothing with the planner but the data model.

"Dead before the other is born" (SOM-15) is transitive, so the occupants of an address are pairwise ordered as soon as
each is ordered with the next. That leaves at most two pairs for each tensor, in place of all pairs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ....oracle.somas.model import NodeId, Plan, Problem, TensorId
from ....strategies.somas.timeline import Timeline
from .ancestry import Ancestry
from .arrays import Flags, Integers, TensorColumns, integers, spans
from .flow import Flow
from .pieces import Classes, Pieces, held_pieces, hulls

PAIRS_AT_ONCE = 1 << 19
BRANCHES = 4
"""Of the segment tree. A power of two: 2 makes for more levels, and 8 for more keys."""


def find_overlap(problem: Problem, plan: Plan) -> tuple[TensorId, TensorId] | None:
    """Two tensors of different classes that conflict and share a byte, the smaller id first, if there are any.

    The problem must be valid, and the plan must give each planned tensor an integer, of any size or sign.
    """
    tensors = TensorColumns.of(problem)
    classes = Classes.of(problem, tensors)
    order = Ancestry.of(problem, tensors)
    pieces = held_pieces(problem, plan, tensors, classes)
    flow = Flow(problem, pieces) if problem.branches or problem.loops else None
    pieces = flow.pieces if flow else pieces
    outlines = hulls(problem, pieces, tensors, classes)
    in_place = _in_place(problem, plan)
    alone = np.bincount(classes.leader)[classes.leader[in_place]] == 1  # What holds of a member need not of its hull.
    while True:
        earlier, later = successive_occupants(outlines)
        clash = ~before(outlines, earlier, later, order, in_place[alone.all(axis=1)])
        if not clash.any():
            return None
        # A hull may claim more than its members hold, so the members of the classes that clash are compared with all
        # that they overlap. A class that passes is cleared for good, and the sweep goes on without it.
        suspect = np.zeros(len(problem.tensors), bool)
        suspect[classes.leader[outlines.tensor[np.concatenate((earlier[clash], later[clash]))]]] = True
        for one, other in _overlapping(pieces, suspect, classes.leader[pieces.tensor]):
            conflict = ~before(pieces, np.minimum(one, other), np.maximum(one, other), order, in_place, flow)
            if conflict.any():
                found = conflict.argmax()
                pair = int(pieces.tensor[one[found]]), int(pieces.tensor[other[found]])
                return min(pair), max(pair)
        outlines = outlines.take(np.flatnonzero(~suspect[classes.leader[outlines.tensor]]))


def find_conflict(problem: Problem, pairs: Sequence[tuple[TensorId, TensorId]]) -> tuple[TensorId, TensorId] | None:
    """The first of these pairs of planned tensors that conflicts, in a problem with no holes, branches or loops."""
    tensors = TensorColumns.of(problem)
    pieces = held_pieces(problem, Plan((0,) * len(problem.tensors), 0), tensors, Classes.of(problem, tensors))
    piece_of = np.zeros(len(problem.tensors), int)
    piece_of[pieces.tensor] = np.arange(len(pieces.tensor))
    earlier, later = np.sort(piece_of[_pairs(pairs)]).T
    conflict = ~before(pieces, earlier, later, Ancestry.of(problem, tensors), _pairs([]))
    return pairs[int(conflict.argmax())] if conflict.any() else None


def find_unordered(problem: Problem, reads: Sequence[tuple[TensorId, NodeId]]) -> tuple[TensorId, NodeId] | None:
    """SOM-41: the first of these reads to which no path leads from its write, if reads are no edges."""
    tensors = TensorColumns.of(problem)
    unread = replace(tensors, consumer_count=0 * tensors.consumer_count, consumers=tensors.consumers[:0])
    ids, readers = _pairs(reads).T
    unordered = ~Ancestry.of(problem, unread).precedes(tensors.producer[ids], readers)
    return reads[int(unordered.argmax())] if unordered.any() else None


def _pairs(pairs: Sequence[tuple[int, int]]) -> Integers:
    return integers([each for pair in pairs for each in pair]).reshape(-1, 2)


def _in_place(problem: Problem, plan: Plan) -> Integers:
    """SOM-36: each input with an output that overwrites it at its offset, unless a loop repeats that read."""
    tensors, timeline = problem.tensors, Timeline(problem)
    level = (each for each in problem.overwrites if plan.offsets[each.input] == plan.offsets[each.output])
    once = (each for each in level if not timeline.repeating(tensors[each.input], tensors[each.output].producer))
    return _pairs([(each.input, each.output) for each in once])


def before(
    pieces: Pieces, earlier: Integers, later: Integers, order: Ancestry, in_place: Integers, flow: Flow | None = None
) -> Flags:
    """SOM-15, for each pair of pieces: every user of the earlier is done with it at the later's first node."""
    pair, position = spans(pieces.user_start[earlier], pieces.user_count[earlier])
    users, born = pieces.users[position], pieces.first[later][pair]
    done = order.precedes(users, born)
    if len(in_place):
        overwritten = np.isin(
            pieces.tensor[earlier] << 32 | pieces.tensor[later], in_place[:, 0] << 32 | in_place[:, 1]
        )
        done |= (users == born) & overwritten[pair]
    if flow:
        done |= flow.exclusive(born, flow.firsts[position])
        done |= flow.exclusive(pieces.first[earlier], pieces.first[later])[pair]
    ordered = np.ones(len(earlier), bool)
    ordered[pair[~done]] = False
    return ordered


def successive_occupants(pieces: Pieces) -> tuple[Integers, Integers]:
    """Each piece with the piece before it and the piece after it, among those that hold its lowest byte.

    No other byte needs a look: going up through the addresses, a piece that ends leaves the rest in order.

    The addresses at which pieces begin are the leaves of a segment tree, which is visited a level at a time. A piece
    is entered in the few cells at its two ends, and leaves its middle to the levels above. With the keys (cell, piece)
    sorted, one search finds for every piece its nearest neighbours in time among those entered in its home, the cell
    of its lowest byte.
    """
    count = len(pieces.low)
    shift = count.bit_length()
    everyone = np.arange(count)
    leaves, home = np.unique(pieces.low, return_inverse=True)
    covering, left, right = everyone, home, np.searchsorted(leaves, pieces.high)
    previous, following = np.full(count, -1), np.full(count, count)
    beyond = np.array([-1, (count + 1) << shift])
    while len(covering):
        middle_left = np.minimum((left + BRANCHES - 1) & -BRANCHES, right)
        middle_right = np.maximum(right & -BRANCHES, middle_left)
        ends = [
            (left << shift | covering, middle_left - left),
            (middle_right << shift | covering, right - middle_right),
        ]
        entered = (
            key[np.flatnonzero(width > step)] + (step << shift) for key, width in ends for step in range(BRANCHES - 1)
        )
        keys = np.concatenate((*entered, beyond))
        keys.sort()
        sought = np.sort(home << shift | everyone)
        piece = sought & (1 << shift) - 1
        cell = sought - piece
        position = np.searchsorted(keys, sought)
        # A key of another cell, less this cell, is negative or at least `count`, so it changes nothing.
        np.maximum.at(previous, piece, keys[position - 1] - cell)
        np.minimum.at(following, piece, keys[position + (keys[position] == sought)] - cell)
        wider = np.flatnonzero(middle_left < middle_right)
        covering, left, right = covering[wider], middle_left[wider] // BRANCHES, middle_right[wider] // BRANCHES
        home = home // BRANCHES
    has_previous = np.flatnonzero(previous >= 0)
    is_new = np.flatnonzero(np.append(previous, -1)[following] != everyone)
    has_following = is_new[following[is_new] < count]
    earlier = np.concatenate((previous[has_previous], has_following))
    return earlier, np.concatenate((has_previous, following[has_following]))


def _overlapping(pieces: Pieces, suspect: Flags, leader: Integers) -> Iterator[tuple[Integers, Integers]]:
    """In batches of growing size, each piece of a suspect class with each piece of another class that shares a byte."""
    ones: list[Integers] = []
    others: list[Integers] = []
    waiting, batch = 0, 1
    for one in np.flatnonzero(suspect[leader]):
        sharing = np.flatnonzero((pieces.low < pieces.high[one]) & (pieces.high > pieces.low[one]))
        others.append(sharing[leader[sharing] != leader[one]])
        ones.append(np.full(len(others[-1]), one))
        waiting += len(others[-1])
        if waiting >= batch:
            yield np.concatenate(ones), np.concatenate(others)
            ones, others, waiting, batch = [], [], 0, min(16 * waiting, PAIRS_AT_ONCE)
    if waiting:
        yield np.concatenate(ones), np.concatenate(others)
