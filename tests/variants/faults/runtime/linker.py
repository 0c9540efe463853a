"""Runtimes whose actors are right and whose linker is wrong.

Upstream's linking faults are made here in the reference wiring. In upstream's own, the hang of LNK-9 would get each
of them caught whatever else the suite could see.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from anfcheck.oracle.programs.model import FunctionId
from anfcheck.oracle.runtime.actors import (
    Actor,
    Call,
    Exit,
    Frame,
    Gather,
    Kernels,
    Stack,
    Switch,
)
from anfcheck.oracle.runtime.flat import FlatFunction, Node, Operand, Wire, grouped
from anfcheck.oracle.runtime.linker import Network, Ports, Segment
from anfcheck.oracle.runtime.model import RunRequest, RunResult
from anfcheck.oracle.runtime.run import following
from anfcheck.strategies.runtime.operations import RUN_PROGRAM

from ...variant import fault
from .harness import FaultyExecution, wrong


class Ungrouped(Network):
    """Each kernel is a group of its own, which is legal."""

    def link_function(self, number: FunctionId, function: FlatFunction) -> None:
        super().link_function(number, self.functions[number])


@wrong("unused-call-dropped", "RUN-1", "right-weights")
class UnusedCallDropped(Network):
    """A call whose result is unused is removed as dead code, although it may assign a weight."""

    def link_function(self, number: FunctionId, function: FlatFunction) -> None:
        function = self.functions[number]
        used = {*function.results, *(operand for node in function.nodes for operand in node.inputs)}
        nodes = tuple(node for node in function.nodes if node.kind != "call" or not used.isdisjoint(node.outputs))
        super().link_function(number, grouped(replace(function, nodes=nodes)))


@wrong("control-counted-twice", "LNK-3", "no-deadlock", upstream="5e66a956da, 2c79588336")
class ControlCountedTwice(Network):
    """An actor with two reasons to wait for one sender expects two controls, and gets one."""

    def control(self, sender: Actor, receiver: Actor) -> None:
        receiver.controls += receiver.id in sender.arrows.control
        super().control(sender, receiver)


@wrong("constant-switch-never-started", "RUN-2", "no-deadlock", blind=True)
class ConstantSwitchNeverStarted(Network):
    """A partial or a switch whose inputs are all constants gets no control, and so never fires."""

    def link_inputs(self, segment: Segment, actor: Actor, operands: Sequence[Operand]) -> None:
        if isinstance(actor, Gather | Switch) and not isinstance(actor, Call):
            self.feed(actor, operands, segment.ports)
        else:
            super().link_inputs(segment, actor, operands)


@wrong("one-arrow-per-value-and-exit", "RUN-2", "no-deadlock", blind=True)
class OneArrowPerValueAndExit(Network):
    """A value that a function returns twice is linked to its Exit once."""

    def feed(self, actor: Actor, operands: Sequence[Operand], ports: Ports, via: Actor | None = None) -> None:
        for position, operand in enumerate(operands):
            if isinstance(actor, Exit) and isinstance(operand, Wire) and operand in operands[:position]:
                actor.slots.append(operand.is_partial)
            else:
                super().feed(actor, [operand], ports, via)


@wrong("argument-not-stacked", "LNK-12", "no-deadlock", upstream="a3e7c9537a")
class ArgumentNotStacked(Network):
    """A call's arguments are stacked only if one is itself a call's result, not if a kernel lies between."""

    def link_function(self, number: FunctionId, function: FlatFunction) -> None:
        self.origins: Ports = {}
        self.results = {wire for node in function.nodes if node.kind == "call" for wire in node.outputs}
        super().link_function(number, function)

    def link_inputs(self, segment: Segment, actor: Actor, operands: Sequence[Operand]) -> None:
        self.origins = segment.ports | self.origins
        bypass = isinstance(actor, Call) and self.results.isdisjoint(operands)
        super().link_inputs(Segment(segment.head, self.origins) if bypass else segment, actor, operands)


@wrong("parameter-direct", "LNK-12", "no-deadlock", upstream="23f872cb84")
class ParameterDirect(Network):
    """A parameter that a group reads after a call, and that is passed on too, is a direct input of the Stack."""

    def link_function(self, number: FunctionId, function: FlatFunction) -> None:
        self.function = self.functions[number]
        super().link_function(number, function)

    def link_call(self, segment: Segment, call: Call, live: list[Wire], results: Sequence[Wire]) -> Segment:
        later = [node for node in self.function.nodes if node.outputs[0].value > results[0].value]
        read = {operand for node in later if node.kind == "kernels" for operand in node.inputs}
        passed = {operand for node in later if node.kind != "kernels" for operand in node.inputs}
        through = read & {*passed, *self.function.results} & set(self.function.parameters)
        direct = [wire for wire in live if wire in through]
        after = super().link_call(segment, call, [wire for wire in live if wire not in through], results)
        first = len(after.head.slots)
        self.feed(after.head, direct, segment.ports)
        after.ports |= {wire: (after.head.arrows, slot) for slot, wire in enumerate(direct, first)}
        return after


@wrong("id-also-sent-to-exit", "LNK-13 RUN-9", "nothing-left")
class IdAlsoSentToExit(Network):
    """The Entrance sends the branch id to the Exit as well as along the chain of Stacks, so ids pile up there."""

    def link_function(self, number: FunctionId, function: FlatFunction) -> None:
        super().link_function(number, function)
        if (exit := self.actors[-1].id) not in self.entrances[number].arrows.branch:
            self.entrances[number].arrows.branch.append(exit)


@wrong("barrier-skips-kernels", "LNK-14", "right-weights", upstream="d3770b5edf")
class BarrierSkipsKernels(Ungrouped):
    """A call does not wait for the groups that do not feed it, so a slow one is overtaken by the next activation."""

    def end_segment(self, segment: Segment, tail: Actor, takes_id: Actor) -> None:
        members = [each for each in segment.members if isinstance(tail, Exit) or not isinstance(each, Kernels)]
        super().end_segment(Segment(segment.head, segment.ports, members), tail, takes_id)


@wrong("return-does-not-wait-for-assign", "RUN-1 RUN-3", "right-values", blind=True)
class ReturnDoesNotWaitForAssign(Network):
    """An Exit waits for its results only, so an assign whose value is unused may run after the return."""

    def end_segment(self, segment: Segment, tail: Actor, takes_id: Actor) -> None:
        super().end_segment(Segment(segment.head, segment.ports) if isinstance(tail, Exit) else segment, tail, takes_id)


@fault("runtime-no-frame", RUN_PROGRAM, rules=("ACT-3", "LNK-15"), caught_by=("runtime.answers",))
def no_frame(request: RunRequest) -> RunResult:
    """The wiring counts on causal delivery, although the runtime offers pairwise delivery."""
    network = Network(request.program, "mailbox")
    network.delivery = request.delivery
    return FaultyExecution(network).steps(request, following(request.schedule))


@wrong("results-bypass-the-frame", "RUN-3", "answers", blind=True)
class ResultsBypassTheFrame(Network):
    """Results go straight to the Stack, so under pairwise delivery they can overtake its pushes."""

    def feed(self, actor: Actor, operands: Sequence[Operand], ports: Ports, via: Actor | None = None) -> None:
        super().feed(actor, operands, ports, None if isinstance(actor, Stack) and isinstance(via, Frame) else via)


@wrong("call-does-not-wait-for-its-frame", "RUN-3", "right-values", blind=True)
class CallDoesNotWaitForItsFrame(Network):
    """Under pairwise delivery a call waits for its segment's head, not for its Frame, so activations can overlap."""

    def link_call(self, segment: Segment, call: Call, live: list[Wire], results: Sequence[Wire]) -> Segment:
        self.head = segment.head
        return super().link_call(segment, call, live, results)

    def control(self, sender: Actor, receiver: Actor) -> None:
        super().control(self.head if isinstance(sender, Frame) else sender, receiver)


@wrong("groups-unordered", "LNK-18 RUN-3", "right-values")
class GroupsUnordered(Network):
    """A load may run before an assign from which a select, and no call, parts it."""

    def link_member(self, segment: Segment, actor: Actor, node: Node) -> None:
        segment.last_effect = None
        super().link_member(segment, actor, node)


@wrong("effects-unordered", "LNK-18", "right-weights")
class EffectsUnordered(GroupsUnordered, Ungrouped):
    """Only data orders the loads and assigns between two calls."""


@wrong("assign-may-overtake-load", "RUN-1 RUN-3", "right-values", blind=True)
class AssignMayOvertakeLoad(Network):
    """Groups wait for an earlier assign, but not for an earlier load."""

    def link_member(self, segment: Segment, actor: Actor, node: Node) -> None:
        earlier = segment.last_effect
        super().link_member(segment, actor, node)
        if all(kernel.op != "assign" for kernel in node.kernels):
            segment.last_effect = earlier
