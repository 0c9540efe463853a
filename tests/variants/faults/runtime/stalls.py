"""Says who waits for what in a network that has come to rest with inputs unused. The reference never does so."""

from collections.abc import Iterator

from anfcheck.oracle.runtime.actors import Actor, Exit, Frame, Gather, Kernels, Output, Stack, Switch
from anfcheck.oracle.runtime.model import Holding, Stall
from anfcheck.oracle.runtime.run import Execution
from anfcheck.oracle.stack.actor import Stacks
from anfcheck.oracle.stack.model import Partial, Slot, Value
from anfcheck.strategies.stack.notation import show_wait

_KINDS = (Exit, Frame, Gather, Kernels, Output, Stack, Switch, Actor)


def stall(execution: Execution) -> Stall:
    """Most actors only miss an input. One that has any other reason to wait is the likely cause."""
    holders = sorted(execution.holders(), key=lambda actor: not _cause(execution, actor))
    return Stall(_cause(execution, holders[0]) if holders else "", tuple(holding(execution, each) for each in holders))


def holding(execution: Execution, actor: Actor) -> Holding:
    wait = actor.inputs.waits_for(execution.state.held[actor.id])
    return Holding(actor.name, "; ".join(_contents(execution, actor)), show_wait(wait) if wait else "")


def _cause(execution: Execution, actor: Actor) -> str:
    wait = actor.inputs.waits_for(execution.state.held[actor.id])
    kind = next(kind for kind in _KINDS if isinstance(actor, kind))
    return f"{kind.__name__.lower()}-{wait.reason}" if wait and wait.reason != "missing" else ""


def _contents(execution: Execution, actor: Actor) -> Iterator[str]:
    def shown(value: Value) -> str:
        if isinstance(value, Partial):
            return f"function {value.function} with {len(value.arguments)} bound"
        return str(execution.state.memory.contents.get(value, "a freed tensor"))

    held = execution.state.held[actor.id]
    if held.branch_ids:
        yield f"branch ids {list(held.branch_ids)}"
    stacks: Stacks[Value] = (*held.stacked_data, *held.stacked_partials)
    direct: tuple[tuple[Slot, Value], ...] = (*held.direct_data, *held.direct_partials)
    for slot, entries in stacks:
        yield f"slot {slot} = [{', '.join(map(shown, entries))}]"
    for slot, value in direct:
        yield f"slot {slot} = {shown(value)}"
    for sender in (*held.direct_controls, *(each for _, senders in held.stacked_controls for each in senders)):
        yield f"a control from {execution.network.actors[sender].name}"
