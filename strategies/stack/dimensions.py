"""The ways in which a request can be large: one for each list, count and kind of id in the data model."""

from collections import Counter

from ...oracle.stack.model import StackRequest
from ..dimensions import Dimension
from .inputs import Part, inputs_of
from .numbers import NARROW_ID, WIDE_ID, IdKind, numbers_of
from .prediction import predict

_PARTIALS, _CONTROLS = ("partials",), ("controls",)

SLOTS = Dimension("slots", "The most slots of one actor.", 256, 600, cases=8)
PARTS: dict[Part, Dimension] = {
    "stacked data": Dimension("stacked_data", "The most stacked data slots, SD.", 64, 512, cases=20),
    "direct data": Dimension("direct_data", "The most direct data slots, DD.", 64, 512, cases=20),
    "stacked partial": Dimension("stacked_partials", "The most stacked partial slots, SP.", 64, 512, _PARTIALS, 16),
    "direct partial": Dimension("direct_partials", "The most direct partial slots, DP.", 64, 512, _PARTIALS, 16),
    "weight": Dimension("weights", "The most weight slots, W.", 256, 512, ("weights",), 16),
    "local tensor": Dimension("local_tensors", "The most local tensors, L.", 64, 512, ("local-tensors",)),
}
DIRECT_CONTROLS = Dimension("direct_controls", "The most direct controls of one firing, DC.", 256, 512, _CONTROLS)
CONTROL_GROUPS = Dimension("control_groups", "The most stacked control groups, SC.", 64, 512, _CONTROLS, 20)
GROUP_SENDERS = Dimension(
    "group_senders", "The most senders in one control group. With 1, no group is shared.", 256, 1024, _CONTROLS, 20
)

BRANCH_ARROWS = Dimension("branch_arrows", "The most branch-id arrows.", 64, 1024)
DATA_ARROWS = Dimension("data_arrows", "The most data arrows.", 256, 1024)
CONTROL_ARROWS = Dimension("control_arrows", "The most control arrows.", 256, 1024, _CONTROLS)
PARTIAL_ARROWS = Dimension("partial_arrows", "The most partial arrows.", 64, 1024, _PARTIALS)
FAN_OUT = Dimension("fan_out", "The most arrows from one slot.", 256, 1024, cases=16)

MESSAGES = Dimension("messages", "The longest sequence.", 2048, 5000, cases=8)
DEPTH = Dimension("depth", "The deepest stack of branch ids, data, partials or controls.", 256, 1100, cases=24)
STEPS = Dimension("steps", "The most steps in one sequence.", 64, 300, ("steps",), 20)
ARGUMENTS = Dimension("partial_arguments", "The most arguments of one partial.", 256, 1100, _PARTIALS, 20)
NESTING = Dimension("partial_nesting", "The most levels of a partial; a plain one has 1.", 64, 150, _PARTIALS, 20)

MAGNITUDES: dict[IdKind, Dimension] = {
    "branch_id": Dimension("branch_id", "The highest branch id.", 2**32, WIDE_ID, cases=20),
    "step_id": Dimension("step_id", "The highest step id.", 2**32, WIDE_ID, ("steps",), 20),
    "tensor_id": Dimension("tensor_id", "The highest tensor id.", 2**32, WIDE_ID, cases=20),
    "actor_id": Dimension("actor_id", "The highest id of a sender or receiver.", 2**32, WIDE_ID, cases=30),
    "function_id": Dimension("function_id", "The highest function id.", 2**32, WIDE_ID, _PARTIALS, 20),
    "receiver_slot": Dimension("receiver_slot", "The highest slot at which an arrow ends.", 2**16, NARROW_ID),
}

OF_ACTOR = (
    *(SLOTS, *PARTS.values(), DIRECT_CONTROLS, CONTROL_GROUPS, GROUP_SENDERS),
    *(BRANCH_ARROWS, DATA_ARROWS, CONTROL_ARROWS, PARTIAL_ARROWS, FAN_OUT),
)
DIMENSIONS = (*OF_ACTOR, MESSAGES, DEPTH, STEPS, ARGUMENTS, NESTING, *MAGNITUDES.values())


def measure(request: StackRequest) -> dict[str, int]:
    config, numbers, parts = request.config, numbers_of(request), inputs_of(request.config).parts
    fan_outs = Counter(arrow.from_slot for arrow in (*config.data_arrows, *config.partial_arrows))
    return {
        SLOTS.limit: len(config.slots),
        **{dimension.limit: parts.count(part) for part, dimension in PARTS.items()},
        DIRECT_CONTROLS.limit: config.direct_controls,
        CONTROL_GROUPS.limit: len(config.control_groups),
        GROUP_SENDERS.limit: max(map(len, config.control_groups), default=0),
        BRANCH_ARROWS.limit: len(config.branch_arrows),
        DATA_ARROWS.limit: len(config.data_arrows),
        CONTROL_ARROWS.limit: len(config.control_arrows),
        PARTIAL_ARROWS.limit: len(config.partial_arrows),
        FAN_OUT.limit: max(fan_outs.values(), default=0),
        MESSAGES.limit: len(request.messages),
        DEPTH.limit: len(predict(request).deepenings),
        STEPS.limit: len(set(numbers.ids["step_id"])),
        ARGUMENTS.limit: numbers.arguments,
        NESTING.limit: numbers.nesting,
        **{dimension.limit: max(numbers.ids[kind], default=0) for kind, dimension in MAGNITUDES.items()},
    }
