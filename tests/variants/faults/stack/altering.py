"""Lets a fault be written as a change to the events of the oracle's firings."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from anfcheck.oracle.stack.model import (
    BranchMessage,
    DataMessage,
    Event,
    Partial,
    PartialMessage,
    Retain,
    SendBranch,
    SendData,
    SendPartial,
    StackRequest,
    StackResult,
    Value,
    WeightUpdate,
    tensors,
)
from anfcheck.strategies.stack.operations import STACK


class RightFiring(NamedTuple):
    """A right firing, and what the actor held for it."""

    events: tuple[Event, ...]
    step: int
    stacked: dict[int, Value]
    direct: dict[int, Value]
    weights: dict[int, int]
    ids: list[int]
    """The step's branch ids, the top one last."""
    pushed: list[tuple[int, int]]
    """The position and the id of every push on that stack so far."""


def altered(request: StackRequest, alter: Callable[[RightFiring], tuple[Event, ...]]) -> StackResult:
    """The reference's result, with other events for each firing."""
    result, config = STACK.reference(request), request.config
    weights = {weight.slot: weight.tensor for weight in config.weights if weight.tensor is not None}
    inputs: dict[int, dict[int, list[Value]]] = defaultdict(lambda: defaultdict(list))
    ids: dict[int, list[int]] = defaultdict(list)
    pushed: dict[int, list[tuple[int, int]]] = defaultdict(list)
    boundary, reactions = config.stacked_data + config.stacked_partials, []
    for message, reaction in zip(request.messages, result.reactions, strict=False):
        match message:
            case WeightUpdate():
                weights[message.slot] = message.tensor
            case BranchMessage():
                pushed[message.step].append((len(ids[message.step]), message.id))
                ids[message.step].append(message.id)
            case DataMessage() if message.tensor is not None:
                inputs[message.step][message.slot].append(message.tensor)
            case PartialMessage():
                inputs[message.step][message.slot].append(message.partial)
        if reaction.events and not isinstance(message, WeightUpdate):
            step = message.step
            tops = {slot: entries.pop() for slot, entries in inputs[step].items() if entries}
            stacked = {slot: value for slot, value in tops.items() if slot < boundary}
            direct = {slot: value for slot, value in tops.items() if slot >= boundary}
            firing = RightFiring(reaction.events, step, stacked, direct, weights, ids[step], pushed[step])
            reaction = replace(reaction, events=alter(firing))
            del ids[step][-1:]
        reactions.append(reaction)
    return replace(result, reactions=tuple(reactions))


def retained(events: tuple[Event, ...], walk: Callable[[Partial], Iterator[int]] = tensors) -> tuple[Event, ...]:
    """The events, with the retains that their sends call for."""
    held = [event.tensor for event in events if isinstance(event, SendData)]
    held += [tensor for event in events if isinstance(event, SendPartial) for tensor in walk(event.partial)]
    return (*map(Retain, held), *(event for event in events if not isinstance(event, Retain)))


def with_id(events: tuple[Event, ...], id: int) -> tuple[Event, ...]:
    return tuple(replace(event, id=id) if isinstance(event, SendBranch) else event for event in events)
