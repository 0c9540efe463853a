"""An ONNX graph as a planning problem: its operators in the file's order, and a tensor for each value they compute."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ....oracle.somas.model import Bytes, Problem, Span, TensorId
from ....strategies.operation import Support
from ....strategies.somas.families import PROBLEMS
from ...common.errors import NoVerdict
from ...common.text import one_line, shell_line
from ..artefact import Artefact
from ..schedule import Schedule
from . import facts
from .facts import Facts
from .fitting import fitted
from .model import declared, graphs, library, load, subgraphs


class _Value(NamedTuple):
    facts: Facts
    computed: bool = False
    """Otherwise it is a weight, or a compiler works it out from weights ahead of time."""
    tensor: TensorId | None = None
    """Only a computed value that is not empty has one."""


Scope = ChainMap[str, _Value]


def parse(path: Path, data: bytes, dims: Mapping[str, int], values: Mapping[str, str]) -> Artefact:
    given = {name: facts.of_text(text) for name, text in values.items()}
    try:
        problem = _Walk(load(data, dims), path.parent, given).problem()
    except (TypeError, UnicodeDecodeError):  # Protobuf gives a name that is not UTF-8 as bytes.
        raise NoVerdict("this ONNX model is damaged: one of its names is not text") from None

    def for_adapter(offered: Mapping[str, Support]) -> Artefact:
        changed, changes = fitted(problem, offered.get(PROBLEMS.operation.name, PROBLEMS.operation.full_support))
        return Artefact(PROBLEMS, changed, notes=changes)

    return Artefact(PROBLEMS, problem, fitted=for_adapter)


class _Walk:
    def __init__(self, model: Any, folder: Path, given: Mapping[str, Facts]) -> None:
        self._model, self._folder, self._given = model, folder, given
        self._schedule = Schedule()
        self._read = {name for graph in graphs(model.graph) for node in graph.node for name in node.input}
        self._read |= {each.name for graph in graphs(model.graph) for each in graph.output}
        self._declared: ChainMap[str, Facts] = ChainMap()
        """The types that the graphs around the present operator state."""

    def problem(self) -> Problem:
        graph = self._model.graph
        weights = {each.name for each in graph.initializer} | {each.values.name for each in graph.sparse_initializer}
        self._schedule.step("(inputs)")
        inputs = {
            each.name: self._write(each.name, facts.of_type(each.type), "an input")
            for each in graph.input
            if each.name not in weights
        }
        self._schedule.step("(outputs)", _tensors(self._run(graph, ChainMap(inputs))))
        return self._schedule.problem()

    def _best(self, name: str, inferred: Facts) -> Facts:
        stated = self._declared.get(name, inferred)
        return self._given.get(name, stated if inferred.size is None and stated.size is not None else inferred)

    def _write(self, name: str, inferred: Facts, what: str, largest: Bytes | None = None) -> _Value:
        """`largest` is for a value that has one of several shapes."""
        found = self._best(name, inferred)
        if found.size is None and largest is None:
            _ask_for(name, found, what)
        size = max(found.size or 0, largest or 0)
        return _Value(found, True, self._schedule.write(name, size) if size else None)

    def _run(self, graph: Any, outer: Scope) -> list[_Value]:
        """Its outputs."""
        scope = outer.new_child({each.name: _Value(facts.of_stored(each, self._folder)) for each in graph.initializer})
        for each in graph.sparse_initializer:
            scope[each.values.name] = _Value(Facts(each.values.data_type, tuple(each.dims)))
        self._declared = self._declared.new_child({each.name: facts.of_type(each.type) for each in declared(graph)})
        for place, node in enumerate(graph.node):
            self._node(node.name or f"{node.op_type}#{place}", node, scope)
        self._declared = self._declared.parents
        return _look_up(scope, [each.name for each in graph.output], "an output")

    def _node(self, name: str, node: Any, scope: Scope) -> None:
        inputs, inner = _look_up(scope, node.input, f"an input of {name}"), subgraphs(node)
        match node.op_type, inputs, inner:
            case "If", [condition], {"then_branch": one, "else_branch": other}:
                outputs = self._if(name, node, condition, {"then_branch": one, "else_branch": other}, scope)
            case "Loop", [_, _, *_], {"body": body}:
                outputs = self._loop(name, node, inputs, body, scope)
            case "Scan", [_, *_], {"body": body}:
                outputs = self._scan(name, node, inputs, body, scope)
            case _ if inner:
                raise NoVerdict(f"{name} has a subgraph, and is no If, Loop or Scan that anfcheck can follow")
            case _:
                outputs = self._kernel(name, node, inputs)
        scope.update(outputs)

    def _kernel(self, name: str, node: Any, inputs: list[_Value]) -> dict[str, _Value]:
        known = {input: value.facts for input, value in zip(node.input, inputs, strict=True) if input}
        outputs = facts.of_outputs(node, known, self._model.opset_import, self._folder)
        if not any(each.computed for each in inputs) and not node.op_type.startswith(facts.RANDOM):
            return {output: _Value(self._best(output, found)) for output, found in outputs.items()}
        self._schedule.step(name, _tensors(inputs))
        return {
            output: self._write(output, found, f"a result of {name}")
            for output, found in outputs.items()
            if found.size is not None or output in self._read or not _is_optional(node, output)
        }

    def _if(self, name: str, node: Any, condition: _Value, inner: dict[str, Any], scope: Scope) -> dict[str, _Value]:
        """A step after the branches copies the results of the one that ran."""
        if condition.facts.scalar is not None:
            del inner["else_branch" if condition.facts.scalar else "then_branch"]
        self._schedule.step(f"{name}(choose)", _tensors([condition]))
        arms: list[Span] = []
        results = []
        for label, graph in inner.items():
            _require_fit(name, graph, 0, len(node.output))
            with self._schedule.arm(arms):
                self._schedule.step(f"{name}({label})")
                try:
                    results.append(self._run(graph, scope))
                except NoVerdict as error:
                    flag = shell_line(["--value", f"{node.input[0]}=bool{{{int(label == 'else_branch')}}}"])
                    raise NoVerdict(
                        f"{error}; or rule its branch out with {flag}" if len(inner) > 1 else str(error)
                    ) from None
        self._schedule.branch(arms)
        self._schedule.step(name, [id for each in results for id in _tensors(each)])
        outputs = {}
        for output, one, other in zip(node.output, results[0], results[-1], strict=True):
            found = one.facts
            if found.shape != other.facts.shape:
                found = Facts(found.element, obstacle=f"its branches give {_spelt(found)} and {_spelt(other.facts)}")
            elif not np.array_equal(found.contents, other.facts.contents):
                found = replace(found, contents=None)
            sizes = [
                each.facts.size if each.tensor is None else self._schedule.size(each.tensor) for each in (one, other)
            ]
            largest = None if None in sizes else max(filter(None, sizes), default=0)
            outputs[output] = self._write(output, found, f"a result of {name}", largest)
        return outputs

    def _loop(self, name: str, node: Any, inputs: list[_Value], body: Any, scope: Scope) -> dict[str, _Value]:
        """The body is first given the number of its iteration and the condition, and first gives the next condition."""
        _require_fit(name, body, len(inputs), 1 + len(node.output))
        (limit, condition, *state), kinds = inputs, library().TensorProto
        fresh = {0: Facts(kinds.INT64, ()), 1: Facts(kinds.BOOL, (), np.array(True) if node.input[1] else None)}
        outputs, (again, *results) = self._repeat(name, node, body, scope, state, [limit, condition], fresh)
        never_stops = not node.input[1] or (condition.facts.scalar and again.facts.scalar)
        rows = max(0, int(limit.facts.scalar)) if never_stops and limit.facts.scalar is not None else None
        return self._after(name, outputs, results, len(state), rows, [])

    def _scan(self, name: str, node: Any, inputs: list[_Value], body: Any, scope: Scope) -> dict[str, _Value]:
        """The body is given its state, and then one row of each further input."""
        _require_fit(name, body, len(inputs), len(node.output))
        attributes, fresh, rows = {each.name: list(each.ints) or [each.i] for each in node.attribute}, {}, None
        try:
            carried = len(inputs) - attributes["num_scan_inputs"][0]
            for number, axis in enumerate(attributes.get("scan_input_axes", [0] * len(inputs[carried:])), carried):
                shape = list(inputs[number].facts.shape or ())
                rows = shape.pop(axis)
                fresh[number] = Facts(inputs[number].facts.element, tuple(shape))
        except LookupError:
            raise NoVerdict(f"{name} scans an input or an axis that it does not have") from None
        outputs, results = self._repeat(name, node, body, scope, inputs[:carried], inputs[carried:], fresh)
        return self._after(name, outputs, results, carried, rows, attributes.get("scan_output_axes", []))

    def _repeat(
        self,
        name: str,
        node: Any,
        body: Any,
        scope: Scope,
        state: list[_Value],
        more: list[_Value],
        fresh: dict[int, Facts],
    ) -> tuple[dict[str, _Value], list[_Value]]:
        """The operator's outputs, which are made before the loop and updated by each iteration, and the body's results.

        The body reads its state from the first outputs. Its inputs at the places in `fresh` are made anew from `more`.
        """
        names = [output or f"{name}[{number}]" for number, output in enumerate(node.output)]
        carried = [each.name for place, each in enumerate(body.input) if place not in fresh]
        if not len(carried) == len(state) <= len(names):
            raise NoVerdict(f"the state of {name} does not fit its body")
        self._schedule.step(f"{name}(enter)", _tensors([*state, *more]))
        outputs = {
            output: self._write(output, replace(initial.facts, contents=None), f"state of {name}")
            for output, initial in zip(names, state, strict=False)
        }
        outputs |= {output: _Value(Facts(), True, self._schedule.write(output, 0)) for output in names[len(state) :]}
        with self._schedule.loop():
            self._schedule.step(f"{name}(repeat)", _tensors(more))
            bound = dict(zip(carried, outputs.values(), strict=False))
            for place, found in fresh.items():
                bound[body.input[place].name] = self._write(body.input[place].name, found, f"an input of {name}'s body")
            results = self._run(body, scope.new_child(bound))
            self._schedule.step(f"{name}(update)", _tensors([*results, *outputs.values()]))
        return outputs, results

    def _after(
        self,
        name: str,
        outputs: dict[str, _Value],
        results: list[_Value],
        carried: int,
        rows: int | None,
        axes: list[int],
    ) -> dict[str, _Value]:
        """State must keep its shape. Each further output has a row from each iteration, so only now has it a size."""
        for number, ((output, value), result) in enumerate(zip(list(outputs.items()), results, strict=False)):
            if number >= carried:
                found = Facts(result.facts.element, obstacle="the number of iterations is not fixed")
                if rows is not None and result.facts.shape is not None:
                    shape = list(result.facts.shape)
                    shape.insert(dict(enumerate(axes, carried)).get(number, 0) % (len(shape) + 1), rows)
                    found = Facts(found.element, tuple(shape))
                if (found := self._best(output, found)).size is None or value.tensor is None:
                    _ask_for(output, found, f"a result of {name}")
                self._schedule.resize(value.tensor, found.size or 0)
                outputs[output] = value._replace(facts=found)
            elif result.facts.shape != value.facts.shape and output not in self._given:
                change = f"an iteration turns {_spelt(value.facts)} into {_spelt(result.facts)}"
                _ask_for(output, replace(value.facts, obstacle=change), f"state of {name}")
        return outputs


def _ask_for(name: str, found: Facts, what: str) -> NoReturn:
    why = f" ({one_line(found.obstacle.strip())})" if found.obstacle else ""
    flag = shell_line(["--value", f"{name}={found.element_name.lower() if found.element else 'float'}[1,64]"])
    raise NoVerdict(f"{name}, {what}, has no fixed size{why}; give its type with its largest shape, as in {flag}")


def _spelt(found: Facts) -> str:
    return "an open shape" if found.shape is None else str(list(found.shape))


def _require_fit(name: str, graph: Any, inputs: int, outputs: int) -> None:
    if (len(graph.input), len(graph.output)) != (inputs, outputs):
        raise NoVerdict(f"the inputs and outputs of {name} do not fit those of its subgraph")


def _is_optional(node: Any, output: str) -> bool:
    """Such as the mask of a `Dropout`, which a runtime does not compute unless something reads it."""
    defs, place = library().defs, list(node.output).index(output)
    formal = defs.get_schema(node.op_type, node.domain).outputs if defs.has(node.op_type, node.domain) else []
    return 0 < place < len(formal) and formal[place].option == defs.OpSchema.FormalParameterOption.Optional


def _look_up(scope: Scope, names: Iterable[str], what: str) -> list[_Value]:
    try:
        return [scope[name] if name else _Value(Facts()) for name in names]
    except KeyError as error:
        raise NoVerdict(f"{error} is {what}, but no earlier operator computes it") from None


def _tensors(values: Iterable[_Value]) -> list[TensorId]:
    return [each.tensor for each in values if each.tensor is not None]
