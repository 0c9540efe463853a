"""Implementations that let tensors share bytes although they can be live together."""

from collections.abc import Callable
from itertools import combinations, pairwise
from unittest.mock import patch

from msgspec.structs import replace

from anfcheck.conformance.targets.wrong_planner import OneTimeLine
from anfcheck.oracle.somas import order, planner
from anfcheck.oracle.somas.aliases import classes
from anfcheck.oracle.somas.model import (
    Hole,
    MayShare,
    Node,
    NodeId,
    Plan,
    Problem,
    Tensor,
)
from anfcheck.strategies.somas.operations import MAY_SHARE, PLAN
from anfcheck.strategies.somas.sharing import Sharing

from ...supports import PLAIN_PROBLEMS
from ...variant import fault
from .misreading import believing, class_members, listed, seeing, sharing_as, with_lifetimes, with_tensors

OVERLAP = ("somas.no-live-overlap",)
SHARING = ("somas.may-share-is-safe",)


def _late_events(problem: Problem) -> list[tuple[NodeId, NodeId]]:
    """For each event, an edge from the node after its sender on that stream, if there is one."""
    following = {earlier: later for nodes in order.streams(problem).values() for earlier, later in pairwise(nodes)}
    return [(following[event.send], event.recv) for event in problem.events if event.send in following]


# SOM-2 to SOM-4: which nodes wait for which


@fault("somas-one-time-line", PLAN, rules=("SOM-18", "SOM-2"), caught_by=OVERLAP)
def one_time_line(problem: Problem) -> Plan:
    """Takes node ids for times, whatever the streams."""
    return OneTimeLine().plan(problem)


@fault("somas-last-reader-by-id", PLAN, rules=("SOM-18", "SOM-2"), caught_by=OVERLAP)
def last_reader_by_id(problem: Problem) -> Plan:
    """Takes the reader with the largest id to be the last to finish."""
    return seeing(planner.plan, problem, lambda tensor: replace(tensor, consumers=tensor.consumers[-1:]))


@fault("somas-third-stream-is-the-first", PLAN, rules=("SOM-18", "SOM-2"), caught_by=OVERLAP)
def third_stream_is_the_first(problem: Problem) -> Plan:
    """Takes stream 2 to run in order with stream 0."""
    nodes = [id for id, node in enumerate(problem.nodes) if node.stream in (0, 2)]
    return believing(planner.plan, problem, ((earlier, later) for earlier in nodes for later in nodes))


@fault("somas-third-stream-runs-on-second", PLAN, rules=("SOM-2", "SOM-13", "SOM-18"), caught_by=OVERLAP, blind=True)
def third_stream_runs_on_second(problem: Problem) -> Plan:
    """All streams from 1 up are taken for one."""
    folded = Problem(tuple(Node(min(node.stream, 1)) for node in problem.nodes))
    return believing(planner.plan, problem, order.edges(folded))


@fault("somas-groups-run-in-turn", PLAN, rules=("SOM-18", "SOM-3"), caught_by=OVERLAP)
def groups_run_in_turn(problem: Problem) -> Plan:
    """Lets the later streams of a group wait for the earlier streams of every group."""
    members = order.streams(problem)
    ends = [members[stream][-1] for group in problem.groups for stream in group[:-1]]
    starts = [members[stream][0] for group in problem.groups for stream in group[1:]]
    return believing(planner.plan, problem, ((end, start) for end in ends for start in starts))


@fault("somas-groups-run-back-to-back", PLAN, rules=("SOM-3", "SOM-18"), caught_by=OVERLAP, blind=True)
def groups_run_back_to_back(problem: Problem) -> Plan:
    """The groups are joined into one, so the second seems to wait for the first."""
    joined = replace(problem, groups=(sum(problem.groups, ()),))
    return believing(planner.plan, problem, order.edges(joined))


@fault("somas-event-covers-next-node", PLAN, rules=("SOM-18", "SOM-4"), caught_by=OVERLAP)
def event_covers_next_node(problem: Problem) -> Plan:
    """Records an event one node late, and so counts on the node after the sender having finished too."""
    return believing(planner.plan, problem, _late_events(problem))


# SOM-5, SOM-6, SOM-8: how long a tensor lives


@fault("somas-frees-after-own-stream", PLAN, rules=("SOM-18", "SOM-5"), caught_by=OVERLAP)
def frees_after_own_stream(problem: Problem) -> Plan:
    """Frees a tensor after its readers on the stream that wrote it, though another stream reads it too."""

    def seen(tensor: Tensor) -> Tensor:
        stream = problem.nodes[tensor.producer].stream
        own = tuple(node for node in tensor.consumers if problem.nodes[node].stream == stream)
        return replace(tensor, consumers=own or tensor.consumers)

    return seeing(planner.plan, problem, seen)


@fault("somas-third-stream-reader-lost", PLAN, rules=("SOM-18", "SOM-5"), caught_by=OVERLAP)
def third_stream_reader_lost(problem: Problem) -> Plan:
    """Has room for a tensor's users on two streams, and forgets those on a third."""

    def seen(tensor: Tensor) -> Tensor:
        room = list(dict.fromkeys(problem.nodes[node].stream for node in tensor.users))[:2]
        return replace(tensor, consumers=tuple(node for node in tensor.consumers if problem.nodes[node].stream in room))

    return seeing(planner.plan, problem, seen)


@fault("somas-node-zero-has-no-users", PLAN, rules=("SOM-18", "SOM-Q8"), caught_by=OVERLAP, upstream="MindSpore r1.7")
def node_zero_has_no_users(problem: Problem) -> Plan:
    """Seeks a tensor's last user with "id > 0", so what only node 0 uses seems free to a parallel stream."""
    lives = order.lifetimes(problem)
    for id, tensor in enumerate(problem.tensors):
        if tensor.producer and not tensor.from_start:
            lives[id] = replace(lives[id], after=lives[id].after | 1)
    return with_lifetimes(problem, lives)


@fault("somas-unread-output-on-input", PLAN, rules=("SOM-18", "SOM-Q2"), caught_by=OVERLAP)
def unread_output_on_input(problem: Problem) -> Plan:
    """Lets an output that nobody reads take the bytes of an input that its node is the last to read."""
    lives = order.lifetimes(problem)
    for id, tensor in enumerate(problem.tensors):
        only_output = sum(other.producer == tensor.producer for other in problem.tensors) == 1
        if only_output and not tensor.consumers and not tensor.workspace and not tensor.from_start:
            lives[id] = replace(lives[id], after=lives[id].after | 1 << tensor.producer)
    return with_lifetimes(problem, lives)


@fault(
    "somas-workspace-reuses-inputs", PLAN, rules=("SOM-5", "SOM-13", "SOM-18", "SOM-Q2"), caught_by=OVERLAP, blind=True
)
def workspace_reuses_inputs(problem: Problem) -> Plan:
    """An input is taken to be dead once a last consumer that has a workspace starts."""
    scratching = {tensor.producer for tensor in problem.tensors if tensor.workspace}

    def misread(tensor: Tensor) -> Tensor:
        return replace(tensor, consumers=tensor.consumers[:-1]) if tensor.users[-1] in scratching else tensor

    return seeing(planner.plan, problem, misread)


@fault("somas-start-and-end-ignored", PLAN, rules=("SOM-18", "SOM-6"), caught_by=OVERLAP, upstream="87d4b67712")
def start_and_end_ignored(problem: Problem) -> Plan:
    """Treats tensors that are live from the graph's start, or until its end, as ordinary ones."""
    return seeing(
        planner.plan, problem, lambda tensor: tensor if tensor.lifelong == "all" else replace(tensor, lifelong="none")
    )


@fault("somas-recorded-tensor-freed", PLAN, rules=("SOM-18", "SOM-6"), caught_by=OVERLAP, upstream="4fe6d6d893")
def recorded_tensor_freed(problem: Problem) -> Plan:
    """Frees a tensor after its last reader in the graph, though it is read again when the graph has ended."""
    return seeing(
        planner.plan, problem, lambda each: replace(each, lifelong="none") if each.to_end and each.consumers else each
    )


@fault("somas-graph-ends-with-own-stream", PLAN, rules=("SOM-6", "SOM-18"), caught_by=OVERLAP, blind=True)
def graph_ends_with_own_stream(problem: Problem) -> Plan:
    """An `end` tensor lives only until its users and the last node of its producer's stream have finished."""
    members = order.streams(problem)

    def misread(tensor: Tensor) -> Tensor:
        last = members[problem.nodes[tensor.producer].stream][-1]
        consumers = tuple(sorted({*tensor.consumers, last} - {tensor.producer}))
        return replace(tensor, lifelong="none", consumers=consumers) if tensor.lifelong == "end" else tensor

    return seeing(planner.plan, problem, misread)


@fault("somas-alias-does-not-extend-life", PLAN, rules=("SOM-18", "SOM-8"), caught_by=OVERLAP)
def alias_does_not_extend_life(problem: Problem) -> Plan:
    """Frees a buffer when its first tensor dies, though an alias of that is still to be read."""
    lives = order.lifetimes(problem)
    return with_lifetimes(problem, [lives[leader] for leader in classes(problem)])


# SOM-18: which bytes a tensor has


@fault("somas-one-byte-overlap", PLAN, rules=("SOM-18",), caught_by=OVERLAP)
def one_byte_overlap(problem: Problem) -> Plan:
    """Takes a gap between two tensors to be one byte wider than it is."""
    lowest_base = planner.lowest_base
    with patch.object(
        planner, "lowest_base", lambda block, barred: lowest_base(block, ((low + 1, high) for low, high in barred))
    ):
        return planner.plan(problem)


@fault("somas-offsets-are-uint32", PLAN, rules=("SOM-18",), caught_by=OVERLAP, blind=True)
def offsets_are_uint32(problem: Problem) -> Plan:
    """Offsets are cut to 32 bits on the way out."""
    found = planner.plan(problem)
    return replace(found, offsets=tuple(offset and offset % 2**32 for offset in found.offsets))


@fault("somas-alias-clipped-to-first-size", PLAN, rules=("SOM-8", "SOM-17", "SOM-18"), caught_by=OVERLAP, blind=True)
def alias_clipped_to_first_size(problem: Problem) -> Plan:
    """No later member of a union gets more room than the first."""
    tensors = list(problem.tensors)
    listed = {id for each in problem.lists for id in each.tensors}
    for union in problem.unions:
        for id in set(union) - listed:
            tensors[id] = replace(tensors[id], size=min(tensors[id].size, tensors[union[0]].size))
    return planner.plan(replace(problem, tensors=tuple(tensors)))


# SOM-35: holes


def _plan_into_holes(problem: Problem, misread: Callable[[Hole], Hole]) -> Plan:
    """The reference's plan, but it uses the holes, as it reads them."""
    seen = with_tensors(problem, lambda tensor: replace(tensor, holes=tuple(map(misread, tensor.holes))))
    return sharing_as(problem, Sharing(seen))


@fault("somas-hole-lasts-one-node-longer", PLAN, rules=("SOM-35",), caught_by=OVERLAP, blind=True)
def hole_lasts_one_node_longer(problem: Problem) -> Plan:
    """A tensor gets its bytes back one node after its hole has ended."""
    return _plan_into_holes(problem, lambda hole: replace(hole, last=hole.last + 1))


@fault("somas-hole-keeps-the-lowest-bytes", PLAN, rules=("SOM-35",), caught_by=OVERLAP, blind=True)
def hole_keeps_the_lowest_bytes(problem: Problem) -> Plan:
    """During a hole a tensor keeps the right number of bytes, but from its offset on."""
    return _plan_into_holes(problem, lambda hole: replace(hole, low=0, high=hole.high - hole.low))


# SOM-15: pairs that may share


@fault("somas-may-share-transitive", MAY_SHARE, rules=("SOM-15",), caught_by=SHARING)
def may_share_transitive(problem: Problem) -> MayShare:
    """Lets two tensors share because each may share with a third."""
    pairs = order.may_share(problem).pairs
    partners = [{one + other - id for one, other in pairs if id in (one, other)} for id in range(len(problem.tensors))]
    through = (pair for pair in combinations(range(len(partners)), 2) if partners[pair[0]] & partners[pair[1]])
    return MayShare((*pairs, *through))


@fault("somas-may-share-any-user", MAY_SHARE, rules=("SOM-15",), caught_by=SHARING)
def may_share_any_user(problem: Problem) -> MayShare:
    """Is content when any reader of a tensor, and not every one, comes before the other's producer."""
    return seeing(order.may_share, problem, lambda tensor: replace(tensor, consumers=tensor.consumers[:1]))


@fault("somas-highest-consumer-is-last", MAY_SHARE, rules=("SOM-14", "SOM-15"), caught_by=SHARING, blind=True)
def highest_consumer_is_last(problem: Problem) -> MayShare:
    """A tensor dies with its consumer of the highest id, although one on another stream may still run."""
    return seeing(order.may_share, problem, lambda tensor: replace(tensor, consumers=tensor.consumers[-1:]))


@fault("somas-event-waits-for-next-node", MAY_SHARE, rules=("SOM-4", "SOM-15"), caught_by=SHARING, blind=True)
def event_waits_for_next_node(problem: Problem) -> MayShare:
    """An event is taken to be sent one node later on its stream than it is."""
    return believing(order.may_share, problem, _late_events(problem))


@fault("somas-all-means-end", MAY_SHARE, rules=("SOM-6", "SOM-15"), caught_by=SHARING, blind=True)
def all_means_end(problem: Problem) -> MayShare:
    """A tensor that is live throughout is taken to be born at its producer."""
    return order.may_share(with_tensors(problem, lambda each: replace(each, lifelong="end") if each.to_end else each))


@fault(
    "somas-pinned-list-loses-its-gaps",
    PLAN,
    rules=("SOM-9", "SOM-17", "SOM-18"),
    caught_by=("somas.no-live-overlap",),
    blind=True,
    support=PLAIN_PROBLEMS,
)
def pinned_list_loses_its_gaps(problem: Problem) -> Plan:
    """A list with a pinned member is placed by a path that reserves no guard gaps."""
    pinned = {id for id, tensor in enumerate(problem.tensors) if tensor.pin is not None}
    lists = tuple(each if pinned.isdisjoint(each.tensors) else replace(each, gap=0) for each in problem.lists)
    return PLAN.reference(replace(problem, lists=lists))


@fault(
    "somas-list-alias-not-kept-to-the-end",
    PLAN,
    rules=("SOM-6", "SOM-18"),
    caught_by=("somas.no-live-overlap",),
    blind=True,
    support=PLAIN_PROBLEMS,
)
def list_alias_not_kept_to_the_end(problem: Problem) -> Plan:
    """When an alias is folded into a list's member, its users are carried over, but not that it lives to the end."""
    tensors, in_lists = list(problem.tensors), listed(problem)
    for members in class_members(problem):
        for id in () if in_lists.isdisjoint(members) else members:
            if id not in in_lists and tensors[id].lifelong == "end":
                tensors[id] = replace(tensors[id], lifelong="none")
    return PLAN.reference(replace(problem, tensors=tuple(tensors)))


@fault(
    "somas-group-shortcut-ignores-start",
    MAY_SHARE,
    rules=("SOM-6", "SOM-15"),
    caught_by=("somas.may-share-is-safe",),
    blind=True,
)
def group_shortcut_ignores_start(problem: Problem) -> MayShare:
    """A tensor used on one stream may share with all that a later stream of its group makes, even `start` tensors."""
    result, stream = MAY_SHARE.reference(problem), [node.stream for node in problem.nodes]
    ordered = {pair for group in problem.groups for pair in combinations(group, 2)}
    starts = [(id, stream[each.producer]) for id, each in enumerate(problem.tensors) if each.lifelong == "start"]
    pairs = [
        (id, other)
        for id, tensor in enumerate(problem.tensors)
        if not tensor.to_end and len({stream[user] for user in tensor.users}) == 1
        for other, later in starts
        if (stream[tensor.producer], later) in ordered
    ]
    return replace(result, pairs=(*result.pairs, *pairs))
