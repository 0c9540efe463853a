"""Taking out of a program all that its answer does not depend on: instructions, parameters, results and weights."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import compress

from msgspec.structs import replace

from ....oracle.programs.model import ROOT, FunctionId
from ....oracle.programs.structured import Block, Id, Instruction, StructuredRequest, Value
from ....oracle.programs.values import arguments, flattened
from ...programs.callgraph import reachable
from ..editing import Name, ids, instructions, with_weights

WEIGHTS = -1
"""Weight n has the name (WEIGHTS, n)."""


def unused(request: StructuredRequest) -> list[Name]:
    """The weights and values that `swept` takes out."""
    pruned, needs = _pruned(request, ())
    weights = [(WEIGHTS, number) for number in range(len(request.types_of_weights))]
    left = {*_values(pruned), *needs.live}
    return [name for name in (*weights, *_values(request)) if name not in left]


def _values(request: StructuredRequest) -> list[Name]:
    return [(number, id) for number, function in enumerate(request.functions) for id in function.types()]


def swept(request: StructuredRequest, kept: Collection[Name]) -> StructuredRequest:
    """The program without what is unused, but for the `kept` values and what they need."""
    pruned, needs = _pruned(request, kept)
    functions = [number for number in range(len(request.functions)) if ("function", number) in needs.live]
    weights = [number for number in range(len(request.types_of_weights)) if (WEIGHTS, number) in needs.live]
    numbers = {"call": functions, "load": weights, "assign": weights}

    def renumbered(block: Block) -> Block:
        code = (
            replace(each, value=numbers[each.op].index(each.value))
            if each.op in numbers
            else replace(each, blocks=tuple(map(renumbered, each.blocks)))
            for each in block.instructions
        )
        return replace(block, instructions=tuple(code))

    types, contents = request.types_of_weights, arguments(request.types_of_weights, request.weights)
    pruned = with_weights(pruned, [types[each] for each in weights], [contents[each] for each in weights])
    return replace(pruned, functions=tuple(renumbered(pruned.functions[number]) for number in functions))


def steering(request: StructuredRequest) -> set[Hashable]:
    """The values that decide how control flows, among other things."""
    deciding = (
        (number, id)
        for number, each in instructions(request)
        for id in (each.blocks[0].results if each.op == "while" else each.args if each.op in ("if", "case") else ())
    )
    needs = _Needs(request)
    needs.mark(deciding)
    return needs.live


def _pruned(request: StructuredRequest, kept: Collection[Name]) -> tuple[StructuredRequest, "_Needs"]:
    """Functions and weights keep their numbers. A parameter needs its argument even in a call that goes, so
    where there may be calls, this repeats until nothing more does."""
    while True:
        needs = _Needs(request)
        needs.mark([*kept, *(("result", ROOT, place) for place in range(len(request.functions[ROOT].results)))])
        while lacking := [some for part, some in needs.one_of if part in needs.live and needs.live.isdisjoint(some)]:
            needs.mark(lacking[0][:1])
        if (pruned := needs.pruned()) == request or len(request.functions) == 1:
            return pruned, needs
        request = pruned


class _Needs:
    """What each part of a program needs. The parts are values, weights, ("instruction", name), ("function", number)
    and ("result", function, place)."""

    def __init__(self, request: StructuredRequest) -> None:
        self.request = request
        self.live: set[Hashable] = set()
        self.one_of: list[tuple[Hashable, list[Hashable]]] = []
        """Parts that need any one of several others, such as an `if`, which must have a result."""
        self._needs: dict[Hashable, list[Hashable]] = defaultdict(list)
        walks = [list(function.walk()) for function in request.functions]
        assigning = {number for number, walk in enumerate(walks) if any(each.op == "assign" for each in walk)}
        reach = reachable([{each.value for each in walk if each.op == "call"} for walk in walks])
        self._assigning = {number for number, callees in enumerate(reach) if assigning & {number, *callees}}
        for number, function in enumerate(request.functions):
            results: list[Hashable] = [("result", number, place) for place in range(len(function.results))]
            for result, id in zip(results, function.results, strict=True):
                self._needs[result] += (("function", number), (number, id))
            self.one_of.append((("function", number), results))
            self._block(number, function, ("function", number))

    def mark(self, parts: Iterable[Hashable]) -> None:
        pending = list(parts)
        while pending:
            if (part := pending.pop()) not in self.live:
                self.live.add(part)
                pending += self._needs[part]

    def _block(self, function: FunctionId, block: Block, owner: Hashable) -> bool:
        """Whether it may assign a weight."""
        for parameter in block.parameters:
            self._needs[function, parameter.id].append(owner)
        assigns = False
        for instruction in block.instructions:
            itself = "instruction", (function, instruction.results[0].id)
            self._needs[itself].append(owner)
            self._instruction(function, instruction, itself)
            inner = [self._block(function, each, itself) for each in instruction.blocks]
            calls_one = instruction.op == "call" and instruction.value in self._assigning
            if any(inner) or calls_one or instruction.op == "assign":
                self._needs[owner].append(itself)
                assigns = True
        return assigns

    def _instruction(self, function: FunctionId, instruction: Instruction, itself: Hashable) -> None:
        def pair(users: Sequence[Id], used: Sequence[Id]) -> None:
            for user, other in zip(users, used, strict=False):
                self._needs[function, user].append((function, other))

        results, args = ids(instruction.results), instruction.args
        for id in results:
            self._needs[function, id].append(itself)
        match instruction.op, instruction.blocks:
            case "call", _:
                self._needs[itself].append(("function", instruction.value))
                for place, id in enumerate(results):
                    self._needs[function, id].append(("result", instruction.value, place))
                for parameter, arg in zip(self.request.functions[instruction.value].parameters, args, strict=True):
                    self._needs[instruction.value, parameter.id].append((function, arg))
            case "while" | "scan", [*tests, body]:
                carried = results if tests else results[: instruction.value]
                self._needs[itself] += ((function, test.results[0]) for test in tests)
                pair(results, body.results)
                for parameters in (ids(block.parameters) for block in instruction.blocks):
                    pair(parameters, args)
                    pair(parameters, carried)
                    pair(carried, parameters)
                if not tests:
                    self.one_of.append((itself, [(function, id) for id in ids(body.parameters)[len(carried) :]]))
            case _, arms:
                self._needs[itself] += ((function, arg) for arg in args)
                for arm in arms:
                    pair(results, arm.results)
        if instruction.op in ("load", "assign"):
            self._needs[itself].append((WEIGHTS, instruction.value))
        if instruction.blocks:
            self.one_of.append((itself, [(function, id) for id in results]))

    def pruned(self) -> StructuredRequest:
        """Only what is live."""
        root = self.request.functions[ROOT]
        types, given = [each.type for each in root.parameters], self._are_live(ROOT, root.parameters)
        steps = tuple(flattened(compress(arguments(types, inputs), given)) for inputs in self.request.steps)
        functions = (
            self._pruned_block(number, function, self._results_of(number))
            for number, function in enumerate(self.request.functions)
        )
        return replace(self.request, functions=tuple(functions), steps=steps)

    def _are_live(self, function: FunctionId, values: Sequence[Value]) -> list[bool]:
        return [(function, value.id) in self.live for value in values]

    def _results_of(self, function: FunctionId) -> list[bool]:
        places = range(len(self.request.functions[function].results))
        return [("result", function, place) in self.live for place in places]

    def _pruned_block(self, function: FunctionId, block: Block, results: Sequence[bool]) -> Block:
        code = [each for each in block.instructions if ("instruction", (function, each.results[0].id)) in self.live]
        return Block(
            tuple(compress(block.parameters, self._are_live(function, block.parameters))),
            tuple(self._pruned_instruction(function, each) for each in code),
            tuple(compress(block.results, results)),
        )

    def _pruned_instruction(self, function: FunctionId, instruction: Instruction) -> Instruction:
        if instruction.op == "call":
            given = self._are_live(instruction.value, self.request.functions[instruction.value].parameters)
            results = tuple(compress(instruction.results, self._results_of(instruction.value)))
            return replace(instruction, args=tuple(compress(instruction.args, given)), results=results)
        if not instruction.blocks:
            return instruction
        live = self._are_live(function, instruction.results)
        blocks = [self._pruned_block(function, block, live) for block in instruction.blocks]
        if instruction.op == "while":
            blocks[0] = replace(blocks[0], results=instruction.blocks[0].results)
        given = self._are_live(function, instruction.blocks[-1].parameters) or [True]
        return replace(
            instruction,
            args=tuple(compress(instruction.args, given)),
            results=tuple(compress(instruction.results, live)),
            value=sum(live[: instruction.value]),
            blocks=tuple(blocks),
        )
