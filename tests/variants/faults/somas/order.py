"""Wrong ancestors and per-stream summaries, and MindSpore's own summary."""

from msgspec.structs import replace

from anfcheck.oracle.somas import order, planner
from anfcheck.oracle.somas.model import Ancestors, NodeId, Problem, StreamId, StreamSummary
from anfcheck.strategies.somas.operations import ANCESTORS, MAY_SHARE, PLAN, STREAM_SUMMARY

from ...variant import Variant, add, fault

LEFT_OUT = ("somas.ancestors-complete",)
FOLLOWS_DATA = ("somas.summary-follows-data",)


# SOM-12: ancestors


@fault("somas-ancestors-direct-only", ANCESTORS, rules=("SOM-12",), caught_by=LEFT_OUT)
def ancestors_direct_only(problem: Problem) -> Ancestors:
    """Lists only the nodes with an edge to a node, and not their ancestors."""
    return Ancestors(tuple(map(tuple, order.predecessors(problem))))


@fault("somas-ancestors-by-id", ANCESTORS, rules=("SOM-2", "SOM-12"), caught_by=("somas.ancestors-sound",))
def ancestors_by_id(problem: Problem) -> Ancestors:
    """Takes every node up to a node's latest ancestor for an ancestor, whatever its stream."""
    return Ancestors(tuple(tuple(range(anc.bit_length())) for anc in order.ancestor_sets(problem)))


@fault("somas-empty-tensor-makes-no-edge", ANCESTORS, rules=("SOM-7", "SOM-12"), caught_by=LEFT_OUT, blind=True)
def empty_tensor_makes_no_edge(problem: Problem) -> Ancestors:
    """Tensors of size 0 are dropped before the edges are made."""
    return order.ancestors(replace(problem, tensors=tuple(tensor for tensor in problem.tensors if tensor.size)))


@fault("somas-group-links-only-first-pair", ANCESTORS, rules=("SOM-3", "SOM-12"), caught_by=LEFT_OUT, blind=True)
def group_links_only_first_pair(problem: Problem) -> Ancestors:
    """The third stream of a group does not wait for the second."""
    return order.ancestors(replace(problem, groups=tuple(group[:2] for group in problem.groups)))


@fault("somas-one-event-per-receiver", ANCESTORS, rules=("SOM-4", "SOM-12"), caught_by=LEFT_OUT, blind=True)
def one_event_per_receiver(problem: Problem) -> Ancestors:
    """Events are kept in a map by receiver, so of two for one node the first is lost."""
    return order.ancestors(replace(problem, events=tuple({event.recv: event for event in problem.events}.values())))


# SOM-16: the per-stream summary


def _summary(problem: Problem, rows: list[dict[StreamId, NodeId]]) -> StreamSummary:
    streams = range(max(order.streams(problem), default=-1) + 1)
    return StreamSummary(tuple(tuple(map(row.get, streams)) for row in rows))


@fault("somas-summary-overwrites", STREAM_SUMMARY, rules=("SOM-16",), caught_by=FOLLOWS_DATA)
def summary_overwrites(problem: Problem) -> StreamSummary:
    """Takes each entry from the last predecessor that has one, in place of the maximum."""
    rows: list[dict[StreamId, NodeId]] = []
    for direct in order.predecessors(problem):
        rows.append({})
        for node in direct:
            rows[-1] |= rows[node] | {problem.nodes[node].stream: node}
    return _summary(problem, rows)


@fault("somas-summary-of-direct-edges", STREAM_SUMMARY, rules=("SOM-16",), caught_by=FOLLOWS_DATA, blind=True)
def summary_of_direct_edges(problem: Problem) -> StreamSummary:
    """The summary holds a node's direct predecessors, and nothing from their summaries."""
    rows = [{problem.nodes[node].stream: node for node in sorted(direct)} for direct in order.predecessors(problem)]
    return _summary(problem, rows)


@fault("somas-summary-counts-itself", STREAM_SUMMARY, rules=("SOM-16",), caught_by=("somas.summary-sound",), blind=True)
def summary_counts_the_node_itself(problem: Problem) -> StreamSummary:
    """As in a vector clock, a node's entry for its own stream is the node itself."""
    rows = [list(row) for row in order.stream_summary(problem).latest]
    for id, node in enumerate(problem.nodes):
        rows[id][node.stream] = id
    return StreamSummary(tuple(map(tuple, rows)))


@fault(
    "somas-summary-without-groups",
    STREAM_SUMMARY,
    rules=("SOM-3", "SOM-16"),
    caught_by=("somas.summary-complete",),
    blind=True,
)
def summary_without_groups(problem: Problem) -> StreamSummary:
    """The summary does not follow the edges of stream groups."""
    return order.stream_summary(replace(problem, groups=()))


def upstream_summary(problem: Problem) -> StreamSummary:
    """`anc_stream_max_order` as MindSpore r1.1 computes it: from zeros (SOM-Q10), along data edges only (SOM-Q16)."""
    stream_of = [node.stream for node in problem.nodes]
    streams = range(max(stream_of, default=-1) + 1)
    reads = sorted((reader, tensor.producer) for tensor in problem.tensors for reader in tensor.consumers)
    feeders: list[set[StreamId]] = [set() for _ in streams]
    for later, earlier in reads:
        if stream_of[earlier] != stream_of[later]:
            feeders[stream_of[later]].add(stream_of[earlier])
    for through in streams:
        for fed in feeders:
            if through in fed:
                fed |= feeders[through]
    rows = [[0] * len(streams) for _ in problem.nodes]
    for later, earlier in reads:
        if stream_of[earlier] != stream_of[later]:
            rows[later][stream_of[earlier]] = max(rows[later][stream_of[earlier]], earlier)
        for stream in feeders[stream_of[earlier]]:
            rows[later][stream] = max(rows[later][stream], rows[earlier][stream])
    return StreamSummary(tuple(map(tuple, rows)))


add(
    Variant(
        name="fault/somas-upstream",
        summary="MindSpore's per-stream summary, which follows data edges only and has 0 for none; the rest is right.",
        handlers={
            PLAN: planner.plan,
            ANCESTORS: order.ancestors,
            STREAM_SUMMARY: upstream_summary,
            MAY_SHARE: order.may_share,
        },
        caught_by=("somas.summary-complete", "somas.summary-none-is-not-zero"),
        rules=("SOM-Q10", "SOM-Q16"),
        upstream="MindSpore r1.1",
    )
)


@fault(
    "somas-unplanned-edge-carries-no-clock",
    STREAM_SUMMARY,
    rules=("SOM-7", "SOM-16"),
    caught_by=("somas.summary-follows-data",),
    blind=True,
)
def unplanned_edge_carries_no_clock(problem: Problem) -> StreamSummary:
    """Reading a tensor of size 0 from another stream records its producer, but not what the producer waited for."""
    stream, tensors = [node.stream for node in problem.nodes], list(problem.tensors)
    weak: list[tuple[int, int]] = []
    for id, tensor in enumerate(tensors):
        if tensor.size == 0:
            near = tuple(node for node in tensor.consumers if stream[node] == stream[tensor.producer])
            weak += [(tensor.producer, node) for node in tensor.consumers if node not in near]
            tensors[id] = replace(tensor, consumers=near)
    result = STREAM_SUMMARY.reference(replace(problem, tensors=tuple(tensors)))
    latest = [list(row) for row in result.latest]
    for producer, consumer in weak:
        for node, row in enumerate(result.latest):
            if node == consumer or (row[stream[consumer]] or 0) >= consumer:
                latest[node][stream[producer]] = max(producer, latest[node][stream[producer]] or 0)
    return replace(result, latest=tuple(map(tuple, latest)))
