"""What both forms of program share as Python for MindSpore: kernels, constants, and the helpers that they call."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ....oracle.programs.model import Type
from ..hosted.exporter import Node, listed
from ..hosted.signature import dtype_of, shape_of
from ..python.export import OPERATORS

IMPORTS = """\
PLAIN = "--plain" in sys.argv  # Then the same functions run as plain Python on NumPy.
if not PLAIN:
    import mindspore as ms
"""

TENSOR = """\
def tensor(value, dtype=np.int32):
    return np.array(value, dtype) if PLAIN else ms.Tensor(np.array(value, dtype))
"""

HELPERS = {
    "load": """\
def load(w):
    return w + 0  # A copy, which a later assign must not change.
""",
    "assign": """\
store = np.copyto if PLAIN else ms.ops.assign


def assign(w, x):
    store(w, x)
    return x
""",
    "sum_of": """\
def sum_of(a, axis):
    if PLAIN:
        return a.sum(axis, a.dtype)
    wide = a.astype(ms.int64) if a.dtype == ms.int32 else a  # A reduction need not wrap around.
    return ms.ops.reduce_sum(wide, axis).astype(a.dtype)
""",
    "narrow": """\
def narrow(a, axis, start, length):
    return a.take(range(start, start + length), axis) if PLAIN else a.narrow(axis, start, length)
""",
    "scatter": """\
def put_along_axis(a, indices, part, axis):
    result = a.copy()
    np.put_along_axis(result, indices, part, axis)
    return result


scatter = put_along_axis if PLAIN else ms.ops.tensor_scatter_elements
""",
    "concat": "concat = np.concatenate if PLAIN else ms.ops.cat\n",
    "stack": "stack = np.stack if PLAIN else ms.ops.stack\n",
    "gather": "gather = np.take if PLAIN else ms.ops.gather\n",
    "matmul": "matmul = np.matmul if PLAIN else ms.ops.matmul\n",
    "flip": "flip = np.flip if PLAIN else ms.ops.flip\n",
    "broadcast_to": "broadcast_to = np.broadcast_to if PLAIN else ms.ops.broadcast_to\n",
    "partial": "from functools import partial\n",
}


class Words:
    """What the functions of one program use, which must be defined before them."""

    def __init__(self) -> None:
        self._helpers: set[str] = set()
        self._constants: dict[str, str] = {}

    def call(self, helper: str, *arguments: object) -> str:
        self._helpers.add(helper)
        return f"{helper}({listed(arguments)})"

    def constant(self, value: Any, type_: Type = "int") -> str:
        """A tensor's name. A Python number as an argument or a result would be folded, and has another type."""
        name = f"c{value}".replace("-", "_") if type_ == "int" and np.ndim(value) == 0 else f"k{len(self._constants)}"
        return self._constants.setdefault(_tensor(value, type_), name)

    def definitions(self, weights: Iterable[tuple[Any, Type]]) -> list[str]:
        data = [f"{name} = {text}" for text, name in self._constants.items()]
        names: list[str] = []
        for value, type_ in weights:
            names.append(name := f"w{len(names)}")
            data.append(f'{name} = {(first := _tensor(value, type_))} if PLAIN else ms.Parameter({first}, "{name}")')
        helpers = (text for helper, text in HELPERS.items() if helper in self._helpers)
        return [TENSOR, *helpers, "\n".join([*data, f"WEIGHTS = [{', '.join(names)}]", ""])]


def _tensor(value: Any, type_: Type) -> str:
    return f"tensor({value})" if dtype_of(type_) == "int32" else f'tensor({value}, "{dtype_of(type_)}")'


def _slice(words: Words, node: Node) -> str:
    (tensor, *shift), (start, stop) = node.args, node.dims
    if not shift:
        return words.call("narrow", tensor, node.value, start, stop - start)
    return words.call("gather", tensor, f"{words.constant(list(range(start, stop)))} + {shift[0]}", node.value)


def _update(words: Words, node: Node) -> str:
    tensor, part, *shift = node.args
    positions = words.constant((np.indices(shape_of(node.types[1]))[node.value] + node.dims[0]).tolist())
    return words.call("scatter", tensor, " + ".join([positions, *shift]), part, node.value)


KERNELS: dict[str, Any] = OPERATORS | {
    "select": "{1} if {0} else {2}",
    "reshape": lambda words, node: f"{node.args[0]}.reshape({node.dims})",
    "transpose": lambda words, node: f"{node.args[0]}.transpose({node.dims})",
    "slice": _slice,
    "update": _update,
    "concat": lambda words, node: words.call("concat", node.fill("[{args}]"), node.value),
    "sum": lambda words, node: words.call("sum_of", *node.args, tuple(range(len(shape_of(node.types[0]))))),
    "sum_axis": lambda words, node: words.call("sum_of", *node.args, node.value),
    "matmul": lambda words, node: words.call("matmul", *node.args),
    "broadcast": lambda words, node: words.call("broadcast_to", *node.args, node.dims),
    "reverse": lambda words, node: words.call("flip", *node.args, (node.value,)),
    "gather": lambda words, node: words.call("gather", *node.args, node.value),
    "load": lambda words, node: words.call("load", f"w{node.value}"),
    "assign": lambda words, node: words.call("assign", f"w{node.value}", *node.args),
}
"""Each is a template, or a function of the `Words` and the node."""


def expression(words: Words, node: Node, emitters: dict[str, Any] = KERNELS) -> str:
    emitter = emitters[node.instruction.op]
    if isinstance(emitter, str):
        return emitter.format(*node.args, args=listed(node.args), value=node.value)
    return str(emitter(words, node))
