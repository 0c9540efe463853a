"""Stack actors that accept what they must refuse, or the reverse."""

from msgspec.structs import replace

from ....oracle.operation import Refusal
from ....oracle.stack.actor import Held, StackActor
from ....oracle.stack.linked import LinkedStack
from ....oracle.stack.model import DataMessage, Message, Slot, StackConfig, Value
from .declare import wrong

INIT = "init-checks-configuration"
MALFORMED = "fails-on-malformed-input"


@wrong("init-arrow-off-by-one", "STK-3", INIT)
class InitArrowOffByOne(LinkedStack):
    """Init lets a data arrow start at slot N."""

    def make_actor(self, config: StackConfig) -> StackActor:
        checked = tuple(arrow for arrow in config.data_arrows if arrow.from_slot != len(config.slots))
        return super().make_actor(replace(config, data_arrows=checked))


@wrong("init-forgets-locals", "STK-3", INIT)
class InitForgetsLocals(LinkedStack):
    """Init compares the stacked count with the number of weights, and forgets the local tensors."""

    def make_actor(self, config: StackConfig) -> StackActor:
        too_few = config.stacked_data < len(config.weights) + len(config.local_tensors)
        return super().make_actor(replace(config, local_tensors=()) if too_few else config)


@wrong("init-needs-stacked-data", "STK-3", INIT)
class InitNeedsStackedData(LinkedStack):
    """Init refuses S = W + L when it should refuse only S < W + L."""

    def make_actor(self, config: StackConfig) -> StackActor:
        if 0 < config.stacked_data <= len(config.weights) + len(config.local_tensors):
            raise Refusal("init", "the stacked data count is too low")
        return super().make_actor(config)


@wrong("null-dropped", "STK-4", MALFORMED)
class NullDropped(StackActor):
    """A null tensor is dropped without a failure."""

    def store(self, held: Held, message: Message) -> Held:
        return held if isinstance(message, DataMessage) and message.tensor is None else super().store(held, message)


@wrong("missing-weight-sent", "STK-12", MALFORMED)
class MissingWeightSent(StackActor):
    """A weight that is missing from the store is sent as tensor 0."""

    def fetch(self, held: Held) -> dict[Slot, Value]:
        self.weights = {slot: tensor or 0 for slot, tensor in self.weights.items()}
        return super().fetch(held)
