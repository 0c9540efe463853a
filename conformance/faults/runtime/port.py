"""Running a program with one class of the runtime changed."""

from collections.abc import Sequence
from functools import cache
from typing import Any, cast

from ....oracle.runtime.actors import Actor
from ....oracle.runtime.delivery import Chooser
from ....oracle.runtime.linker import AnActor, Network
from ....oracle.runtime.memory import Memory
from ....oracle.runtime.model import RunRequest, RunResult, Stall, StepResult
from ....oracle.runtime.operations import RUN_PROGRAM
from ....oracle.runtime.run import Run, following
from ..classes import ClassFault


class _Endless(Exception):
    pass


def _bounded(request: RunRequest) -> Chooser:
    """The request's schedule. It gives up on a run that makes many times more choices than the reference does."""
    choose, made = following(request.schedule), 0

    @cache
    def limit() -> int:
        needed: list[None] = []
        Run(Network(request.program, request.delivery)).steps(request, lambda _: needed.append(None) or 0)
        return 10 * len(needed)

    def bounded(moves: Sequence[Any]) -> int:
        nonlocal made
        made += 1
        if made > 20_000 and made > limit():
            raise _Endless
        return choose(cast(list[Any], moves))

    return bounded


def run_with(changed: type, request: RunRequest) -> RunResult:
    """`changed` is a subclass of `Network`, `Run`, `Memory` or one kind of actor."""

    class Substituting(Network):
        def add(self, kind: type[AnActor], name: str) -> AnActor:
            return super().add(cast(type[AnActor], changed) if kind is changed.__base__ else kind, name)

    linker = changed if issubclass(changed, Network) else Substituting if issubclass(changed, Actor) else Network
    run = (changed if issubclass(changed, Run) else Run)(linker(request.program, request.delivery))
    if issubclass(changed, Memory):
        run.state.memory = changed(run.network.pinned, run.state.trace)
    try:
        return run.steps(request, _bounded(request))
    except _Endless:
        return RunResult((StepResult(stall=Stall("endless")),))


runtime_fault = ClassFault(RUN_PROGRAM, run_with)
