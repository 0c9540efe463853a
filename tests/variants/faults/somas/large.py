"""Implementations that are right until some count or magnitude outgrows a word, a byte or an array."""

from collections import Counter
from collections.abc import Callable
from typing import TypeVar
from unittest.mock import patch

from msgspec.structs import replace

from anfcheck.oracle.somas import order, planner
from anfcheck.oracle.somas.model import (
    Ancestors,
    Branch,
    Event,
    MayShare,
    Node,
    Plan,
    Problem,
    Span,
    StreamSummary,
    Tensor,
)
from anfcheck.strategies.operation import AnyOperation
from anfcheck.strategies.somas.operations import ANCESTORS, MAY_SHARE, PLAN, STREAM_SUMMARY
from anfcheck.strategies.somas.sharing import Sharing

from ...supports import PLAIN_PROBLEMS
from ...variant import Handler, fault
from .misreading import believing, class_members, seeing, sharing_as, with_tensors

Result = TypeVar("Result")

WORD = 64
BYTE = 256


def _large(id: str, operation: AnyOperation, rule: str, property: str) -> Callable[[Handler], Handler]:
    return fault(f"somas-{id}", operation, rules=(rule,), caught_by=(f"somas.{property}",), needs_size=True)


def _in_one_word(reference: Callable[[Problem], Result], problem: Problem) -> Result:
    """Node n has the bit n modulo 64, so an earlier node seems an ancestor if any node with its bit is one."""
    sets = []
    for node, ancestors in enumerate(order.ancestor_sets(problem)):
        word = 0
        for start in range(0, node, WORD):
            word |= ancestors >> start & (1 << WORD) - 1
        sets.append(sum(word << start for start in range(0, node, WORD)) & (1 << node) - 1)
    with patch.object(order, "ancestor_sets", lambda _: sets):
        return reference(problem)


@_large("ancestor-set-is-one-word", PLAN, "SOM-12", "no-live-overlap")
def ancestor_set_is_one_word(problem: Problem) -> Plan:
    """Keeps the ancestors of a node in one 64-bit word."""
    return _in_one_word(planner.plan, problem)


@_large("sharing-from-one-word", MAY_SHARE, "SOM-15", "may-share-is-safe")
def sharing_from_one_word(problem: Problem) -> MayShare:
    """Decides who may share from ancestor sets of one 64-bit word."""
    return _in_one_word(order.may_share, problem)


@_large("ancestors-past-64-lost", ANCESTORS, "SOM-12", "ancestors-complete")
def ancestors_past_64_lost(problem: Problem) -> Ancestors:
    """The bit of a node past the first 64 is shifted out of the word."""
    return Ancestors(tuple(tuple(node for node in row if node < WORD) for row in order.ancestors(problem).ancestors))


@_large("clock-is-one-byte", STREAM_SUMMARY, "SOM-16", "summary-follows-data")
def clock_is_one_byte(problem: Problem) -> StreamSummary:
    """Each entry of the summary is kept in 8 bits."""
    return StreamSummary(
        tuple(tuple(node and node % BYTE for node in row) for row in order.stream_summary(problem).latest)
    )


@_large("stream-id-is-six-bits", PLAN, "SOM-2", "no-live-overlap")
def stream_id_is_six_bits(problem: Problem) -> Plan:
    """Takes stream 64 for stream 0, and so on."""
    return believing(
        planner.plan, problem, order.edges(Problem(tuple(Node(node.stream % WORD) for node in problem.nodes)))
    )


@_large("room-for-64-events", ANCESTORS, "SOM-4", "ancestors-complete")
def room_for_64_events(problem: Problem) -> Ancestors:
    """Drops the events after the first 64."""
    return order.ancestors(replace(problem, events=problem.events[:WORD]))


@_large("room-for-64-groups", ANCESTORS, "SOM-3", "ancestors-complete")
def room_for_64_groups(problem: Problem) -> Ancestors:
    """Drops the groups after the first 64."""
    return order.ancestors(replace(problem, groups=problem.groups[:WORD]))


@_large("reader-count-is-one-byte", PLAN, "SOM-5", "no-live-overlap")
def reader_count_is_one_byte(problem: Problem) -> Plan:
    """Counts the readers of a tensor in 8 bits, and frees it when that many have run."""
    return seeing(
        planner.plan, problem, lambda each: replace(each, consumers=each.consumers[: len(each.consumers) % BYTE])
    )


@_large("room-for-256-tensors", PLAN, "SOM-17", "complete")
def room_for_256_tensors(problem: Problem) -> Plan:
    """Gives no offset to the tensors after the first 256."""
    plan = planner.plan(problem)
    return replace(plan, offsets=tuple(offset if id < BYTE else None for id, offset in enumerate(plan.offsets)))


@_large("list-of-at-most-64", PLAN, "SOM-20", "lists-contiguous")
def list_of_at_most_64(problem: Problem) -> Plan:
    """The members of a list after the first 64 are placed like any other tensor."""
    return planner.plan(
        replace(problem, lists=tuple(replace(each, tensors=each.tensors[:WORD]) for each in problem.lists))
    )


@_large("union-of-at-most-64", PLAN, "SOM-19", "aliases-coincide")
def union_of_at_most_64(problem: Problem) -> Plan:
    """The members of a union after the first 64 are placed like any other tensor."""
    return planner.plan(replace(problem, unions=tuple(union[:WORD] for union in problem.unions)))


@_large("last-of-64-holes-never-ends", PLAN, "SOM-35", "no-live-overlap")
def last_of_64_holes_never_ends(problem: Problem) -> Plan:
    """Has room for 64 holes in a tensor, and takes it for dead after those if there are more."""

    def misread(tensor: Tensor) -> Tensor:
        if len(tensor.holes) <= WORD:
            return tensor
        return replace(
            tensor, holes=(*tensor.holes[:WORD], replace(tensor.holes[WORD], last=tensor.users[-1], low=0, high=0))
        )

    return sharing_as(problem, Sharing(with_tensors(problem, misread)))


@_large("arenas-in-one-word", PLAN, "SOM-38", "in-bounds")
def arenas_in_one_word(problem: Problem) -> Plan:
    """Marks the arenas that are in use in one 64-bit word, and gives the others a footprint of 0."""
    plan = planner.plan(problem)
    return replace(plan, footprints=tuple(height * (at < WORD) for at, height in enumerate(plan.footprints, start=1)))


@_large("loop-stack-of-64", PLAN, "SOM-40", "no-live-overlap")
def loop_stack_of_64(problem: Problem) -> Plan:
    """Keeps the open loops in a ring of 64, so that a deeper one pushes out the outermost."""
    lost: set[Span] = set()
    for node in {loop.first for loop in problem.loops} if len(problem.loops) > WORD else ():
        around = sorted((loop for loop in problem.loops if loop.holds(node)), key=lambda loop: loop.last - loop.first)
        lost.update(around[WORD:])
    return planner.plan(replace(problem, loops=tuple(loop for loop in problem.loops if loop not in lost)))


@_large("arm-number-is-six-bits", PLAN, "SOM-39", "no-live-overlap")
def arm_number_is_six_bits(problem: Problem) -> Plan:
    """Past the first 64 arms the numbers run out, and each node is taken for an arm of its own."""

    def misread(branch: Branch) -> Branch:
        nodes = (node for arm in branch.arms[WORD:] for node in range(arm.first, arm.last + 1))
        return Branch((*branch.arms[:WORD], *(Span(node, node) for node in nodes)))

    return planner.plan(replace(problem, branches=tuple(map(misread, problem.branches))))


@_large("alignment-is-uint32", PLAN, "SOM-21", "aligned")
def alignment_is_uint32(problem: Problem) -> Plan:
    """Alignments are cut to 32 bits, and 0 means none."""
    return planner.plan(with_tensors(problem, lambda tensor: replace(tensor, alignment=tensor.alignment % 2**32 or 1)))


@_large("gap-is-uint32", PLAN, "SOM-9", "in-bounds")
def gap_is_uint32(problem: Problem) -> Plan:
    """Guard gaps are cut to 32 bits."""
    return planner.plan(replace(problem, lists=tuple(replace(each, gap=each.gap % 2**32) for each in problem.lists)))


@fault(
    "somas-stream-id-in-four-bits",
    PLAN,
    rules=("SOM-2", "SOM-18"),
    caught_by=("somas.no-live-overlap",),
    blind=True,
    needs_size=True,
    support=PLAIN_PROBLEMS,
)
def stream_id_in_four_bits(problem: Problem) -> Plan:
    """Stream ids are compared by their low four bits, so streams 0 and 16 are taken to run in id order."""
    last: dict[int, int] = {}
    events = list(problem.events)
    for id, node in enumerate(problem.nodes):
        before = last.get(node.stream % 16, id)
        if problem.nodes[before].stream != node.stream:
            events.append(Event(before, id))
        last[node.stream % 16] = id
    return PLAN.reference(replace(problem, events=tuple(events)))


@fault(
    "somas-sixteen-consumers",
    MAY_SHARE,
    rules=("SOM-15",),
    caught_by=("somas.may-share-is-safe",),
    blind=True,
    needs_size=True,
)
def sixteen_consumers(problem: Problem) -> MayShare:
    """A tensor records 16 consumers. Later ones wait for its producer, but do not keep it alive."""
    events = (Event(tensor.producer, consumer) for tensor in problem.tensors for consumer in tensor.consumers[16:])
    tensors = tuple(replace(tensor, consumers=tensor.consumers[:16]) for tensor in problem.tensors)
    return MAY_SHARE.reference(replace(problem, tensors=tensors, events=(*problem.events, *events)))


@fault(
    "somas-lists-cut-at-thirty-two",
    PLAN,
    rules=("SOM-20",),
    caught_by=("somas.lists-contiguous",),
    blind=True,
    needs_size=True,
    support=PLAIN_PROBLEMS,
)
def lists_cut_at_thirty_two(problem: Problem) -> Plan:
    """A block holds 32 members. A longer contiguous list becomes several blocks, which are placed apart."""
    lists = (
        replace(each, tensors=each.tensors[start : start + 32])
        for each in problem.lists
        for start in range(0, len(each.tensors), 32)
    )
    return PLAN.reference(replace(problem, lists=tuple(lists)))


@fault(
    "somas-class-of-twelve-lifetimes",
    PLAN,
    rules=("SOM-8", "SOM-18"),
    caught_by=("somas.no-live-overlap",),
    blind=True,
    needs_size=True,
    support=PLAIN_PROBLEMS,
)
def class_of_twelve_lifetimes(problem: Problem) -> Plan:
    """A class records the lifetimes of 12 members. Later ones get its offset, but do not keep it reserved."""
    tensors = list(problem.tensors)
    for members in class_members(problem):
        first = tensors[members[0]]
        for id in members[12:]:
            tensors[id] = replace(tensors[id], producer=first.producer, consumers=first.consumers, lifelong="none")
    moved = (old for old, new in zip(problem.tensors, tensors, strict=True) if old is not new)
    events = (Event(tensor.producer, consumer) for tensor in moved for consumer in tensor.consumers)
    return PLAN.reference(replace(problem, tensors=tuple(tensors), events=(*problem.events, *events)))


@fault(
    "somas-eight-waits-for-a-node",
    ANCESTORS,
    rules=("SOM-4", "SOM-12"),
    caught_by=("somas.ancestors-complete",),
    blind=True,
    needs_size=True,
)
def eight_waits_for_a_node(problem: Problem) -> Ancestors:
    """A node has room for 8 events to wait for. Further ones are dropped."""
    waits: Counter[int] = Counter()
    events = []
    for event in problem.events:
        waits[event.recv] += 1
        if waits[event.recv] <= 8:
            events.append(event)
    return ANCESTORS.reference(replace(problem, events=tuple(events)))


@fault(
    "somas-alignment-shift-in-four-bits",
    PLAN,
    rules=("SOM-21",),
    caught_by=("somas.aligned",),
    blind=True,
    needs_size=True,
    support=PLAIN_PROBLEMS,
)
def alignment_shift_in_four_bits(problem: Problem) -> Plan:
    """An alignment that is a power of two is kept as a shift that saturates at 15, so none exceeds 32 KiB."""
    tensors = (
        replace(each, alignment=min(each.alignment, 2**15)) if each.alignment.bit_count() == 1 else each
        for each in problem.tensors
    )
    return PLAN.reference(replace(problem, tensors=tuple(tensors)))
