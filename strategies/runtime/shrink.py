"""Smaller variants of a request: fewer settings, a smaller program, a shorter schedule, lower inputs."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from ...oracle.programs.model import Program
from ...oracle.runtime.model import RunRequest
from ..family import Size
from ..programs.shrink import moves as programs
from ..programs.shrink.facts import MANY, Facts
from ..reduce import Passes, bisecting, chunks, replaced, spread
from .generate import STOCK

_ORDERS = ((), *STOCK[:3])


def size(request: RunRequest) -> Size:
    parts, *details = programs.size(request.program)
    return (
        parts,
        len(request.later_inputs),
        len(set(request.steps)),
        request.delivery == "pairwise",
        min(len(request.schedule), 1),
        *details,
        sum(abs(value) for inputs in request.later_inputs for value in inputs),
        len(request.schedule),
        sum(request.schedule),
        request.trace,
    )


def smaller(request: RunRequest) -> Passes[RunRequest]:
    facts = Facts(request.program)

    def with_programs(move: programs.Move) -> Iterator[RunRequest]:
        for program in move(facts):
            yield replace(request, program=program, later_inputs=_later_inputs(request, program))

    def under_other_schedules() -> Iterator[RunRequest]:
        """A shorter program has other moves, so it may need another order of them to fail in the same way."""
        if facts.is_small and (request.schedule or request.delivery == "pairwise"):
            for variant in with_programs(programs.ONE_NODE):
                yield from (replace(variant, schedule=schedule) for schedule in _ORDERS)

    def is_usable(variant: RunRequest) -> bool:
        steps = (replace(variant.program, inputs=inputs) for inputs in variant.later_inputs)
        return all(programs.is_usable(facts, each) for each in (variant.program, *steps) if each != request.program)

    return Passes(
        [
            partial(_fewer_settings, request),
            *(partial(with_programs, move) for move in programs.SHORTENING),
            under_other_schedules,
            *(partial(with_programs, move) for move in programs.POLISHING),
            partial(_smaller_schedules, request),
            partial(_lower_later_inputs, request),
        ],
        is_usable,
    )


def _fewer_settings(request: RunRequest) -> Iterator[RunRequest]:
    if request.schedule:
        yield from (replace(request, schedule=schedule) for schedule in ((), *STOCK))
    for chunk in chunks(len(request.steps), MANY):
        if steps := request.steps[: chunk.start] + request.steps[chunk.stop :]:
            yield replace(request, program=replace(request.program, inputs=steps[0]), later_inputs=steps[1:])
    for inputs in spread(request.steps[::-1], MANY):  # The moves on the program follow the run of the first step.
        same = (inputs,) * len(request.later_inputs)
        yield replace(request, program=replace(request.program, inputs=inputs), later_inputs=same)
    if request.delivery == "pairwise":
        yield replace(request, delivery="mailbox")
    if request.trace:
        yield replace(request, trace=False)


def _later_inputs(request: RunRequest, program: Program) -> tuple[tuple[int, ...], ...]:
    """The further steps for a variant. An input that it still has changes from step to step as it did."""
    if program.inputs == request.program.inputs:
        return request.later_inputs
    changes = (dict(zip(request.program.inputs[::-1], step[::-1], strict=True)) for step in request.later_inputs)
    later = tuple(tuple(change.get(number, number) for number in program.inputs) for change in changes)
    is_alike = len(program.inputs) == len(request.program.inputs)
    return request.later_inputs if is_alike and len({program.inputs, *later}) < len(set(request.steps)) else later


def _smaller_schedules(request: RunRequest) -> Iterator[RunRequest]:
    schedule = request.schedule
    for chunk in chunks(len(schedule), MANY):
        yield replace(request, schedule=schedule[: chunk.start] + schedule[chunk.stop :])
    for position in spread(range(len(schedule)), MANY):
        for less in range(min(schedule[position], 4)):
            yield replace(request, schedule=replaced(schedule, position, less))


def _lower_later_inputs(request: RunRequest) -> Iterator[RunRequest]:
    later = request.later_inputs
    for step in spread(range(len(later)), MANY):
        if (count := len(later[step])) > MANY:  # Too many to lower each.
            for plain in ((1,) * count, tuple(range(count))):
                yield replace(request, later_inputs=replaced(later, step, plain))
        for position in spread(range(len(later[step])), MANY):
            for less in bisecting(later[step][position]):
                yield replace(request, later_inputs=replaced(later, step, replaced(later[step], position, less)))
