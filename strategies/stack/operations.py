"""The one operation of the `stack` component, with its features and limits."""

from collections.abc import Iterator

from ...oracle.stack import model
from ...oracle.stack.linked import run_stack
from ..operation import AnyOperation, Operation
from .dimensions import DIMENSIONS, measure
from .numbers import NARROW_ID, numbers_of

FEATURES = {
    "partials": "Function-typed slots, partial messages and partial arrows.",
    "controls": "Direct controls, stacked control groups and control arrows.",
    "weights": "Weight slots, and `weight` items that change the tensor store between messages.",
    "local-tensors": "Slots that are filled by a constant which the actor holds.",
    "ids-off": "Actors whose `branch_ids` is false.",
    "steps": "Messages of several steps in one sequence. Without it, every step id is 0.",
    "reference-counts": "The adapter reports `retain` and `free` events. Without it, it may leave them out.",
    "errors": "Configurations that Init must refuse and, under `--strict`, malformed input that must fail the step.",
    "wide-ids": "Tensor, actor, function, branch and step ids from 2^31 up. They stay below 2^53.",
}


def needs(request: model.StackRequest) -> Iterator[str]:
    config = request.config
    kinds = set(map(type, request.messages))
    if "function" in config.slots or config.stacked_partials or config.partial_arrows or model.PartialMessage in kinds:
        yield "partials"
    if config.direct_controls or config.control_groups or config.control_arrows or model.ControlMessage in kinds:
        yield "controls"
    if config.weights or model.WeightUpdate in kinds:
        yield "weights"
    if config.local_tensors:
        yield "local-tensors"
    if not config.branch_ids:
        yield "ids-off"
    numbers = numbers_of(request)
    if any(numbers.ids["step_id"]):
        yield "steps"
    if max(numbers.all) > NARROW_ID:
        yield "wide-ids"


STACK = Operation(
    name="stack",
    component="stack",
    summary="Make one stack actor, deliver a sequence of messages, and say what it did after each.",
    request_type=model.StackRequest,
    result_type=model.StackResult,
    reference=run_stack,
    example=model.StackRequest(
        model.StackConfig(
            ("tensor", "tensor"), stacked_data=1, data_arrows=(model.SlotArrow(0, 1, 0), model.SlotArrow(1, 1, 1))
        ),
        (model.BranchMessage(2), model.DataMessage(0, 10), model.DataMessage(1, 11)),
    ),
    features=FEATURES,
    needs=needs,
    dimensions=DIMENSIONS,
    measure=measure,
    errors={"init": "Init refuses the configuration (STK-3, ACT-Q1)."},
)

OPERATIONS: tuple[AnyOperation, ...] = (STACK,)
