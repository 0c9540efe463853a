"""For a compiler that keeps no state: weights as further parameters and results, as its users would write them."""

from collections.abc import Sequence
from itertools import count
from typing import TypeVar

from msgspec.structs import replace

from ....oracle.programs.model import ROOT
from ....oracle.programs.structured import Block, Id, Instruction, StructuredRequest, Value
from .exporter import listed
from .signature import dtype_of, first_weights, types_in

T = TypeVar("T")

WEIGHT_FEATURES = ("weight-read", "weight-assign", "tensor-weight")

CARRY = """

def build():
    step = compile_program()
    weights = [{weights}]

    def run(*arguments):
        outputs = list(step(*arguments, *weights))
        weights[:] = outputs[-{count}:]
        return outputs

    return run
"""


def with_carried_weights(request: StructuredRequest, head: str, body: str) -> str:
    """The source of a target, from what comes before `build()` and the body that compiles `stateless(request)`."""
    weights = [f"to_buffer(np.array({value}, np.{dtype_of(type_)}))" for value, type_ in first_weights(request)]
    if not weights:
        return f"{head}\n\ndef build():\n{body}"
    return f"{head}\n\ndef compile_program():\n{body}" + CARRY.format(weights=listed(weights), count=len(weights))


def stateless(request: StructuredRequest) -> StructuredRequest:
    """The functions with no `load` and no `assign`. Each takes all the weights after its own parameters. The root
    gives them all after its own results, and any other function gives those that the program assigns anywhere."""
    if not request.weights:
        return request
    every = range(len(request.types_of_weights))
    assigned = sorted({each.value for function in request.functions for each in function.walk() if each.op == "assign"})
    functions = (
        _Threader(request, function, assigned).block(function, {}, every, every if number == ROOT else assigned)
        for number, function in enumerate(request.functions)
    )
    return replace(request, functions=tuple(functions), weights=(), weight_types=())


class _Threader:
    """One function. `now` has the value that holds each weight."""

    def __init__(self, request: StructuredRequest, function: Block, assigned: Sequence[int]) -> None:
        self.weight_types, self.assigned = request.types_of_weights, assigned
        self.ids = count(max(types_in(function)) + 1)
        self.same: dict[Id, Id] = {}
        """What stands for the result of each load and assign."""

    def renew(self, now: dict[int, Id], weights: Sequence[int]) -> tuple[Value, ...]:
        values = tuple(Value(next(self.ids), self.weight_types[weight]) for weight in weights)
        now.update(zip(weights, (value.id for value in values), strict=True))
        return values

    def block(
        self, block: Block, now: dict[int, Id], takes: Sequence[int], gives: Sequence[int], at: int | None = None
    ) -> Block:
        """The weights that it takes and gives come last, or at the position given."""
        now = dict(now)
        parameters = _inserted(block.parameters, self.renew(now, takes), at)
        instructions = [new for old in block.instructions if (new := self.instruction(old, now))]
        results = tuple(self.same.get(id, id) for id in block.results)
        return Block(parameters, tuple(instructions), _inserted(results, tuple(now[each] for each in gives), at))

    def instruction(self, old: Instruction, now: dict[int, Id]) -> Instruction | None:
        args = tuple(self.same.get(id, id) for id in old.args)
        if old.op in ("load", "assign"):
            self.same[old.results[0].id] = now[old.value] = args[0] if args else now[old.value]
            return None
        if not old.blocks and old.op != "call":
            return old if args == old.args else replace(old, args=args)
        inner = [old, *(each for block in old.blocks for each in block.walk())]
        written = [
            weight
            for weight in self.assigned
            if any(each.op == "call" or (each.op, each.value) == ("assign", weight) for each in inner)
        ]
        at = old.value if old.op == "scan" else None
        carried = written if old.op in ("while", "scan") else ()
        given = range(len(self.weight_types)) if old.op == "call" else carried
        args = _inserted(args, tuple(now[weight] for weight in given), at)
        blocks = tuple(
            self.block(block, now, carried, () if (old.op, number) == ("while", 0) else written, at)
            for number, block in enumerate(old.blocks)
        )
        results = _inserted(old.results, self.renew(now, written), at)
        return replace(
            old, args=args, results=results, blocks=blocks, value=old.value + len(written) * (at is not None)
        )


def _inserted(items: tuple[T, ...], more: tuple[T, ...], at: int | None) -> tuple[T, ...]:
    return (*items, *more) if at is None else (*items[:at], *more, *items[at:])
