"""Every schedule of one step of a small program, on a network whose actors keep all that changes in `State`.

Equivalent work is skipped in two ways. A state is expanded once, however it was reached; to that end direct inputs
are compared without their order of arrival, and a tensor is numbered by the actor that made it. And where an actor
can take a message from its mailbox without firing, only that move is tried, since it commutes with every other.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Mapping
from copy import copy
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from anfcheck.oracle.data import Data
from anfcheck.oracle.runtime.actors import Entrance, Frame, State
from anfcheck.oracle.runtime.delivery import AnyMessage, CallMessage, Mailboxes, Send
from anfcheck.oracle.runtime.linker import Network
from anfcheck.oracle.runtime.run import Execution
from anfcheck.oracle.stack.actor import Held, StepFailure, Wait
from anfcheck.oracle.stack.model import ActorId
from anfcheck.strategies.runtime.generate import Schedule


class Ending(Data, frozen=True):
    """How a step can end. `Ending(values, weights)` is a clean end."""

    values: tuple[int, ...] | None = None
    """None if it stalled or failed."""
    weights: tuple[int, ...] = ()
    failure: str = ""
    holders: tuple[str, ...] = ()
    """The actors that still hold an input."""
    leaked: int = 0


@dataclass(frozen=True)
class Exploration:
    endings: Mapping[Ending, Schedule]
    """Each ending that was found, with a schedule that leads to it."""
    states: int
    finished: bool
    """Whether there is no other ending."""

    def proves(self, ending: Ending) -> bool:
        """Whether every schedule ends like this. An unfinished exploration proves nothing."""
        return self.finished and list(self.endings) == [ending]


def explore(network: Network, max_states: int = 20_000, *, reduce: bool = True) -> Exploration:
    """Without `reduce`, every possible move is tried in every state."""
    first = _Branching(network)
    first.start(network.program.inputs)
    endings: dict[Ending, Schedule] = {}
    seen: set[Hashable] = set()
    work = [first]
    while work:
        if len(seen) >= max_states:
            return Exploration(endings, len(seen), finished=False)
        run = work.pop()
        if not run.transport.moves:
            endings.setdefault(run.ending(), run.schedule)
        for position in range(len(run.transport.moves)):
            successor = run.copy()
            try:
                successor.move(position)
                while reduce and (forced := successor.forced_move()) is not None:
                    successor.move(forced)
            except StepFailure as failure:
                endings.setdefault(Ending(failure=str(failure)), successor.schedule)
                continue
            if (key := successor.key()) not in seen:
                seen.add(key)
                work.append(successor)
    return Exploration(endings, len(seen), finished=True)


class _Branching(Execution):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.schedule: Schedule = ()
        self.next_tensor = [(actor.id + 1) << 32 for actor in network.actors]

    def handle(self, receiver: ActorId, message: AnyMessage) -> list[Send]:
        self.state.memory.allocated = self.next_tensor[receiver]
        sends = super().handle(receiver, message)
        self.next_tensor[receiver] = self.state.memory.allocated
        return sends

    def move(self, position: int) -> None:
        if len(self.transport.moves) > 1:
            self.schedule += (position,)
        self.transport.move(position, self.handle)

    def forced_move(self) -> int | None:
        if isinstance(self.transport, Mailboxes):
            for position, id in enumerate(self.transport.moves):
                if not self.transport.pending[id] and self.only_stores(id, self.transport.queues[id][0]):
                    return position
        return None

    def only_stores(self, id: ActorId, message: AnyMessage) -> bool:
        actor = self.network.actors[id]
        if isinstance(message, CallMessage) or isinstance(actor, Entrance | Frame):
            return False
        return isinstance(actor.inputs.receive(self.state.held[id], message)[1], Wait)

    def copy(self) -> "_Branching":
        twin, state = copy(self), self.state
        memory = copy(state.memory)
        memory.contents, memory.counts, memory.trace = dict(memory.contents), dict(memory.counts), []
        twin.state = State(memory, list(state.weights), memory.trace, list(state.held), state.values)
        twin.next_tensor = list(self.next_tensor)
        twin.transport = copy(self.transport)
        vars(twin.transport).update({name: _copied(part) for name, part in vars(self.transport).items()})
        return twin

    def key(self) -> Hashable:
        state = self.state
        pending = self.transport.pending if isinstance(self.transport, Mailboxes) else {}
        return (
            tuple(map(_unordered, state.held)),
            _frozen(self.transport.queues),
            _frozen(pending),
            frozenset((tensor, count, state.memory.contents[tensor]) for tensor, count in state.memory.counts.items()),
            tuple(state.weights),
            state.values,
        )

    def ending(self) -> Ending:
        state = self.state
        holders = tuple(actor.name for actor in self.holders())
        return Ending(state.values, tuple(state.weights), "", holders, len(state.memory.counts))


def _copied(part: Any) -> Any:
    if isinstance(part, list):
        return list(part)
    return defaultdict(deque, {key: queue.copy() for key, queue in part.items() if queue})


def _frozen(queues: Mapping[Any, deque[Any]]) -> Hashable:
    return frozenset((key, tuple(queue)) for key, queue in queues.items() if queue)


def _unordered(held: Held) -> Held:
    if len(held.direct_data) < 2 and len(held.direct_controls) < 2 and len(held.direct_partials) < 2:
        return held
    return replace(
        held,
        direct_data=tuple(sorted(held.direct_data)),
        direct_controls=tuple(sorted(held.direct_controls)),
        direct_partials=tuple(sorted(held.direct_partials, key=itemgetter(0))),
    )
