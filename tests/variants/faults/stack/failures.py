"""Stack actors that go on where Init must refuse or the step must fail, or refuse what is sound."""

from msgspec.structs import replace

from anfcheck.oracle.data import Refusal
from anfcheck.oracle.stack.actor import Held, StackActor
from anfcheck.oracle.stack.layout import Layout, count, initialise
from anfcheck.oracle.stack.model import DataMessage, Message, Slot, StackConfig, Value

from .declare import Init, wrong


@wrong("init-allows-arrow-from-slot-n", "STK-3", "init-checks-configuration", blind=True)
class AllowsArrowFromSlotN(Init):
    """Init refuses a data arrow from a slot above N, but not one from slot N."""

    def layout(self, config: StackConfig) -> Layout:
        checked = tuple(arrow for arrow in config.data_arrows if arrow.from_slot != len(config.slots))
        return initialise(replace(config, data_arrows=checked))


@wrong("init-wants-a-data-stack", "STK-3", "init-checks-configuration", "answers", blind=True)
class WantsADataStack(Init):
    """With weights or local tensors, Init also refuses S = W + L."""

    def layout(self, config: StackConfig) -> Layout:
        if 0 < config.stacked_data == len(config.weights) + len(config.local_tensors):
            raise Refusal("init", "the stacked data count is too small")
        return initialise(config)


@wrong("init-checks-w-and-l-apart", "STK-3", "init-checks-configuration", blind=True)
class ChecksWAndLApart(Init):
    """Init compares S with W and with L, but not with their sum."""

    def layout(self, config: StackConfig) -> Layout:
        counts = len(config.weights), len(config.local_tensors)
        if max(counts) <= config.stacked_data < sum(counts):
            return count(config)
        return initialise(config)


@wrong("null-direct-tensor-dropped", "STK-4", "fails-on-malformed-input", blind=True)
class NullDirectTensorDropped(StackActor):
    """A null tensor fails the step only in a stacked slot. In a direct one it is dropped."""

    def store(self, held: Held, message: Message) -> Held:
        if isinstance(message, DataMessage) and message.tensor is None and message.slot >= self.layout.boundary:
            return held
        return super().store(held, message)


@wrong("missing-weight-sent", "STK-12", "fails-on-malformed-input")
class MissingWeightSent(StackActor):
    """A weight that is missing from the store is sent as tensor 0."""

    def fetch(self, held: Held) -> dict[Slot, Value]:
        self.weights = {slot: tensor or 0 for slot, tensor in self.weights.items()}
        return super().fetch(held)


@wrong("direct-slot-off-by-one", "STK-12", "fails-on-malformed-input")
class DirectSlotOffByOne(Init):
    """A firing accepts a direct input for slot N."""

    def layout(self, config: StackConfig) -> Layout:
        return replace(initialise(config), slots=len(config.slots) + 1)
