"""Running a program with one class of the runtime changed."""

from collections.abc import Callable
from functools import cache
from itertools import count
from typing import cast

from ....oracle.runtime.actors import Actor
from ....oracle.runtime.delivery import AnyMessage, Send
from ....oracle.runtime.linker import AnActor, Network
from ....oracle.runtime.memory import Memory
from ....oracle.runtime.model import RunRequest, RunResult, Stall, StepResult
from ....oracle.runtime.operations import RUN_PROGRAM
from ....oracle.runtime.run import Run, following
from ....oracle.stack.model import ActorId
from ..classes import ClassFault


class _Endless(Exception):
    pass


def _count_messages(run: Run, check: Callable[[int], object]) -> None:
    """From now on, show `check` the number of each message before it is handled."""
    handle, numbers = run.handle, count(1)

    def counted(receiver: ActorId, message: AnyMessage) -> list[Send]:
        check(next(numbers))
        return handle(receiver, message)

    run.handle = counted  # type: ignore[method-assign]


def play(run: Run, request: RunRequest) -> RunResult:
    """A wrong runtime may never end, so it stalls once it has taken three times as many messages as the reference."""

    @cache
    def limit() -> int:
        numbers: list[int] = []
        reference = Run(Network(request.program, request.delivery))
        _count_messages(reference, numbers.append)
        reference.steps(request, following(()))
        return 3 * len(numbers)

    def check(number: int) -> None:
        if number > 2_000 and number > limit():
            raise _Endless

    _count_messages(run, check)
    try:
        return run.steps(request, following(request.schedule))
    except _Endless:
        return RunResult((StepResult(stall=Stall("endless")),))


def run_with(changed: type, request: RunRequest) -> RunResult:
    """`changed` is a subclass of `Network`, `Run`, `Memory` or one kind of actor."""

    class Substituting(Network):
        def add(self, kind: type[AnActor], name: str) -> AnActor:
            return super().add(cast(type[AnActor], changed) if kind is changed.__base__ else kind, name)

    linker = changed if issubclass(changed, Network) else Substituting if issubclass(changed, Actor) else Network
    run = (changed if issubclass(changed, Run) else Run)(linker(request.program, request.delivery))
    if issubclass(changed, Memory):
        run.state.memory = changed(run.network.pinned, run.state.trace)
    return play(run, request)


runtime_fault = ClassFault(RUN_PROGRAM, run_with)
