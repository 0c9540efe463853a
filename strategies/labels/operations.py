"""The operations of the component `labels`."""

from collections.abc import Iterator

from ...oracle.anf.model import CNode
from ...oracle.labels.assign import MALFORMED, assign_labels
from ...oracle.labels.code import Code, LowerRequest
from ...oracle.labels.graphs import LABEL_GOTO, LABEL_SET, NULL, KernelGraph, LabelCall, LabelRequest, LabelResult
from ...oracle.labels.lowering import lower
from ...oracle.programs.model import Program
from ..operation import AnyOperation, Operation
from ..programs.dimensions import OTHER_LIMITS
from ..programs.features import EXAMPLE, FIRST_ORDER_FEATURES, needs
from . import dimensions, programs
from .generate import ModuleBuilder


def lower_request(program: Program) -> LowerRequest:
    """The program without the values of its inputs and weights."""
    return LowerRequest(program.functions, len(program.weights))


def _one_loop() -> LabelRequest:
    module = ModuleBuilder()
    label = module.op(LABEL_SET)
    graph = KernelGraph((label, module.op(LABEL_GOTO, (label,))))
    return LabelRequest(module.build(), (graph,), (LabelCall("AssignLabel", 0), LabelCall("GetLabelNum", 0)))


def _pass_needs(request: LabelRequest) -> Iterator[str]:
    if any(call.function == "RenewGraph" for call in request.calls):
        yield "renew-graph"
    if any(call.graph == NULL for call in request.calls) or any(NULL in graph.children for graph in request.graphs):
        yield "null-graphs"
    # A pass that computes its own orders finds every target, by following the jump's args (LBL-5).
    ordered = {node for graph in request.graphs for node in graph.order}
    nodes = request.module.nodes
    args = {arg for node in nodes if isinstance(node, CNode) for arg in node.args}
    if any(isinstance(nodes[arg], CNode) for arg in args - ordered):
        yield "given-orders"


ASSIGN_LABELS: Operation[LabelRequest, LabelResult] = Operation(
    name="assign_labels",
    component="labels",
    summary="Number the label ops of kernel graphs, and resolve the jumps.",
    request_type=LabelRequest,
    result_type=LabelResult,
    reference=assign_labels,
    example=_one_loop(),
    features={
        "given-orders": "The pass uses each execution order as given, and does not compute its own. "
        "Ids are then checked exactly, not up to a renaming.",
        "renew-graph": "The call `RenewGraph` destroys a graph that is nobody's child, and makes a new one with the "
        "same contents.",
        "null-graphs": "The graph id -1 is passed on as a null pointer.",
    },
    needs=_pass_needs,
    dimensions=dimensions.DIMENSIONS,
    measure=dimensions.measure,
    errors={MALFORMED: "A call of `AssignLabel` threw an exception."},
)

LOWER: Operation[LowerRequest, Code] = Operation(
    name="lower",
    component="labels",
    summary="Turn a first-order program into flat code for the label machine.",
    request_type=LowerRequest,
    result_type=Code,
    reference=lower,
    example=lower_request(EXAMPLE),
    features={
        **FIRST_ORDER_FEATURES,
        "exclusive-switch-ids": "The code is meant for a device on which an id in a switch's list has no other user.",
        programs.LABEL_LIMIT: "The code is meant for a device that takes a label count of at most 1023. "
        f"No program then has more than {programs.BRANCHES_THAT_FIT} branches.",
    },
    needs=lambda request: needs(request.program()),
    dimensions=programs.DIMENSIONS,
    other_limits=OTHER_LIMITS,
    measure=lambda request: programs.measure_code(request.program()),
)

OPERATIONS: tuple[AnyOperation, ...] = (ASSIGN_LABELS, LOWER)
