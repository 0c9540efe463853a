"""What a runtime with a trace is also judged on. These laws know nothing of any wiring: names are only compared.

A step that stalled is judged on what it did, but not on what it left undone.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ...oracle.runtime import model
from ...strategies.runtime.families import PROGRAMS, SCHEDULES
from ..property import SKIP, Judgement, Violation, register
from .forms import run_of
from .wording import holdings, named, numbers

TRACE = ("trace",)


def _steps(request: model.RunRequest, outcome: Sequence[model.RunResult]) -> list[tuple[str, model.StepResult]]:
    """Each step that has a trace, with its description."""
    steps = outcome[0].steps[: len(request.steps)] if request.trace else ()
    return [(run_of(request, number), step) for number, step in enumerate(steps)]


@register("runtime.returns-once", PROGRAMS, SCHEDULES, rules=("RUN-5",), needs=TRACE)
def returns_once(request: model.RunRequest, outcome: Sequence[model.RunResult]) -> Judgement:
    """Each call returns once, to its own site."""
    judged = False
    for run, step in _steps(request, outcome):
        waiting: dict[str, int] = defaultdict(int)
        for position, event in enumerate(step.trace):
            if type(event) is model.Called:
                waiting[event.site] += 1
            elif type(event) is model.Returned:
                if not waiting[event.site]:
                    others = [site for site, calls in waiting.items() if calls][:8]
                    return Violation(
                        "unawaited-return",
                        "a result goes to a site that waits for one",
                        named(f"event {position} of {run} returns to {event.site}, where no call waits", request),
                        details=tuple(named(f"{site} waits for {waiting[site]}", request) for site in others),
                    )
                waiting[event.site] -= 1
        for site, calls in waiting.items():
            if calls and not step.stall:
                seen = named(f"{run} ends while {site} still waits for {calls}", request)
                return Violation("never-returned", "every call returns", seen)
        judged |= bool(waiting)
    return None if judged else SKIP


@register("runtime.stacks-balanced", PROGRAMS, SCHEDULES, rules=("RUN-6",), needs=TRACE)
def stacks_balanced(request: model.RunRequest, outcome: Sequence[model.RunResult]) -> Judgement:
    """Each slot of a stack is pushed and popped once for each branch, last in first out."""
    judged = False
    for run, step in _steps(request, outcome):
        entries: dict[tuple[str, str], list[int]] = defaultdict(list)
        pushes: dict[tuple[str, str], int] = defaultdict(int)
        for position, event in enumerate(step.trace):
            if type(event) is model.Pushed:
                entries[event.stack, event.slot].append(event.entry)
                pushes[event.stack, event.slot] += 1
            elif type(event) is model.Popped:
                held = entries[event.stack, event.slot]
                if not held or held[-1] != event.entry:
                    place = _place(event.stack, event.slot, request)
                    return Violation(
                        "wrong-entry" if held else "popped-empty",
                        "a pop takes the entry that was pushed last",
                        f"event {position} of {run} pops entry {event.entry} from {place}",
                        details=(f"from the top down, it holds {numbers(held[::-1]) if held else 'nothing'}",),
                    )
                held.pop()
        if not step.stall and (violation := _unbalanced(entries, pushes, run, request)):
            return violation
        judged |= bool(pushes)
    return None if judged else SKIP


def _unbalanced(
    entries: dict[tuple[str, str], list[int]], pushes: dict[tuple[str, str], int], run: str, request: model.RunRequest
) -> Violation | None:
    first_slot: dict[str, str] = {}
    for (stack, slot), count in pushes.items():
        if held := entries[stack, slot]:
            seen = f"{run} ends with {len(held)} of {count} entries still on {_place(stack, slot, request)}"
            return Violation("never-popped", "every push is popped", seen)
        other = first_slot.setdefault(stack, slot)
        if pushes[stack, other] != count:
            seen = f"in {run}, {_place(stack, slot, request)} takes {count}, and its {other} {pushes[stack, other]}"
            return Violation("uneven-slots", "all slots of a stack take one entry for each branch", seen)
    return None


def _place(stack: str, slot: str, request: model.RunRequest) -> str:
    return named(f"{stack} ({slot})" if slot else stack, request)


@register("runtime.memory-safe", PROGRAMS, SCHEDULES, rules=("RUN-7", "REF-3", "REF-4"), needs=TRACE)
def memory_safe(request: model.RunRequest, outcome: Sequence[model.RunResult]) -> Judgement:
    """No tensor is freed twice, used after it is freed, or allocated while it is in use."""
    live: dict[int, tuple[int, str]] = {}
    freed: dict[int, tuple[int, str]] = {}
    kept: set[int] = set()

    def broken(kind: str, required: str, verb: str, tensor: int) -> Violation:
        earlier = [("allocated", live.get(tensor)), ("freed", freed.get(tensor))]
        details = tuple(f"it was {what} by event {when[0]} of {when[1]}" for what, when in earlier if when)
        return Violation(kind, required, f"event {position} of {run} {verb} tensor {tensor}", "RUN-7", details)

    for run, step in _steps(request, outcome):
        given_away = set(kept)  # Their new owner may have freed them.
        for position, event in enumerate(step.trace):
            if type(event) is model.Allocated:
                if event.tensor in live and event.tensor not in given_away:
                    return broken("allocated-twice", "a new tensor gets memory that is free", "allocates", event.tensor)
                live[event.tensor] = position, run
                freed.pop(event.tensor, None)
                kept.discard(event.tensor)
                given_away.discard(event.tensor)
            elif type(event) is model.Freed:
                if event.tensor not in live:
                    kind = "double-free" if event.tensor in freed else "never-allocated"
                    return broken(kind, "a tensor is freed once, after it is allocated", "frees", event.tensor)
                del live[event.tensor]
                freed[event.tensor] = position, run
            elif type(event) is model.Used or type(event) is model.Kept:
                if event.tensor in freed:
                    return broken("use-after-free", "a tensor is freed after its last use", "uses", event.tensor)
                if type(event) is model.Kept:
                    kept.add(event.tensor)
    return None if live or freed else SKIP


@register("runtime.no-leak", PROGRAMS, SCHEDULES, rules=("RUN-8", "REF-5", "REF-6"), needs=TRACE)
def no_leak(request: model.RunRequest, outcome: Sequence[model.RunResult]) -> Judgement:
    """Each tensor that a step allocates is freed in that step, unless it is kept on purpose."""
    judged = False
    for run, step in _steps(request, outcome):
        if step.stall:
            break
        live: dict[int, int] = {}
        for position, event in enumerate(step.trace):
            if type(event) is model.Allocated:
                live[event.tensor] = position
                judged = True
            elif type(event) is model.Freed or type(event) is model.Kept:
                live.pop(event.tensor, None)
        if live:
            uses = Counter(event.tensor for event in step.trace if type(event) is model.Used)
            lines = [f"tensor {each}: allocated by event {at}, reads: {uses[each]}" for each, at in [*live.items()][:4]]
            return Violation(
                "leak", "every tensor is freed or kept", f"{run} leaves {len(live)}", "RUN-8", tuple(lines)
            )
    return None if judged else SKIP


@register("runtime.nothing-left", PROGRAMS, SCHEDULES, rules=("RUN-9",), needs=TRACE)
def nothing_left(request: model.RunRequest, outcome: Sequence[model.RunResult]) -> Judgement:
    """At rest after a step, no list, stack or queue holds anything."""
    told = [(run, step.left) for run, step in _steps(request, outcome) if step.left is not None and not step.stall]
    for run, left in told:
        if left:
            seen = f"after {run}, {named(left[0].actor, request)} still holds input"
            return Violation("left-over", "nothing is left at rest", seen, details=holdings(left, request))
    return None if told else SKIP
