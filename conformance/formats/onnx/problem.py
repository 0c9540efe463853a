"""An ONNX graph as a planning problem: its operators in the file's order, and a tensor for each value they compute."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from typing import Any

from ....oracle.somas.model import Bytes, Problem, Span, TensorId
from ....strategies.operation import Support
from ....strategies.somas.families import PROBLEMS
from ...common.errors import NoVerdict
from ...common.text import counted, one_line
from ..artefact import Artefact
from ..schedule import Schedule
from .fitting import fitted
from .shapes import constants, shaped_graph, size_of, subgraphs, values

Scope = ChainMap[str, TensorId | None]
"""The tensor of each name. A constant has none, and nor has a value that is empty or of no fixed size."""

_NEVER_CONSTANT = ("Random", "Bernoulli", "Multinomial")


def parse(data: bytes, dims: Mapping[str, int]) -> Artefact:
    walk = _Walk()
    problem = walk.problem(shaped_graph(data, dims))
    if not problem.tensors:
        raise NoVerdict("no value that this model computes has a fixed size, so there is nothing to plan")
    unsized = f"left out {counted(len(walk.unsized), 'value')} of no fixed size: {', '.join(walk.unsized)}"
    notes = (unsized,) if walk.unsized else ()

    def for_adapter(offered: Mapping[str, Support]) -> Artefact:
        changed, changes = fitted(problem, offered.get(PROBLEMS.operation.name, PROBLEMS.operation.full_support))
        return Artefact(PROBLEMS, changed, notes=(*notes, *changes))

    return Artefact(PROBLEMS, problem, notes=notes, fitted=for_adapter)


class _Walk:
    def __init__(self) -> None:
        self._schedule = Schedule()
        self.unsized: list[str] = []
        self._computed: set[str] = set()

    def problem(self, graph: Any) -> Problem:
        self._schedule.step("(inputs)")
        weights = constants(graph)
        inputs = {each.name: self._write(each.name, size_of(each)) for each in graph.input if each.name not in weights}
        self._schedule.step("(outputs)", _tensors(self._run(graph, ChainMap(dict(inputs)))))
        return self._schedule.problem()

    def _write(self, name: str, size: Bytes | None) -> TensorId | None:
        self._computed.add(name)
        if size is None:
            self.unsized.append(one_line(name, 60))
        return self._schedule.write(name, size) if size else None

    def _run(self, graph: Any, outer: Scope) -> list[TensorId | None]:
        """The tensors of its outputs."""
        scope = outer.new_child(dict.fromkeys(constants(graph)))
        sizes = {each.name: size for each in values(graph) if (size := size_of(each)) is not None}
        for place, node in enumerate(graph.node):
            self._node(node.name or f"{node.op_type}#{place}", node, scope, sizes)
        return _look_up(scope, [each.name for each in graph.output], "an output")

    def _node(self, name: str, node: Any, scope: Scope, sizes: Mapping[str, Bytes]) -> None:
        inputs, inner = _look_up(scope, node.input, f"an input of {name}"), subgraphs(node)
        outputs = [each for each in node.output if each]
        if node.op_type == "If" and inner:
            self._if(name, inputs, inner, {each: sizes.get(each) for each in outputs}, scope)
        elif inner:
            self._loop(name, node, inputs, {each: sizes.get(each) for each in outputs}, scope)
        elif not self._computed.isdisjoint(node.input) or node.op_type.startswith(_NEVER_CONSTANT):
            self._schedule.step(name, _tensors(inputs))
            scope.update({each: self._write(each, sizes.get(each)) for each in outputs})
        else:  # A compiler works it out ahead of time.
            scope.update(dict.fromkeys(outputs))

    def _if(
        self,
        name: str,
        inputs: list[TensorId | None],
        inner: Mapping[str, Any],
        outputs: Mapping[str, Bytes | None],
        scope: Scope,
    ) -> None:
        """A step after the branches copies the results of the one that ran."""
        self._schedule.step(f"{name}(choose)", _tensors(inputs))
        arms: list[Span] = []
        results = []
        for label in sorted(inner, reverse=True):
            with self._schedule.arm(arms):
                self._schedule.step(f"{name}({label})")
                results.append(self._run(inner[label], scope))
        self._schedule.branch(arms)
        self._schedule.step(name, [id for each in results for id in _tensors(each)])
        for place, (output, size) in enumerate(outputs.items()):
            candidates = [size_of(each) for graph in inner.values() for each in graph.output[place : place + 1]]
            largest = None if None in candidates else max(filter(None, candidates), default=0)
            scope[output] = self._write(output, largest if size is None else size)

    def _loop(
        self, name: str, node: Any, inputs: list[TensorId | None], outputs: Mapping[str, Bytes | None], scope: Scope
    ) -> None:
        """The operator's outputs are made before the loop, and each iteration ends by updating them.

        The body of a `Loop` reads its state from there. Its other inputs, and all those of a `Scan`, are made anew
        in each iteration.
        """
        self._schedule.step(f"{name}(enter)", _tensors(inputs))
        written = {output: self._write(output, size) for output, size in outputs.items()}
        is_loop = node.op_type == "Loop"
        with self._schedule.loop():
            for body in subgraphs(node).values():
                self._schedule.step(f"{name}(repeat)", _tensors(inputs[:1] if is_loop else inputs))
                carried = zip(body.input[2:], node.output, strict=False) if is_loop else ()
                bound = {value.name: written[output] for value, output in carried if output}
                fresh = [value for value in body.input if value.name not in bound]
                bound |= {value.name: self._write(value.name, size_of(value)) for value in fresh}
                self._computed.update(bound)
                results = self._run(body, scope.new_child(bound))
                self._schedule.step(f"{name}(update)", _tensors([*results, *written.values()]))
        scope.update(written)


def _look_up(scope: Scope, names: Iterable[str], what: str) -> list[TensorId | None]:
    try:
        return [scope[name] if name else None for name in names]
    except KeyError as error:
        raise NoVerdict(f"{error} is {what}, but no earlier operator computes it") from None


def _tensors(ids: Iterable[TensorId | None]) -> list[TensorId]:
    return [id for id in ids if id is not None]
