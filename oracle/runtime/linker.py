"""From a program to a network of actors: the common rules (LNK-1 to LNK-3), and our wiring (LNK-11 to LNK-18)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..programs.model import ROOT, FunctionId, Program
from ..programs.typecheck import types_of
from ..programs.values import Content
from ..stack.model import BranchId, Partial, Slot, Tensor
from .actors import Actor, Arrows, Call, Entrance, Exit, Frame, Gather, Kernels, Output, Stack, Switch
from .flat import FlatFunction, Node, Operand, Wire, flatten, grouped
from .model import Delivery

AnActor = TypeVar("AnActor", bound=Actor)

Ports = dict[Wire, tuple[Arrows, Slot]]
"""Where each wire comes from: its sender's arrows, and the slot there."""

OUTSIDE: BranchId = 0


@dataclass
class Segment:
    """LNK-11: the actors of a function from its start, or from one call, to the next call or to its end."""

    head: Actor
    ports: Ports
    members: list[Actor] = field(default_factory=list)
    last_effect: Actor | None = None


class Network:
    """A linked program."""

    def __init__(self, program: Program, delivery: Delivery = "mailbox") -> None:
        self.program, self.delivery = program, delivery
        self.actors: list[Actor] = []
        self.added: Counter[tuple[FunctionId, str]] = Counter()
        self.pinned: dict[Tensor, Content] = {}
        self.sites: dict[BranchId, tuple[str, Arrows]] = {}
        """LNK-2. A superset of callees is safe, so every Exit is linked to every call site."""
        self.functions = [flatten(*each) for each in zip(program.functions, types_of(program), strict=True)]
        self.entrances = [self.add(Entrance, f"entrance of function {number}") for number in range(len(self.functions))]
        self.link_output()
        for number, function in enumerate(self.functions):
            self.entrances[number].slots = [wire.is_partial for wire in function.parameters]
            self.link_function(number, grouped(function))
        for actor in self.actors:
            actor.initialise()

    # The common rules.

    def add(self, kind: type[AnActor], name: str) -> AnActor:
        self.actors.append(actor := kind(len(self.actors), name))
        return actor

    def add_node(self, number: FunctionId, node: Node) -> Actor:
        """LNK-1."""
        self.added[number, node.kind] += 1
        name = f"{node.kind} {self.added[number, node.kind]} of function {number}"
        match node.kind:
            case "kernels":
                kernels = self.add(Kernels, name)
                kernels.kernels = node.kernels
                return kernels
            case "call":
                call = self.add(Call, name)
                call.entrances, call.branch_id = self.entrances, len(self.sites)
                self.sites[call.branch_id] = name, Arrows()
                return call
            case "partial":
                return self.add(Gather, name)
            case "switch":
                return self.add(Switch, name)

    def link_output(self) -> None:
        """ACT-7: branch id 0 leads to the output."""
        self.output = self.add(Output, "output")
        self.sites[OUTSIDE] = "outside", Arrows()
        results = [Wire(0, leaf, False) for leaf in range(len(self.functions[ROOT].results))]
        self.feed(self.output, results, ports_of(self.sites[OUTSIDE][1], results))

    def feed(self, actor: Actor, operands: Sequence[Operand], ports: Ports, via: Actor | None = None) -> None:
        """Give the actor one more slot for each operand: an arrow leads to it, or it holds a constant (ACT-4)."""
        for operand in operands:
            slot = len(actor.slots)
            if isinstance(operand, Wire):
                arrows, from_slot = ports[operand]
                (arrows.partial if operand.is_partial else arrows.data).append((from_slot, (via or actor).id, slot))
                actor.slots.append(operand.is_partial)
            else:
                actor.constants.append((slot, operand if isinstance(operand, Partial) else self.pin(operand)))
                actor.slots.append(None)

    def pin(self, constant: Content) -> Tensor:
        tensor = -1 - len(self.pinned)
        self.pinned[tensor] = constant
        return tensor

    def control(self, sender: Actor, receiver: Actor) -> None:
        """LNK-3: at most one control arrow joins two actors."""
        if receiver.id not in sender.arrows.control:
            sender.arrows.control.append(receiver.id)
            receiver.controls += 1

    # Our wiring.

    def link_function(self, number: FunctionId, function: FlatFunction) -> None:
        """LNK-11: cut after each call."""
        nodes = function.nodes
        last_use: dict[Any, int] = {operand: index for index, node in enumerate(nodes) for operand in node.inputs}
        last_use |= dict.fromkeys(function.results, len(nodes))
        segment = Segment(self.entrances[number], ports_of(self.entrances[number].arrows, function.parameters))
        for index, node in enumerate(nodes):
            actor = self.add_node(number, node)
            self.link_inputs(segment, actor, node.inputs)
            if isinstance(actor, Call):
                live = [wire for wire in segment.ports if last_use.get(wire, index) > index]
                segment = self.link_call(segment, actor, live, node.outputs)
            else:
                self.link_member(segment, actor, node)
        exit = self.add(Exit, f"exit of function {number}")
        exit.sites = self.sites
        self.link_inputs(segment, exit, function.results)
        self.end_segment(segment, exit, exit)

    def link_inputs(self, segment: Segment, actor: Actor, operands: Sequence[Operand]) -> None:
        """LNK-12: an actor with only constant inputs gets a control from the head."""
        self.feed(actor, operands, segment.ports)
        if len(actor.constants) == len(actor.slots):
            self.control(segment.head, actor)

    def link_member(self, segment: Segment, actor: Actor, node: Node) -> None:
        segment.members.append(actor)
        segment.ports |= ports_of(actor.arrows, node.outputs)
        if node.has_effects:  # LNK-18
            if segment.last_effect:
                self.control(segment.last_effect, actor)
            segment.last_effect = actor

    def link_call(self, segment: Segment, call: Call, live: list[Wire], results: Sequence[Wire]) -> Segment:
        """LNK-12: the Stack stacks what is live across the call, and takes the results as direct inputs."""
        stack = self.add(Stack, f"stack after {call.name}")
        stack.stacked = len(live)
        if self.delivery == "pairwise":  # LNK-15
            frame = self.add(Frame, f"frame of {call.name}")
            frame.stack = stack.id
            self.feed(frame, live, segment.ports)
            self.end_segment(segment, frame, frame)
            frame.arrows.branch.append(stack.id)
            self.feed(stack, live, ports_of(frame.arrows, live))
            self.control(frame, call)
        else:
            frame = None
            self.feed(stack, live, segment.ports)
            self.end_segment(segment, call, stack)
        self.feed(stack, results, ports_of(self.sites[call.branch_id][1], results), via=frame)
        return Segment(stack, ports_of(stack.arrows, [*live, *results]))

    def end_segment(self, segment: Segment, tail: Actor, takes_id: Actor) -> None:
        """LNK-13: the head hands on the branch id. LNK-14: the tail waits for the whole segment."""
        segment.head.arrows.branch.append(takes_id.id)
        self.control(segment.head, tail)
        awaited = {tail.id, *(member.id for member in segment.members)}
        for member in segment.members:
            if awaited.isdisjoint(member.arrows.receivers()):
                self.control(member, tail)


def ports_of(arrows: Arrows, wires: Sequence[Wire]) -> Ports:
    return {wire: (arrows, slot) for slot, wire in enumerate(wires)}
