"""A buffer assignment and its module, as a problem and its plan.

Lifetimes are worked out from the module's instructions. XLA's own, in `*-live-range.txt`, are not taken on trust.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ....oracle.somas.model import Arena, Bytes, Plan, Span, TensorId, View
from ....strategies.somas.families import PROBLEMS
from ...common.errors import NoVerdict
from ..artefact import Artefact
from ..schedule import Schedule, require_small
from ..stored import read_leniently
from . import assignment, hlo
from .assignment import SUFFIX, Assignment, Value
from .hlo import Computation, Index, Instruction, Module
from .in_place import InPlace

Parts = dict[Index, TensorId]
"""The tensor that holds each part of a result."""

_PASSED_ON = ("bitcast", "opt-barrier", "domain", "add-dependency")
_RUNS = {
    "call": ("to_apply",),
    "while": ("condition", "body"),
    "conditional": ("true_computation", "false_computation", "branch_computations"),
}
"""The attributes that name the computations which an instruction runs as steps."""
_ASYNCHRONOUS = ("-start", "-update", "-done", "send", "recv")


def parse(path: Path, text: str) -> Artefact:
    assigned, beside = assignment.parse(text), assignment.module_path(path)
    if not path.name.endswith(SUFFIX) or not beside.is_file():
        wanted = beside.name if path.name.endswith(SUFFIX) else f"NAME.txt beside NAME{SUFFIX}"
        raise NoVerdict(f"a buffer assignment says nothing without its HLO module; XLA dumps that as {wanted}")
    source = read_leniently(beside)
    try:
        module = hlo.parse(source)
    except NoVerdict as error:
        raise NoVerdict(f"in {beside.name}: {error}") from None
    defined = {(name, index) for each in module.computations.values() for name, index in _results(each)}
    for (name, index), value in assigned.values.items():
        if (name, index) not in defined:
            raise NoVerdict(f"line {value.line}: {beside.name} has no {_label(name, index)}; is it of another dump?")
    return _Walk(module, assigned).artefact()


def _results(computation: Computation) -> Iterator[tuple[str, Index]]:
    return ((name, index) for name, each in computation.instructions.items() for index in each.shapes)


def _label(name: str, index: Index) -> str:
    return f"{name}{{{','.join(map(str, index))}}}" if index else name


class _Walk:
    """Goes through the entry computation, and through each computation that it runs at the place where it does."""

    def __init__(self, module: Module, assigned: Assignment) -> None:
        self._module, self._assigned = module, assigned
        self._schedule, self._in_place = Schedule(), InPlace(module)
        self._values: list[Value] = []
        """For each tensor."""
        self._ties: dict[View, None] = {}

    def artefact(self) -> Artefact:
        require_small(self._module.entry, lambda graph: map(self._called, graph.instructions.values()))
        self._schedule.step("(start)")
        self._schedule.step("(end)", self._run(self._module.entry, None).values())
        self._require_all_seen()
        members = defaultdict(list)
        for id, value in enumerate(self._values):
            members[value.allocation].append(id)
        first, sizes = self._assigned.temporary, self._assigned.sizes
        further = sorted(members.keys() - {first})
        arenas = tuple(Arena(tuple(members[number]), name=f"allocation {number}") for number in further)
        problem = self._schedule.problem(arenas=arenas, views=tuple(self._ties))
        offsets = tuple(value.offset for value in self._values)
        plan = Plan(offsets, 0 if first is None else sizes[first], tuple(sizes[number] for number in further))
        return Artefact(PROBLEMS, problem, (plan,))

    def _require_all_seen(self) -> None:
        seen = {value.line for value in self._values}
        for key, value in self._assigned.values.items():
            if value.line not in seen and value.allocation not in self._assigned.local:
                raise NoVerdict(
                    f"line {value.line}: anfcheck cannot tell when {_label(*key)} is live: no step writes it"
                )

    def _called(self, this: Instruction) -> list[Computation]:
        return self._module.called_by(this, *_RUNS[this.opcode]) if this.opcode in _RUNS else []

    def _run(self, computation: Computation, arguments: Sequence[Parts] | None) -> Parts:
        """The root's parts. The entry computation has no arguments."""
        results: dict[str, Parts] = {}
        for name, each in computation.instructions.items():
            results[name] = parts = self._instruction(computation, each, results, arguments)
            if missing := [index for index in each.shapes if index not in parts]:
                raise NoVerdict(f"{_label(name, missing[0])} has no place in the assignment; is the file whole?")
        return results[computation.root]

    def _instruction(
        self, computation: Computation, this: Instruction, results: dict[str, Parts], arguments: Sequence[Parts] | None
    ) -> Parts:
        operands = [results[name] for name in this.operands]
        match this.opcode, operands:
            case "parameter", [] if arguments is None:
                return self._given(this, {index for number, index in self._module.donated if number == this.number()})
            case "parameter", [] if arguments is not None and this.number() < len(arguments):
                return arguments[this.number()]
            case "constant", []:
                return self._given(this, set())
            case "get-tuple-element", [whole]:
                self._schedule.step(this.name, [whole[()]])
                return {index[1:]: id for index, id in whole.items() if index[:1] == (this.number(),)}
            case "tuple", _:
                self._schedule.step(this.name)
                inner = {(place, *index): id for place, parts in enumerate(operands) for index, id in parts.items()}
                return inner | self._written(this)
            case "call", _:
                return self._run(self._called(this)[0], operands)
            case "while", [initial]:
                return self._while(this, initial)
            case "conditional", [selector, *rest]:
                return self._conditional(this, selector, rest)
            case opcode, [first, *_] if opcode in _PASSED_ON:
                return first
            case opcode, _ if opcode.endswith(_ASYNCHRONOUS):
                raise NoVerdict(f"{this.name} is asynchronous ({opcode}), and anfcheck cannot judge such a module")
        return self._kernel(computation, this, results)

    def _kernel(self, computation: Computation, this: Instruction, results: dict[str, Parts]) -> Parts:
        self._schedule.step(this.name, (id for name in this.operands for id in results[name].values()))
        parts = dict(results[this.operands[0]]) if this.opcode == "copy" and len(this.shapes) > 1 else {}

        def write(index: Index, name: str, size: Bytes) -> TensorId:
            found = (results[name].get(part) for name, part in self._in_place.overwritable(computation, this, index))
            inputs = [id for id in found if id is not None and self._schedule.size(id) == size]
            return self._schedule.write(name, size, inputs)

        return parts | self._define(this, write)

    def _while(self, this: Instruction, initial: Parts) -> Parts:
        """State that changes has a value of its own in the condition, in the body and after the loop."""
        computations = self._called(this)
        parameters = [each for one in computations for each in one.instructions.values() if each.opcode == "parameter"]
        if len(computations) != 2 or len(parameters) != 2:
            raise NoVerdict(f"line {this.line} of the module: {this.name} needs a condition and a body")
        self._schedule.step(f"{this.name}(enter)", initial.values())
        with self._schedule.loop():
            tested = self._take_over(parameters[0], [initial])
            more = self._run(computations[0], [tested])
            self._schedule.step(f"{this.name}(test)", [*more.values(), *tested.values()])
            following = self._run(computations[1], [self._take_over(parameters[1], [tested])])
            self._schedule.step(f"{this.name}(repeat)", following.values())
        self._require_same_place(tested, following)
        return self._take_over(this, [tested])

    def _conditional(self, this: Instruction, selector: Parts, operands: Sequence[Parts]) -> Parts:
        computations = self._called(this)
        if len(computations) != len(operands):
            raise NoVerdict(f"line {this.line} of the module: {this.name} needs one operand for each branch")
        self._schedule.step(f"{this.name}(choose)", selector.values())
        arms: list[Span] = []
        roots = []
        for number, (computation, operand) in enumerate(zip(computations, operands, strict=True)):
            with self._schedule.arm(arms):
                roots.append(self._run(computation, [operand]))
                self._schedule.step(f"{this.name}(leave branch {number})", roots[-1].values())
        self._schedule.branch(arms)
        return self._take_over(this, roots)

    def _take_over(self, this: Instruction, sources: Sequence[Parts]) -> Parts:
        """Values that XLA marks `(phi)`: new names for what the step before has read. Nothing is copied."""
        self._schedule.step(this.name)
        parts = sources[0] | self._written(this)
        for source in sources:
            self._require_same_place(parts, source)
        return parts

    def _require_same_place(self, one: Parts, other: Parts) -> None:
        """Tensors that are tied are not checked against each other, so only those that lie apart are tied here."""
        for index in one.keys() & other.keys():
            ids = sorted((one[index], other[index]))
            first, second = (self._values[id] for id in ids)
            if first.size and (first.allocation, first.offset) != (second.allocation, second.offset):
                self._ties[View(ids[1], ids[0])] = None

    def _define(self, this: Instruction, add: Callable[[Index, str, Bytes], TensorId]) -> Parts:
        """A tensor for each value that it defines. That takes the bytes that its shape needs, even if given fewer."""
        parts = {}
        for index, shape in this.shapes.items():
            if value := self._assigned.values.get((this.name, index)):
                self._values.append(replace(value, size=max(value.size, shape.least_bytes)) if shape else value)
                parts[index] = add(index, _label(this.name, index), self._values[-1].size)
        return parts

    def _written(self, this: Instruction) -> Parts:
        return self._define(this, lambda index, name, size: self._schedule.write(name, size))

    def _given(self, this: Instruction, donated: set[Index]) -> Parts:
        return self._define(
            this, lambda index, name, size: self._schedule.given(name, size, "start" if index in donated else "all")
        )
