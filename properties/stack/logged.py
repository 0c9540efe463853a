"""What a real runtime's log must show of its stack actors (docs/traces.md)."""

from ...oracle.stack.actor import Held, StepFailure, Wait
from ...oracle.stack.layout import Layout
from ...strategies.family import Outcome
from ...strategies.stack.logged import LOGS, LoggedRun, RuntimeLog
from ..property import SKIP, Judgement, Undecided, Verdicts, Violation, register
from .logged_replay import Moment, awaited, holdings, moments, replay

MAY_BE_CUT_SHORT = "The log may be cut short: it cannot show that no message was still on its way."
OVERTAKEN = (
    "it fires only when every stack is as deep as its branch ids (STK-9), "
    "and an outer call that has not pushed yet cannot do so before this one returns"
)
SHOWN = 5
"""How many actors of each sort an explanation names."""


@register("stack.log-fires-when-ready", LOGS, rules=("STK-7", "STK-8", "STK-9"), basis="agreement")
def fires_when_ready(log: RuntimeLog, outcome: Outcome) -> Verdicts:
    """In a log, a stack actor fires after exactly those messages that make the oracle's actor fire."""
    for moment in moments(log):
        yield None
        arrival, fired = moment.arrival, moment.arrival.fetched is not None
        if moment.wait and (fired or arrival.ready):
            kind, required = "fired-early", f"it waits, because {awaited(moment, moment.held, moment.wait)}"
            seen = "and fired" if fired else "and found itself ready"
        elif not moment.wait and not fired and (arrival.ready or not moment.oracle.guesses):
            kind, required, seen = "did-not-fire", "it fires, because it has all its inputs", "and did not fire"
        elif fired and not arrival.ready:
            kind, required, seen = (
                "fired-unready",
                "it fires only on finding itself ready",
                "found itself not ready, and fired",
            )
        else:
            continue
        yield Violation(
            kind, required, f"{moment.where}, {seen}", "STK-9", (f"it held {holdings(moment, moment.held)}",)
        )


@register("stack.log-depths", LOGS, rules=("STK-4", "STK-14"), basis="agreement")
def depths(log: RuntimeLog, outcome: Outcome) -> Verdicts:
    """In a log, data is pushed exactly when its slot is a stacked one, and each logged depth is pushes less firings."""
    for moment in moments(log):
        arrival = moment.arrival
        if arrival.kind != "data":
            continue
        yield None
        entries = dict(moment.held.stacked_data).get(arrival.slot)
        depth = None if entries is None else len(entries)
        if arrival.depth != depth:
            required = "it is a direct input" if depth is None else f"it is pushed, to depth {depth}"
            seen = "took it as a direct input" if arrival.depth is None else f"logged depth {arrival.depth}"
            kind = "wrong-part" if None in (depth, arrival.depth) else "wrong-depth"
            details = (f"it should then hold {holdings(moment, moment.held)}",)
            yield Violation(kind, required, f"{moment.where}, and {seen}", details=details)


@register("stack.log-last-in-first-out", LOGS, rules=("STK-12",), basis="agreement")
def last_in_first_out(log: RuntimeLog, outcome: Outcome) -> Verdicts:
    """In a log, each firing takes the top of every data stack and the direct data, each in its own slot."""
    for moment in moments(log):
        fetched = moment.arrival.fetched
        if fetched is None or moment.wait:
            continue
        details = f"it held {holdings(moment, moment.held)}"
        try:
            slots = moment.oracle.fetch(moment.held)
        except StepFailure as failure:
            seen = f"{moment.where}, and fired although {failure}"
            yield Violation("slot-clash", "each slot has one input", seen, details=(details,))
            return
        for slot, id in slots.items():
            if not isinstance(id, int) or not moment.run.arrivals[id].address:
                continue
            yield None
            taken = fetched[slot] if slot < len(fetched) else ""
            if taken != moment.run.arrivals[id].address:
                stacked = slot < moment.actor.layout.boundary
                required = (
                    f"slot {slot} takes {'the top of its stack' if stacked else 'its input'}, {moment.tensor(id)}"
                )
                seen = f"{moment.where}, and fired with {taken or 'nothing'} in slot {slot}"
                yield Violation("not-the-top" if stacked else "wrong-direct", required, seen, details=(details,))


@register("stack.log-finishes", LOGS, rules=("STK-10",))
def finishes(log: RuntimeLog, outcome: Outcome) -> Judgement:
    """Every run in a log finishes. One that does not is a deadlock if an actor is left stuck, and else undecided.

    An actor is stuck if it has more than it can take, or if its innermost call is done and a stack is too shallow.
    """
    undecided = None
    for run in log.runs:
        if run.end != "finished":
            stuck, waiting = _left_over(log, run)
            if stuck and run.end == "open":
                details = (*_some(stuck), *_some(waiting), MAY_BE_CUT_SHORT)
                seen = f"the run that begins at line {run.line} never ends, and {_actors(len(stuck))} stuck"
                return Violation("deadlock", "every run finishes", seen, details=details)
            reason = (
                f"the run that begins at line {run.line} has no end. Either the log is cut short, "
                "or the run stopped for a cause that its stack actors do not show."
            )
            undecided = undecided or Undecided(" ".join([reason, *_some(stuck + waiting)[:1]]))
    return undecided or (None if log.runs else SKIP)


def _left_over(log: RuntimeLog, run: LoggedRun) -> tuple[list[str], list[str]]:
    """At the end of a run: a description of each actor that is stuck, and of each that is merely waiting."""
    stuck = [
        f"{each.actor} is stuck: it has {each.has} {each.kind}, and runs only with {each.needs} (line {each.line})"
        for each in run.surpluses
    ]
    waiting = []
    last: dict[int, Moment] = {moment.arrival.actor: moment for moment in replay(log, run)}
    for moment in last.values():
        held = moment.held if moment.arrival.fetched is None else moment.oracle.erase(moment.held)
        if held.empty or not (wait := moment.oracle.waits_for(held)):
            continue
        state = f"{awaited(moment, held, wait)}\nit holds {holdings(moment, held)}"
        if wait.is_diagnostic:
            stuck.append(f"{moment.actor.name} is stuck: {state}")
        elif _overtaken(moment.actor.layout, held, wait):
            stuck.append(f"{moment.actor.name} is stuck: {state}\n{OVERTAKEN}")
        else:
            waiting.append(f"{moment.actor.name} waits: {state}")
    return stuck, waiting


def _overtaken(layout: Layout, held: Held, wait: Wait) -> bool:
    """Whether the innermost activation has given its inputs while a stack still lacks an outer one's (STK-18)."""
    if not wait.kind.startswith("stacked"):
        return False
    if layout.direct_data + layout.direct_controls + layout.direct_partials:
        return True
    # Tensors and branch ids are numbered in the order of their arrival.
    entries = (
        dict(held.stacked_data).get(wait.where) if wait.kind == "stacked data" and wait.where is not None else None
    )
    return bool(entries and held.branch_ids and max(entries) > max(held.branch_ids))


def _some(descriptions: list[str]) -> list[str]:
    """The first few, by lines."""
    lines = [line for each in descriptions[:SHOWN] for line in each.split("\n")]
    return lines + [f"... and {len(descriptions) - SHOWN} more"] * (len(descriptions) > SHOWN)


def _actors(count: int) -> str:
    return "1 actor is" if count == 1 else f"{count} actors are"
