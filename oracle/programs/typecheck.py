"""Which programs are well typed, and the type of each value (PRG-1 to PRG-4, PRG-9)."""

from collections.abc import Sequence

from ..data import Invalid
from .kernels import KERNELS, kernel_type
from .model import (
    ROOT,
    Function,
    Program,
    Signature,
    Step,
    Tensor,
    Tuple,
    Type,
    check_tensor,
    dtype_of,
    leaves,
    size_of,
    type_name,
    wrap,
)

MAX_VALUES = 200_000
"""Parameters, nodes and nodes' arguments and elements, in the whole program."""
MAX_TYPE_PARTS = 4_096
"""Ints, bools, tensors, tuples and signatures within one type."""
MAX_TYPE_DEPTH = 100
"""So recursion over a type, or over a tuple, is shallow."""


def types_of(program: Program) -> list[list[Type]]:
    """The type of each value of each function. Raises `Invalid` if the program breaks PRG-1 to PRG-4, or PRG-9."""
    if not program.functions:
        raise Invalid("a program needs a root function")
    parts = len(program.weights) + sum(1 + len(function.parameters) for function in program.functions)
    parts += sum(1 + len(node.args) + len(node.elements) for function in program.functions for node in function.nodes)
    if parts > MAX_VALUES:
        raise Invalid(f"a program may have {MAX_VALUES:,} weights, functions, parameters, nodes and arguments in all")
    for function in program.functions:
        check_type(Signature(function.parameters, function.result))
    root = program.functions[ROOT]  # PRG-4
    if not all(map(_holds_ints, root.parameters)) or sum(map(size_of, root.parameters)) != len(program.inputs):
        raise Invalid(
            f"the root must take one int, or element of a tensor, for each of the {len(program.inputs)} inputs"
        )
    if not all(map(_holds_ints, leaves(root.result))):
        raise Invalid("the root must return an int, a tensor, or tuples of them")
    if any(wrap(number) != number for number in (*program.inputs, *program.weights)):
        raise Invalid("inputs and weights must fit in int32")
    return [_function_types(program, number, function) for number, function in enumerate(program.functions)]


def _holds_ints(type_: Type) -> bool:
    return type_ == "int" or isinstance(type_, Tensor)


def _function_types(program: Program, number: int, function: Function) -> list[Type]:
    """PRG-1."""
    types = list(function.parameters)
    for node in function.nodes:
        try:
            if node.args and not 0 <= min(node.args) <= max(node.args) < len(types):
                raise Invalid("its arguments must be parameters or earlier nodes")
            if node.op in ("load", "assign") and not 0 <= node.value < len(program.weights):
                raise Invalid(f"there is no weight {node.value}")
            if node.op == "function" and not (node.args or node.dims or node.elements):
                types.append(_named(program, node.value))
            else:
                types.append(node_type(node, [types[arg] for arg in node.args]))
        except Invalid as error:
            raise Invalid(f"function {number}, value {len(types)} ({node.op}): {error}") from None
    if not 0 <= function.output < len(types) or types[function.output] != function.result:
        raise Invalid(f"function {number}: its output must be one of its values, of its result type")
    return types


def _named(program: Program, number: int) -> Signature:
    if not ROOT < number < len(program.functions):
        raise Invalid(f"{number} is the root, or no function")
    return Signature(program.functions[number].parameters, program.functions[number].result)


def node_type(node: Step, args: Sequence[Type]) -> Type:
    """PRG-3: one case for each op but `function`, whose type is that of the function that it names."""
    op, value, dims = node.op, node.value, node.dims
    if node.elements and op != "tensor":
        raise Invalid("only a constant tensor has `elements`")
    if op in KERNELS:
        return kernel_type(node, args)
    match op, args, value, dims:
        case "constant", [], _, () if wrap(value) == value:
            return "int"
        case "boolean", [], 0 | 1, ():
            return "bool"
        case "tensor", [], 0, _ if size_of(check_tensor(Tensor(dims))) == len(node.elements):
            if all(wrap(element) == element for element in node.elements):
                return Tensor(dims)
        case "call", [Signature(parameters, result), *given], 0, () if tuple(given) == parameters:
            return result
        case "partial", [Signature(parameters, result), *given], 0, () if tuple(given) == parameters[: len(given)]:
            return Signature(parameters[len(given) :], result)
        case "switch", ["bool", first, second], 0, () if first == second and not isinstance(first, Tuple):
            return first
        case "switch_layer", ["int", Signature() as first, *others], 0, () if all(each == first for each in others):
            return first
        case ("load", [], _, ()) | ("assign", ["int"], _, ()):
            return "int"
        case "tuple", _, 0, ():
            return check_type(Tuple(tuple(args)))
        case "item", [Tuple(elements)], _, () if 0 <= value < len(elements):
            return elements[value]
    given_too = f" with `value` {value}" * bool(value) + f", `dims` {dims}" * bool(dims)
    raise Invalid(f"it cannot take ({', '.join(map(type_name, args))}){given_too}")


def check_type(type_: Type) -> Type:
    """PRG-2, within the bounds of PRG-9."""
    parts = [(type_, 0)]
    for part, depth in parts:
        if isinstance(part, Tuple):
            if not part.elements:
                raise Invalid("a tuple needs at least one element")
            parts += ((element, depth + 1) for element in part.elements)
        elif isinstance(part, Signature):
            parts += ((each, depth + 1) for each in (*part.parameters, part.result))
        elif dtype_of(check_tensor(part)) == "float":
            raise Invalid("only a program with blocks may have floats")
        if len(parts) > MAX_TYPE_PARTS or depth > MAX_TYPE_DEPTH:
            raise Invalid(f"a type or a function's signature may have {MAX_TYPE_PARTS:,} parts, {MAX_TYPE_DEPTH} deep")
    return type_
