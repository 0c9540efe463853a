"""Runtimes whose Stacks or Exits mix up activations (RUN-5, RUN-6, RUN-9)."""

from msgspec.structs import replace

from anfcheck.oracle.runtime.actors import Exit, Stack, State
from anfcheck.oracle.runtime.delivery import AnyMessage, Send
from anfcheck.oracle.runtime.linker import OUTSIDE
from anfcheck.oracle.stack.actor import Firing, Held, StackActor
from anfcheck.oracle.stack.model import BranchMessage, Slot, Value

from .harness import wrong


class _Inverted(StackActor):
    def required_depth(self, held: Held) -> int:
        return 0 if held.branch_ids else 1


@wrong("inverted-id-test", "STK-9", "no-deadlock", upstream="a081772b5a")
class InvertedIdTest(Stack):
    """A Stack with stacked inputs refuses to fire when it holds a branch id."""

    def initialise(self) -> None:
        self.inputs = _Inverted(self.layout())


class _Cached(StackActor):
    def fetch(self, held: Held) -> dict[Slot, Value]:
        return super().fetch(held) | {slot: [*entries][1] for slot, entries in held.stacked_data if len(entries) > 2}


@wrong("wrong-entry-at-depth-3", "STK-12 RUN-6", "right-values", "stacks-balanced")
class WrongEntryAtDepth3(Stack):
    """A Stack reads from a cache of two entries, so from depth 3 on it sends an outer activation's tensor."""

    def initialise(self) -> None:
        self.inputs = _Cached(self.layout())


class _OldestPartial(StackActor):
    def fetch(self, held: Held) -> dict[Slot, Value]:
        return super().fetch(held) | {slot: next(iter(entries)) for slot, entries in held.stacked_partials}


@wrong("stack-reads-bottom-partial", "RUN-1 RUN-6", "stacks-balanced", blind=True)
class StackReadsBottomPartial(Stack):
    """A Stack pops its partials rightly, but sends the one at the bottom."""

    def initialise(self) -> None:
        self.inputs = _OldestPartial(self.layout())


@wrong("stale-branch-id", "LNK-13 RUN-5", "returns-once")
class StaleBranchId(Stack):
    """A Stack hands on the branch id that came last, not the one that it pops."""

    latest = OUTSIDE

    def receive(self, state: State, message: AnyMessage) -> list[Send]:
        self.latest = getattr(message, "id", self.latest)
        return super().receive(state, message)

    def act(self, state: State, firing: Firing) -> list[Send]:
        return super().act(state, replace(firing, branch_id=self.latest))


@wrong("stack-holds-sixteen-ids", "RUN-2", "no-deadlock", blind=True, needs_size=True)
class StackHoldsSixteenIds(Stack):
    """A Stack has room for 16 branch ids, and drops any more."""

    def receive(self, state: State, message: AnyMessage) -> list[Send]:
        is_full = isinstance(message, BranchMessage) and len(state.held[self.id].branch_ids) == 16
        return [] if is_full else super().receive(state, message)


@wrong("empty-stack-keeps-its-id", "RUN-5 RUN-6 RUN-9", "stacks-balanced", blind=True)
class EmptyStackKeepsItsId(Stack):
    """A Stack that stacks no value does not pop its branch id either."""

    def receive(self, state: State, message: AnyMessage) -> list[Send]:
        ids = state.held[self.id].branch_ids
        sends = super().receive(state, message)
        if sends and not self.stacked and not isinstance(message, BranchMessage):
            state.held[self.id] = replace(state.held[self.id], branch_ids=ids)
        return sends


@wrong("exit-remembers-first-caller", "RUN-5", "returns-once", blind=True)
class ExitRemembersFirstCaller(Exit):
    """An Exit looks up its arrows once, and so always returns to its first caller."""

    first: Firing | None = None

    def act(self, state: State, firing: Firing) -> list[Send]:
        self.first = self.first or firing
        return super().act(state, replace(firing, branch_id=self.first.branch_id))


@wrong("outside-id-never-popped", "RUN-9", "nothing-left", blind=True)
class OutsideIdNeverPopped(Exit):
    """The root's Exit sends the program's output, and leaves id 0 on its stack."""

    def act(self, state: State, firing: Firing) -> list[Send]:
        if firing.branch_id == OUTSIDE:
            state.held[self.id] = self.inputs.store(state.held[self.id], BranchMessage(OUTSIDE))
        return super().act(state, firing)
