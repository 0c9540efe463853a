"""A memory planning problem and the answers to it, as plain data (SOM-1 to SOM-10, SOM-33 to SOM-41).

The id of a node or a tensor is its position in the problem. Sizes, offsets and alignments are in bytes.
"""

from typing import Literal

from ..data import Data

NodeId = int
StreamId = int
TensorId = int
ArenaId = int
Bytes = int

Lifelong = Literal["none", "all", "start", "end"]

DOES_NOT_FIT = "does-not-fit"
"""The kind of error with which a planner declines a problem that has a capacity (SOM-34)."""


class Node(Data, frozen=True):
    """One kernel launch (SOM-1). It takes time, so all that it reads and writes is live together."""

    stream: StreamId = 0
    """Nodes of one stream run one at a time, in id order. Different streams run at any speeds (SOM-2)."""
    name: str = ""
    """What a file calls this node, for messages only."""


class Event(Data, frozen=True):
    """The node `send` finishes before the later node `recv` starts (SOM-4)."""

    send: NodeId
    recv: NodeId


class Hole(Data, frozen=True):
    """While the nodes `first` to `last` run, both included, a tensor holds only some of its bytes (SOM-35)."""

    first: NodeId
    last: NodeId
    low: Bytes = 0
    high: Bytes = 0
    """The tensor keeps [offset + low, offset + high). If the two are equal, it keeps nothing."""


class Tensor(Data, frozen=True):
    """A buffer, live from the start of its producer until its producer and all its consumers have finished (SOM-5)."""

    size: Bytes
    """The reserved size (SOM-10). A tensor of size 0 is unplanned, and so is every alias of it (SOM-7, SOM-8)."""
    producer: NodeId
    consumers: tuple[NodeId, ...] = ()
    """The nodes that read it: ascending, and all later than the producer. Each waits for the producer."""
    lifelong: Lifelong = "none"
    """`start`: live from the start of the graph. `end`: live until its end. `all`: both (SOM-6)."""
    alignment: Bytes = 1
    """The offset must be a multiple of this (SOM-21)."""
    pin: Bytes | None = None
    """The offset that the tensor must get, if any (SOM-33)."""
    holes: tuple[Hole, ...] = ()
    """Ascending, disjoint and within the lifetime. Only where there is one stream, and only for a tensor that is not
    lifelong and is in no union or list (SOM-35)."""
    workspace: bool = False
    """It is its producer's scratch memory. A planner may ignore this: it is like an output that nobody reads."""
    name: str = ""
    """What a file calls this tensor, for messages only."""

    @property
    def users(self) -> tuple[NodeId, ...]:
        return (self.producer, *self.consumers)

    @property
    def from_start(self) -> bool:
        return self.lifelong in ("start", "all")

    @property
    def to_end(self) -> bool:
        return self.lifelong in ("end", "all")


class Contiguous(Data, frozen=True):
    """Tensors that must lie side by side, in this order (SOM-9, SOM-20)."""

    tensors: tuple[TensorId, ...]
    gap: Bytes = 0
    """Guard bytes below the first member and above the last. They belong to that member, and live as long."""


class Overwrite(Data, frozen=True):
    """The node that reads `input` and writes `output` can work in place, so the two may have one offset (SOM-36)."""

    output: TensorId
    input: TensorId


class View(Data, frozen=True):
    """`tensor` is a part of `base`, and starts `offset` bytes into it (SOM-37)."""

    tensor: TensorId
    base: TensorId
    offset: Bytes = 0


class Arena(Data, frozen=True):
    """A further memory, whose offsets start at 0 again, and the tensors that lie in it (SOM-38)."""

    tensors: tuple[TensorId, ...]
    capacity: Bytes | None = None
    """The most that its footprint may be, if there is a limit (SOM-34)."""
    name: str = ""
    """What a file calls this arena, for messages only."""


class Span(Data, frozen=True):
    """The nodes `first` to `last`, both included."""

    first: NodeId
    last: NodeId

    def holds(self, node: NodeId) -> bool:
        return self.first <= node <= self.last


class Branch(Data, frozen=True):
    """Exactly one of the arms runs, and the nodes of the others are skipped (SOM-39)."""

    arms: tuple[Span, ...]
    """Two or more. Each starts just after the one before it."""

    @property
    def span(self) -> Span:
        return Span(self.arms[0].first, self.arms[-1].last)


class Problem(Data, frozen=True):
    """A scheduled kernel graph, whose tensors need offsets. Ids are positions in `nodes` and `tensors`."""

    nodes: tuple[Node, ...]
    """In an order in which they could run: whatever a node waits for has a smaller id."""
    tensors: tuple[Tensor, ...] = ()
    groups: tuple[tuple[StreamId, ...], ...] = ()
    """In each group, the last node of a stream finishes before the first node of the next starts (SOM-3)."""
    events: tuple[Event, ...] = ()
    unions: tuple[tuple[TensorId, ...], ...] = ()
    """The tensors of a union are one buffer. Unions with a common member merge into one class (SOM-8)."""
    lists: tuple[Contiguous, ...] = ()
    capacity: Bytes | None = None
    """The most that the footprint of arena 0 may be, if there is a limit (SOM-34)."""
    overwrites: tuple[Overwrite, ...] = ()
    views: tuple[View, ...] = ()
    arenas: tuple[Arena, ...] = ()
    """The arenas 1, 2 and so on. A tensor that none of them lists is in arena 0 (SOM-38)."""
    branches: tuple[Branch, ...] = ()
    loops: tuple[Span, ...] = ()
    """The nodes of each run any number of times (SOM-40)."""
    explicit_waits: bool = False
    """A node does not wait for an input from another stream, unless a group or events make it (SOM-41)."""

    @property
    def capacities(self) -> tuple[Bytes | None, ...]:
        """That of each arena, from arena 0 on."""
        return (self.capacity, *(arena.capacity for arena in self.arenas))

    def arena_name(self, arena: ArenaId) -> str:
        return (arena and self.arenas[arena - 1].name) or f"arena {arena}"

    def node_name(self, node: NodeId) -> str:
        return self.nodes[node].name or f"n{node}"

    def tensor_name(self, tensor: TensorId) -> str:
        return self.tensors[tensor].name or f"t{tensor}"


class Plan(Data, frozen=True):
    """Where each tensor lies in its arena."""

    offsets: tuple[Bytes | None, ...]
    """One for each tensor. That of an unplanned tensor means nothing, and may be null."""
    footprint: Bytes
    """The size of arena 0. Each of its planned tensors, with its guard gaps, lies in [0, footprint) (SOM-17)."""
    footprints: tuple[Bytes, ...] = ()
    """The same for each of the problem's `arenas` (SOM-38)."""
    events: tuple[Event, ...] = ()
    """The waits that the planner adds to a problem with `explicit_waits` (SOM-41)."""

    @property
    def heights(self) -> tuple[Bytes, ...]:
        """The footprint of each arena, from arena 0 on."""
        return (self.footprint, *self.footprints)


class Ancestors(Data, frozen=True):
    """What each node waits for, directly or not (SOM-12)."""

    ancestors: tuple[tuple[NodeId, ...], ...]
    """For each node, the nodes with a path to it, in any order."""


class StreamSummary(Data, frozen=True):
    """The ancestors of each node as a vector clock: MindSpore's `anc_stream_max_order` (SOM-16)."""

    latest: tuple[tuple[NodeId | None, ...], ...]
    """`latest[node][stream]` is the node's largest ancestor on that stream, or null. A row has an entry for each
    stream from 0 to the largest."""


class MayShare(Data, frozen=True):
    """The pairs of tensors that an implementation would let share bytes (SOM-15)."""

    pairs: tuple[tuple[TensorId, TensorId], ...] = ()
    """In any order, either way round. Leaving a pair out is always legal."""
