"""What a program with blocks asks of an implementation, and what it exercises."""

from collections.abc import Iterator

from ...oracle.programs.kernels import KERNELS
from ...oracle.programs.model import ROOT, Tensor, dtype_of
from ...oracle.programs.structured import Block, Id, Instruction, StructuredRequest
from ..memo import once_per_case
from ..programs.features import is_dynamic
from .dimensions import contents, recursive_calls
from .validate import run_of

CALLER_BUFFERS = "caller-buffers"

FEATURES = {
    "steps": "several steps of one compiled program, with the weights carried over",
    "loop": "`while`",
    "scan": "`scan`, forwards and in reverse",
    "switch-layer": "`case`",
    "weight-read": "`load`",
    "weight-assign": "`assign`",
    "tensor-weight": "a weight may be a tensor or a float",
    "tensor": "tensors of static shape, with "
    + ", ".join(f"`{op}`" for op, kernel in KERNELS.items() if kernel.feature == "tensor"),
    **{kernel.feature: f"`{op}`" for op, kernel in KERNELS.items() if kernel.feature not in ("", "tensor")},
    "dynamic-slice": "a slice or an update starts at a position that is computed",
    "constant-input": "a bool may be a constant, and any input may be a constant instead, so that none is left",
    "float": "float32 scalars and tensors, which hold small integers",
    "gradient": "gradients may be wanted, of a program that has no `while`",
    "gradient-loop": "gradients may be wanted of a program that has a `while`, too",
    CALLER_BUFFERS: "each step's result has `inputs` and `values_at_end`",
}

OP_FEATURES = {
    "while": "loop",
    "scan": "scan",
    "case": "switch-layer",
    "load": "weight-read",
    "assign": "weight-assign",
    **{op: kernel.feature for op, kernel in KERNELS.items() if kernel.feature},
}

TRAITS = {
    "if": "an `if`",
    "call": "a `call`",
    "recursion": "a function can reach itself",
    "nested-blocks": "an instruction with blocks lies in a block of another",
    "constant-condition": "a condition or an index, or a loop's first one, depends on constants alone",
    "zero-trips": "in the run, a loop makes no round",
    "moved-carry": "a loop's body gives one of its parameters back in another place",
    "shared-carry": "two carried values are one value, at the start or after a round",
    "passed-through": "a function, or a block of an `if` or a `case`, gives a value that it did not compute",
    "repeated-result": "a function, or a block of an `if` or a `case`, gives one value twice",
}
"""What a failure lists besides the features, and besides the kernels that move a tensor's elements."""


def needs(request: StructuredRequest) -> list[str]:
    """The features that a well-typed request uses."""
    return list(_needs(request))


@once_per_case
def _needs(request: StructuredRequest) -> list[str]:
    instructions, types = contents(request)
    ops = {each.op for each in instructions}
    constant_bool = any(each.results[0].type == "bool" for each in instructions if each.op == "constant")
    used = {
        **{feature: True for op, feature in OP_FEATURES.items() if op in ops},
        "steps": len(request.steps) > 1,
        "tensor-weight": bool(request.weight_types),
        "tensor": any(isinstance(type_, Tensor) for type_ in types),
        "dynamic-slice": any(is_dynamic(each.op, each.args) for each in instructions),
        "constant-input": constant_bool or not request.functions[ROOT].parameters,
        "float": "float" in map(dtype_of, types),
        "gradient": request.gradients,
        "gradient-loop": request.gradients and "while" in ops,
    }
    return [name for name in FEATURES if used.get(name)]


def features(request: StructuredRequest) -> list[str]:
    found = {name for function in request.functions for name in _traits(function)}
    if recursive_calls(request):
        found.add("recursion")
    if run_of(request).skips_a_loop:
        found.add("zero-trips")
    on_tensors = (op for op, kernel in KERNELS.items() if kernel.feature == "tensor")
    return [*needs(request), *(name for name in (*TRAITS, *on_tensors) if name in found)]


def _traits(function: Block) -> Iterator[str]:
    constants: set[Id] = set()
    yield from _result_traits(function)
    for instruction in function.walk():
        yield instruction.op
        if instruction.blocks and any(inner.blocks for block in instruction.blocks for inner in block.instructions):
            yield "nested-blocks"
        if instruction.op in ("while", "scan"):
            yield from _loop_traits(instruction, constants)
        elif instruction.blocks:
            yield from (name for block in instruction.blocks for name in _result_traits(block))
        if instruction.op in ("if", "case", "select") and instruction.args[0] in constants:
            yield "constant-condition"
        _fold(instruction, constants)


def _fold(instruction: Instruction, constants: set[Id]) -> None:
    if not instruction.blocks and instruction.op not in ("load", "call") and constants.issuperset(instruction.args):
        constants.add(instruction.results[0].id)


def _loop_traits(loop: Instruction, constants: set[Id]) -> Iterator[str]:
    body, carried = loop.blocks[-1], loop.value if loop.op == "scan" else len(loop.args)
    if loop.op == "while":
        test = loop.blocks[0]
        firsts = zip(test.parameters, loop.args, strict=True)
        known = constants | {parameter.id for parameter, first in firsts if first in constants}
        for instruction in test.instructions:
            _fold(instruction, known)
        if test.results[0] in known:
            yield "constant-condition"
    places = {parameter.id: place for place, parameter in enumerate(body.parameters)}
    if any(places.get(result, place) != place for place, result in enumerate(body.results[:carried])):
        yield "moved-carry"
    if any(len(set(ids[:carried])) < carried for ids in (loop.args, body.results)):
        yield "shared-carry"


def _result_traits(block: Block) -> Iterator[str]:
    computed = {value.id for each in block.instructions if each.op != "constant" for value in each.results}
    if not computed.issuperset(block.results):
        yield "passed-through"
    if len(set(block.results)) < len(block.results):
        yield "repeated-result"
