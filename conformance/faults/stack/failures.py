"""Stack actors that accept what they must refuse, or the reverse."""

from ....oracle.stack.actor import Held, StackActor
from ....oracle.stack.model import Slot, Value
from .declare import wrong

MALFORMED = "fails-on-malformed-input"


@wrong("missing-weight-sent", "STK-12", MALFORMED)
class MissingWeightSent(StackActor):
    """A weight that is missing from the store is sent as tensor 0."""

    def fetch(self, held: Held) -> dict[Slot, Value]:
        self.weights = {slot: tensor or 0 for slot, tensor in self.weights.items()}
        return super().fetch(held)
