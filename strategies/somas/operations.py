"""The operations of `somas`, with the features and limits that an adapter may declare. Each takes a `Problem`."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from ...oracle.somas import order, planner
from ...oracle.somas.aliases import classes
from ...oracle.somas.model import DOES_NOT_FIT, Ancestors, MayShare, Node, Plan, Problem, StreamSummary, Tensor
from ..operation import AnyOperation, Operation, Result
from .dimensions import OF_ORDERS, OF_PLANS, measure

HUGE = 1 << 30
"""Sizes that add up to less than this leave a 32-bit planner room for padding."""
LARGEST = (1 << 53) - 1

ORDER_FEATURES = {
    "streams": "Nodes on streams other than 0 (SOM-2). Without it there is one time line.",
    "groups": "Stream groups (SOM-3).",
    "events": "Events (SOM-4).",
    "zero-sizes": "Tensors of size 0, which get no offset but still order their users (SOM-7).",
}
LIFETIME_FEATURES = ORDER_FEATURES | {"lifelong": "Tensors live from the graph's start or until its end (SOM-6)."}
PLAN_FEATURES = LIFETIME_FEATURES | {
    "unions": "Tensors that are one buffer (SOM-8).",
    "lists": "Contiguous lists (SOM-9).",
    "gaps": "Guard gaps around a list (SOM-9).",
    "paired-lists": "Two lists whose members are aliases, one for one (SOM-11).",
    "list-aliases": "A member of a list with an alias that is in no list (SOM-11).",
    "alignment": "Alignments above 1 (SOM-21).",
    "odd-alignment": "An alignment that is not a power of two.",
    "mixed-alignment": "Tensors of one problem with different alignments.",
    "odd-sizes": "A size or a gap that is not a multiple of the tensor's alignment.",
    "huge-sizes": "Sizes that add up to 2^30 or more, or an alignment, gap or pin of 2^31 or more.",
    "pins": "Tensors whose offset is given (SOM-33).",
    "capacity": "A limit on the footprint (SOM-34).",
    "holes": "Tensors that give up bytes for a stretch (SOM-35).",
    "overwrites": "Outputs that may be put on an input of their node (SOM-36).",
    "views": "Tensors that are a part of another, at an offset (SOM-37).",
    "arenas": "Several arenas, each with its own footprint (SOM-38).",
    "branches": "Ranges of nodes of which only one runs (SOM-39).",
    "loops": "Ranges of nodes that run again and again (SOM-40).",
    "explicit-waits": "Reads from another stream that the plan's own events must order (SOM-41).",
}

PLAN_LIMITS = {
    "min_alignment": "The smallest alignment. Above 1, it needs the feature `alignment`.",
    "min_capacity": "The smallest capacity. For a fixed arena, give both this and `max_capacity`.",
    "max_capacity": "The largest capacity. With it, every problem has one, so it needs the feature `capacity`.",
}


def features_used(problem: Problem) -> Iterator[str]:
    tensors, lists = problem.tensors, problem.lists
    alignments = {tensor.alignment for tensor in tensors}
    used = {
        "streams": any(node.stream for node in problem.nodes),
        "groups": problem.groups,
        "events": problem.events,
        "zero-sizes": any(tensor.size == 0 for tensor in tensors),
        "lifelong": any(tensor.lifelong != "none" for tensor in tensors),
        "unions": problem.unions,
        "lists": lists,
        "gaps": any(each.gap for each in lists),
        "alignment": alignments - {1},
        "odd-alignment": any(alignment.bit_count() > 1 for alignment in alignments),
        "mixed-alignment": len(alignments) > 1,
        "odd-sizes": any(tensor.size % tensor.alignment for tensor in tensors)
        or any(each.gap % tensors[each.tensors[0]].alignment for each in lists),
        "huge-sizes": sum(tensor.size for tensor in tensors) >= HUGE
        or max((*alignments, *(each.gap for each in lists), *(each.pin or 0 for each in tensors), 0)) >= 2 * HUGE,
        "pins": any(tensor.pin is not None for tensor in tensors),
        "capacity": any(capacity is not None for capacity in problem.capacities),
        "holes": any(tensor.holes for tensor in tensors),
        "overwrites": problem.overwrites,
        "views": problem.views,
        "arenas": problem.arenas,
        "branches": problem.branches,
        "loops": problem.loops,
        "explicit-waits": problem.explicit_waits,
    }
    if (problem.unions or problem.views) and lists:
        leaders = classes(problem)
        members, listed = Counter(leaders), Counter(leaders[id] for each in lists for id in each.tensors)
        used["paired-lists"] = any(count > 1 for count in listed.values())
        used["list-aliases"] = any(count < members[leader] for leader, count in listed.items())
    return (feature for feature, present in used.items() if present)


def _plan_measure(problem: Problem) -> dict[str, int]:
    capacities = [LARGEST if capacity is None else capacity for capacity in problem.capacities]
    reached = measure(OF_PLANS, problem) | {"min_capacity": min(capacities), "max_capacity": max(capacities)}
    if problem.tensors:
        reached["min_alignment"] = min(tensor.alignment for tensor in problem.tensors)
    return reached


_EXAMPLE = Problem(nodes=(Node(), Node(), Node()), tensors=(Tensor(512, 0, (1,)), Tensor(512, 1, (2,)), Tensor(512, 2)))

PLAN = Operation(
    name="plan",
    component="somas",
    summary="Give each tensor an offset in one arena.",
    request_type=Problem,
    result_type=Plan,
    reference=planner.plan,
    example=_EXAMPLE,
    features=PLAN_FEATURES,
    needs=features_used,
    dimensions=OF_PLANS,
    other_limits=PLAN_LIMITS,
    measure=_plan_measure,
    errors={DOES_NOT_FIT: "The planner found no plan within the problem's capacity (SOM-34)."},
)


def _order_operation(
    name: str, summary: str, result_type: type[Result], reference: Callable[[Problem], Result], features: dict[str, str]
) -> Operation[Problem, Result]:
    """An operation that asks about the order of nodes. It places nothing, so only the graph's limits apply."""
    return Operation(
        name=name,
        component="somas",
        summary=summary,
        request_type=Problem,
        result_type=result_type,
        reference=reference,
        example=_EXAMPLE,
        features=features,
        needs=features_used,
        dimensions=OF_ORDERS,
        measure=partial(measure, OF_ORDERS),
    )


ANCESTORS = _order_operation(
    "ancestors", "List the nodes that each node waits for.", Ancestors, order.ancestors, ORDER_FEATURES
)
STREAM_SUMMARY = _order_operation(
    "stream_summary",
    "Give each node's latest ancestor on each stream.",
    StreamSummary,
    order.stream_summary,
    ORDER_FEATURES,
)
MAY_SHARE = _order_operation(
    "may_share", "List the pairs of tensors that may share bytes.", MayShare, order.may_share, LIFETIME_FEATURES
)

OPERATIONS: tuple[AnyOperation, ...] = (PLAN, ANCESTORS, STREAM_SUMMARY, MAY_SHARE)
