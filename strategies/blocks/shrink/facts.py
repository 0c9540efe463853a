"""What the moves know of the program that is being shrunk, and how a change to it becomes a move."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from ....oracle.data import Invalid
from ....oracle.programs.interpreter import BUDGET, Answer
from ....oracle.programs.model import ROOT, FunctionId, shape_of, size_of
from ....oracle.programs.structured import Block, Id, Instruction, StructuredRequest, Value, ValueType
from ....oracle.programs.structured_interpreter import Running, Values
from ....oracle.programs.values import Content, flattened, shaped
from ...reduce import Move, chunks, spread
from ..editing import Edit, Name, instructions
from ..quick import QuickInterpreter
from ..validate import check_types
from .retyping import retyped
from .unused import steering, swept, unused

Variant = Move[StructuredRequest]

FEW = 4
"""Of the many ways to do one thing, such as to take out a quarter of something, only so many are tried."""
_SINGLY = 48
"""In a larger program, a move on single values is made at only this many places."""
_SHORT_RUN = 300
"""In computed elements. A variant may always run this long."""


class Change(NamedTuple):
    """One thing to do to the program. Several can be done at once."""

    name: Hashable
    do: Callable[[Edit], object]


class Run(QuickInterpreter):
    """What the values were, and how often each block ran."""

    def __init__(self, request: StructuredRequest, budget: int = BUDGET) -> None:
        super().__init__(request, budget)
        self.first: list[dict[Name, Content]] = []
        """For each step, the first content of each value."""
        self.last: dict[Name, Content] = {}
        self.times: Counter[int] = Counter()
        """By the block's `id`."""
        self.cost = 0
        """That of the longest step."""
        self._functions = {id(block): number for number, each in instructions(request) for block in each.blocks}
        self._functions |= {id(function): number for number, function in enumerate(request.functions)}
        self.expected = self.answers()

    def step(self, inputs: Sequence[int], weights: Sequence[int]) -> Answer:
        self.first.append({})
        answer = super().step(inputs, weights)
        self.cost = max(self.cost, self.budget - self.remaining)
        return answer

    def block(self, block: Block, given: Sequence[Content], values: Values) -> Running:
        results = yield from super().block(block, given, values)
        self.times[id(block)] += 1
        for value in (*block.parameters, *(result for each in block.instructions for result in each.results)):
            name = self._functions[id(block)], value.id
            self.last[name] = values[value.id]
            self.first[-1].setdefault(name, values[value.id])
        return results


class Facts:
    def __init__(self, request: StructuredRequest) -> None:
        self.request = request

    @cached_property
    def run(self) -> Run:
        return Run(self.request)

    @cached_property
    def unused(self) -> list[Name]:
        return unused(self.request)

    @cached_property
    def instructions(self) -> list[tuple[FunctionId, Instruction]]:
        """The last comes first, since more goes with it."""
        return list(instructions(self.request))[::-1]

    @cached_property
    def types(self) -> list[dict[Id, ValueType]]:
        return [function.types() for function in self.request.functions]

    @cached_property
    def scalar_constants(self) -> set[Name]:
        constants = ((function, each.results[0]) for function, each in self.instructions if each.op == "constant")
        return {(function, value.id) for function, value in constants if not shape_of(value.type)}

    @cached_property
    def steering(self) -> set[Hashable]:
        return steering(self.request)

    @cached_property
    def arms_taken(self) -> dict[Name, list[int]]:
        """For each `if` and `case`, the arms that ran; or if none did, the first."""
        return {
            (function, each.results[0].id): [arm for arm, block in enumerate(each.blocks) if self.times(block)] or [0]
            for function, each in self.instructions
            if each.op in ("if", "case")
        }

    def times(self, block: Block) -> int:
        return self.run.times[id(block)]

    def last(self, function: FunctionId, value: Value) -> Content:
        """The last content that the value had; or if it never had one, any."""
        made_up = shaped(shape_of(value.type), range(1, 1 + size_of(value.type)))
        return self.run.last.get((function, value.id), made_up)

    def contents(self, function: FunctionId, value: Value) -> list[Content]:
        """For each step, the first content that the value had."""
        return [step.get((function, value.id), self.last(function, value)) for step in self.run.first]

    def given(self, edit: Edit, function: FunctionId, value: Value, contents: Sequence[Content]) -> list[Instruction]:
        """Let an input stand for the value, or where there can be none, a constant. Gives the code of the latter."""
        if function == ROOT and value.type != "bool":
            edit.substitute(function, [value], [edit.input(value.type, contents)])
            return []
        constant = Instruction("constant", (), (edit.new(value.type),), elements=flattened(contents[:1]))
        edit.substitute(function, [value], [constant.results[0].id])
        return [constant]

    def variant(self, changes: Sequence[Change]) -> StructuredRequest | None:
        """What the changes leave unused goes too. What was unused before stays, since the failure may need it."""
        edit = Edit(self.request)
        for change in changes:
            change.do(edit)
        try:
            changed = retyped(edit.finished())
        except Invalid:
            return None
        variant, parameters = swept(changed, self.unused), changed.functions[ROOT].parameters
        if parameters and not variant.functions[ROOT].parameters:  # An adapter need not take a root that has none.
            return swept(changed, [*self.unused, (ROOT, parameters[0].id)])
        return variant

    def together(self, changes: Sequence[Change]) -> Iterator[Variant]:
        if changes:
            yield Move(frozenset(change.name for change in changes), partial(self.variant, changes))

    def singly(self, changes: Sequence[Change]) -> Iterator[Variant]:
        for change in spread(changes, _SINGLY):
            yield from self.together([change])

    def halving(self, changes: Sequence[Change], down_to: int = 1) -> Iterator[Variant]:
        """All the changes, then halves, quarters and so on."""
        for chunk in chunks(len(changes), FEW):
            if len(chunk) >= max(2, down_to):
                yield from self.together(changes[chunk.start : chunk.stop])
        if down_to == 1:
            yield from self.singly(changes)

    def run_of(self, variant: StructuredRequest, leeway: int = 2) -> Run | None:
        """None if the variant is not valid, or runs much longer than the program does."""
        try:
            check_types(variant)
            return Run(variant, min(BUDGET, (_SHORT_RUN + leeway * self.run.cost) * len(variant.steps)))
        except Invalid:
            return None

    def is_usable(self, variant: StructuredRequest) -> bool:
        return (_all_return(variant) or not _all_return(self.request)) and self.run_of(variant) is not None


def _all_return(request: StructuredRequest) -> bool:
    """Each function has a way out. One with none is valid where it is never called, but a compiler may refuse it."""
    endless = set(range(len(request.functions)))

    def ends(block: Block) -> bool:
        calls = (each.value for each in block.instructions if each.op == "call")
        choices = (each.blocks for each in block.instructions if each.blocks)
        return endless.isdisjoint(calls) and all(any(map(ends, arms)) for arms in choices)

    while ending := {number for number in endless if ends(request.functions[number])}:
        endless -= ending
    return not endless
