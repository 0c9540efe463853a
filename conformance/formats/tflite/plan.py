"""A TFLite model as a problem, with its offline memory plan if it has one. Steps are as TFLite Micro runs them."""

from collections.abc import Sequence

from ....oracle.somas.model import Bytes, Plan, Span, TensorId, View
from ....strategies.somas.families import PROBLEMS
from ...common.errors import NoVerdict
from ...common.text import counted
from ..artefact import Artefact
from ..schedule import Schedule, require_small
from . import model
from .model import Operator, Subgraph, Tensor

_NPU = "ethos-u"
_NPU_SCRATCH = slice(2, 4)
"""Among the inputs of an NPU operator, the two that stand for whole memories. Other tensors lie inside the first."""
_RESHAPES = ("RESHAPE", "SQUEEZE", "EXPAND_DIMS")
_ELEMENTWISE = frozenset(
    """ABS ADD CAST CEIL COS DIV ELU EXP FLOOR FLOOR_DIV FLOOR_MOD GELU HARD_SWISH LEAKY_RELU LOG LOGICAL_AND
    LOGICAL_NOT LOGICAL_OR LOGISTIC MAXIMUM MINIMUM MUL NEG POW PRELU QUANTIZE RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 ROUND
    RSQRT SELECT SELECT_V2 SIN SQRT SQUARE SQUARED_DIFFERENCE SUB TANH ZEROS_LIKE""".split()  # noqa: SIM905
)


def parse(data: bytes) -> Artefact:
    return _Walk(model.parse(data)).artefact()


class _Walk:
    def __init__(self, graphs: list[Subgraph]) -> None:
        self._graphs = graphs
        self._planned = any(tensor.offset is not None for graph in graphs for tensor in graph.tensors)
        self._schedule = Schedule()
        self._offsets: list[Bytes | None] = []
        self._views: list[View] = []
        self._ids: dict[Tensor, TensorId] = {}
        """For each tensor of the model, the one that holds its latest value."""
        self._originals: dict[TensorId, TensorId] = {}
        """For each copy, the first tensor that had the same contents."""
        self._holders: dict[tuple[TensorId, Bytes | None], TensorId] = {}
        """For an original and an offset, the first tensor that had those contents there."""
        self._unreached = dict(enumerate(graphs[1:], start=1))

    def artefact(self) -> Artefact:
        main = self._graphs[0]
        require_small(main, lambda graph: map(self._runs, graph.operators))
        self._schedule.step("(start)")
        for tensor in main.inputs:
            self._write(tensor)
        self._schedule.step("(end)", self._run(main))
        for number, graph in self._unreached.items():
            if any(map(self._size, graph.tensors)):
                raise NoVerdict(f"no IF, WHILE or CALL_ONCE runs subgraph {number}, so its lifetimes are not known")
        problem, left_out = self._schedule.problem(views=tuple(self._views)), self._left_out()
        if not self._planned:
            return Artefact(PROBLEMS, problem, notes=("this model has no offline memory plan",), left_out=left_out)
        footprint = max([0, *(tensor.offset + tensor.size for tensor in self._ids if tensor.offset is not None)])
        notes = (f"its offline memory plan does not cover {left_out}",) if left_out else ()
        return Artefact(PROBLEMS, problem, (Plan(tuple(self._offsets), footprint),), notes, left_out=left_out)

    def _left_out(self) -> str:
        parts = []
        if count := sum(operator.code == _NPU for graph in self._graphs for operator in graph.operators):
            parts.append(f"what lies inside {counted(count, 'NPU operator')}")
        if count := sum(tensor.size > self._size(tensor) for tensor in self._ids):
            parts.append(f"{counted(count, 'tensor')} that the runtime places")
        return " and ".join(parts)

    def _runs(self, operator: Operator) -> list[Subgraph]:
        """The test of a loop is written out twice: before the loop, and after the body."""
        called = [self._graphs[place] for place in operator.subgraphs]
        return [*called, called[0]] if operator.code == "WHILE" else called

    def _run(self, graph: Subgraph) -> list[TensorId]:
        """The tensors of its outputs."""
        where = f"subgraph{number}/" if (number := self._graphs.index(graph)) else ""
        self._unreached.pop(number, None)
        for place, operator in enumerate(graph.operators):
            self._operator(f"{where}{operator.code}#{place}", operator)
        return list(map(self._read, graph.outputs))

    def _operator(self, name: str, this: Operator) -> None:
        operands = list(this.inputs)
        if this.code == _NPU:
            del operands[_NPU_SCRATCH]
        inputs, called = [self._read(tensor) for tensor in operands if tensor], self._runs(this)
        match this.code:
            case "IF":
                self._if(name, inputs, called, this.outputs)
            case "WHILE":
                self._while(name, inputs, called[0], called[1], this.outputs)
            case "CALL_ONCE":
                self._run(called[0])
            case _:
                self._kernel(name, this, inputs)

    def _kernel(self, name: str, this: Operator, inputs: list[TensorId]) -> None:
        if this.code == _NPU:
            # It stands for many operators, so an input may be dead before an output is written, at whatever offset.
            self._schedule.step(f"{name}(begin)", inputs)
            self._schedule.step(f"{name}(finish)")
        else:
            self._schedule.step(name, inputs)
        for tensor in this.outputs:
            alike = [id for id in inputs if self._schedule.size(id) == self._size(tensor) > 0]
            copied = inputs[0] if this.code in _RESHAPES and alike and alike[0] == inputs[0] else None
            self._write(tensor, alike if this.code in _ELEMENTWISE else (), copied)

    def _if(self, name: str, inputs: list[TensorId], called: list[Subgraph], outputs: list[Tensor]) -> None:
        self._schedule.step(f"{name}(choose)", inputs[:1])
        arms: list[Span] = []
        results = []
        for label, graph in zip(("then", "else"), called, strict=True):
            with self._schedule.arm(arms):
                self._copy(f"{name}(enter {label})", inputs[1:], graph.inputs)
                results.append(self._copy(f"{name}(leave {label})", self._run(graph), outputs))
                self._schedule.step(f"{name}(end {label})", results[-1])
        self._schedule.branch(arms)
        same = [
            one if self._original(one) == self._original(other) else None for one, other in zip(*results, strict=True)
        ]
        self._resume(name, outputs, same)

    def _while(self, name: str, inputs: list[TensorId], test: Subgraph, body: Subgraph, state: list[Tensor]) -> None:
        """The operator's outputs hold the state between one run of the body and the next."""
        self._copy(f"{name}(enter first test)", inputs, test.inputs)
        initial = self._copy(f"{name}(enter)", inputs, state)
        self._schedule.step(f"{name}(first test)", [*self._run(test), *initial])
        if not len(state) == len(body.inputs) == len(body.outputs):
            raise NoVerdict(f"the body of {name} does not take and give {counted(len(state), 'tensor')}")
        same = [id if old is new else None for id, old, new in zip(initial, body.inputs, body.outputs, strict=True)]
        with self._schedule.loop():
            self._copy(f"{name}(enter body)", self._resume(f"{name}(repeat)", state, same), body.inputs)
            following = self._copy(f"{name}(leave body)", self._run(body), state)
            self._copy(f"{name}(enter test)", following, test.inputs)
            self._schedule.step(f"{name}(test)", [*self._run(test), *following])
        self._resume(name, state, same)

    def _copy(self, name: str, sources: list[TensorId], targets: list[Tensor]) -> list[TensorId]:
        """One after the other."""
        if len(sources) != len(targets):
            raise NoVerdict(f"{name} copies {counted(len(sources), 'tensor')} into {len(targets)}")
        copies = []
        for number, (source, target) in enumerate(zip(sources, targets, strict=True)):
            self._schedule.step(f"{name}[{number}]", [source])
            copies.append(self._write(target, [source], source))
        return copies

    def _resume(self, name: str, tensors: list[Tensor], same: list[TensorId | None]) -> list[TensorId]:
        """Where paths join, tensors go on with what each path left in them. That may be the `same` on every path."""
        self._schedule.step(name)
        return [self._write(tensor, (), copied) for tensor, copied in zip(tensors, same, strict=True)]

    def _size(self, tensor: Tensor) -> Bytes:
        return 0 if self._planned and tensor.offset is None else tensor.size

    def _original(self, id: TensorId) -> TensorId:
        return self._originals.get(id, id)

    def _write(
        self, tensor: Tensor, may_overwrite: Sequence[TensorId] = (), copied: TensorId | None = None
    ) -> TensorId:
        if tensor.variable:
            return self._read(tensor)
        id = self._schedule.write(tensor.name, self._size(tensor), may_overwrite)
        if copied is not None:
            self._originals[id] = self._original(copied)
        return self._place(tensor, id)

    def _read(self, tensor: Tensor) -> TensorId:
        """One that nothing has written is a constant or a variable, and keeps its bytes from one run to the next."""
        if tensor in self._ids:
            return self._ids[tensor]
        size = self._size(tensor)
        return self._place(tensor, self._schedule.given(tensor.name, size, "all" if size else "none"))

    def _place(self, tensor: Tensor, id: TensorId) -> TensorId:
        """A copy that lands exactly on the same contents changes nothing, so it is a view of them."""
        self._ids[tensor] = id
        self._offsets.append(tensor.offset)
        if self._planned and self._size(tensor):
            holder = self._holders.setdefault((self._original(id), tensor.offset), id)
            if holder != id and self._schedule.size(holder) == tensor.size:
                self._views.append(View(id, holder))
        return id
