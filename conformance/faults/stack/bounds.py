"""Stack actors whose test of a slot number is off."""

from msgspec.structs import replace

from ....oracle.stack.actor import StackActor
from ....oracle.stack.linked import LinkedStack
from ....oracle.stack.model import StackConfig
from .declare import wrong


@wrong("direct-slot-off-by-one", "STK-12", "fails-on-malformed-input")
class DirectSlotOffByOne(LinkedStack):
    """A firing accepts a direct input for slot N."""

    def make_actor(self, config: StackConfig) -> StackActor:
        actor = super().make_actor(config)
        return StackActor(replace(actor.layout, slots=actor.layout.slots + 1), actor.weights)
