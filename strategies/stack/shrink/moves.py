"""The size of a request, and its smaller variants."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import count, product

from msgspec.structs import replace

from ....oracle.stack.model import (
    BranchMessage,
    ControlMessage,
    DataMessage,
    Partial,
    PartialMessage,
    SlotArrow,
    StackRequest,
    WeightUpdate,
)
from ...family import Size
from ...plainer import Plainer, cuts, fewer, some
from ...reduce import lower, replaced
from ..inputs import CONTROLS, IDS, PARTIAL_PARTS, PINNED_PARTS, Channel, inputs_of, parts_of
from ..nesting import step_ids, steps_of
from ..numbers import numbers_of
from ..prediction import predict
from ..validate import carried
from . import edits
from .edits import Item, configured, mapped, visible, where, without
from .values import plainer_values

SMALL = 12
"""Up to this many messages, changes are also tried two at a time."""
RESEQUENCED = 100
"""All the sequences of one length are tried on an actor if they are no more than this many."""

_ARROWS = ("branch_arrows", "data_arrows", "control_arrows", "partial_arrows")
_PLAINER = Plainer((*_ARROWS, "slots", "weights", "local_tensors"), ("stacked_data", "stacked_partials", "from_slot"))


def size(request: StackRequest) -> Size:
    config = request.config
    partials = [message for message in request.messages if isinstance(message, PartialMessage)]
    numbers = numbers_of(request).all
    used = list(carried(request))
    ids = [message.id for message in request.messages if isinstance(message, BranchMessage)]
    return (
        len(request.messages),
        len(config.slots) + len(config.control_groups) + config.direct_controls,
        config.slots.count("function") + len(config.control_groups) + config.direct_controls,
        len(config.weights) + len(config.local_tensors) + (not config.branch_ids) + len(step_ids(request)),
        len(numbers) + 3 * len(config.control_arrows) + 3 * len(config.branch_arrows),
        len(config.control_arrows) + sum(message.then_cleared for message in partials) + len(used) - len(set(used)),
        len(ids) - len(set(ids) - {0}),  # A repeated id, or the outside caller's, should be there only if it matters.
        sum(numbers),
    )


def configuration_size(request: StackRequest) -> Size:
    return len(request.config.slots), *size(request)[1:]


def smaller(request: StackRequest) -> Iterator[StackRequest]:
    yield from _fewer_messages(request) if request.messages else _fewer_inputs(request)
    yield from _plainer_actor(request)
    yield from plainer_values(request)
    if len(request.messages) > 1:
        yield from _compound(request)


def _fewer_messages(request: StackRequest) -> Iterator[StackRequest]:
    for length in lower(len(request.messages), 1):
        yield StackRequest(request.config, request.messages[:length])
    steps = step_ids(request)
    for cut in cuts(len(steps)):
        yield edits.without_steps(request, {steps[index] for index in cut})
    for step in some(steps) if len(steps) > SMALL else ():
        yield edits.with_other_steps_bare(request, step)
    firings = list(predict(request).due.values())
    for cut in cuts(len(firings)):
        yield without(request, {position for index in cut for position in firings[index].taken})
    yield from _fewer_inputs(request)
    yield from _fewer_levels(request)
    for messages in fewer(request.messages):
        yield StackRequest(request.config, messages)


def _fewer_levels(request: StackRequest) -> Iterator[StackRequest]:
    """Without the same messages of each channel of a step, counted from the channel's first or from its last."""
    inputs = inputs_of(request.config)
    for step in some(list(steps_of(request).values())):
        arrivals = defaultdict(list)
        for position, channel in step:
            arrivals[channel].append(position)
        longest = max(map(len, arrivals.values()))
        for channels, cut, way in product((inputs.opening, inputs.direct, list(arrivals)), cuts(longest), (1, -1)):
            yield without(request, {at for one in channels for at in arrivals[one][::way][cut.start : cut.stop]})


def _fewer_inputs(request: StackRequest) -> Iterator[StackRequest]:
    config = request.config
    parts = parts_of(config)
    for part in dict.fromkeys(parts):
        slots = [slot for slot, other in enumerate(parts) if other == part]
        for cut in cuts(len(slots)):
            yield edits.without_slots(request, slots[cut.start : cut.stop])
    for cut in cuts(len(parts)):
        yield edits.without_slots(request, cut)
    for cut in cuts(len(config.control_groups)):
        yield edits.without_groups(request, cut)
    inputs = inputs_of(config)
    direct = [
        (position, message.sender)
        for position, message in enumerate(request.messages)
        if isinstance(message, ControlMessage) and inputs.channel(message) == CONTROLS
    ]
    for number in lower(config.direct_controls):
        yield edits.with_direct_controls(request, number)
    if config.direct_controls:
        one_less = configured(request, direct_controls=config.direct_controls - 1)
        for sender in some(list(dict.fromkeys(sender for _, sender in direct))):
            yield without(one_less, {position for position, other in direct if other == sender})
        for position, _ in some(direct):
            yield without(one_less, {position})
    yield configured(where(request, lambda item: not isinstance(item, BranchMessage)), branch_ids=False)


def _unused_id(request: StackRequest) -> int:
    return max(numbers_of(request).all) + 1


def _other_inputs(request: StackRequest) -> Iterator[StackRequest]:
    """The same messages, for inputs of a plainer kind."""
    config = request.config
    fresh = _unused_id(request)
    partial_slots = [slot for slot, part in enumerate(parts_of(config)) if part in PARTIAL_PARTS]
    if len(partial_slots) > 1:
        yield reduce(lambda edited, slot: edits.as_data(edited, slot, fresh), partial_slots, request)
    for slot in some(partial_slots):
        yield edits.as_data(request, slot, fresh)
    for group in some(range(len(config.control_groups))):
        yield edits.controls_as_data(request, group, fresh)
    if config.direct_controls:
        yield edits.controls_as_data(request, None, fresh)
    if not config.branch_ids:
        yield configured(request, branch_ids=True)


def _plainer_actor(request: StackRequest) -> Iterator[StackRequest]:
    config = request.config
    yield from _other_inputs(request)
    yield visible(configured(request, **dict.fromkeys(_ARROWS, ())))
    yield edits.barely_linked(request)
    for name in ("data_arrows", "partial_arrows"):
        arrows = getattr(config, name)
        yield configured(request, **{name: tuple(SlotArrow(one.from_slot, 1, end) for end, one in enumerate(arrows))})
        yield configured(request, **{name: tuple(replace(one, from_slot=arrows[0].from_slot) for one in arrows)})
    yield from (StackRequest(plainer, request.messages) for plainer in _PLAINER(config))
    yield from _fewer_senders(request)


def _fewer_senders(request: StackRequest) -> Iterator[StackRequest]:
    """Without some senders of a group. One that stays sends their controls."""
    groups = request.config.control_groups
    firsts = configured(request, control_groups=tuple(senders[:1] for senders in groups))
    yield _with_senders(firsts, {sender: senders[0] for senders in groups for sender in senders})
    for group, senders in some(list(enumerate(groups))):
        for rest in filter(None, fewer(senders)):
            thinned = configured(request, control_groups=replaced(groups, group, rest))
            for heir in dict.fromkeys((rest[-1], rest[0])):
                yield _with_senders(thinned, dict.fromkeys(set(senders).difference(rest), heir))


def _with_senders(request: StackRequest, senders: dict[int, int]) -> StackRequest:
    return mapped(
        request,
        lambda item: (
            replace(item, sender=senders.get(item.sender, item.sender)) if isinstance(item, ControlMessage) else item
        ),
    )


def _compound(request: StackRequest) -> Iterator[StackRequest]:
    """Ways out of a local minimum: two changes at once, and then the shortest sequences for a like actor."""
    if len(inputs_of(request.config).fed) <= SMALL:
        for variant in _fewer_inputs(request):
            yield from _regrouped(variant)
    if max(len(request.messages), len(request.config.slots)) > SMALL:
        return
    yield from _fewer_messages(edits.barely_linked(request))
    slots = [slot for slot, part in enumerate(parts_of(request.config)) if part not in PINNED_PARTS]
    for slot in slots:
        yield edits.as_local_tensor(request, slot, _unused_id(request))
        yield from _fewer_inputs(edits.as_partial(request, slot, Partial(1, tuple(carried(request)))))
    variants = [*_fewer_inputs(request), *_other_inputs(request), *(edits.restacked(request, slot) for slot in slots)]
    yield from map(edits.fully_linked, variants)
    extra = [CONTROLS] if predict(request).flaw else []
    for variant in (request, *variants):
        yield from _resequenced(variant, len(request.messages) - 1, extra)


def _regrouped(request: StackRequest) -> Iterator[StackRequest]:
    """With all the messages of one channel moved to the end."""
    inputs = inputs_of(request.config)
    for channel in dict.fromkeys([*inputs.opening, *inputs.direct]):
        last = [not isinstance(item, WeightUpdate) and inputs.channel(item) == channel for item in request.messages]
        order = sorted(range(len(last)), key=last.__getitem__)
        yield StackRequest(request.config, tuple(request.messages[position] for position in order))


def _resequenced(request: StackRequest, longest: int, extra: list[str]) -> Iterator[StackRequest]:
    """The messages of the other steps, and then every sequence for the last one, the shortest first."""
    config, inputs = edits.fully_linked(request).config, inputs_of(request.config)
    channels = list(dict.fromkeys([IDS, *inputs.stacked, *inputs.direct, *extra]))
    first = _unused_id(request)
    stepped = [message for message in request.messages if not isinstance(message, WeightUpdate)]
    step = stepped[-1].step if stepped else 0
    others = [message for message in stepped if message.step != step]

    def message(position: int, channel: Channel) -> Item:
        if isinstance(channel, int):
            if config.slots[channel] == "function":
                return PartialMessage(channel, Partial(1, (first + position,)), step)
            return DataMessage(channel, first + position, step)
        if channel == IDS:
            return BranchMessage(position + 1, step)
        senders = inputs.senders.get(channel, (first + position,))
        return ControlMessage(senders[position % len(senders)], step)

    for length in range(1, longest - len(others) + 1):
        if len(channels) ** length > RESEQUENCED:
            return
        for sequence in product(channels, repeat=length):
            yield StackRequest(config, (*others, *map(message, count(), sequence)))
