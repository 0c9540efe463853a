"""What is known of an ONNX value before the model runs. ONNX's own inference and evaluator work it out."""

import contextlib
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ....oracle.somas.model import Bytes
from ...common.errors import NoVerdict
from .model import library

MAX_FOLDED = 1 << 16
"""The most elements of a constant whose contents are worked out. Shapes come from small ones."""
RANDOM = ("Random", "Bernoulli", "Multinomial")
_BITS = {"BOOL": 8, "FLOAT": 32, "DOUBLE": 64}
"""Each other element type of a fixed size has its bits as the first number in its name."""


@dataclass(frozen=True)
class Facts:
    element: int = 0
    """As `TensorProto.DataType` numbers it."""
    shape: tuple[int, ...] | None = None
    """None unless it is a tensor, and all its dimensions are fixed."""
    contents: Any = None
    """A NumPy array, if constants and shapes determine it."""
    obstacle: str = ""
    """What went wrong on the way to these facts."""

    @property
    def element_name(self) -> str:
        kinds = library().TensorProto.DataType
        return str(kinds.Name(self.element)) if self.element in kinds.values() else "UNDEFINED"

    @property
    def size(self) -> Bytes | None:
        number = re.search(r"\d+", self.element_name)
        bits = int(number[0]) if number else _BITS.get(self.element_name)
        return None if self.shape is None or bits is None else -(-prod(self.shape) * bits // 8)

    @property
    def scalar(self) -> Any:
        return self.contents.item() if self.contents is not None and self.contents.size == 1 else None


def of_type(type: Any) -> Facts:
    tensor = type.tensor_type
    fixed = tensor.HasField("shape") and all(
        dim.HasField("dim_value") and dim.dim_value >= 0 for dim in tensor.shape.dim
    )
    return Facts(tensor.elem_type, tuple(dim.dim_value for dim in tensor.shape.dim) if fixed else None)


def of_stored(tensor: Any, folder: Path) -> Facts:
    """Its data may be missing, which does no harm unless a shape depends on it."""
    onnx, facts = library(), Facts(tensor.data_type, tuple(tensor.dims))
    if prod(tensor.dims) > MAX_FOLDED:
        return facts
    try:
        return replace(facts, contents=onnx.numpy_helper.to_array(tensor, str(folder)))
    except (onnx.checker.ValidationError, OSError, ValueError, TypeError, KeyError) as error:
        kind = "external data" if onnx.external_data_helper.uses_external_data(tensor) else "data"
        return replace(facts, obstacle=f"the {kind} of {tensor.name} cannot be read: {error}")


def of_text(text: str) -> Facts:
    """A type in ONNX's own syntax, such as `float[1,64]`, or a constant, such as `int64 {16000}`."""
    onnx, (kind, brace, elements) = library(), text.partition("{")
    with contextlib.suppress(onnx.parser.ParseError, ValueError, IndexError, RuntimeError):
        graph = onnx.parser.parse_graph(f"g ({kind} v {'= ' * len(brace)}{brace}{elements}) => () {{}}")
        facts = of_stored(graph.initializer[0], Path()) if brace else of_type(graph.input[0].type)
        if facts.size is not None and not facts.obstacle:
            return facts
    raise NoVerdict(f"--value: {text!r} is not a fixed type such as float[1,64], nor a constant such as int64 {{1}}")


def of_outputs(node: Any, inputs: Mapping[str, Facts], opsets: Any, folder: Path) -> dict[str, Facts]:
    """Those of an operator without subgraphs, from a model that has only that operator."""
    onnx, names = library(), [name for name in node.output if name]
    if node.op_type == "Constant" and (stored := [each.t for each in node.attribute if each.HasField("t")]):
        return dict.fromkeys(names, of_stored(stored[0], folder))
    obstacle = next((each.obstacle for each in inputs.values() if each.obstacle), "")
    known = {name: each.contents for name, each in inputs.items() if each.contents is not None}
    graph = onnx.helper.make_graph(
        [node],
        "operator",
        [onnx.helper.make_tensor_value_info(name, each.element, each.shape) for name, each in inputs.items()],
        [onnx.ValueInfoProto(name=name) for name in names],
        [onnx.numpy_helper.from_array(contents, name) for name, contents in known.items()],
    )
    model = onnx.helper.make_model(graph, opset_imports=opsets)
    try:
        types = [each.type for each in onnx.shape_inference.infer_shapes(model, strict_mode=True).graph.output]
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, RuntimeError, ValueError) as error:
        return dict.fromkeys(names, Facts(obstacle=obstacle or str(error)))
    outputs = [replace(of_type(each), obstacle=obstacle) for each in types]
    reads_only_shape = node.op_type in ("Shape", "Size")
    determined = all(name in known or (reads_only_shape and each.shape is not None) for name, each in inputs.items())
    small = all(prod(each.shape or ()) <= MAX_FOLDED for each in outputs)
    if small and determined and not node.op_type.startswith(RANDOM):
        outputs = _evaluated(model, inputs) or outputs
    return dict(zip(names, outputs, strict=True))


def _evaluated(model: Any, inputs: Mapping[str, Facts]) -> list[Facts]:
    """Nothing if the evaluator lacks the operator or fails, for which it has no exception of its own."""
    element_of, evaluator = library().helper.np_dtype_to_tensor_dtype, library("onnx.reference").ReferenceEvaluator
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        blanks = {name: np.broadcast_to(0, each.shape or ()) for name, each in inputs.items() if each.contents is None}
        return [Facts(element_of(each.dtype), each.shape, each) for each in evaluator(model).run(None, blanks)]
    return []
