"""The strategies of configurations that Init must refuse, and of sequences with one flaw."""

from collections.abc import Callable

from msgspec.structs import replace

from ....oracle.stack.model import (
    ControlMessage,
    DataMessage,
    Message,
    Partial,
    PartialMessage,
    SlotArrow,
    StackConfig,
    StackRequest,
    WeightUpdate,
)
from ...choices import Choices, composite
from ...operation import Support
from ...reduce import replaced
from ..dimensions import DEPTH, MESSAGES, SLOTS
from ..inputs import DIRECT_PARTS, Part, parts_of
from ..nesting import step_ids
from ..prediction import predict
from ..shrink.edits import visible, without_slots
from .actors import configurations
from .amounts import CARRIED_TENSORS, DIRECT_SENDERS, allowed, rather_last, with_magnitudes
from .sequences import build_request

SPARE_RECEIVER = 9
STRAY_TENSOR = CARRIED_TENSORS[0]


@composite
def doubtful_configurations(pick: Choices, support: Support) -> StackRequest:
    """A sound configuration, or one that breaks one clause of STK-3, mostly by the least amount."""
    needs: dict[Part, str] = {"weight": "weights", "local tensor": "local-tensors"}
    counted = pick.some([part for part, feature in needs.items() if support.has(feature)], 0.4)
    config = configurations.build(pick, support, counted)  # The clause on the stacked count is about these.
    pinned = len(config.weights) + len(config.local_tensors)
    way = pick.weighted({"sound": 2, "arrow": 2, "untyped": 2 * bool(config.slots), "count": 4 * bool(pinned)})
    if way == "arrow":
        arrows = list(config.data_arrows)
        arrow = SlotArrow(_slot_beyond(pick, config), SPARE_RECEIVER, 0)
        arrows.insert(rather_last(pick, range(len(arrows) + 1)), arrow)
        config = replace(config, data_arrows=tuple(arrows))
    elif way == "untyped":
        slot = rather_last(pick, range(len(config.slots)))
        config = replace(config, slots=replaced(config.slots, slot, "untyped"))
    elif way == "count":
        config = replace(config, stacked_data=pick.among((pinned - 1, pinned - 1, 0)))
    return with_magnitudes(pick, support, StackRequest(config))


def _slot_beyond(pick: Choices, config: StackConfig) -> int:
    """Mostly the first slot that does not exist."""
    return len(config.slots) + (pick.size(1, SLOTS.most) if pick.chance(0.4) else 0)


@composite
def malformed_requests(pick: Choices, support: Support) -> StackRequest:
    """A sound sequence with one thing spoilt. It ends where the step must have failed."""
    request = pick.among(SPOILERS)(pick, support)
    prediction = predict(request)
    ends = [allowed(support, MESSAGES, min(len(request.messages), MESSAGES.most))]
    ends += prediction.deepenings[allowed(support, DEPTH, len(prediction.deepenings)) :]
    if prediction.flaw and prediction.flaw.kind != "misdirected":
        ends.append(prediction.flaw.position + 1)
    return with_magnitudes(pick, support, StackRequest(request.config, request.messages[: min(ends)]))


def _unspoilt(pick: Choices, support: Support, required: tuple[Part, ...] = ()) -> StackRequest:
    return build_request(pick, support, disorder=0.2, required=required)


def _negative_count(pick: Choices, support: Support) -> StackRequest:
    config = configurations.build(pick, support)
    functions, excess = config.slots.count("function"), pick.among((1, 1, 2))
    if support.has("partials") and pick.chance(0.5):
        return StackRequest(replace(config, stacked_partials=functions + excess))
    return StackRequest(replace(config, stacked_data=len(config.slots) - functions + excess))


def _duplicate_slot(pick: Choices, support: Support) -> StackRequest:
    part = _direct_part(pick, support)
    request = _unspoilt(pick, support, required=(part, part))
    slots = _slots(request, part)
    return _altered(pick, request, slots, lambda message: replace(message, slot=slots[slots.index(message.slot) - 1]))


def _no_such_slot(pick: Choices, support: Support) -> StackRequest:
    part = _direct_part(pick, support)
    request = _unspoilt(pick, support, required=(part,))
    slot = _slot_beyond(pick, request.config)
    return _altered(pick, request, _slots(request, part), lambda message: replace(message, slot=slot))


def _null_tensor(pick: Choices, support: Support) -> StackRequest:
    part: Part = pick.among(("direct data", "stacked data"))
    request = _unspoilt(pick, support, required=(part,))
    return _altered(pick, request, _slots(request, part), lambda message: DataMessage(message.slot, None, message.step))


def _unexpected_kind(pick: Choices, support: Support) -> StackRequest:
    """The actor has no direct input of one kind, yet one arrives."""
    kinds = ["data", *(feature for feature in ("partials", "controls") if support.has(feature))]
    kind = pick.among(kinds)
    narrowed = replace(support, features=tuple(feature for feature in support.features if feature != kind))
    if kind == "data":  # A data message can be direct only if there is a direct slot, or if its slot is too high.
        request = _unspoilt(pick, support, required=("direct partial",) if support.has("partials") else ())
        request = without_slots(request, _slots(request, "direct data"))
    else:
        request = _unspoilt(pick, narrowed, required=("direct data",))
    slot = min(request.config.stacked_data + request.config.stacked_partials, len(request.config.slots))
    if kind == "controls":
        return _inserted(pick, request, ControlMessage(DIRECT_SENDERS[0]))
    stray = DataMessage(slot, STRAY_TENSOR) if kind == "data" else PartialMessage(slot, Partial(1, (STRAY_TENSOR,)))
    return _inserted(pick, request, stray)


def _missing_weight(pick: Choices, support: Support) -> StackRequest:
    request = _unspoilt(pick, support, required=("weight",) if support.has("weights") else ())
    weights = request.config.weights
    if not weights:
        return _null_tensor(pick, support)
    missing = rather_last(pick, range(len(weights)))
    config = replace(request.config, weights=replaced(weights, missing, replace(weights[missing], tensor=None)))
    slot = weights[missing].slot
    kept = (item for item in request.messages if not (isinstance(item, WeightUpdate) and item.slot == slot))
    return StackRequest(config, tuple(kept))


def _unfilled_slot(pick: Choices, support: Support) -> StackRequest:
    if not support.has("partials"):
        return _no_such_slot(pick, support)
    request = _unspoilt(pick, support)
    config = request.config
    arrow = SlotArrow(pick.below(len(config.slots) + 1), SPARE_RECEIVER, 0)
    if config.slots[arrow.from_slot : arrow.from_slot + 1] == ("function",):
        return StackRequest(replace(config, data_arrows=(*config.data_arrows, arrow)), request.messages)
    return StackRequest(replace(config, partial_arrows=(*config.partial_arrows, arrow)), request.messages)


def _misdirected(pick: Choices, support: Support) -> StackRequest:
    """ACT-Q5. Any answer will do, but there must be one."""
    request = _unspoilt(pick, support, required=("stacked data",))
    slots = _slots(request, "stacked partial") + _slots(request, "weight") + _slots(request, "local tensor")
    if slots:
        return _inserted(pick, request, DataMessage(pick.among(slots), STRAY_TENSOR))
    return _inserted(pick, request, PartialMessage(0, Partial(1))) if support.has("partials") else request


SPOILERS = (
    _negative_count,
    _duplicate_slot,
    _duplicate_slot,
    _unexpected_kind,
    _unexpected_kind,
    _null_tensor,
    _no_such_slot,
    _missing_weight,
    _unfilled_slot,
    _misdirected,
)


def _direct_part(pick: Choices, support: Support) -> Part:
    return DIRECT_PARTS[support.has("partials") and pick.chance(0.4)]


def _slots(request: StackRequest, part: Part) -> list[int]:
    return [slot for slot, other in enumerate(parts_of(request.config)) if other == part]


def _altered(
    pick: Choices, request: StackRequest, slots: list[int], alter: Callable[[DataMessage | PartialMessage], Message]
) -> StackRequest:
    """The request with one message for one of these slots altered."""
    targets = [
        (position, message)
        for position, message in enumerate(request.messages)
        if isinstance(message, DataMessage | PartialMessage) and message.slot in slots
    ]
    if not targets:
        return request
    position, message = rather_last(pick, targets)
    config = _without_arrows_from(request.config, message.slot) if pick.chance(0.5) else request.config
    return StackRequest(config, replaced(request.messages, position, alter(message)))


def _without_arrows_from(config: StackConfig, slot: int) -> StackConfig:
    """An arrow from a slot that has lost its message fails the step too, and so can hide a check that is missing."""
    data, partials = (
        tuple(arrow for arrow in arrows if arrow.from_slot != slot)
        for arrows in (config.data_arrows, config.partial_arrows)
    )
    seen = data or partials or config.branch_arrows or config.control_arrows
    return replace(config, data_arrows=data, partial_arrows=partials) if seen else config


def _inserted(pick: Choices, request: StackRequest, message: Message) -> StackRequest:
    step = next(iter(step_ids(request)), 0)
    messages = list(request.messages)
    messages.insert(pick.below(len(messages) or 1), replace(message, step=step))
    return visible(StackRequest(request.config, tuple(messages)))
