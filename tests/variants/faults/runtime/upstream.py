"""Upstream's wiring (LNK-4 to LNK-8, ACT-6) around the reference actors. It hangs on Fibonacci (LNK-9)."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from anfcheck.oracle.programs.model import FunctionId, Program
from anfcheck.oracle.runtime.actors import Actor, Arrows, Call, Entrance, Exit, Stack, State
from anfcheck.oracle.runtime.delivery import AnyMessage, CallMessage, Send
from anfcheck.oracle.runtime.flat import FlatFunction, Node, Operand, Wire, grouped
from anfcheck.oracle.runtime.linker import AnActor, Network, Ports, ports_of
from anfcheck.oracle.runtime.model import Delivery, RunRequest, RunResult
from anfcheck.oracle.stack.layout import Layout
from anfcheck.oracle.stack.model import ActorId
from anfcheck.strategies.operation import Support
from anfcheck.strategies.programs.callgraph import CallGraph
from anfcheck.strategies.runtime.operations import RUN_PROGRAM

from ...variant import Variant, add
from .harness import FaultyExecution, replacement, run


class GatedEntrance(Entrance):
    """ACT-6."""

    def open(self) -> None:
        self.calls: deque[CallMessage] = deque()
        self.gates = self.controls

    def receive(self, state: State, message: AnyMessage) -> list[Send]:
        if isinstance(message, CallMessage):
            self.calls.append(message)
        else:
            self.gates += 1
        if not self.calls or self.gates != self.controls:
            return []
        self.gates = 0
        return super().receive(state, self.calls.popleft())


class GroupedStack(Stack):
    groups: tuple[tuple[ActorId, ...], ...] = ()

    def layout(self) -> Layout:
        return replace(super().layout(), control_groups=self.groups)


@dataclass(eq=False)
class Linked:
    """A node, or the return, with what upstream's analysis knows of it."""

    kind: str
    actor: Actor
    inputs: Sequence[Operand]
    sources: list["Linked"]
    """The nodes that make its inputs."""
    callees: Sequence[FunctionId] = ()
    is_recursive: bool = False
    level: int = 0
    after: list["Linked"] = field(default_factory=list)
    """Its ordering dependencies."""
    ancestors: set["Linked"] = field(default_factory=set)
    has_stack: bool = False

    @property
    def reads_recursive_call(self) -> bool:
        return self.kind == "kernels" and any(each.is_recursive for each in (*self.sources, *self.after))

    def follow(self, other: "Linked") -> None:
        if other not in self.ancestors:
            self.after.append(other)
            self.ancestors |= {other, *other.ancestors}


class UpstreamNetwork(Network):
    def __init__(self, program: Program, delivery: Delivery = "mailbox") -> None:
        self.graph = graph = CallGraph(program)
        self.reaches = [{number, *reach} for number, reach in enumerate(graph.reach)]
        self.recursive = {
            number
            for number, calls in enumerate(graph.callees)
            if any(graph.is_recursive(number, each) for each in calls)
        }
        self.with_effects = {
            number
            for number, function in enumerate(program.functions)
            if any(node.op in ("load", "assign") for node in function.nodes)
        }
        super().__init__(program, delivery)

    def add(self, kind: type[AnActor], name: str) -> AnActor:
        return super().add(replacement(kind, [GatedEntrance]), name)

    def link_output(self) -> None:
        super().link_output()
        self.exits = [self.add(Exit, f"exit of function {number}") for number in range(len(self.functions))]
        for exit in self.exits:
            exit.sites = self.sites

    def link_function(self, number: FunctionId, function: FlatFunction) -> None:
        entrance = self.entrances[number]
        entrance.arrows.branch.append(self.exits[number].id)
        ports = ports_of(entrance.arrows, function.parameters)
        makers: dict[Operand, Linked] = {}
        nodes: list[Linked] = []
        effects: list[Linked] = []

        def linked(kind: str, actor: Actor, inputs: Sequence[Operand]) -> Linked:
            sources = [makers[operand] for operand in inputs if operand in makers]
            return Linked(kind, actor, inputs, sources, ancestors={a for s in sources for a in (s, *s.ancestors)})

        for node in grouped(self.needed(number)).nodes:
            new = linked(node.kind, self.add_node(number, node), node.inputs)
            if node.kind == "call":
                new.callees = self.graph.callees[number][node.outputs[0].value]
                new.is_recursive = self.graph.is_recursive(number, node.outputs[0].value)
                for earlier in reversed(nodes):  # LNK-8
                    if self.reached(earlier.callees) & self.reached(new.callees) & self.recursive:
                        new.follow(earlier)
            if self.has_effects(number, node):
                if effects:
                    new.follow(effects[-1])
                effects.append(new)
            new.level = max((each.level for each in new.ancestors), default=0)
            if new.is_recursive:  # LNK-4
                new.level = 1 + sum(each.is_recursive for each in nodes)
            self.link_consumer(entrance, new, makers, ports)
            nodes.append(new)
            makers |= dict.fromkeys(node.outputs, new)
            ports |= ports_of(self.arrows_of(new), node.outputs)

        end = linked("return", self.exits[number], function.results)
        if effects:
            end.follow(effects[-1])
        end.level = sum(each.is_recursive for each in nodes)
        self.link_consumer(entrance, end, makers, ports)
        self.link_gates(entrance, nodes, end)

    def needed(self, number: FunctionId) -> FlatFunction:
        """Upstream's graphs hold only what the return or an effect depends on."""
        function = self.functions[number]
        used = set(function.results)
        nodes = []
        for node in reversed(function.nodes):
            if self.has_effects(number, node) or not used.isdisjoint(node.outputs):
                used.update(node.inputs)
                nodes.append(node)
        return replace(function, nodes=tuple(nodes[::-1]))

    def reached(self, callees: Sequence[FunctionId]) -> set[FunctionId]:
        return {each for callee in callees for each in self.reaches[callee]}

    def has_effects(self, number: FunctionId, node: Node) -> bool:
        callees = self.graph.callees[number][node.outputs[0].value] if node.kind == "call" else ()
        return node.has_effects or bool(self.reached(callees) & self.with_effects)

    def arrows_of(self, node: Linked) -> Arrows:
        return self.sites[node.actor.branch_id][1] if isinstance(node.actor, Call) else node.actor.arrows

    def needs_stack(self, node: Linked, levels: set[int]) -> bool:
        """LNK-5."""
        before = (*node.sources, *node.after)
        match node.kind:
            case "kernels":
                return node.level > 0 or any(each.kind == "call" for each in before)
            case "call":
                return any(each.kind == "call" or each.reads_recursive_call for each in before)
            case _:
                return len(levels) > 1 or any(each.kind == "call" for each in node.after)

    def link_consumer(self, entrance: Actor, node: Linked, makers: dict[Operand, Linked], ports: Ports) -> None:
        wires = list(dict.fromkeys(operand for operand in node.inputs if isinstance(operand, Wire)))
        level = {wire: makers[wire].level if wire in makers else 0 for wire in wires}
        node.has_stack = self.needs_stack(node, {*level.values(), *(each.level for each in node.after)})
        if not node.has_stack:
            self.feed(node.actor, node.inputs, ports)
            for source in node.after:
                self.arrows_of(source).control.append(node.actor.id)
                node.actor.controls += 1
            if not wires and not node.after and node.kind != "return":  # LNK-3
                self.control(entrance, node.actor)
            return

        stack = self.add(GroupedStack, f"stack before {node.actor.name}")  # LNK-6
        entrance.arrows.branch.append(stack.id)
        wires.sort(key=lambda wire: level[wire] == node.level)
        stack.stacked = sum(level[wire] < node.level for wire in wires)
        self.feed(stack, wires, ports)
        for source in node.after:
            self.arrows_of(source).control.append(stack.id)
            if source.is_recursive or source.reads_recursive_call or (source.has_stack and source.kind != "kernels"):
                stack.controls += 1
            else:
                stack.groups += (tuple(self.exits[callee].id for callee in source.callees) or (source.actor.id,),)
        self.feed(node.actor, node.inputs, ports_of(stack.arrows, wires))
        if not wires:
            self.control(stack, node.actor)

    def link_gates(self, entrance: Actor, nodes: list[Linked], end: Linked) -> None:
        """LNK-7."""
        firsts = [
            node
            for node in (*nodes, end)
            if (node.is_recursive or node is end) and not any(each.is_recursive for each in node.ancestors)
        ]
        for node in nodes:
            is_early_group = node.kind == "kernels" and any(node.level < first.level for first in firsts)
            is_early_select = node.kind == "switch" and node.level == 0 and node.actor.arrows.data
            if is_early_group or is_early_select:
                self.control(node.actor, entrance)
        for node in firsts:
            self.control(node.actor, entrance)


class UpstreamExecution(FaultyExecution):
    def start(self, inputs: Sequence[int]) -> None:
        for entrance in self.network.entrances:
            assert isinstance(entrance, GatedEntrance)
            entrance.open()
        super().start(inputs)


def upstream(request: RunRequest) -> RunResult:
    return run(request, UpstreamNetwork, UpstreamExecution)


add(
    Variant(
        "fault/runtime-upstream",
        "Upstream's wiring: levels, gates, and the branch id sent to every Stack on entry. It hangs on Fibonacci.",
        {RUN_PROGRAM: upstream},
        {RUN_PROGRAM: Support(tuple(feature for feature in RUN_PROGRAM.features if feature != "pairwise"))},
        caught_by=("runtime.no-deadlock",),
        rules=("ACT-Q14", "RUN-2"),
        upstream="MindSpore 2.10",
    )
)
