"""Whether one node is an ancestor of another (SOM-12), for many pairs at once and without a table of all pairs."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ....oracle.somas.model import Problem
from .arrays import Flags, Integers, TensorColumns, integers

MOST_CLOCKS = 48
"""Up to this many streams, a clock for each is faster than bitsets."""
BITSET_BITS = 1 << 30
"""The most bits that one pass over the edges may hold in its bitsets."""
WIDEST_BITSET = 1 << 13


@dataclass(frozen=True)
class Ancestry:
    stream: Integers
    """For each node, its stream. Streams are numbered from 0 without gaps."""
    lined_up: Integers
    """The nodes, stream by stream."""
    bounds: Integers
    """The nodes of stream s are `lined_up[bounds[s] : bounds[s + 1]]`."""
    sources: Integers
    targets: Integers
    """The edges from one stream to another."""

    @staticmethod
    def of(problem: Problem, tensors: TensorColumns) -> Ancestry:
        labels = integers([node.stream for node in problem.nodes])
        lined_up = labels.argsort(kind="stable")
        opens = np.ones(len(labels), bool)
        opens[1:] = labels[lined_up[1:]] != labels[lined_up[:-1]]
        bounds = np.append(np.flatnonzero(opens), len(labels))
        stream = np.empty_like(lined_up)
        stream[lined_up] = np.cumsum(opens) - 1

        links = integers([label for group in problem.groups for link in pairwise(group) for label in link])
        linked = np.searchsorted(labels[lined_up[opens]], links)
        sources = (
            np.repeat(tensors.producer, tensors.consumer_count),
            lined_up[bounds[linked[::2] + 1] - 1],
            integers([event.send for event in problem.events]),
        )
        targets = tensors.consumers, lined_up[bounds[linked[1::2]]], integers([event.recv for event in problem.events])
        source, target = np.concatenate(sources), np.concatenate(targets)
        crossing = np.flatnonzero(stream[source] != stream[target])
        return Ancestry(stream, lined_up, bounds, source[crossing], target[crossing])

    def precedes(self, earlier: Integers, later: Integers) -> Flags:
        """For each pair, whether a path leads from the earlier node to the later. Ids out of range have no paths,
        if an earlier one is too large and a later one too small."""
        answers = earlier < later
        forward = np.flatnonzero(answers)
        hard = forward[self.stream[earlier[forward]] != self.stream[later[forward]]]
        if len(hard):
            search = self._by_clocks if len(self.bounds) - 1 <= MOST_CLOCKS else self._by_bitsets
            answers[hard] = search(earlier[hard], later[hard])
        return answers

    def _by_clocks(self, earlier: Integers, later: Integers) -> Flags:
        """SOM-16, a stream at a time: spread each node's latest ancestor on that stream until the questions are
        answered or nothing changes. A path need not return to a stream that it left, so that takes few rounds."""
        place = np.empty_like(self.lined_up)
        place[self.lined_up] = np.arange(len(place))
        streams = [slice(start, stop) for start, stop in pairwise(self.bounds.tolist())]
        target_stream = self.stream[self.targets]
        entering = [np.flatnonzero(target_stream == stream) for stream in range(len(streams))]
        edges = [(place[self.sources[chosen]], place[self.targets[chosen]]) for chosen in entering]
        answers = np.zeros(len(earlier), bool)
        asked_about = self.stream[earlier]
        for origin, own in enumerate(streams):
            latest = np.full(len(place), -1)
            latest[own] = self.lined_up[own]
            waiting, total = np.flatnonzero(asked_about == origin), None
            while len(waiting) and total != (total := latest.sum()):
                for nodes, (sources, targets) in zip(streams, edges, strict=True):
                    if nodes is not own:
                        np.maximum.at(latest, targets, latest[sources])
                        np.maximum.accumulate(latest[nodes], out=latest[nodes])
                reached = latest[place[later[waiting]]] >= earlier[waiting]
                answers[waiting] = reached
                waiting = waiting[~reached]
        return answers

    def _by_bitsets(self, earlier: Integers, later: Integers) -> Flags:
        """Give a bit to each node that is asked about, and carry the bits along the edges. The nodes are taken in
        batches, each in a pass that goes no further than its questions do, so the bitsets stay narrow."""
        along = np.flatnonzero(self.stream[self.lined_up[:-1]] == self.stream[self.lined_up[1:]])
        sources = np.concatenate((self.sources, self.lined_up[along]))
        targets = np.concatenate((self.targets, self.lined_up[along + 1]))
        by_target = targets.argsort()
        sources, targets = sources[by_target], targets[by_target]
        origins, bit = np.unique(earlier, return_inverse=True)
        width = max(1, min(WIDEST_BITSET, BITSET_BITS // len(self.stream)))
        answers = np.zeros(len(earlier), bool)
        for start in range(0, len(origins), width):
            asked = np.flatnonzero((bit >= start) & (bit < start + width))
            first, last = origins[start], later[asked].max()
            stretch = slice(*np.searchsorted(targets, (first, last + 1)))
            inside = stretch.start + np.flatnonzero(sources[stretch] >= first)
            bitsets = [0] * (last + 1 - first)
            for position, node in enumerate((origins[start : start + width] - first).tolist()):
                bitsets[node] = 1 << position
            for source, target in zip(
                (sources[inside] - first).tolist(), (targets[inside] - first).tolist(), strict=True
            ):
                bitsets[target] |= bitsets[source]
            questions = zip((later[asked] - first).tolist(), (bit[asked] - start).tolist(), strict=True)
            answers[asked] = [bitsets[node] >> position & 1 for node, position in questions]
        return answers
