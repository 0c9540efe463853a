"""Interpreters that take a shortcut which is wrong only where three features meet."""

from functools import cached_property
from typing import Any, NamedTuple

from anfcheck.oracle.programs.model import Function, Step
from anfcheck.oracle.runtime.model import RunRequest, RunResult
from anfcheck.strategies.runtime.operations import RUN_PROGRAM

from ...supports import SCALAR_PROGRAMS
from ...variant import fault
from .interpreter import Closure, Frame, Machine, run_on


def under_partials(function: Function, value: int) -> Step | None:
    """The node that makes a function value, before any partials; None for a parameter."""
    while (node := function.node(value)) and node.op == "partial":
        value = node.args[0]
    return node


class NegativeIndexByFunction(Machine):
    def choose(self, index: int, candidates: list[Closure]) -> Closure:
        chosen = super().choose(index, candidates)
        return next(each for each in candidates if each.function == chosen.function) if index < 0 else chosen


@fault(
    "runtime-negative-index-finds-first-partial",
    RUN_PROGRAM,
    rules=("RUN-1", "PRG-6"),
    caught_by=("runtime.right-values",),
    blind=True,
    support=SCALAR_PROGRAMS,
)
def negative_index_finds_first_partial(request: RunRequest) -> RunResult:
    """A negative index is turned into a position by way of its function, and so finds the first partial of that."""
    return run_on(NegativeIndexByFunction, request)


class UnknownCalleesArePure(Machine):
    def evaluate(self, frame: Frame, node: Step, operands: list[Any]) -> Any:
        value = super().evaluate(frame, node, operands)
        if node.op == "assign":
            frame.loaded.pop(node.value, None)
        return frame.loaded.setdefault(node.value, value) if node.op == "load" else value

    def resume(self, caller: Frame, callee: Frame) -> None:
        function = self.functions[caller.function]
        call = function.node(len(caller.values))
        source = under_partials(function, call.args[0]) if call else None
        if source and source.op in ("function", "switch", "switch_layer"):
            caller.loaded.clear()


@fault(
    "runtime-loads-merged-across-unknown-call",
    RUN_PROGRAM,
    rules=("RUN-1", "PRG-7"),
    caught_by=("runtime.right-values",),
    blind=True,
    support=SCALAR_PROGRAMS,
)
def loads_merged_across_unknown_call(request: RunRequest) -> RunResult:
    """Two loads of a weight are merged across a call whose function is an argument, a result or a tuple's element."""
    return run_on(UnknownCalleesArePure, request)


class SwitchTakesCallArgsFirst(Machine):
    def enter(self, caller: Frame, arguments: list[Any]) -> list[Any]:
        function = self.functions[caller.function]
        call = function.node(len(caller.values))
        source, bound = function.node(call.args[0]), len(arguments) - len(call.args[1:])
        is_hit = source and source.op == "switch" and all(type(each) is int for each in arguments)
        return [*arguments[bound:], *arguments[:bound]] if is_hit else arguments


@fault(
    "runtime-switch-takes-call-args-first",
    RUN_PROGRAM,
    rules=("RUN-1", "PRG-6"),
    caught_by=("runtime.right-values",),
    support=SCALAR_PROGRAMS,
)
def switch_takes_call_args_first(request: RunRequest) -> RunResult:
    """A call of a `switch` puts its own ints before those that the chosen partial binds."""
    return run_on(SwitchTakesCallArgsFirst, request)


class PassedBoolIsTrue(Machine):
    def enter(self, caller: Frame, arguments: list[Any]) -> list[Any]:
        return [True if each is False else each for each in arguments]


@fault(
    "runtime-passed-bool-is-true",
    RUN_PROGRAM,
    rules=("RUN-1", "PRG-6"),
    caught_by=("runtime.right-values",),
    support=SCALAR_PROGRAMS,
)
def passed_bool_is_true(request: RunRequest) -> RunResult:
    """A bool argument is passed by its address, and the callee tests the address."""
    return run_on(PassedBoolIsTrue, request)


class EffectsMissBranches(Machine):
    @cached_property
    def dead(self) -> set[tuple[int, int]]:
        calls = {
            (id, value): source.value
            for id, function in enumerate(self.functions)
            for value, node in function.numbered()
            if node.op == "call" and (source := under_partials(function, node.args[0])) and source.op == "function"
        }
        writers = {id for id, each in enumerate(self.functions) if any(node.op == "assign" for node in each.nodes)}
        while more := {id for (id, _), callee in calls.items() if callee in writers} - writers:
            writers |= more
        used = [{each.output, *(arg for node in each.nodes for arg in node.args)} for each in self.functions]
        return {(id, value) for (id, value), callee in calls.items() if callee not in writers and value not in used[id]}

    def skips(self, caller: Frame) -> bool:
        return caller.site in self.dead


@fault(
    "runtime-dead-call-hides-branch-effect",
    RUN_PROGRAM,
    rules=("RUN-1", "PRG-7"),
    caught_by=("runtime.right-weights",),
    blind=True,
    support=SCALAR_PROGRAMS,
)
def dead_call_hides_branch_effect(request: RunRequest) -> RunResult:
    """A call with an unused result is dropped if its callee has no effect. The search for one skips branches."""
    return run_on(EffectsMissBranches, request)


class WeightReference(NamedTuple):
    weight: int


class EscapingPartialHoldsWeight(Machine):
    def evaluate(self, frame: Frame, node: Step, operands: list[Any]) -> Any:
        function = self.functions[frame.function]
        if node.op == "partial" and len(frame.values) == function.output:
            for position, source in enumerate(map(function.node, node.args)):
                if source and source.op == "load":
                    operands[position] = WeightReference(source.value)
        return super().evaluate(frame, node, operands)

    def enter(self, caller: Frame, arguments: list[Any]) -> list[Any]:
        return [self.weights[each.weight] if isinstance(each, WeightReference) else each for each in arguments]


@fault(
    "runtime-returned-partial-holds-the-weight",
    RUN_PROGRAM,
    rules=("RUN-1", "PRG-7"),
    caught_by=("runtime.right-values",),
    blind=True,
    support=SCALAR_PROGRAMS,
)
def returned_partial_holds_the_weight(request: RunRequest) -> RunResult:
    """A load that is bound in a returned partial is not copied, so the partial sees later assigns to the weight."""
    return run_on(EscapingPartialHoldsWeight, request)
