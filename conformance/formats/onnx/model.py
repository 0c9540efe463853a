"""The bytes of an ONNX file, as a model without local functions whose inputs have fixed shapes."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...common.errors import NoVerdict
from ...common.extras import import_extra
from ..schedule import require_small


def recognises(data: bytes) -> bool:
    """A model begins with its small `ir_version`, and then another of its fields."""
    return len(data) > 2 and data[0] == 0x08 and 0 < data[1] < 0x40 and data[2] in b"\x12\x1a\x22\x28\x32\x3a\x42"


def library(module: str = "onnx") -> Any:
    return import_extra(module, "onnx", "reading an ONNX model")


def load(data: bytes, dims: Mapping[str, int]) -> Any:
    onnx = library()
    try:
        model = onnx.load_model_from_string(data)
        if not model.graph.node or not model.opset_import:
            raise NoVerdict("this ONNX model has no operators or no opset; is the file whole?")
        _require_small(model)
        if model.functions:
            model = library("onnx.inliner").inline_local_functions(model)
    except library("google.protobuf.message").DecodeError:
        raise NoVerdict("this ONNX model is damaged or cut short") from None
    except (onnx.checker.ValidationError, RuntimeError, ValueError) as error:
        raise NoVerdict(f"onnx cannot write out the functions of this model: {error}") from None
    _fix_dimensions(model.graph, dims)
    return model


def subgraphs(node: Any) -> dict[str, Any]:
    return {attribute.name: attribute.g for attribute in node.attribute if attribute.HasField("g")}


def graphs(graph: Any) -> Iterator[Any]:
    """It, and all that lie within it."""
    yield graph
    for node in graph.node:
        for inner in subgraphs(node).values():
            yield from graphs(inner)


def declared(graph: Any) -> list[Any]:
    return [*graph.input, *graph.value_info, *graph.output]


def _require_small(model: Any) -> None:
    bodies = [model.graph, *model.functions]
    places = {(each.domain, each.name, each.overload): place for place, each in enumerate(model.functions, start=1)}

    def calls(place: int) -> Iterator[list[int]]:
        for node in (node for graph in graphs(bodies[place]) for node in graph.node):
            yield [called] if (called := places.get((node.domain, node.op_type, node.overload))) else []

    require_small(0, calls)


def _fix_dimensions(graph: Any, dims: Mapping[str, int]) -> None:
    """An open dimension of an input goes by its name or, if it has none, by INPUT:AXIS."""
    needed, weights = [], {each.name for each in graph.initializer}
    for value in graph.input:
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if not (dim.HasField("dim_value") and dim.dim_value >= 0) and value.name not in weights:
                dim.dim_param = dim.dim_param or f"{value.name}:{axis}"
                needed.append(dim.dim_param)
    if missing := [f"--dim {name}=1" for name in dict.fromkeys(needed) if name not in dims]:
        raise NoVerdict(f"its inputs have open dimensions; give their sizes, as in {' '.join(missing)}")
    for value in (value for each in graphs(graph) for value in declared(each)):
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param in dims:
                dim.dim_value = dims[dim.dim_param]
