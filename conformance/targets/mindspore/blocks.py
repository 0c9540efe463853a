"""A program with blocks as Python for MindSpore's graph mode, with Python's own `if`, `while` and `for`."""

from collections.abc import Sequence

from ....oracle.programs.structured import Block, StructuredRequest
from ..hosted.exporter import PLAIN_FEATURES, Exporter, Node, indented, listed
from ..hosted.signature import dtype_of, first_weights, shape_of, signature_of
from .words import KERNELS, Words, expression

BUILD = """\
def build():
    np.seterr(over="ignore")
    function = main if PLAIN else ms.jit(main, backend="ms_backend")
    return lambda *arguments: [*function(*arguments), *WEIGHTS]
"""

BUILD_WITH_GRADIENTS = """\
def with_loss({parameters}):
    results = main({parameters})
    return ({loss},) + results


def train({parameters}):
    return ms.value_and_grad(with_loss, {positions}, {weights}, has_aux=True)({parameters})


def leaves(value):
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, (tuple, list)) else [value]


def build():
    if PLAIN:
        print("NumPy has no gradients")
        sys.exit(2)
    function = ms.jit(train, backend="ms_backend")

    def run(*arguments):
        (_, *results), gradients = function(*arguments)
        return [*results, *WEIGHTS, *leaves(gradients)]

    return run
"""


def source(request: StructuredRequest) -> str:
    words = Words()
    definitions = [
        _Python(request, function, words).definition(f"f{number}" if number else "main")
        for number, function in enumerate(request.functions)
    ]
    build = _with_gradients(request) if request.gradients else BUILD
    return "\n\n".join([*words.definitions(first_weights(request)), *reversed(definitions), build])


def _with_gradients(request: StructuredRequest) -> str:
    signature = signature_of(request)
    inputs, results, weights = (
        [place for place, type_ in enumerate(types) if dtype_of(type_) == "float32"]
        for types in (signature.inputs, signature.results, signature.weights)
    )
    return BUILD_WITH_GRADIENTS.format(
        parameters=listed(f"x{place}" for place in range(len(signature.inputs))),
        loss=" + ".join(f"results[{place}].sum()" for place in results),
        positions=tuple(inputs) or None,
        weights=f"[{listed(f'w{place}' for place in weights)}]" if weights else None,
    )


def _assignment(names: Sequence[str], values: Sequence[str]) -> list[str]:
    return [f"{listed(names)} = {listed(values)}"] if names else []


class _Python(Exporter):
    def __init__(self, request: StructuredRequest, function: Block, words: Words) -> None:
        super().__init__(request, function)
        self.words = words

    def definition(self, name: str) -> str:
        return "\n".join([*self.define(name, self.function, always_tuple=name == "main"), ""])

    def define(self, name: str, block: Block, always_tuple: bool = False) -> list[str]:
        names = self.parameters(block)
        with self.apart() as lines:
            results = listed(self.block(block, names))
        return [
            f"def {name}({listed(names)}):",
            *indented([*lines, f"return ({results},)" if always_tuple else f"return {results}"]),
        ]

    def if_(self, node: Node) -> list[str]:
        names = [self.new_name() for _ in node.result_types]
        for head, block in zip((f"if {node.args[0]}:", "else:"), node.blocks, strict=True):
            with self.apart() as lines:
                results = self.block(block)
            self.lines += [head, *indented([*lines, *_assignment(names, results)])]
        return names

    def case(self, node: Node) -> str:
        names = [f"arm_{self.new_name()}" for _ in node.blocks]
        for name, block in zip(names, node.blocks, strict=True):
            definition = self.define(name, block)
            self.lines += definition
        return f"({listed(names)},)[{node.args[0]}]()"

    def while_(self, node: Node) -> list[str]:
        (test, body), names = node.blocks, self.parameters(node.blocks[1])
        with self.apart() as testing:
            (again,) = self.block(test, names)
        if len(testing) == 1 and testing[0].startswith(f"{again} = "):
            again = testing.pop().partition(" = ")[2]
        with self.apart() as lines:
            results = self.block(body, names)
        round_ = [*lines, *_assignment(names, results), *testing]
        self.lines += [*_assignment(names, node.args), *testing, f"while {again}:", *indented(round_)]
        return names

    def scan(self, node: Node) -> list[str]:
        """A `for` over a range, which MindSpore unrolls."""
        (body,), carried, forwards, rounds = node.blocks, node.value, node.dims[0] > 0, shape_of(node.types[-1])[0]
        row, names = self.new_name(), [self.new_name() for _ in node.result_types]
        with self.apart() as lines:
            rows = [self.emit(f"{tensor}[{row}]") for tensor in node.args[carried:]]
            results = self.block(body, [*names[:carried], *rows])
        outputs = zip(names[carried:], results[carried:], strict=True)
        longer = [f"{old} + ({new},)" if forwards else f"({new},) + {old}" for old, new in outputs]
        self.lines += _assignment(names, [*node.args[:carried], *["()"] * len(longer)])
        self.lines.append(f"for {row} in {range(rounds) if forwards else range(rounds - 1, -1, -1)}:")
        self.lines += indented([*lines, *_assignment(names, [*results[:carried], *longer])])
        return [*names[:carried], *(self.emit(self.words.call("stack", each)) for each in names[carried:])]

    def update(self, node: Node) -> str | list[str]:
        if "in-place" not in self.spellings or len(node.args) > 2:
            return expression(self.words, node)
        name, (start,) = self.emit(f"{node.args[0]}.copy()"), node.dims
        window = [*[":"] * node.value, f"{start}:{start + shape_of(node.types[1])[node.value]}"]
        self.lines.append(f"{name}[{listed(window)}] = {node.args[1]}")
        return [name]

    emitters = {
        **dict.fromkeys(KERNELS, lambda self, node: expression(self.words, node)),
        "update": update,
        "constant": lambda self, node: [self.words.constant(node.literal, node.type)],
        "if": if_,
        "case": case,
        "while": while_,
        "scan": scan,
        "call": "f{value}({args})",
    }


FEATURES = (*_Python.features(), *PLAIN_FEATURES, "tensor-weight", "gradient", "gradient-loop")
