"""The laws of a plan that need no notion of time (SOM-17, SOM-19 to SOM-21, SOM-33, SOM-34)."""

from itertools import pairwise

from ...oracle.operation import Error
from ...oracle.somas.blocks import size_without_reuse
from ...oracle.somas.model import DOES_NOT_FIT, Plan, Problem
from ...strategies.somas.families import PROBLEMS, SMALL_PROBLEMS
from ..property import SKIP, Judgement, Skip, Violation, register
from .reading import placed, planned_classes, range_text

_PLANS = PROBLEMS, SMALL_PROBLEMS


@register("somas.complete", *_PLANS, rules=("SOM-17", "SOM-7"))
def complete(problem: Problem, outcome: list[Plan]) -> Judgement:
    """There is an entry for each tensor, and an offset for each planned one."""
    (plan,) = outcome
    if placed(problem, plan) is not None:
        return None
    if len(plan.offsets) != len(problem.tensors):
        required = f"{len(problem.tensors)} entries in `offsets`, one for each tensor, unplanned ones included"
        return Violation("wrong-count", required, f"{len(plan.offsets)} entries", rule="SOM-17")
    id = next(id for id in planned_classes(problem) if plan.offsets[id] is None)
    required = f"an offset for {problem.tensor_name(id)}, whose size is {problem.tensors[id].size}"
    return Violation("no-offset", required, "null", rule="SOM-17", marks={"tensors": (id,)})


@register("somas.in-bounds", *_PLANS, rules=("SOM-17", "SOM-9"))
def in_bounds(problem: Problem, outcome: list[Plan]) -> Judgement:
    """Every planned tensor, with its guard gaps, lies between 0 and the footprint."""
    (plan,) = outcome
    places = placed(problem, plan)
    if places is None:
        return SKIP
    for place in places.values():
        if place.low < 0 or place.high > plan.footprint:
            return Violation(
                kind="below-zero" if place.low < 0 else "beyond-footprint",
                rule="SOM-17",
                required=f"every range lies in the arena, [0, {plan.footprint})",
                seen=range_text(problem, place),
                marks={"tensors": (place.tensor,)},
            )
    if plan.footprint < 0:
        return Violation("below-zero", "a footprint of 0 or more", f"the footprint {plan.footprint}", rule="SOM-17")
    return None


@register("somas.aliases-coincide", *_PLANS, rules=("SOM-19", "SOM-8"), needs=("unions",))
def aliases_coincide(problem: Problem, outcome: list[Plan]) -> Judgement:
    """All the tensors of a union have the same offset."""
    places = placed(problem, outcome[0]) or {}
    pairs = [(union[0], member) for union in problem.unions if union[0] in places for member in union[1:]]
    for one, other in pairs:
        if places[one].offset != places[other].offset:
            first, second = problem.tensor_name(one), problem.tensor_name(other)
            return Violation(
                kind="apart",
                rule="SOM-19",
                required=f"{first} and {second} are one buffer, so they have one offset",
                seen=f"{first} is at {places[one].offset} and {second} at {places[other].offset}",
                marks={"tensors": (one, other)},
            )
    return None if pairs else SKIP


@register("somas.lists-contiguous", *_PLANS, rules=("SOM-20", "SOM-9"), needs=("lists",))
def lists_contiguous(problem: Problem, outcome: list[Plan]) -> Judgement:
    """Each member of a list starts where the one before it ends."""
    places = placed(problem, outcome[0]) or {}
    pairs = [pair for each in problem.lists if each.tensors[0] in places for pair in pairwise(each.tensors)]
    for one, other in pairs:
        end = places[one].offset + problem.tensors[one].size
        if places[other].offset != end:
            first, second = problem.tensor_name(one), problem.tensor_name(other)
            return Violation(
                kind="not-adjacent",
                rule="SOM-20",
                required=f"{second} follows {first} [{places[one].offset}, {end}) in a list, so it is at {end}",
                seen=f"{second} is at {places[other].offset}",
                marks={"tensors": (one, other)},
            )
    return None if pairs else SKIP


@register("somas.aligned", *_PLANS, rules=("SOM-21",), needs=("alignment",))
def aligned(problem: Problem, outcome: list[Plan]) -> Judgement:
    """Each offset is a multiple of its tensor's alignment."""
    places = placed(problem, outcome[0]) or {}
    bound = [place for id, place in places.items() if problem.tensors[id].alignment > 1]
    for place in bound:
        name, alignment = problem.tensor_name(place.tensor), problem.tensors[place.tensor].alignment
        if place.offset % alignment:
            required, seen = f"{name} is at a multiple of {alignment}", f"it is at {place.offset}"
            return Violation("misaligned", required, seen, rule="SOM-21", marks={"tensors": (place.tensor,)})
    return None if bound else SKIP


@register("somas.pins-kept", *_PLANS, rules=("SOM-33",), needs=("pins",))
def pins_kept(problem: Problem, outcome: list[Plan]) -> Judgement:
    """A tensor to which the problem gives an offset keeps it."""
    places = placed(problem, outcome[0]) or {}
    pinned = [place for id, place in places.items() if problem.tensors[id].pin is not None]
    for place in pinned:
        name, pin = problem.tensor_name(place.tensor), problem.tensors[place.tensor].pin
        if place.offset != pin:
            required, seen = f"{name} stays at its pin, {pin}", f"it is at {place.offset}"
            return Violation("moved", required, seen, rule="SOM-33", marks={"tensors": (place.tensor,)})
    return None if pinned else SKIP


@register("somas.within-capacity", *_PLANS, rules=("SOM-34",), needs=("capacity",))
def within_capacity(problem: Problem, outcome: list[Plan]) -> Judgement:
    """The footprint is at most the problem's capacity."""
    (plan,) = outcome
    if problem.capacity is None:
        return SKIP
    if plan.footprint > problem.capacity:
        required = f"a footprint of at most the capacity, {problem.capacity}, or the error {DOES_NOT_FIT}"
        return Violation("over-capacity", required, f"the footprint {plan.footprint}", rule="SOM-34")
    return None


@register("somas.plans-what-fits", *_PLANS, rules=("SOM-34",), sees_errors=True)
def plans_what_fits(problem: Problem, outcome: list[Plan | Error]) -> Judgement:
    """The answer "does not fit" is given only where the tensors would not fit without reuse."""
    (reply,) = outcome
    if not isinstance(reply, Error):
        return None
    if reply.kind != DOES_NOT_FIT:
        return Skip(declined=reply.kind)
    needed = size_without_reuse(problem)
    if problem.capacity is None:
        required = "a plan, since the problem has no capacity"
    elif needed <= problem.capacity:
        required = f"a plan, since the capacity is {problem.capacity}, and {needed} would do with no reuse at all"
    else:
        return Skip(declined=DOES_NOT_FIT)
    return Violation("declined", required, f"the error {DOES_NOT_FIT}", rule="SOM-34")
