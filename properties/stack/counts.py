"""What a firing does to reference counts."""

from collections import Counter

from ...oracle.stack.model import FreeRequest, Retain, SendData, StackRequest, Tensor, Value
from ...strategies.family import Outcome
from ...strategies.stack.families import SEQUENCE
from ...strategies.stack.inputs import Part
from ...strategies.stack.prediction import predict
from ..property import SKIP, Judgement, Undecided, Verdicts, Violation, register
from .observation import RequiredFiring, carrying, firings, freed, pinned_tensors
from .wording import show_at, show_events, show_values, violation_at

COUNTS = ("reference-counts",)
SECTIONS: tuple[Part, ...] = ("direct data", "direct partial", "stacked data", "stacked partial")
MOST_ORDERS = 10_000


def _inside(values: list[Value]) -> list[Tensor]:
    """tensors(p) of each value in turn, written apart from the oracle's."""
    found: list[Tensor] = []
    pending = values[::-1]
    while pending:
        value = pending.pop()
        if isinstance(value, int):
            found.append(value)
        else:
            pending += sorted(value.arguments, key=lambda argument: not isinstance(argument, int))[::-1]
    return found


def _consumed(due: RequiredFiring) -> list[Tensor]:
    return _inside([due.values[slot] for slot in due.sources])


def _difference(wanted: list[Tensor], given: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
    """What is missing, and what is extra."""
    return list((Counter(wanted) - Counter(given)).elements()), list((Counter(given) - Counter(wanted)).elements())


@register("stack.frees-what-it-consumed", SEQUENCE, rules=("STK-1", "STK-13"), needs=COUNTS)
def frees_what_it_consumed(request: StackRequest, outcome: Outcome) -> Judgement:
    """A firing makes one free request, for each tensor as often as the messages that it took carried it; or none, if
    they carried none.
    """
    observed = firings(request, outcome[0])
    for due, events in observed:
        wanted, given = _consumed(due), freed(events)
        requests = [event for event in events if isinstance(event, FreeRequest)]
        details: tuple[str, ...] = ()
        if sorted(wanted) != sorted(given):
            missing, extra = _difference(wanted, given)
            kind = "leak" if missing else "over-release"
            details += (f"not released: {show_values(missing)}",) if missing else ()
            details += (f"released without being consumed: {show_values(extra)}",) if extra else ()
        elif len(requests) != bool(wanted):
            kind = "request-count"
        else:
            continue
        required = f"one free request for {show_values(wanted)}, in any order" if wanted else "no free request"
        return violation_at(request, due.position, kind, required, show_events(requests), "STK-13", *details)
    return None if observed else SKIP


@register("stack.frees-in-section-order", SEQUENCE, rules=("STK-13", "ACT-Q8"), level="strict", needs=COUNTS)
def frees_in_section_order(request: StackRequest, outcome: Outcome) -> Verdicts:
    """A free request lists direct data, then direct partials, both in arrival order; then stacked data, then stacked
    partials, both in any order of slots.
    """
    parts = predict(request).inputs.parts
    for due, events in firings(request, outcome[0]):
        runs: dict[Part, list[list[Tensor]]] = {part: [] for part in SECTIONS}
        for slot in due.sources:
            runs[parts[slot]].append(_inside([due.values[slot]]))
        in_order = [tensor for section in runs.values() for run in section for tensor in run]
        given = freed(events)
        if len(set(given)) < 2 or sorted(given) != sorted(in_order):
            continue
        yield None
        legal = given == in_order or _is_in_sections(given, in_order, runs)
        if legal is None:
            yield Undecided(
                f"too many orders of the stacked partials fit the free request of message {due.position + 1}"
            )
        elif not legal:
            yield Violation(
                "wrong-order",
                f"on {show_at(request, due.position)}: the free request {show_values(in_order)}, "
                "or one with the stacked slots of a section in another order",
                f"free {show_values(given)}",
                rule="STK-13",
            )


def _is_in_sections(given: list[Tensor], in_order: list[Tensor], runs: dict[Part, list[list[Tensor]]]) -> bool | None:
    last = len(given) - sum(map(len, runs["stacked partial"]))
    third = last - len(runs["stacked data"])
    if given[:third] != in_order[:third] or sorted(given[third:last]) != sorted(in_order[third:last]):
        return False
    return _is_concatenation(given[last:], runs["stacked partial"])


def _is_concatenation(given: list[Tensor], runs: list[list[Tensor]]) -> bool | None:
    """Whether the runs, in some order, make up the list. None if the search grows too long."""
    pending = [(0, tuple(sorted(tuple(run) for run in runs if run)))]
    seen = set(pending)
    while pending and len(seen) < MOST_ORDERS:
        start, unused = pending.pop()
        if not unused:
            return True
        for index, run in enumerate(unused):
            state = start + len(run), unused[:index] + unused[index + 1 :]
            if tuple(given[start : state[0]]) == run and state not in seen:
                seen.add(state)
                pending.append(state)
    return None if pending else False


@register("stack.retains-what-it-sends", SEQUENCE, rules=("STK-11",), needs=COUNTS)
def retains_what_it_sends(request: StackRequest, outcome: Outcome) -> Judgement:
    """A firing retains each tensor once for every time that it sends it, alone or inside a partial."""
    pinned, judged = pinned_tensors(request), False
    for due, events in firings(request, outcome[0]):
        values = [event.tensor if isinstance(event, SendData) else event.partial for event in carrying(events)]
        wanted = [tensor for tensor in _inside(values) if tensor not in pinned]
        given = [event.tensor for event in events if type(event) is Retain and event.tensor not in pinned]
        judged = judged or bool(wanted)
        if sorted(wanted) != sorted(given):
            missing, extra = _difference(wanted, given)
            return Violation(
                "too-few" if missing else "too-many",
                f"on {show_at(request, due.position)}: retains of {show_values(wanted)}, in any order",
                f"retains of {show_values(given)}",
                rule="STK-11",
                details=(
                    f"sent without a retain: {show_values(missing)}" if missing else f"not sent: {show_values(extra)}",
                    f"the firing: {show_events(events)}",
                ),
                marks={"messages": (due.position,)},
            )
    return None if judged else SKIP


@register("stack.retains-frees-then-sends", SEQUENCE, rules=("STK-11",), needs=COUNTS)
def retains_frees_then_sends(request: StackRequest, outcome: Outcome) -> Judgement:
    """Within a firing, all retains come before the free request, and both come before the first send."""
    pinned, judged = pinned_tensors(request), False
    for due, events in firings(request, outcome[0]):
        phases = [
            0 if type(event) is Retain else 1 if type(event) is FreeRequest else 2
            for event in events
            if not (type(event) is Retain and event.tensor in pinned)
        ]
        judged = judged or len(set(phases)) > 1
        if phases != sorted(phases):
            required = f"on {show_at(request, due.position)}: first the retains, then the free request, then the sends"
            return Violation("wrong-order", required, show_events(events), marks={"messages": (due.position,)})
    return None if judged else SKIP
