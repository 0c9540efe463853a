"""The stack actor with every quirk of MindSpore's: what an honest port looks like."""

from collections.abc import Mapping

from msgspec.structs import replace

from anfcheck.oracle.stack import model
from anfcheck.oracle.stack.actor import Held, Kind, StepFailure
from anfcheck.oracle.stack.layout import Layout, check, count
from anfcheck.oracle.stack.linked import LinkedStack
from anfcheck.strategies.stack.operations import STACK

from ...legal.stack import ReversedFrees
from ...variant import fault

SIZE_T = 2**64


class UpstreamActor(ReversedFrees):
    def __init__(self, layout: Layout, weights: Mapping[model.Slot, model.Tensor | None]) -> None:
        super().__init__(layout, weights)
        self.fetched: dict[model.Slot, model.Value] = {}
        """The slots keep their values from one firing to the next, whatever its step."""

    def expect(self, kind: Kind, expected: int) -> None:
        """ACT-Q4: any direct input is stored."""

    def fetch(self, held: Held) -> dict[model.Slot, model.Value]:
        """ACT-Q3: a later input for a slot overwrites an earlier one, and a slot without one keeps its old value."""
        if any(slot >= self.layout.slots for slot, _ in (*held.direct_data, *held.direct_partials)):
            raise StepFailure("a direct input is for a slot that does not exist")
        self.fetched.update(super().fetch(replace(held, direct_data=(), direct_partials=())))
        self.fetched.update((*held.direct_data, *held.direct_partials))
        return dict(self.fetched)

    def erase(self, held: Held) -> Held:
        """ACT-Q4: a kind whose expected count is 0 is not erased."""
        layout = self.layout
        return replace(
            super().erase(held),
            direct_data=() if layout.direct_data else held.direct_data,
            direct_controls=() if layout.direct_controls else held.direct_controls,
            direct_partials=() if layout.direct_partials else held.direct_partials,
        )


class UpstreamStack(LinkedStack):
    def __init__(self, config: model.StackConfig) -> None:
        """ACT-Q1: a negative count wraps."""
        check(config)
        layout = count(config)
        layout = replace(
            layout, direct_data=layout.direct_data % SIZE_T, direct_partials=layout.direct_partials % SIZE_T
        )
        super().__init__(config, layout)
        self.actor = UpstreamActor(layout, self.actor.weights)

    def run(self, messages: tuple[model.Message | model.WeightUpdate, ...]) -> model.StackResult:
        """ACT-Q10: the actor goes on after a failure."""
        reactions: list[model.Reaction] = []
        for message in messages:
            reactions += super().run((message,)).reactions
        return model.StackResult(tuple(reactions))


@fault(
    "stack-upstream",
    STACK,
    rules=("ACT-Q1", "ACT-Q3", "ACT-Q4"),
    caught_by=("stack.init-refuses-negative-counts", "stack.fails-on-duplicate-slot", "stack.fails-on-unexpected-kind"),
)
def upstream(request: model.StackRequest) -> model.StackResult:
    """MindSpore's stack actor, with all its quirks. It passes every required property."""
    return UpstreamStack(request.config).run(request.messages)
