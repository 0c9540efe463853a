"""Planners that leave out a wait between streams (SOM-41)."""

from collections.abc import Callable, Hashable

from msgspec.structs import replace

from anfcheck.oracle.somas import planner
from anfcheck.oracle.somas.model import Event, Plan, Problem
from anfcheck.strategies.somas.operations import PLAN

from ...variant import fault

READS = ("somas.reads-follow-writes",)


def _one_wait_for_each(problem: Problem, key: Callable[[Event], Hashable]) -> Plan:
    """Of the events with one key, only the first is kept."""
    plan = planner.plan(problem)
    return replace(plan, events=tuple({key(event): event for event in reversed(plan.events)}.values()))


@fault("somas-adds-no-waits", PLAN, rules=("SOM-41",), caught_by=READS)
def adds_no_waits(problem: Problem) -> Plan:
    """Takes a read from another stream to wait by itself."""
    return replace(planner.plan(problem), events=())


@fault("somas-one-wait-per-stream-pair", PLAN, rules=("SOM-41",), caught_by=READS)
def one_wait_per_stream_pair(problem: Problem) -> Plan:
    """Once a stream has waited for another, it never waits for that one again."""
    return _one_wait_for_each(
        problem, lambda event: (problem.nodes[event.send].stream, problem.nodes[event.recv].stream)
    )


@fault("somas-one-wait-per-writer", PLAN, rules=("SOM-41",), caught_by=READS)
def one_wait_per_writer(problem: Problem) -> Plan:
    """Only the first reader on another stream waits, though a third stream reads too."""
    return _one_wait_for_each(problem, lambda event: event.send)


@fault("somas-one-wait-per-reader", PLAN, rules=("SOM-41",), caught_by=READS)
def one_wait_per_reader(problem: Problem) -> Plan:
    """A node that reads from two other streams waits for one of them."""
    return _one_wait_for_each(problem, lambda event: event.recv)


@fault("somas-wait-turned-round", PLAN, rules=("SOM-41",), caught_by=READS)
def wait_turned_round(problem: Problem) -> Plan:
    """Has the reader send each event, and the writer receive it."""
    plan = planner.plan(problem)
    return replace(plan, events=tuple(Event(event.recv, event.send) for event in plan.events))
