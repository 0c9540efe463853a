"""Mistakes in traversal (ANF-34 to ANF-44), in the order of the rules."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from anfcheck.oracle.anf.abstracts import given, leaf_number
from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.oracle.anf.calls import Answers, Script
from anfcheck.oracle.anf.ir import Nodes, Port
from anfcheck.oracle.anf.model import (
    NodeId,
    NoneValue,
    Parameter,
    ScalarValue,
    TupleValue,
    Value,
    ValueNode,
)
from anfcheck.strategies.anf.operations import ANF

from ...variant import fault
from .altering import RESOLVERS, Query, altered
from .declare import wrong


@wrong("visit-kernel-follows-the-state", "ANF-34 ANF-Q7", "agrees-visit-kernel", blind=True)
class VisitKernelFollowsTheState(AnfAlgo):
    """`VisitKernel` on an `UpdateState` goes to arg 0, as resolve does."""

    def visit_kernel(self, node: NodeId, index: int) -> tuple[NodeId | None, int]:
        if self.op(node) == "UpdateState":
            return self.visit_kernel(self.arg(node, 0), 0)
        return super().visit_kernel(node, index)


@wrong("visit-takes-first-element", "ANF-34", "item-of-tuple-is-its-arg", "agrees-visit-kernel")
class VisitTakesFirstElement(AnfAlgo):
    """`VisitKernel` takes arg 0 of a `MakeTuple`, whatever the `TupleGetItem` on it says."""

    def visit_kernel(self, node: NodeId, index: int) -> tuple[NodeId | None, int]:
        if self.op(node) == "TupleGetItem" and self.op(source := self.selection(node)[0]) == "MakeTuple":
            node, index = source, 0
        return super().visit_kernel(node, index)


@wrong("only-one-nop-skipped", "ANF-35", "agrees-get-prev-node-output", blind=True)
class OnlyOneNopSkipped(AnfAlgo):
    """After a nop node, resolve goes on without `skip_nop`."""

    def visit_kernel_with_return_type(self, node: NodeId, index: int, skip_nop: bool, stop: Sequence[str]) -> Port:
        if skip_nop and self.op(node) not in stop and self.is_nop_node(node):
            node, index, skip_nop = self.arg(node, 0), 0, False
        return super().visit_kernel_with_return_type(node, index, skip_nop, stop)


@wrong("resolve-stops-at-depend", "ANF-35", "depend-changes-nothing", "resolve-gives-the-leaf")
class ResolveStopsAtDepend(AnfAlgo):
    """Resolving does not look through a `Depend`."""

    def visit_kernel_with_return_type(self, node: NodeId, index: int, skip_nop: bool, stop: Sequence[str]) -> Port:
        return super().visit_kernel_with_return_type(node, index, skip_nop, (*stop, "Depend"))


@wrong("third-selector-ignored", "ANF-36 ANF-112", "agrees-visit-kernel-with-return-type", blind=True)
class ThirdSelectorIgnored(AnfAlgo):
    """The leaf number of a call or a Parameter is found from the two innermost selectors."""

    def flat_index(self, node: NodeId, getters: Sequence[NodeId], index: int) -> int:
        return super().flat_index(node, getters[-2:], index)


@wrong("leaf-number-drops-the-index", "ANF-36 ANF-113", "agrees-visit-kernel-with-return-type", blind=True)
class LeafNumberDropsTheIndex(AnfAlgo):
    """Resolving an inner tuple of a call gives its first leaf, whatever the index."""

    def flat_index(self, node: NodeId, getters: Sequence[NodeId], index: int) -> int:
        return leaf_number(given(self.abstract(node)), map(self.get_tuple_get_item_out_index, reversed(getters)))


@wrong("resolve-restarts-at-zero", "ANF-36", "agrees-visit-kernel-with-return-type", upstream="33248e3546")
class ResolveRestartsAtZero(AnfAlgo):
    """After cancelling a `TupleGetItem` against a `MakeTuple`, resolving goes on with index 0."""

    def visit_kernel_with_return_type(self, node: NodeId, index: int, skip_nop: bool, stop: Sequence[str]) -> Port:
        if self.op(node) == "TupleGetItem" and "TupleGetItem" not in stop:
            source, selector = self.visit_kernel_with_return_type(*self.selection(node), skip_nop, stop)
            if self.op(source) == "MakeTuple":
                return self.visit_kernel_with_return_type(self.arg(source, selector), 0, skip_nop, stop)
        return super().visit_kernel_with_return_type(node, index, skip_nop, stop)


@wrong(
    "call-index-not-flattened",
    "ANF-36",
    "agrees-visit-kernel-with-return-type",
    "resolve-gives-the-leaf",
    upstream="e446b2e3ed",
)
class CallIndexNotFlattened(AnfAlgo):
    """Resolving gives a call's top-level index, not the number of the leaf."""

    def selected_index(self, node: NodeId, getters: Sequence[NodeId], indexes: Sequence[int]) -> int:
        return indexes[-1]


@wrong("parameter-index-not-flattened", "ANF-36", "agrees-visit-kernel-with-return-type")
class ParameterIndexNotFlattened(AnfAlgo):
    """Leaves are counted in calls, but not in Parameters."""

    def selected_index(self, node: NodeId, getters: Sequence[NodeId], indexes: Sequence[int]) -> int:
        return super().selected_index(node, getters, indexes) if self.is_call_node(node) else indexes[-1]


@wrong("all-output-made-unique", "ANF-37 ANF-116", "agrees-get-all-output", blind=True)
class AllOutputMadeUnique(AnfAlgo):
    """`GetAllOutput` drops duplicates."""

    def get_all_output(self, node: NodeId, stop: Sequence[str]) -> Nodes:
        return tuple(dict.fromkeys(super().get_all_output(node, stop)))


@wrong("outputs-reversed", "ANF-37", "tuple-outputs-concatenate", "output-nodes-hold-the-leaves")
class OutputsReversed(AnfAlgo):
    """`GetAllOutput` pops a tuple's args from a stack, and so lists them backwards."""

    def get_all_output(self, node: NodeId, stop: Sequence[str]) -> Nodes:
        return super().get_all_output(node, stop)[::-1]


@wrong("constant-tuple-counted-flat", "ANF-38", "agrees-get-all-output-with-index", blind=True)
class ConstantTupleCountedFlat(AnfAlgo):
    """A constant tuple gives one port for each top-level element."""

    def outputs_step(self, node: NodeId) -> tuple[Sequence[Port], Nodes]:
        if isinstance(value := self.constant(node), TupleValue):
            return [(node, index) for index in range(len(value.elements))], ()
        return super().outputs_step(node)


@wrong("inner-tuple-repeated", "ANF-38", "inner-tuple-listed-once", upstream="c2d67a1ba9")
class InnerTupleRepeated(AnfAlgo):
    """`GetAllOutputWithIndex` adds a whole inner tuple for each of its leaves."""

    def outputs_step(self, node: NodeId) -> tuple[Sequence[Port], Nodes]:
        ports, following = super().outputs_step(node)
        return ports, following * (self.output_count(node) if self.op(node) == "TupleGetItem" else 1)


@wrong("parameter-has-one-output", "ANF-38", "tuple-parameter-lists-every-leaf", upstream="c2d67a1ba9")
class ParameterHasOneOutput(AnfAlgo):
    """`GetAllOutputWithIndex` takes a Parameter or a `Load` to have one output."""

    def output_count(self, node: NodeId) -> int:
        count = super().output_count(node)
        return 1 if isinstance(self.nodes[node], Parameter) or self.op(node) == "Load" else count


@wrong("none-is-an-output", "ANF-38", "agrees-get-all-output-with-index")
class NoneIsAnOutput(AnfAlgo):
    """`GetAllOutputWithIndex` gives a port for a constant that holds no value."""

    def outputs_step(self, node: NodeId) -> tuple[Sequence[Port], Nodes]:
        ports, following = super().outputs_step(node)
        return ([(node, 0)], ()) if isinstance(self.nodes[node], ValueNode) and not ports else (ports, following)


@wrong("return-has-one-output", "ANF-38", "agrees-get-all-output-with-index")
class ReturnHasOneOutput(AnfAlgo):
    """`GetAllOutputWithIndex` gives one port for a `Return` of a tuple, as it does for the other virtual ops."""

    def output_count(self, node: NodeId) -> int:
        count = super().output_count(node)
        return 1 if self.op(node) == "Return" else count


@wrong("prev-output-of-getter-is-its-arg", "ANF-40", "agrees-get-prev-node-output", blind=True)
class PrevOutputOfGetterIsItsArg(AnfAlgo):
    """`GetPrevNodeOutput` treats a `TupleGetItem` like any other CNode."""

    def get_prev_node_output(self, node: NodeId, index: int, skip_nop: bool = False) -> Port:
        return self.resolve(self.arg(node, index), 0, skip_nop)


@wrong(
    "prev-output-forgets-index",
    "ANF-40",
    "agrees-get-prev-node-output",
    "input-resolves-to-the-leaf",
    upstream="c48759f35e",
)
class PrevOutputForgetsIndex(AnfAlgo):
    """`GetPrevNodeOutput` uses `VisitKernel`, which forgets the index at a `Depend`."""

    def get_prev_node_output(self, node: NodeId, index: int, skip_nop: bool = False) -> Port:
        right = super().get_prev_node_output(node, index, skip_nop)
        visited, output = self.visit_kernel(node if self.op(node) == "TupleGetItem" else self.arg(node, index), 0)
        return (visited, output) if visited is not None and visited == right[0] else right


@wrong("real-inputs-follow-both-depend-args", "ANF-16 ANF-41 ANF-110", "real-inputs-are-the-leaves", blind=True)
class RealInputsFollowBothDependArgs(AnfAlgo):
    """`GetRealInputs` also expands what a `Depend` only waits for."""

    def inputs_step(self, port: Port) -> tuple[Sequence[Port], Sequence[Port]]:
        if self.op(port[0]) == "Depend" and self.args(port[0]):
            return (), [(arg, 0) for arg in self.args(port[0])]
        return super().inputs_step(port)


@wrong("inputs-accumulate", "ANF-41 ANF-127", "queries-repeat", "agrees-get-real-inputs")
class InputsAccumulate(AnfAlgo):
    """`GetRealInputs` collects into a static list that is never cleared."""

    collected: tuple[Port, ...] = ()

    def get_real_inputs(self, node: NodeId) -> tuple[Port, ...]:
        self.collected += super().get_real_inputs(node)
        return self.collected


@wrong("index-stack-left-upside-down", "ANF-42 ANF-115", "tuple-path-leads-to-the-leaf", blind=True)
class IndexStackLeftUpsideDown(AnfAlgo):
    """`GetTupleIndexes` keeps the top of its stack at the front."""

    def get_tuple_indexes(self, node: NodeId, stack: Sequence[int]) -> tuple[NodeId | None, tuple[int, ...]]:
        reached, path = super().get_tuple_indexes(node, stack[::-1])
        return reached, path[::-1]


@wrong("father-walk-marks-only-virtual-nodes", "ANF-43", "agrees-get-all-father-real-node", blind=True)
class FatherWalkMarksOnlyVirtualNodes(AnfAlgo):
    """`GetAllFatherRealNode` does not leave the nodes that it appends in `visited`."""

    def get_all_father_real_node(self, node: NodeId, visited: Sequence[NodeId]) -> tuple[Nodes, Nodes]:
        found, seen = super().get_all_father_real_node(node, visited)
        return found, tuple(each for each in seen if each not in found)


@wrong("visited-cnodes-skips-marked-kernels", "ANF-44", "agrees-get-all-visited-cnode", blind=True)
class VisitedCnodesSkipsMarkedKernels(AnfAlgo):
    """`GetAllVisitedCNode` does not append a kernel that is in `visited`."""

    def get_all_visited_cnode(self, cnode: NodeId, visited: Sequence[NodeId]) -> tuple[Nodes, Nodes]:
        found, seen = super().get_all_visited_cnode(cnode, visited)
        return tuple(each for each in found if each not in visited), seen


@wrong("visited-cnodes-marked", "ANF-44 ANF-Q20", "agrees-get-all-visited-cnode")
class VisitedCnodesMarked(AnfAlgo):
    """`GetAllVisitedCNode` appends a kernel only the first time that it meets it."""

    def get_all_visited_cnode(self, cnode: NodeId, visited: Sequence[NodeId]) -> tuple[Nodes, Nodes]:
        found, seen = super().get_all_visited_cnode(cnode, visited)
        return tuple(dict.fromkeys(found)), seen


@wrong("switch-is-virtual", "ANF-12 ANF-43 ANF-44", "agrees-get-all-father-real-node")
class SwitchIsVirtual(AnfAlgo):
    """`Switch` and `switch_layer` count as virtual, as `Partial` does."""

    def is_real(self, node: NodeId) -> bool:
        return super().is_real(node) and self.op(node) not in ("Switch", "switch_layer")


@wrong("marked-tuple-skipped", "ANF-40", "agrees-get-prev-node-output")
class MarkedTupleSkipped(AnfAlgo):
    """`GetPrevNodeOutput` has an empty `stop`, so it skips a `MakeTuple` that has the attribute `nop_op`."""

    def get_prev_node_output(self, node: NodeId, index: int, skip_nop: bool = False) -> Port:
        start = node if self.op(node) == "TupleGetItem" else self.arg(node, index)
        return self.visit_kernel_with_return_type(start, 0, skip_nop, ())


@fault(
    "anf-skip-nop-lost-in-tuple",
    ANF,
    rules=("ANF-35", "ANF-36"),
    caught_by=("anf.agrees-get-prev-node-output",),
    blind=True,
)
def skip_nop_lost_in_tuple(script: Script) -> Answers:
    """After a TupleGetItem has cancelled against a MakeTuple, resolve goes on without `skip_nop`."""

    def alter(query: Query) -> Any:
        node, name = query.resolved()[0][-1], query.module.op_name
        selects = name(node) == "TupleGetItem" and query.inputs(node)
        if query.args[2] and selects and name(query.chain(query.inputs(node)[0])[-1]) == "MakeTuple":
            return query.again((*query.args[:2], False, *query.args[3:]))
        return query.value

    return altered(script, RESOLVERS, alter)


@fault(
    "anf-nested-none-gets-a-port",
    ANF,
    rules=("ANF-38",),
    caught_by=("anf.agrees-get-all-output-with-index",),
    blind=True,
)
def nested_none_gets_a_port(script: Script) -> Answers:
    """GetAllOutputWithIndex leaves out a constant tuple's None only at the top level. One in an inner tuple counts."""

    def filled(value: Value, depth: int = 0) -> Value:
        if isinstance(value, TupleValue):
            return replace(value, elements=tuple(filled(element, depth + 1) for element in value.elements))
        return ScalarValue(0) if isinstance(value, NoneValue) and depth > 1 else value

    nodes = (
        replace(node, value=filled(node.value)) if isinstance(node, ValueNode) else node for node in script.module.nodes
    )
    module = replace(script.module, nodes=tuple(nodes))
    functions = () if module == script.module else ("GetAllOutputWithIndex",)
    return altered(script, functions, lambda query: query.again(module=module))
