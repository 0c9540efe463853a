"""Mistakes that show only past some size: a fixed buffer, a narrow integer, or a search that gives up."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from anfcheck.oracle.anf.abstracts import Dims
from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.oracle.anf.calls import Answer, Answers, Call, Script
from anfcheck.oracle.anf.ir import Nodes, Port
from anfcheck.oracle.anf.model import (
    Abstract,
    AttrType,
    GraphId,
    NodeId,
    TupleType,
)
from anfcheck.strategies.anf.operations import ANF

from ...variant import fault
from .altering import RESOLVERS, Query, altered, misread
from .declare import wrong


@wrong("visited-set-of-512-bits", "ANF-43", "agrees-get-all-father-real-node", needs_size=True)
class VisitedSetOf512Bits(AnfAlgo):
    """The visited set is a bit set of fixed size, so a node is taken for the one 512 before it."""

    def get_all_father_real_node(self, node: NodeId, visited: Sequence[NodeId]) -> tuple[Nodes, Nodes]:
        found, seen = super().get_all_father_real_node(node, visited)
        return tuple(real for real in found if real - 512 not in seen), seen


@wrong("graph-number-in-a-byte", "ANF-22", "agrees-get-cnode-func-graph-ptr", needs_size=True)
class GraphNumberInAByte(AnfAlgo):
    """A call keeps the number of its callee in 8 bits."""

    def callee(self, node: NodeId) -> GraphId | None:
        graph = super().callee(node)
        return graph and graph % 256


@wrong("dynamic-inputs-in-one-word", "ANF-70", "agrees-is-node-input-dynamic-shape", needs_size=True)
class DynamicInputsInOneWord(AnfAlgo):
    """Which inputs are dynamic is kept in a 64-bit mask."""

    def is_input_dynamic(self, cnode: NodeId, index: int) -> bool:
        return index < 64 and super().is_input_dynamic(cnode, index)


@wrong("arg-count-in-a-byte", "ANF-30", "agrees-get-input-num", needs_size=True)
class ArgCountInAByte(AnfAlgo):
    """The number of args is kept in 8 bits."""

    def get_input_num(self, cnode: NodeId) -> int:
        return super().get_input_num(cnode) % 256


@wrong("sixteen-trailing-monads", "ANF-31", "monads-are-not-tensor-inputs", needs_size=True)
class SixteenTrailingMonads(AnfAlgo):
    """Only the last 16 args are looked at for monads."""

    def get_input_tensor_num(self, node: NodeId) -> int:
        return max(super().get_input_tensor_num(node), len(self.args(node)) - 16)


@wrong("thirty-two-state-users", "ANF-33", "agrees-get-update-state-users", needs_size=True)
class ThirtyTwoStateUsers(AnfAlgo):
    """The users are collected in a buffer of 32."""

    def get_update_state_users(self, node: NodeId) -> tuple[tuple[NodeId, int], ...]:
        return super().get_update_state_users(node)[:32]


@wrong("resolve-gives-up-after-64-depends", "ANF-35", "agrees-visit-kernel-with-return-type", needs_size=True)
class ResolveGivesUpAfter64Depends(AnfAlgo):
    """A guard against cycles ends the walk after 64 `Depend`s and `Load`s in a row."""

    def visit_kernel_with_return_type(self, node: NodeId, index: int, skip_nop: bool, stop: Sequence[str]) -> Port:
        reached = node
        for _ in range(64):
            if self.op(reached) not in {"Depend", "Load"}.difference(stop):
                return super().visit_kernel_with_return_type(node, index, skip_nop, stop)
            reached = self.arg(reached, 0)
        return reached, index


@wrong("selector-in-a-byte", "ANF-32", "agrees-get-tuple-get-item-out-index", needs_size=True)
class SelectorInAByte(AnfAlgo):
    """The index of a `TupleGetItem` is kept in 8 bits."""

    def get_tuple_get_item_out_index(self, cnode: NodeId) -> int:
        return super().get_tuple_get_item_out_index(cnode) % 256


@wrong("leaves-counted-to-64-levels", "ANF-64", "output-counts-are-leaf-counts", needs_size=True)
class LeavesCountedTo64Levels(AnfAlgo):
    """A tuple below 64 others counts as one leaf."""

    def get_output_num_by_abstract(self, abstract: Abstract | None, levels: int = 64) -> int:
        if isinstance(abstract, TupleType):
            return sum(self.get_output_num_by_abstract(part, levels - 1) for part in abstract.elements) if levels else 1
        return super().get_output_num_by_abstract(abstract)


@wrong("leaf-number-in-a-byte", "ANF-36", "agrees-visit-kernel-with-return-type", needs_size=True)
class LeafNumberInAByte(AnfAlgo):
    """The leaves before the selected one are added up in 8 bits."""

    def flat_index(self, node: NodeId, getters: Sequence[NodeId], index: int) -> int:
        return super().flat_index(node, getters, 0) % 256 + index


@wrong("broadcast-compares-32-dims", "ANF-74", "agrees-is-tensor-broadcast", needs_size=True)
class BroadcastCompares32Dims(AnfAlgo):
    """Shapes are copied into arrays of 32 dims."""

    def is_tensor_broadcast(self, left: Dims, right: Dims) -> bool:
        return left[:32] != right[:32]


@wrong("dims-in-32-bits", "ANF-56", "agrees-get-output-infer-shape", needs_size=True)
class DimsIn32Bits(AnfAlgo):
    """An inferred dim passes through 32 bits."""

    def infer_shape(self, abstract: Abstract | None, index: int) -> Dims:
        return tuple(dim % 2**32 for dim in super().infer_shape(abstract, index))


@wrong("arg-index-in-32-bits", "ANF-28", "agrees-get-input-node", needs_size=True)
class ArgIndexIn32Bits(AnfAlgo):
    """The index is cut to 32 bits before its range is checked."""

    def get_input_node(self, cnode: NodeId, index: int) -> NodeId:
        return super().get_input_node(cnode, index % 2**32)


@wrong("fusion-in-32-bits", "ANF-86", "agrees-is-fusion", needs_size=True)
class FusionIn32Bits(AnfAlgo):
    """`fusion` is read as a 32-bit integer."""

    def is_fusion(self, cnode: NodeId) -> bool:
        return super().is_fusion(cnode) and 0 < self.get_node_attr(cnode, "fusion", "int64") % 2**32 < 2**31


@wrong("sixty-four-attributes-copied", "ANF-49", "merged-attributes-read-back", needs_size=True)
class SixtyFourAttributesCopied(AnfAlgo):
    """`CopyNodeAttrs` copies at most 64 attributes."""

    def copy_node_attrs(self, source: NodeId, target: NodeId) -> None:
        before = self.attrs(target)
        super().copy_node_attrs(source, target)
        self.set_attrs(target, before | dict(list(self.attrs(source).items())[:64]))


@wrong("list-attribute-of-255", "ANF-45 ANF-118", "set-attribute-reads-back", needs_size=True)
class ListAttributeOf255(AnfAlgo):
    """A list that is set keeps its first 255 entries."""

    def set_node_attr(self, key: str, type: AttrType, value: Any, node: NodeId) -> None:
        super().set_node_attr(key, type, value[:255] if type.endswith("[]") else value, node)


@wrong("names-compared-to-64-characters", "ANF-24", "agrees-check-primitive-type", needs_size=True)
class NamesComparedTo64Characters(AnfAlgo):
    """Names are equal if their first 64 characters are."""

    def check_primitive_type(self, node: NodeId, name: str) -> bool:
        return (op := self.op(node)) is not None and op[:64] == name[:64]


@wrong("first-user-within-32-entries", "ANF-100", "agrees-reorder-exec-list", needs_size=True)
class FirstUserWithin32Entries(AnfAlgo):
    """The search for a candidate's first user ends after 32 entries."""

    def destination(self, candidate: NodeId, later: Sequence[NodeId]) -> NodeId | None:
        return super().destination(candidate, later[:32])


@wrong("writes-lost-after-128-calls", "ANF-45 ANF-118", "set-attribute-reads-back", needs_size=True)
class WritesLostAfter128Calls(AnfAlgo):
    """A signed byte counts the calls and stamps each write, so a late write looks older than what it replaces."""

    made = 0

    def answer(self, call: Call) -> Answer:
        self.made += 1
        return super().answer(call)

    def set_node_attr(self, key: str, type: AttrType, value: Any, node: NodeId) -> None:
        before = self.attrs(node)
        super().set_node_attr(key, type, value, node)
        if self.made > 128:
            self.set_attrs(node, before)


@fault(
    "anf-resolve-gives-up-after-wrappers",
    ANF,
    rules=("ANF-35", "ANF-40", "ANF-117"),
    caught_by=("anf.agrees-get-prev-node-output",),
    blind=True,
    needs_size=True,
)
def resolve_gives_up_after_wrappers(script: Script) -> Answers:
    """A guard against cycles lets resolve pass 32 wrappers in a row. It answers with the next one."""

    def alter(query: Query) -> Any:
        chain, index = query.resolved()
        return (chain[32], index) if len(chain) > 33 else query.value

    return altered(script, RESOLVERS, alter)


@fault(
    "anf-leaf-count-eight-levels",
    ANF,
    rules=("ANF-64",),
    caught_by=("anf.agrees-get-output-num-by-abstract",),
    blind=True,
    needs_size=True,
)
def leaf_count_eight_levels(script: Script) -> Answers:
    """GetOutputNumByAbstract has a stack of 8 tuples. A tuple that is nested deeper counts as one leaf."""

    def leaves(abstract: object, room: int = 8) -> int:
        if isinstance(abstract, TupleType) and room:
            return sum(leaves(element, room - 1) for element in abstract.elements)
        return 1

    return altered(script, ("GetOutputNumByAbstract",), lambda query: leaves(query.args[0]))


@fault(
    "anf-dynamic-inputs-in-sixteen-bits",
    ANF,
    rules=("ANF-70",),
    caught_by=("anf.agrees-is-node-input-dynamic-shape",),
    blind=True,
    needs_size=True,
)
def dynamic_inputs_in_sixteen_bits(script: Script) -> Answers:
    """IsNodeInputDynamicShape gathers a bit for each arg in a 16-bit mask, and so misses a later dynamic arg."""

    def alter(query: Query) -> Any:
        node = query.args[0]
        if not query.value or len(query.inputs(node)) <= 16:
            return query.value
        nodes: list[Any] = list(script.module.nodes)
        nodes[node] = replace(nodes[node], args=nodes[node].args[:16])
        return query.again(module=replace(script.module, nodes=tuple(nodes)))

    return altered(script, ("IsNodeInputDynamicShape",), alter)


@fault(
    "anf-eight-update-state-users",
    ANF,
    rules=("ANF-33",),
    caught_by=("anf.agrees-get-update-state-users",),
    blind=True,
    needs_size=True,
)
def eight_update_state_users(script: Script) -> Answers:
    """GetUpdateStateUsers gives the 8 inline entries of a small vector, and not those that spilled."""
    return altered(script, ("GetUpdateStateUsers",), lambda query: query.value[:8])


@fault(
    "anf-posterior-sort-unstable",
    ANF,
    rules=("ANF-98", "ANF-125"),
    caught_by=("anf.agrees-reorder-posterior-exec-list",),
    blind=True,
    needs_size=True,
)
def posterior_sort_unstable(script: Script) -> Answers:
    """ReorderPosteriorExecList sorts stably only up to 16 entries. In a longer list the Pulls turn round."""

    def alter(query: Query) -> Any:
        pulls = [node for node in query.value if query.module.op_name(node) == "Pull"]
        if len(query.value) <= 16:
            return query.value
        return tuple(pulls.pop() if query.module.op_name(node) == "Pull" else node for node in query.value)

    return altered(script, ("ReorderPosteriorExecList",), alter)


@fault(
    "anf-label-asked-in-sixteen-bits",
    ANF,
    rules=("ANF-80",),
    caught_by=("anf.agrees-is-label-index-in-node",),
    blind=True,
    needs_size=True,
)
def label_asked_in_sixteen_bits(script: Script) -> Answers:
    """IsLabelIndexInNode takes the id as a 16-bit integer."""
    return misread(script, "IsLabelIndexInNode", lambda node, label: (node, label % 2**16))
