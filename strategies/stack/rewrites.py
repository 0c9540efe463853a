"""The workarounds of a sequence for a stack actor. Each takes one thing out of it."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial, reduce
from itertools import count

from msgspec.structs import replace

from ...oracle.stack.model import (
    BranchMessage,
    Partial,
    PartialMessage,
    SlotArrow,
    StackRequest,
    WeightUpdate,
    tensors,
)
from ..family import Rewrite
from .inputs import PARTIAL_PARTS, Part, parts_of
from .nesting import step_ids
from .numbers import ID_KINDS, numbers_of, renamed
from .prediction import predict
from .shrink import edits
from .shrink.edits import configured, mapped, where, without
from .validate import carried

_FEW = 8
_SMALL_ID = 255


def _partials(change: Callable[[PartialMessage], PartialMessage], request: StackRequest) -> StackRequest:
    return mapped(request, lambda item: change(item) if isinstance(item, PartialMessage) else item)


def _flat(message: PartialMessage) -> PartialMessage:
    return replace(message, partial=Partial(message.partial.function, tuple(tensors(message.partial))))


def _short(message: PartialMessage) -> PartialMessage:
    return replace(message, partial=Partial(message.partial.function, message.partial.arguments[:_FEW]))


def _with_small_ids(request: StackRequest) -> StackRequest:
    for kind in ID_KINDS:
        if max(numbers_of(request).ids[kind], default=0) > _SMALL_ID:
            request = renamed(request, kind, defaultdict[int, int](count(1).__next__).__getitem__)
    return request


def _with_distinct_tensors(request: StackRequest) -> StackRequest:
    used, fresh = list(carried(request)), count(1)
    return request if len(set(used)) == len(used) else renamed(request, "tensor_id", lambda _: next(fresh))


def _with_distinct_branch_ids(request: StackRequest) -> StackRequest:
    ids, fresh = [message.id for message in request.messages if isinstance(message, BranchMessage)], count(1)
    return request if len(set(ids) - {0}) == len(ids) else renamed(request, "branch_id", lambda _: next(fresh))


def _with_single_arrows(request: StackRequest) -> StackRequest:
    def firsts(arrows: tuple[SlotArrow, ...]) -> tuple[SlotArrow, ...]:
        return tuple(reversed({arrow.from_slot: arrow for arrow in reversed(arrows)}.values()))

    config = request.config
    return configured(
        request,
        data_arrows=firsts(config.data_arrows),
        partial_arrows=firsts(config.partial_arrows),
        branch_arrows=config.branch_arrows[:1],
        control_arrows=config.control_arrows[:1],
    )


def _without_part(part: Part, request: StackRequest, kept: int = 0) -> StackRequest:
    slots = [slot for slot, other in enumerate(parts_of(request.config)) if other == part][kept:]
    return edits.without_slots(request, slots) if slots else request


def _without_groups(request: StackRequest, kept: int = 0) -> StackRequest:
    return edits.without_groups(request, range(kept, len(request.config.control_groups)))


def _with_direct_controls(most: int, request: StackRequest) -> StackRequest:
    return edits.with_direct_controls(request, most) if request.config.direct_controls > most else request


def _with_inputs(most: int, request: StackRequest) -> StackRequest:
    for part in dict.fromkeys(parts_of(request.config)):
        request = _without_part(part, request, most)
    return _with_direct_controls(most, _without_groups(request, most))


def _without_partials(request: StackRequest) -> StackRequest:
    slots = [slot for slot, part in enumerate(parts_of(request.config)) if part in PARTIAL_PARTS]
    fresh = max(numbers_of(request).ids["tensor_id"], default=0) + 1
    return reduce(lambda edited, slot: edits.as_data(edited, slot, fresh), slots, request)


def _with_branch_ids(request: StackRequest) -> StackRequest:
    """Each firing gets an id of its own, just before its first message."""
    if request.config.branch_ids:
        return request
    request = where(request, lambda item: not isinstance(item, BranchMessage))
    firsts = {min(due.taken, default=due.position): due.step for due in predict(request).due.values()}
    messages = [
        item
        for position, message in enumerate(request.messages)
        for item in ((BranchMessage(position + 1, firsts[position]), message) if position in firsts else (message,))
    ]
    return StackRequest(replace(request.config, branch_ids=True), tuple(messages))


def _without_branch_ids(request: StackRequest) -> StackRequest:
    return configured(where(request, lambda item: not isinstance(item, BranchMessage)), branch_ids=False)


def _with_steps(most: int, request: StackRequest) -> StackRequest:
    return edits.without_steps(request, set(step_ids(request)[most:]))


def _steps_in_turn(request: StackRequest) -> StackRequest:
    steps = {step: rank for rank, step in enumerate(step_ids(request))}
    if len(steps) < 2:
        return request
    ordered = sorted(request.messages, key=lambda item: 0 if isinstance(item, WeightUpdate) else steps[item.step])
    return StackRequest(request.config, tuple(ordered))


def _with_depth(most: int, request: StackRequest) -> StackRequest:
    """Without the firings that lie deeper, and then without the messages that would still make a stack deeper."""
    request = without(request, {at for due in predict(request).due.values() if due.depth > most for at in due.taken})
    return StackRequest(request.config, request.messages[: [*predict(request).deepenings[most:], None][0]])


def _without_leftovers(request: StackRequest) -> StackRequest:
    taken = {position for due in predict(request).due.values() for position in due.taken}
    stepped = {position for position, item in enumerate(request.messages) if not isinstance(item, WeightUpdate)}
    return without(request, stepped - taken)


def _unnested(request: StackRequest) -> StackRequest:
    due = predict(request).due
    positions = (
        position
        for last, item in enumerate(request.messages)
        for position in (sorted(due[last].taken) if last in due else [last] * isinstance(item, WeightUpdate))
    )
    return StackRequest(request.config, tuple(request.messages[position] for position in positions))


def _up_to_first_firing(request: StackRequest) -> StackRequest:
    return StackRequest(
        request.config, request.messages[: min(predict(request).due, default=len(request.messages)) + 1]
    )


def _up_to_flaw(request: StackRequest) -> StackRequest:
    flaw = predict(request).flaw
    return StackRequest(request.config, request.messages[: flaw.position]) if flaw else request


ACTOR_REWRITES = (
    Rewrite("small-ids", f"no id is above {_SMALL_ID}", _with_small_ids),
    Rewrite("few-inputs", f"there are at most {_FEW} inputs of each kind", partial(_with_inputs, _FEW)),
    Rewrite("single-arrows", "no output has a second arrow", _with_single_arrows),
    Rewrite("no-weights", "there are no weights", partial(_without_part, "weight")),
    Rewrite("no-local-tensors", "there are no local tensors", partial(_without_part, "local tensor")),
)
"""Those that suit a configuration which Init may refuse."""

REWRITES = (
    Rewrite("partials-kept", "no sender clears its partial", partial(_partials, partial(replace, then_cleared=False))),
    Rewrite("flat-partials", "no partial holds another", partial(_partials, _flat)),
    Rewrite("short-partials", f"no partial has over {_FEW} arguments", partial(_partials, _short)),
    Rewrite("distinct-tensors", "no tensor is sent twice", _with_distinct_tensors),
    Rewrite("distinct-branch-ids", "the branch ids all differ, and none is 0", _with_distinct_branch_ids),
    Rewrite(
        "fixed-weights", "no weight is replaced", partial(where, keep=lambda one: not isinstance(one, WeightUpdate))
    ),
    *ACTOR_REWRITES,
    Rewrite("few-steps", f"there are at most {_FEW} steps", partial(_with_steps, _FEW)),
    Rewrite("shallow", f"no stack is deeper than {_FEW}", partial(_with_depth, _FEW)),
    Rewrite("ids-on", "branch ids are enabled", _with_branch_ids),
    Rewrite("no-control-groups", "there are no stacked controls", _without_groups),
    Rewrite("no-direct-controls", "there are no direct controls", partial(_with_direct_controls, 0)),
    Rewrite("no-partials", "each partial is a tensor", _without_partials),
    Rewrite("steps-in-turn", "each step ends before the next begins", _steps_in_turn),
    Rewrite("one-step", "there is one step", partial(_with_steps, 1)),
    Rewrite("depth-two", "no stack is deeper than 2", partial(_with_depth, 2)),
    Rewrite("single-inputs", "there is at most one input of each kind", partial(_with_inputs, 1)),
    Rewrite("fully-linked", "each slot has one arrow, in the order of the slots", edits.fully_linked),
    Rewrite("no-flaw", "it ends before the malformed message", _up_to_flaw),
    Rewrite("no-leftovers", "each message is taken by a firing", _without_leftovers),
    Rewrite("no-nesting", "each firing's messages arrive together", _unnested),
    Rewrite("one-firing", "it ends at the first firing", _up_to_first_firing),
    Rewrite("no-stacked-data", "there is no stacked data", partial(_without_part, "stacked data")),
    Rewrite("no-direct-data", "there is no direct data", partial(_without_part, "direct data")),
    Rewrite("ids-off", "branch ids are disabled", _without_branch_ids),
    Rewrite("no-branch-arrows", "no branch id is sent on", partial(configured, branch_arrows=())),
    Rewrite("no-value-arrows", "no value is sent on", partial(configured, data_arrows=(), partial_arrows=())),
)
