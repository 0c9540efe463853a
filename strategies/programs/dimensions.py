"""The ways in which a program can be large, and how large a given one is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, cast

from msgspec.structs import replace

from ...oracle.programs.interpreter import Activation, interpret
from ...oracle.programs.kernels import KERNELS, Applied, unwrapped
from ...oracle.programs.model import Function, FunctionId, Program, Step, Tensor, Tuple, Type, leaves, size_of
from ...oracle.programs.values import Array, Content, Float, elements_of
from ..dimensions import Dimension
from .control import control_of
from .features import CONSTANT_OPS, value_types

Steps = Sequence[tuple[int, ...]]
"""The inputs of each run of a program."""

NODES = Dimension("nodes", "nodes in all functions together", 2**13, 40_000, cases=4)
FUNCTIONS = Dimension("functions", "functions, not counting branches and loops", 256, 1_100, cases=4)
CALL_SITES = Dimension("call_sites", "calls in the code, not counting `if`s and loops; 0 for none", 256, 1_100, cases=4)
CONTROL_OPS = Dimension("control_ops", "`if`s, `switch_layer`s and loops in the code", 256, 600, ("if-in-a-row",), 4)
NESTING = Dimension("nesting", "`if`s, `switch_layer`s and loops within each other", 64, 90, ("nested-if",), 4)
PARAMETERS = Dimension("parameters", "parameters of one function, branch or loop", 256, 1_100, cases=4)
BOUND_ARGUMENTS = Dimension("bound_arguments", "arguments that one partial binds", 64, 1_100, cases=4)
LIVE_VALUES = Dimension("live_values", "values that are needed after one call, `if` or loop", 256, 1_100, cases=6)
BRANCHES = Dimension("branches", "branches of one `switch_layer`", 256, 1_100, ("switch-layer",), 4)
TUPLE_WIDTH = Dimension("tuple_width", "elements of one tuple", 256, 1_100, ("tuple",), 4)
TUPLE_DEPTH = Dimension("tuple_depth", "tuples within each other", 64, 90, ("tuple", "nested-tuple"), 4)
WEIGHTS = Dimension("weights", "weights", 256, 1_100, ("weight-read",), 4)
DEPTH = Dimension("depth", "activations of one function at a time; a loop is one", 256, 4_200, cases=4)
TRIPS = Dimension("trips", "rounds of one run of a loop", 256, 4_200, ("loop",), 4)
MAGNITUDE = Dimension("magnitude", "the absolute value of any int, taken before it wraps around", 2**32, 2**62, cases=8)
RANK = Dimension("rank", "axes of one tensor", 6, 8, ("tensor",), 4)
ELEMENTS = Dimension("elements", "elements of one tensor", 256, 2_000, ("tensor",), 4)
STEPS = Dimension("steps", "steps of one request", 64, 300, ("steps",), cases=4)
PASSED_INTS = Dimension("passed_ints", "ints that all calls in the code pass and return", 2**13, 40_000, ("tuple",), 4)
"""Only `lower` has this one. Each such int is copied, so a short program can have long code."""

FIRST_ORDER_DIMENSIONS = (
    NODES, FUNCTIONS, CALL_SITES, CONTROL_OPS, NESTING, PARAMETERS, LIVE_VALUES, BRANCHES,
    TUPLE_WIDTH, TUPLE_DEPTH, WEIGHTS, DEPTH, TRIPS, MAGNITUDE,
)  # fmt: skip
DIMENSIONS = (*FIRST_ORDER_DIMENSIONS, BOUND_ARGUMENTS, RANK, ELEMENTS)

MAX_RECURSIVE_CALLS = "max_recursive_calls"
OTHER_LIMITS = {MAX_RECURSIVE_CALLS: "recursive calls in the code, of which a loop has none; 0 for no recursion"}


def measure(program: Program, later_inputs: Steps = ()) -> dict[str, int]:
    """The value that a valid program reaches under each limit, in its code or in any of its runs."""
    reached, run = measure_code(program), Run(program, later_inputs)
    largest = max(reached[MAGNITUDE.limit], run.magnitude)
    return reached | {DEPTH.limit: run.depth, TRIPS.limit: run.trips, MAGNITUDE.limit: largest}


def measure_code(program: Program) -> dict[str, int]:
    """The same without a run: it has no depth and no trips, and its magnitude is that of the ints in the code."""
    control, functions = control_of(program), program.functions
    nodes = [node for function in functions for node in function.nodes]
    types = {type_ for each in value_types(program) for type_ in each if not isinstance(type_, str)}
    parts = [part for type_ in types for part in _parts(type_)]
    sites = [found for calls in control.graph.sites for found in calls.values() if found]
    reached = {
        NODES: len(nodes),
        FUNCTIONS: len(functions) - len(control.blocks),
        CALL_SITES: len(control.calls()),
        CONTROL_OPS: sum(found.kind != "call" for found in sites),
        NESTING: control.nesting(),
        PARAMETERS: max(len(function.parameters) for function in functions),
        BOUND_ARGUMENTS: max((len(node.args) - 1 for node in nodes if node.op == "partial"), default=0),
        LIVE_VALUES: max(map(_live_values, functions)),
        BRANCHES: max((len(node.args) - 1 for node in nodes if node.op == "switch_layer"), default=0),
        TUPLE_WIDTH: max((len(part.elements) for part, _ in parts if isinstance(part, Tuple)), default=0),
        TUPLE_DEPTH: max((depth for _, depth in parts), default=0),
        WEIGHTS: len(program.weights),
        MAGNITUDE: max((abs(each) for node in nodes for each in written_ints(node)), default=0),
        RANK: max((len(part.shape) for part, _ in parts if isinstance(part, Tensor)), default=0),
        ELEMENTS: max((size_of(part) for part, _ in parts if isinstance(part, Tensor)), default=0),
    }
    return {each.limit: value for each, value in reached.items()} | {MAX_RECURSIVE_CALLS: control.recursive_calls()}


def passed_ints(program: Program) -> int:
    """Of a first-order program. A bool counts too, and so does what a partial binds."""
    return sum(
        len(leaves(types[each]))
        for function, types in zip(program.functions, value_types(program), strict=True)
        for value, node in function.numbered()
        if node.op in ("call", "partial")
        for each in (*node.args[1:], *[value] * (node.op == "call"))
    )


def _parts(type_: Type) -> Iterator[tuple[Type, int]]:
    """The type and all that its tuples hold, each with the number of tuples around it."""
    parts = [(type_, 0)]
    for part, depth in parts:
        yield part, depth
        if isinstance(part, Tuple):
            parts += ((element, depth + 1) for element in part.elements)


def _live_values(function: Function) -> int:
    last_use = {arg: value for value, node in function.numbered() for arg in node.args}
    last_use[function.output] = len(function.parameters) + len(function.nodes)
    kept = {value for value in last_use if not (node := function.node(value)) or node.op not in _COST_NOTHING}
    ending = Counter(last_use[value] for value in kept)
    live, most = sum(value < len(function.parameters) for value in kept), 0
    for value, node in function.numbered():
        live -= ending[value]
        most = max(most, live) if node.op == "call" else most
        live += value in kept
    return most


_COST_NOTHING = (*CONSTANT_OPS, "function")


def written_ints(node: Step) -> tuple[int, ...]:
    return (node.value,) if node.op in ("constant", "mod") else node.elements


def largest(content: Content) -> int:
    """The largest absolute value among the elements. For a float, it is the largest in any order of evaluation."""
    elements = elements_of(content)
    if not isinstance(elements[0], Float):
        return max(map(abs, elements))
    return max(max(each.bound, each.slope_bound) for each in cast(Sequence[Float], elements))


def largest_partial_sum(node: Applied, operands: Sequence[Content]) -> int:
    """How large a kernel's sum of ints can get on the way, in any order of addition."""
    if not KERNELS[node.op].adds_up:
        return 0
    positive = [Array(each.shape, tuple(map(abs, each.elements))) for each in operands if isinstance(each, Array)]
    return largest(unwrapped(node, positive))


def magnitude(node: Step, values: Sequence[Any]) -> int:
    """The largest absolute value that a node computes, if nothing wraps around."""
    if node.op not in KERNELS:
        return 0
    operands = [values[arg] for arg in node.args]
    return max(largest(unwrapped(node, operands)), largest_partial_sum(node, operands))


class Run:
    """What happens when a valid program runs its steps."""

    def __init__(self, program: Program, later_inputs: Steps = ()) -> None:
        self.functions, self.control = program.functions, control_of(program)
        self.depth = self.trips = 0
        self.magnitude = max(map(abs, (0, *program.weights, *program.inputs, *(x for s in later_inputs for x in s))))
        self._kernels = [[node for node in each.nodes if node.op in KERNELS] for each in self.functions]
        self._running: Counter[FunctionId] = Counter()
        self._rounds: list[int] = []
        """For each activation but the root's, how many rounds of its loop came before it."""
        for inputs in (program.inputs, *later_inputs):
            answer = interpret(replace(program, inputs=inputs), on_call=self._called, on_return=self._returned)
            program = replace(program, weights=answer.weights)

    def _called(self, stack: Sequence[Activation]) -> None:
        caller, callee, control = stack[-2], stack[-1].function, self.control
        is_jump = caller.function in control.bodies and len(caller.values) == self.functions[caller.function].output
        rounds = self._rounds[-1] + 1 if is_jump else self._rounds[-1] if callee in control.bodies else 0
        self._rounds.append(rounds)
        self.trips = max(self.trips, rounds)
        if not rounds and callee not in control.blocks:
            self._running[callee] += 1
            self.depth = max(self.depth, self._running[callee])

    def _returned(self, activation: Activation) -> None:
        number, values = activation
        if self._rounds and not self._rounds.pop() and number not in self.control.blocks:
            self._running[number] -= 1
        if kernels := self._kernels[number]:
            self.magnitude = max(self.magnitude, *[magnitude(node, values) for node in kernels])
