"""A program with blocks in ONNX's text syntax, which `onnx.parser` reads. Every model passes ONNX's own full check."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np

from ....oracle.programs.structured import Block, StructuredRequest, ValueType
from ..hosted.exporter import PLAIN_FEATURES, Exporter, Node, indented, listed
from ..hosted.loops import counted_bounds
from ..hosted.signature import dtype_of, shape_of
from ..hosted.state import WEIGHT_FEATURES, stateless

SPELLINGS = ("direct", "copies", "initializers", "trip-count", "scan-op", "undeclared-shapes", "unknown-axes")
"""docs/targets.md says what each means."""

LIMITS = {"max_recursive_calls": 0, "max_functions": 100, "max_nesting": 24, "max_magnitude": 2**31 - 1}
"""ONNX forbids recursion and calls more than 100 deep, and leaves overflow open. Protobuf reads messages at most 100
deep, and a block takes 3."""

OPSET = '"" : 21'


def model_text(request: StructuredRequest) -> str:
    """ONNX has no state, so the weights are further inputs and outputs."""
    request = stateless(request)
    main, *others = (_Onnx(request, number) for number in range(len(request.functions)))
    opsets = f'opset_import: [{OPSET}, "local" : 1]' if others else f"opset_import: [{OPSET}]"
    lines = [f"<ir_version: 10, {opsets}>", main.main_graph()]
    for other in others:
        lines += [f'<domain: "local", {opsets}>', other.local_function()]
    return "\n".join(lines) + "\n"


@lru_cache
def _type(type_: ValueType, shape: tuple[object, ...] | None = None) -> str:
    element, shape = dtype_of(type_).replace("float32", "float"), shape_of(type_) if shape is None else shape
    return f"{element}[{','.join(map(str, shape))}]" if shape else element


class _Onnx(Exporter):
    def __init__(self, request: StructuredRequest, number: int) -> None:
        super().__init__(request, request.functions[number])
        self.name = f"f{number}"
        self.name_suffix = f"_{self.name}" if number and "unique-names" in self.spellings else ""
        self.initializers: dict[str, str] | None = None
        """Those of the current graph, by name. The body of a function is no graph, and can have none."""

    def new_name(self) -> str:
        return super().new_name() + self.name_suffix

    def main_graph(self) -> str:
        names, declared = self.parameters(self.function), []
        for name, each in zip(names, self.function.parameters, strict=True):
            shape = shape_of(each.type)
            unknown = "unknown-axes" in self.spellings and shape
            declared.append(f"{_type(each.type, (f'{name}_rows', *shape[1:]) if unknown else shape)} {name}")
        types = [_type(self.types[id]) for id in self.function.results]
        return self.graph("main", declared, types, lambda: self.block(self.function, names))

    def local_function(self) -> str:
        names = self.parameters(self.function)
        results = self.outputs(self.block(self.function, names), ())
        head = f"{self.name} ({listed(names)}) => ({listed(results)}) {{"
        return "\n".join([head, *indented(self.lines, "  "), "}"])

    def graph(self, name: str, inputs: Sequence[str], types: Sequence[str], write: Callable[[], list[str]]) -> str:
        """`inputs` are declarations, `types` are those of the outputs, and `write` gives the outputs' names."""
        outer, initializers = self.initializers, dict[str, str]()
        self.initializers = initializers
        with self.apart() as lines:
            results = self.outputs(write(), [*(each.split()[-1] for each in inputs), *initializers])
        self.initializers = outer
        outputs = listed(f"{type_} {result}" for type_, result in zip(types, results, strict=True))
        given = f" <{listed(initializers.values())}>" if initializers else ""
        return "\n".join([f"{name} ({listed(inputs)}) => ({outputs}){given} {{", *indented(lines, "  "), "}"])

    def outputs(self, results: Sequence[str], given: Sequence[str]) -> list[str]:
        """A graph cannot name a value from outside as an output, nor one value twice."""
        allowed = set(given if "direct" in self.spellings else ())
        if "copies" not in self.spellings:
            own = (line.partition(" = ")[0] for line in self.lines if line[0] != " ")
            allowed.update(", ".join(own).split(", "))
        return [
            name if name in allowed and name not in results[:position] else self.emit(f"Identity ({name})")
            for position, name in enumerate(results)
        ]

    def inner_types(self, types: Iterable[ValueType]) -> list[str]:
        """As the graph of a branch or a loop declares them."""
        if "undeclared-shapes" in self.spellings:
            return [f"{_type(type_, ())}[]" for type_ in types]
        return [_type(type_) for type_ in types]

    def declared(self, types: Iterable[ValueType], names: Sequence[str]) -> list[str]:
        return [f"{type_} {name}" for type_, name in zip(self.inner_types(types), names, strict=True)]

    def if_(self, node: Node) -> str:
        def branch(side: str, block: Block) -> str:
            types = self.inner_types(node.result_types)
            return f"{side}_branch = {self.graph(f'{side}_{self.new_name()}', [], types, lambda: self.block(block))}"

        return f"If ({node.args[0]}) <{branch('then', node.blocks[0])}, {branch('else', node.blocks[1])}>"

    def while_(self, node: Node) -> str:
        """`Loop` tests before the first round and at the end of each, so the test is written twice."""
        (test, body), names = node.blocks, self.parameters(node.blocks[1])
        rounds, first = "", self.block(test, node.args)[0]
        if "trip-count" in self.spellings and (bounds := counted_bounds(node.instruction, self.function)):
            low, high = (self.emit(f"Cast <to = 7> ({self.names[id]})") for id in bounds)
            rounds = self.emit(f"Max ({self.emit(f'Sub ({high}, {low})')}, {self.constant('int64', [0])})")

        def write(_: str, again: str) -> list[str]:
            results = self.block(body, names)
            return [again if rounds else self.block(test, results)[0], *results]

        return self.loop(
            rounds, "" if rounds else first, node.args, self.declared(node.types, names), node.types, write
        )

    def loop(
        self,
        rounds: str,
        condition: str,
        first: Sequence[str],
        carried: Sequence[str],
        results: Sequence[ValueType],
        write: Callable[[str, str], list[str]],
    ) -> str:
        """`write` gets the names of the round's number and of the condition."""
        number, again = self.new_name(), self.new_name()
        inputs, types = [f"int64 {number}", f"bool {again}", *carried], ["bool", *self.inner_types(results)]
        body = self.graph(f"body_{number}", inputs, types, lambda: write(number, again))
        operands = [name or '""' for name in (rounds, condition, *first)]
        return f"Loop ({listed(operands)}) <body = {body}>"

    def scan(self, node: Node) -> str | list[str]:
        (body,), carried, backwards = node.blocks, node.value, node.dims[0] < 0
        names, results = self.parameters(body), [self.types[id] for id in body.results]
        if "scan-op" in self.spellings:
            # ONNX Runtime wants these shapes declared, and says so.
            declared = [f"{_type(each.type)} {name}" for each, name in zip(body.parameters, names, strict=True)]
            graph = self.graph(f"body_{names[0]}", declared, list(map(_type, results)), lambda: self.block(body, names))
            counts = {"input": len(names) - carried, "output": len(results) - carried}
            ways = [f"scan_{side}_directions = {[1] * count}" for side, count in counts.items() if backwards and count]
            attributes = [f"num_scan_inputs = {counts['input']}", *ways, f"body = {graph}"]
            return f"Scan ({listed(node.args)}) <{listed(attributes)}>"
        rounds = shape_of(node.types[-1])[0]

        def write(number: str, again: str) -> list[str]:
            row = self.emit(f"Sub ({self.constant('int64', [rounds - 1])}, {number})") if backwards else number
            rows = [self.emit(f"Gather ({tensor}, {row})") for tensor in node.args[carried:]]
            return [again, *self.block(body, [*names[:carried], *rows])]

        declared = self.declared(node.types[:carried], names[:carried])
        loop = self.loop(self.constant("int64", [rounds]), "", node.args[:carried], declared, results, write)
        made = self.bind(loop, node.result_types)
        return [*made[:carried], *(self.emit(self.reversed(each, 0)) if backwards else each for each in made[carried:])]

    def select(self, node: Node) -> str:
        """Runtimes need not have `Where` for bools."""
        if node.type != "bool":
            return node.fill("Where ({args})")
        otherwise = self.emit(f"And ({self.emit(node.fill('Not ({0})'))}, {node.args[2]})")
        return f"Or ({self.emit(node.fill('And ({0}, {1})'))}, {otherwise})"

    def slice(self, node: Node) -> str:
        start, stop = (self.shifted(self.constant("int32[1]", [bound]), node.args[1:]) for bound in node.dims)
        return f"Slice ({node.args[0]}, {start}, {stop}, {self.constant('int32[1]', [node.value])})"

    def update(self, node: Node) -> str:
        shape = shape_of(node.types[1])
        indices = self.constant(_type("int", shape), (np.indices(shape)[node.value] + node.dims[0]).ravel().tolist())
        operands = node.args[0], self.shifted(indices, node.args[2:]), node.args[1]
        return f"ScatterElements <axis = {node.value}> ({listed(operands)})"

    def reversed(self, tensor: str, axis: int) -> str:
        return f"Slice ({tensor}, {listed(self.vector([each]) for each in (-1, -(2**63) + 1, axis, -1))})"

    def shifted(self, index: str, offset: list[str]) -> str:
        return self.emit(f"Add ({index}, {offset[0]})") if offset else index

    def vector(self, elements: Sequence[int]) -> str:
        return self.constant(f"int64[{len(elements)}]", elements)

    def constant(self, type_: str, elements: Sequence[int]) -> str:
        if "initializers" not in self.spellings or self.initializers is None:
            return self.emit(f"Constant <value = {type_} {{{listed(elements)}}}> ()")
        name = self.new_name()
        self.initializers[name] = f"{type_} {name} = {{{listed(elements)}}}"
        return name

    emitters = {
        "constant": lambda self, node: [self.constant(_type(node.type), node.instruction.elements)],
        "add": "Add ({args})",
        "sub": "Sub ({args})",
        "mul": "Mul ({args})",
        "mod": lambda self, node: f"Mod ({node.args[0]}, {self.constant('int32', [node.value])})",
        "less": "Less ({args})",
        "equal": "Equal ({args})",
        "select": select,
        "reshape": lambda self, node: f"Reshape ({node.args[0]}, {self.vector(node.dims)})",
        "transpose": "Transpose <perm = {dims}> ({0})",
        "slice": slice,
        "update": update,
        "concat": "Concat <axis = {value}> ({args})",
        "sum": "ReduceSum <keepdims = 0> ({0})",
        "sum_axis": lambda self, node: f"ReduceSum <keepdims = 0> ({node.args[0]}, {self.vector([node.value])})",
        "matmul": "MatMul ({args})",
        "broadcast": lambda self, node: f"Expand ({node.args[0]}, {self.vector(node.dims)})",
        "reverse": lambda self, node: self.reversed(node.args[0], node.value),
        "gather": "Gather <axis = {value}> ({args})",
        "if": if_,
        "while": while_,
        "scan": scan,
        "call": "local.f{value} ({args})",
    }


FEATURES = (*_Onnx.features(), *PLAIN_FEATURES, *WEIGHT_FEATURES)
"""ONNX has no gradients, and no branch with more than two ways."""
