"""Branches and loops in the sweep (SOM-39, SOM-40).

The sweep takes the nodes for one time line, on which a loop keeps its inputs until its end. That finds every conflict,
and also pairs that a branch keeps apart, which `Flow` then clears.
"""

from dataclasses import replace

import numpy as np

from ....oracle.somas.model import Problem
from ....strategies.somas.timeline import OUTSIDE, Timeline
from .arrays import Flags, Integers, integers
from .pieces import GRAPH_START, Pieces


class Flow:
    def __init__(self, problem: Problem, pieces: Pieces) -> None:
        timeline, end = Timeline(problem), len(problem.nodes)
        needs = [
            [(GRAPH_START, end)]
            if tensor.to_end
            else [
                (loop.first, loop.last) if (loop := timeline.repeating(tensor, user)) else (user, user)
                for user in tensor.users
            ]
            for tensor in (problem.tensors[id] for id in pieces.tensor.tolist())
        ]
        count, lasts = integers(list(map(len, needs))), integers([last for each in needs for _, last in each])
        self.pieces = replace(pieces, user_start=np.cumsum(count) - count, user_count=count, users=lasts)
        """With the last node of a loop in the place of each user that it repeats."""
        self.firsts = integers([first for each in needs for first, _ in each])
        """For each of those users, the first node of that loop, or else itself."""
        self._innermost = integers([*timeline.arms.innermost, OUTSIDE])  # The last entry is that of GRAPH_START.
        self._parent = integers(timeline.arms.parent)
        self._arm_end = integers([arm.last for arm in timeline.arms.spans])
        self._branch_end = integers([branch.arms[-1].last for branch in timeline.branch_of])

    def exclusive(self, earlier: Integers, later: Integers) -> Flags:
        """For each pair of nodes, whether the later is in a later arm of a branch around the earlier."""
        answers = np.zeros(len(earlier), bool)
        asked, arm = np.arange(len(earlier)), self._innermost[earlier]
        while len(asked):
            asked, arm = asked[arm != OUTSIDE], arm[arm != OUTSIDE]
            beyond = later[asked] > self._branch_end[arm]
            answers[asked] = ~beyond & (later[asked] > self._arm_end[arm])
            asked, arm = asked[beyond], self._parent[arm[beyond]]
        return answers
