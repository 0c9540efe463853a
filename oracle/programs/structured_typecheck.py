"""Which programs with blocks are well typed (PRG-14, PRG-16, PRG-19 to PRG-21), within the bounds of PRG-9."""

from collections.abc import Sequence

from ..data import Invalid
from .kernels import kernel_type
from .model import ROOT, Tensor, Type, check_tensor, dtype_of, shape_of, size_of, type_name, type_with, wrap
from .structured import Block, Id, Instruction, StructuredRequest, Value
from .typecheck import MAX_VALUES

MAX_NESTING = 160
MAX_STEPS = 1_000


def check_request(request: StructuredRequest) -> None:
    """Raises `Invalid` if the request breaks a rule that can be checked without running it."""
    if not request.functions or not 1 <= len(request.steps) <= MAX_STEPS:
        raise Invalid(f"a request needs a root function, and 1 to {MAX_STEPS:,} steps")
    instructions = [each for function in request.functions for each in function.walk()]
    parts = len(request.weights) + sum(1 + len(function.parameters) for function in request.functions)
    if parts + sum(1 + len(each.args) + len(each.elements) for each in instructions) > MAX_VALUES:
        raise Invalid(f"a program may have {MAX_VALUES:,} weights, functions, parameters, nodes and arguments in all")
    types = [function.types() for function in request.functions]
    for number, function in enumerate(request.functions):
        if not function.results or not all(result in types[number] for result in function.results):
            raise Invalid(f"function {number} must give one or more of its own values")
    results: list[list[Type]] = [
        [types[number][id] for id in function.results] for number, function in enumerate(request.functions)
    ]
    _check_elements("the weights", request.types_of_weights, request.weights)
    for number, function in enumerate(request.functions):
        try:
            _Checker(request, results).block(function, 0)
        except Invalid as error:
            raise Invalid(f"function {number}, {error}") from None

    parameters = _types(request.functions[ROOT].parameters)
    if "bool" in (*parameters, *results[ROOT], *request.types_of_weights):
        raise Invalid("the root's parameters and results, and the weights, must be ints, floats or tensors")
    for number, inputs in enumerate(request.steps, 1):
        _check_elements(f"the inputs of step {number}", parameters, inputs)
    if request.gradients:  # PRG-20
        weights = request.types_of_weights
        if "float" not in map(dtype_of, results[ROOT]) or "float" not in map(dtype_of, (*parameters, *weights)):
            raise Invalid("gradients need a float result, and a float input or weight")
        if any(each.op == "assign" and dtype_of(weights[each.value]) == "float" for each in instructions):
            raise Invalid("a program whose gradients are wanted may assign no float weight")


def _types(values: Sequence[Value]) -> list[Type]:
    return [value.type for value in values]


def _check_elements(what: str, types: Sequence[Type], elements: Sequence[int]) -> None:
    wanted = sum(size_of(check_tensor(type_)) for type_ in types)
    if len(elements) != wanted or any(wrap(element) != element for element in elements):
        raise Invalid(f"{what} must be {wanted} integers that fit in int32")


class _Checker:
    """Goes through one function."""

    def __init__(self, request: StructuredRequest, results: Sequence[list[Type]]) -> None:
        self.functions, self.weights, self.results = request.functions, request.types_of_weights, results
        self.defined: set[Id] = set()
        self.visible: dict[Id, Type] = {}

    def define(self, values: Sequence[Value]) -> None:
        for value in values:
            if value.id in self.defined:
                raise Invalid(f"value {value.id}: it is defined twice")
            self.defined.add(value.id)
            self.visible[value.id] = check_tensor(value.type)

    def used(self, ids: Sequence[Id]) -> list[Type]:
        for id in ids:
            if id not in self.visible:
                raise Invalid(f"value {id}: it is used, but not defined earlier in that block or in one around it")
        return [self.visible[id] for id in ids]

    def block(self, block: Block, depth: int) -> list[Type]:
        """The types of its results."""
        if depth > MAX_NESTING:
            raise Invalid(f"its blocks: at most {MAX_NESTING} may lie within each other")
        outside = len(self.visible)
        self.define(block.parameters)
        for instruction in block.instructions:
            operands = self.used(instruction.args)
            inner = [(_types(each.parameters), self.block(each, depth + 1)) for each in instruction.blocks]
            try:
                found = self.instruction(instruction, operands, inner)
                if not found or found != _types(instruction.results):
                    raise Invalid(f"its results must be one or more, of the types ({', '.join(map(type_name, found))})")
            except Invalid as error:
                ids = ", ".join(str(result.id) for result in instruction.results)
                raise Invalid(f"value {ids} ({instruction.op}): {error}") from None
            self.define(instruction.results)
        results = self.used(block.results)
        while len(self.visible) > outside:
            self.visible.popitem()
        return results

    def instruction(
        self, instruction: Instruction, operands: list[Type], blocks: list[tuple[list[Type], list[Type]]]
    ) -> list[Type]:
        """The types of its results. `blocks` has those of each block's parameters and results."""
        op, value, dims = instruction.op, instruction.value, instruction.dims
        functions, weights = self.functions, self.weights
        if instruction.elements and op != "constant":
            raise Invalid("only a constant has `elements`")
        if not blocks and op not in ("constant", "load", "assign", "call", "if", "case", "while", "scan"):
            return [kernel_type(instruction, operands)]
        match op, operands, blocks, value, dims:
            case "constant", [], [], 0, ():
                types = _types(instruction.results[:1])
                _check_elements("its elements", types, instruction.elements)
                if types != ["bool"] or instruction.elements[0] in (0, 1):
                    return types
            case "load", [], [], _, () if 0 <= value < len(weights):
                return [weights[value]]
            case "assign", [stored], [], _, () if 0 <= value < len(weights) and stored == weights[value]:
                return [stored]
            case "call", _, [], _, () if ROOT < value < len(functions):
                if operands == _types(functions[value].parameters):
                    return self.results[value]
            case ("if", ["bool"], [(_, results), _], 0, ()) | ("case", ["int"], [(_, results), *_], 0, ()):
                if all(block == ([], results) for block in blocks):
                    return results
            case "while", _, [test, body], 0, () if test == (operands, ["bool"]) and body == (operands, operands):
                if any(each.blocks or each.op in ("assign", "call") for each in instruction.blocks[0].instructions):
                    raise Invalid("a loop's test may have no assign, no call and no blocks")
                return operands
            case "scan", _, [(parameters, results)], _, (1,) | (-1,) if 0 <= value < len(operands):
                return _scan_types(operands[:value], operands[value:], parameters, results)
        raise Invalid(f"it cannot take ({', '.join(map(type_name, operands))}) with these blocks, `value` and `dims`")


def _scan_types(carried: list[Type], scanned: list[Type], parameters: list[Type], results: list[Type]) -> list[Type]:
    """PRG-19."""
    if not all(isinstance(each, Tensor) and each.shape[:1] == shape_of(scanned[0])[:1] for each in scanned):
        raise Invalid("it must go through tensors that have equally many rows")
    if parameters != [*carried, *(type_with(each, shape_of(each)[1:]) for each in scanned)]:
        raise Invalid("its block must take the carried values, and then a row of each tensor")
    if results[: len(carried)] != carried or "bool" in results[len(carried) :]:
        raise Invalid("its block must give the carried values, and then outputs that are not bools")
    rounds = shape_of(scanned[0])[0]
    return [*carried, *(type_with(each, (rounds, *shape_of(each))) for each in results[len(carried) :])]
