"""The bytes of a `.tflite` file, as plain data."""

import struct
from dataclasses import dataclass
from math import prod
from typing import Any

from ....oracle.somas.model import Bytes
from ...common.errors import NoVerdict
from ...common.extras import import_extra

_PLAN = b"OfflineMemoryAllocation"
_ELEMENT_BYTES = {
    **dict.fromkeys(("BOOL", "INT4", "INT8", "UINT8"), 1),
    **dict.fromkeys(("INT16", "UINT16", "FLOAT16", "BFLOAT16"), 2),
    **dict.fromkeys(("INT32", "UINT32", "FLOAT32", "RESOURCE"), 4),
    **dict.fromkeys(("INT64", "UINT64", "FLOAT64", "COMPLEX64"), 8),
    "COMPLEX128": 16,
}
"""As TFLite Micro's `TfLiteTypeSizeOf` has them. It packs nothing, and has no size for the other types."""
_SUBGRAPHS = {
    "IF": ("IfOptions", "ThenSubgraphIndex", "ElseSubgraphIndex"),
    "WHILE": ("WhileOptions", "CondSubgraphIndex", "BodySubgraphIndex"),
    "CALL_ONCE": ("CallOnceOptions", "InitSubgraphIndex"),
}
"""For each operator that runs subgraphs, its table of options, and the fields there that name them."""


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    size: Bytes
    """In the arena. It is 0 for one that lies elsewhere, as a constant does."""
    variable: bool
    offset: Bytes | None
    """None if the model leaves it to the runtime."""


@dataclass(frozen=True)
class Operator:
    code: str
    inputs: list[Tensor | None]
    """An optional input that is left out is None."""
    outputs: list[Tensor]
    subgraphs: list[int]


@dataclass(frozen=True, eq=False)
class Subgraph:
    tensors: list[Tensor]
    inputs: list[Tensor]
    outputs: list[Tensor]
    operators: list[Operator]


def recognises(data: bytes) -> bool:
    return data[4:8] == b"TFL3"


def parse(data: bytes) -> list[Subgraph]:
    schema = import_extra("tflite", "tflite", "reading a TFLite model")
    try:
        return _Reader(schema, data).subgraphs()
    except (struct.error, LookupError, TypeError, ValueError, AttributeError):
        raise NoVerdict("this TFLite model is damaged or cut short") from None


class _Reader:
    def __init__(self, schema: Any, data: bytes) -> None:
        self._schema, self._model = schema, schema.Model.GetRootAs(data)
        self._room = len(data)
        self._types, self._codes = (
            {number: name for name, number in vars(each).items() if name.isupper()}
            for each in (schema.TensorType, schema.BuiltinOperator)
        )

    def _list(self, table: Any, field: str) -> list[Any]:
        """A damaged length could be billions, so all lists together may not have more items than the file bytes."""
        self._room -= (length := getattr(table, f"{field}Length")())
        if self._room < 0:
            raise ValueError
        return [getattr(table, field)(place) for place in range(length)]

    def subgraphs(self) -> list[Subgraph]:
        graphs = self._list(self._model, "Subgraphs")
        if not graphs:
            raise NoVerdict("this TFLite model has no graph")
        tensors = [self._list(graph, "Tensors") for graph in graphs]
        offsets = iter(self._offsets(sum(map(len, tensors))))
        filled = [bool(each.DataLength() or each.Size()) for each in self._list(self._model, "Buffers")] or [False]
        codes = list(map(self._code, self._list(self._model, "OperatorCodes")))
        found = []
        for graph, tables in zip(graphs, tensors, strict=True):
            listed = [(each, codes[each.OpcodeIndex()]) for each in self._list(graph, "Operators")]
            # The kernel of VAR_HANDLE points its output at memory of its own.
            handles = {place for each, code in listed if code == "VAR_HANDLE" for place in self._list(each, "Outputs")}
            own = [
                self._tensor(each, place, filled[each.Buffer()] or place in handles, next(offsets))
                for place, each in enumerate(tables)
            ]
            by_place = dict(enumerate(own))
            operators = [
                Operator(
                    code,
                    [None if place == -1 else by_place[place] for place in self._list(each, "Inputs")],
                    [by_place[place] for place in self._list(each, "Outputs")],
                    self._called(each, code, len(graphs)),
                )
                for each, code in listed
            ]
            inputs, outputs = ([by_place[place] for place in self._list(graph, name)] for name in ("Inputs", "Outputs"))
            found.append(Subgraph(own, inputs, outputs, operators))
        return found

    def _offsets(self, count: int) -> list[Bytes | None]:
        """The plan is 32-bit words: a version, one that is not used, the number of tensors, and an offset for each."""
        plans = [each for each in self._list(self._model, "Metadata") if each.Name() == _PLAN]
        if not plans:
            return [None] * count
        data = self._model.Buffers(plans[-1].Buffer()).DataAsNumpy().tobytes()
        version, _, stated = struct.unpack_from("<3i", data)
        if version not in (0, 1):
            raise NoVerdict(f"its offline memory plan has version {version}, and anfcheck reads 0 and 1")
        if stated != count:
            raise NoVerdict(f"its offline memory plan is for {stated:,} tensors, but the model has {count:,}")
        return [None if offset == -1 else offset for offset in struct.unpack_from(f"<{count}i", data, 12)]

    def _tensor(self, table: Any, place: int, has_data: bool, offset: Bytes | None) -> Tensor:
        name = (table.Name() or b"").decode(errors="replace") or f"tensor{place}"
        if has_data and not table.IsVariable():
            return Tensor(name, 0, False, None)
        kind, shape = self._types.get(table.Type(), str(table.Type())), self._list(table, "Shape")
        if kind not in _ELEMENT_BYTES:
            raise NoVerdict(f"{name} has the element type {kind}, which has no size in TFLite Micro")
        if len(shape) > 64 or min(shape, default=0) < 0:
            raise NoVerdict(f"{name} has no fixed size")
        return Tensor(name, prod(shape) * _ELEMENT_BYTES[kind], table.IsVariable(), offset)

    def _code(self, table: Any) -> str:
        number = max(table.BuiltinCode(), table.DeprecatedBuiltinCode())
        return (table.CustomCode() or b"").decode(errors="replace") or self._codes.get(number, f"operator {number}")

    def _called(self, operator: Any, code: str, count: int) -> list[int]:
        if code not in _SUBGRAPHS:
            return []
        name, *fields = _SUBGRAPHS[code]
        options, table = getattr(self._schema, name)(), operator.BuiltinOptions()
        if table is None:
            raise NoVerdict(f"an operator {code} does not say which subgraphs it runs")
        options.Init(table.Bytes, table.Pos)
        called = [getattr(options, field)() for field in fields]
        if not all(0 <= place < count for place in called):
            raise ValueError
        return called
