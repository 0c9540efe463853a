"""A TFLite model as a problem, with its offline memory plan if it has one. Steps are as TFLite Micro runs them."""

from collections.abc import Sequence

from ....oracle.somas.model import Bytes, Plan, Span, TensorId, View
from ....strategies.somas.families import PROBLEMS
from ...common.errors import NoVerdict
from ...common.text import counted
from ..artefact import Artefact
from ..schedule import Schedule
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
        self._unreached = set(range(1, len(graphs)))

    def artefact(self) -> Artefact:
        main = self._graphs[0]
        self._schedule.step("(start)")
        for tensor in main.inputs:
            self._write(tensor)
        self._schedule.step("(end)", self._run(main))
        problem = self._schedule.problem(views=tuple(self._views))
        if not self._planned:
            return Artefact(PROBLEMS, problem, notes=("this model has no offline memory plan",))
        tensors = (tensor for graph in self._graphs for tensor in graph.tensors)
        footprint = max([0, *(tensor.offset + tensor.size for tensor in tensors if tensor.offset is not None)])
        return Artefact(PROBLEMS, problem, (Plan(tuple(self._offsets), footprint),), notes=self._notes())

    def _notes(self) -> tuple[str, ...]:
        notes = []
        if count := sum(operator.code == _NPU for graph in self._graphs for operator in graph.operators):
            notes.append(f"what lies inside {counted(count, 'NPU operator')} is not in the plan, and is not judged")
        if count := sum(tensor.offset is None and not tensor.constant for tensor in self._ids):
            notes.append(f"not judged: {counted(count, 'tensor')} that the plan leaves to the runtime")
        if self._unreached:
            notes.append(f"not judged: {counted(len(self._unreached), 'subgraph')} that no IF, WHILE or CALL_ONCE runs")
        return tuple(notes)

    def _run(self, graph: Subgraph) -> list[TensorId]:
        """The tensors of its outputs."""
        where = f"subgraph{number}/" if (number := self._graphs.index(graph)) else ""
        for place, operator in enumerate(graph.operators):
            self._unreached.difference_update(operator.subgraphs)
            self._operator(f"{where}{operator.code}#{place}", operator)
        return list(map(self._read, graph.outputs))

    def _operator(self, name: str, this: Operator) -> None:
        operands = list(this.inputs)
        if this.code == _NPU:
            del operands[_NPU_SCRATCH]
        inputs = [self._read(tensor) for tensor in operands if tensor and (this.subgraphs or self._size(tensor))]
        called = [self._graphs[place] for place in this.subgraphs]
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
            written = self._write(tensor, alike if this.code in _ELEMENTWISE else ())
            if this.code in _RESHAPES and self._planned and inputs[:1] == alike[:1]:
                self._views += [View(written, id) for id in alike[:1] if self._offsets[id] == tensor.offset]

    def _if(self, name: str, inputs: list[TensorId], called: list[Subgraph], outputs: list[Tensor]) -> None:
        self._schedule.step(f"{name}(choose)", inputs[:1])
        arms: list[Span] = []
        for label, graph in zip(("then", "else"), called, strict=True):
            with self._schedule.arm(arms):
                self._copy(f"{name}(enter {label})", inputs[1:], graph.inputs)
                self._copy(f"{name}(leave {label})", self._run(graph), outputs)
        self._schedule.branch(arms)
        self._resume(name, outputs)

    def _while(self, name: str, inputs: list[TensorId], test: Subgraph, body: Subgraph, state: list[Tensor]) -> None:
        """The operator's outputs hold the state between one run of the body and the next."""
        self._copy(f"{name}(enter first test)", inputs, test.inputs)
        initial = self._copy(f"{name}(enter)", inputs, state)
        self._schedule.step(f"{name}(first test)", [*self._run(test), *initial])
        with self._schedule.loop():
            self._copy(f"{name}(enter body)", self._resume(f"{name}(repeat)", state), body.inputs)
            following = self._copy(f"{name}(leave body)", self._run(body), state)
            self._copy(f"{name}(enter test)", following, test.inputs)
            self._schedule.step(f"{name}(test)", [*self._run(test), *following])
        self._resume(name, state)

    def _copy(self, name: str, sources: list[TensorId], targets: list[Tensor]) -> list[TensorId]:
        if len(sources) != len(targets):
            raise NoVerdict(f"{name} copies {counted(len(sources), 'tensor')} into {len(targets)}")
        self._schedule.step(name, sources)
        return [self._write(target, [source]) for source, target in zip(sources, targets, strict=True)]

    def _resume(self, name: str, tensors: list[Tensor]) -> list[TensorId]:
        """Where paths join, tensors go on with what the last step of each path left in them."""
        self._schedule.step(name)
        return [self._write(tensor) for tensor in tensors]

    def _size(self, tensor: Tensor) -> Bytes:
        return 0 if tensor.constant or (self._planned and tensor.offset is None) else tensor.size

    def _write(self, tensor: Tensor, may_overwrite: Sequence[TensorId] = ()) -> TensorId:
        if tensor.variable:
            return self._read(tensor)
        self._ids[tensor] = self._schedule.write(tensor.name, self._size(tensor), may_overwrite)
        self._offsets.append(tensor.offset)
        return self._ids[tensor]

    def _read(self, tensor: Tensor) -> TensorId:
        """One that nothing has written is a constant or a variable, and keeps its bytes from one run to the next."""
        if tensor not in self._ids:
            size = self._size(tensor)
            self._ids[tensor] = self._schedule.given(tensor.name, size, "all" if size else "none")
            self._offsets.append(tensor.offset)
        return self._ids[tensor]
