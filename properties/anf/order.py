"""The laws of the two reorders (ANF-125, ANF-126)."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from ...oracle.anf.calls import Script
from ...oracle.anf.model import Module, NodeId, Parameter
from ...oracle.anf.names import VIRTUAL, WRITERS
from ...strategies.anf.families import CALLS
from ...strategies.family import Outcome
from ..property import Verdicts, Violation, register
from .answered import AnsweredCall, on_given_module
from .meaning import args_of

_DELAYED = ("TransData", "Cast", "AdamApplyOneWithDecay", "AdamApplyOne", "DropoutGenMask")
_NEEDS = ("ReorderExecList",)


def _positions(answered: AnsweredCall) -> dict[NodeId, int] | None:
    """Where each entry now stands; None unless the answer is a permutation."""
    result: Any = answered.answer.value
    if answered.answer.failed or not isinstance(result, tuple | list) or any(type(node) is not int for node in result):
        return None
    return {node: at for at, node in enumerate(result)} if sorted(result) == sorted(answered.args[0]) else None


def _keeps_the_rest(script: Script, answered: AnsweredCall, movable: tuple[str, ...]) -> Violation | None:
    positions = _positions(answered)
    if positions is None:
        return Violation("not-a-permutation", f"{answered} gives each entry once", answered.seen)
    fixed = [node for node in answered.args[0] if script.module.op_name(node) not in (None, "Custom", *movable)]
    for first, second in pairwise(fixed):
        if positions[first] > positions[second]:
            required = f"{answered} keeps n{first} before n{second}, since neither is a candidate"
            return Violation("moved-another", required, answered.seen)
    return None


@register("anf.delay-moves-only-candidates", CALLS, rules=("ANF-125",), needs=_NEEDS)
def delay_moves_only_candidates(script: Script, outcome: Outcome) -> Verdicts:
    """`ReorderExecList` gives a permutation in which the nodes that are not candidates keep their order."""
    calls = on_given_module(script, outcome).get("ReorderExecList", ())
    for answered in calls:
        yield _keeps_the_rest(script, answered, _DELAYED)


@register("anf.pulls-go-last", CALLS, rules=("ANF-125", "ANF-98"), needs=("ReorderPosteriorExecList",))
def pulls_go_last(script: Script, outcome: Outcome) -> Verdicts:
    """`ReorderPosteriorExecList` gives the other nodes and then the `Pull`s, each in order, so it is idempotent."""
    for answered in on_given_module(script, outcome).get("ReorderPosteriorExecList", ()):
        names = {node: script.module.op_name(node) for node in answered.args[0]}
        if {None, "Custom"}.isdisjoint(names.values()):
            pulls = [node for node in names if names[node] == "Pull"]
            yield answered.must_give([node for node in names if names[node] != "Pull"] + pulls, "the Pulls last")


def _permutations(script: Script, outcome: Outcome) -> Iterator[tuple[AnsweredCall, dict[NodeId, int]]]:
    for answered in on_given_module(script, outcome).get("ReorderExecList", ()):
        if (positions := _positions(answered)) is not None:
            yield answered, positions


def _uses(script: Script, outcome: Outcome, through: tuple[str, ...]) -> Verdicts:
    """The verdict on each use of one entry by another, directly or through the given ops."""
    module = script.module
    for answered, positions in _permutations(script, outcome):
        for user in answered.args[0]:
            used, seen = list(args_of(module, user)), set()
            for node in used:
                if positions.get(node, -1) > positions[user]:
                    required = f"{answered} keeps n{node} before n{user}, which uses it"
                    yield Violation("user-first", required, answered.seen)
                elif node in positions:
                    yield None
                if node not in seen and module.op_name(node) in through:
                    seen.add(node)
                    used += args_of(module, node)


@register("anf.delay-stops-at-direct-users", CALLS, rules=("ANF-126",), needs=_NEEDS)
def delay_stops_at_direct_users(script: Script, outcome: Outcome) -> Verdicts:
    """`ReorderExecList` keeps each node before the nodes that have it as an arg."""
    yield from _uses(script, outcome, ())


@register("anf.delay-stops-at-every-user", CALLS, rules=("ANF-126", "ANF-Q11"), level="strict", needs=_NEEDS)
def delay_stops_at_every_user(script: Script, outcome: Outcome) -> Verdicts:
    """`ReorderExecList` keeps each node before those that use it through a `MakeTuple`, `Depend` or the like."""
    yield from _uses(script, outcome, VIRTUAL)


def _weights(module: Module, args: tuple[NodeId, ...]) -> Iterator[NodeId]:
    for node in args:
        while module.op_name(node) in ("Depend", "Load") and args_of(module, node):
            node = args_of(module, node)[0]
        if isinstance(module.nodes[node], Parameter):
            yield node


@register("anf.delay-keeps-reads-before-writes", CALLS, rules=("ANF-126", "ANF-Q12"), level="strict", needs=_NEEDS)
def delay_keeps_reads_before_writes(script: Script, outcome: Outcome) -> Verdicts:
    """`ReorderExecList` does not move a read of a weight past a later write to it."""
    module = script.module
    for answered, positions in _permutations(script, outcome):
        readers: dict[NodeId, list[NodeId]] = {}
        for entry in answered.args[0]:
            for weight in _weights(module, args_of(module, entry)[:1] if module.op_name(entry) in WRITERS else ()):
                for reader in readers.get(weight, ()):
                    if positions[reader] > positions[entry]:
                        order = f"n{reader}, which reads n{weight}, before n{entry}, which writes it"
                        yield Violation("read-after-write", f"{answered} keeps {order}", answered.seen)
                    yield None
            for weight in _weights(module, args_of(module, entry)):
                readers.setdefault(weight, []).append(entry)
