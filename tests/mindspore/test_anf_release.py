"""Every difference between the rules, which describe release 1.7, and the real release 2.10 is accounted for.

`Release` is the layer with 1.7's quirks, plus the changes that the reasons of known-anf.json give, and no more. The
library must give exactly its answers. So a known failure hides no disagreement that has not been explained.
"""

from math import prod

from anfcheck.conformance.targets.mindspore.anf import EVERYTHING, FUNCTIONS, AnfBridge
from anfcheck.oracle.anf import abstracts
from anfcheck.oracle.anf.abstracts import given, is_dynamic, leaf_count
from anfcheck.oracle.anf.calls import Answer, Call, Script
from anfcheck.oracle.anf.ir import require
from anfcheck.oracle.anf.model import (
    CNode,
    Module,
    NoneValue,
    Parameter,
    Primitive,
    PrimitiveValue,
    ScalarValue,
    TensorType,
    TupleType,
    TupleValue,
    ValueNode,
)
from anfcheck.oracle.anf.names import DYNAMIC_FLAGS, NOP, WRITERS
from anfcheck.properties.anf.answered import comparable
from anfcheck.strategies.anf.families import CALLS
from support import cases
from variants.faults.anf.upstream import Upstream

UPDATERS = {*WRITERS, "ApplyAdam"} - {"CombineMomentumWeight"}


def leaves(value):
    is_tuple = isinstance(value, TupleType | TupleValue)
    return [leaf for element in value.elements for leaf in leaves(element)] if is_tuple else [value]


class Release(Upstream):
    quirks = ("Q9", "Q22")
    stored_flags = False

    def answer(self, call):
        takes_null = {"GetUpdateStateUsers": (), "IsNopNode": False}
        return (
            Answer(takes_null[call.function])
            if call.function in takes_null and call.args == (None,)
            else super().answer(call)
        )

    def get_node_attr(self, node, key, type):
        """ANF-Q24, which 1.7 has too: an empty list has no element type."""
        attr = self.attrs(node).get(key)
        return () if attr and attr.value == () and type.endswith("[]") else super().get_node_attr(node, key, type)

    # Traversal.

    def visit_kernel(self, node, index, selecting=False):
        if (graph := self.callee(node)) is not None:
            output = self.module.graphs[graph].output
            if self.is_nested(self.abstract(output)):
                return self.visit_kernel(output, index, selecting)
        match self.op(node):
            case "MakeTuple" if not selecting:
                return self.visit_kernel(self.arg(node, index), 0) if self.args(node) else (None, 0)
            case "TupleGetItem":
                found, output = self.visit_kernel(*self.selection(node), selecting=True)
                is_tuple = found is not None and self.op(found) == "MakeTuple"
                return self.visit_kernel(self.arg(found, output), index, selecting) if is_tuple else (found, output)
            case "Depend" | "UpdateState" as op:
                return self.visit_kernel(self.arg(node, int(op == "UpdateState")), index, selecting)
            case "Load":
                return self.visit_kernel(self.arg(node, 0), 0)
        return node, index if self.is_cnode(node) else 0

    def visit_kernel_with_return_type(self, node, index, skip_nop, stop):
        return self.reach(node, index, skip_nop, stop)[:2]

    def reach(self, node, index, skip_nop, stop, inner=False, whole=False):
        """ANF-35 and ANF-36 as written, with one more row. The third result is the part of the type selected so far."""
        op = self.op(node)
        if op in stop:
            return node, index, None
        if op in ("Depend", "Load", "UpdateState"):
            return *self.reach(self.arg(node, 0), index, skip_nop, stop)[:2], None
        if op != "TupleGetItem":
            skips = skip_nop and self.is_nop_node(node)
            return *(self.reach(self.arg(node, 0), 0, skip_nop, stop)[:2] if skips else (node, index)), None
        source, selector = self.selection(node)
        found, output, part = self.reach(source, selector, skip_nop, stop, inner=True)
        if self.op(found) == "MakeTuple":
            return *self.reach(self.arg(found, output), index, skip_nop, stop)[:2], None
        if self.counts_leaves(found) or self.op(found) == "bprop_cut":
            output, part = (output, part) if part else (0, given(self.abstract(found)))
            if isinstance(part, TupleType):
                output += abstracts.leaf_number(part, [selector]) + (0 if inner else index)
                return found, output, part.elements[selector]
            output = output or selector
        if (inner or whole) and self.is_tuple_output(node):  # The new row.
            return node, index, None
        return found, output, None

    def get_all_output_with_index(self, node):
        return self.renumber_constants(self.outputs(node))

    def outputs(self, node):
        if self.op(node) in ("MakeTuple", "Depend"):
            args = self.args(node) if self.op(node) == "MakeTuple" else [self.arg(node, 0)]
            return [port for arg in args for port in self.outputs(arg)]
        if isinstance(self.nodes[node], ValueNode):
            return [(node, index) for index in range(len(leaves(self.constant(node))))]
        is_kernel = self.op(node) == "Return" or (self.op(node) and self.is_real(node))
        is_flat_kernel = is_kernel and not self.is_nested(self.abstract(node))
        ports = []
        for index in range(self.get_output_tensor_num(node) if is_flat_kernel else leaf_count(self.abstract(node))):
            found, output, _ = self.reach(node, index, False, ("MakeTuple", "UpdateState", "Load"), whole=True)
            if self.op(found) == "InitDataSetQueue":
                return []
            if self.op(found) == "MakeTuple":
                require(output < len(inner := self.outputs(found)), "the tuple has no such leaf")
                found, output = inner[output]
            ports.append((found, output))
        return ports

    @staticmethod
    def is_nested(type):
        is_tuple = isinstance(type, TupleType | TupleValue)
        return is_tuple and any(isinstance(element, TupleType | TupleValue) for element in type.elements)

    def get_tuple_indexes(self, node, stack):
        path = list(stack)
        while (op := self.op(node)) in ("TupleGetItem", "Depend", "Load") or (op == "MakeTuple" and path):
            if op == "TupleGetItem":
                index = self.constant(self.arg(node, 1))
                require(isinstance(index, ScalarValue) and type(index.value) is int and index.value >= 0, "no index")
                path.append(index.value)
            node = self.arg(node, path.pop() if op == "MakeTuple" else 0)
        return node, tuple(path)

    def is_nop_node(self, node):
        if not self.is_cnode(node) or (self.name(node) not in NOP and not self.get_boolean_attr(node, "nop_op")):
            return False
        return self.get_output_infer_data_type(node, 0) == self.get_prev_node_output_infer_data_type(node, 0)

    # Attributes and classes.

    def get_cnode_name(self, node):
        return "" if self.is_call_node(node) and self.callee(node) is None else super().get_cnode_name(node)

    def get_attr_groups(self, node, index):
        if node is None or not self.is_cnode(node):
            return super().get_attr_groups(node, index)
        if self.has_node_attr("fracz_group_idx", node):
            require(index < len(groups := self.get_node_attr(node, "fracz_group_idx", "int64[]")), "too short")
            return groups[index]
        return self.get_node_attr(node, "fracz_group", "int64") if self.has_node_attr("fracz_group", node) else 1

    def is_communication_op(self, node):
        return super().is_communication_op(node) or (self.is_cnode(node) and self.name(node) == "AllToAll")

    def is_update_parameter_kernel(self, cnode):
        name = self.name(cnode)
        return (name in UPDATERS or "Assign" in name) and not self.get_boolean_attr(cnode, "async")

    def is_none_input(self, node, index):
        return isinstance(self.constant(self.get_prev_node_output(node, index)[0]), NoneValue)

    def is_host_kernel(self, cnode):
        inputs = {"DynamicShape": 1, "TensorShape": 1, "Reshape": 2}.get(self.name(cnode))
        return inputs == self.get_input_tensor_num(cnode) and self.get_output_tensor_num(cnode) == 1

    # Shapes and types.

    def infer_shape(self, abstract, index):
        if abstract == TupleType(()):
            return ()
        return self.stacked_shape(abstracts.output(abstract, index))

    def stacked_shape(self, abstract):
        if not isinstance(abstract, TupleType) or not abstract.elements:
            return abstract.dims if isinstance(abstract, TensorType) else ()
        shapes = [self.stacked_shape(element) for element in abstract.elements]
        sizes = [0, *map(prod, shapes)]
        records = sum(size > max(sizes[:at]) for at, size in enumerate(sizes) if at)
        return len(shapes), *(shapes[-1] if records == 1 else [max(sizes)])

    def get_output_detail_shape(self, node, index):
        if isinstance(abstracts.output(self.abstract(node), index), TupleType):
            return "tuple"
        shape = super().get_output_detail_shape(node, index)
        return shape and (shape[0], (), shape[2])

    def get_prev_node_output_detail_shape(self, node, index):
        return self.get_output_detail_shape(*self.get_prev_node_output(node, index))

    def get_output_max_shape(self, node, index):
        selected = abstracts.element(self.abstract(node), index)
        require(not isinstance(selected, TupleType), "the element is a tuple")
        return selected.max if isinstance(selected, TensorType) else ()

    def get_output_infer_data_type(self, node, index, type_of=None):
        type = type_of or given(self.abstract(node))
        if not type_of and (self.is_call_node(node) or self.is_nested(self.constant(node))):
            require(index < len(leaves(type)), "there is no such leaf")
            return abstracts.data_type(leaves(type)[index], 0)
        while isinstance(type, TupleType) and type.elements:
            type, index = abstracts.element(type, index), 0
        return "unknown" if isinstance(type, TupleType) else abstracts.data_type(type, 0)

    def get_prev_node_output_infer_data_type(self, node, index):
        return self.get_output_infer_data_type(*self.get_prev_node_output(node, index))

    def inherited_shape(self, node, index, dims):
        return dims, (), ()

    def is_node_input_dynamic_shape(self, cnode):
        return any(is_dynamic(leaf) for arg in self.args(cnode) for leaf in leaves(self.abstract(arg)))

    def true_dynamic_flags(self, cnode):
        parts = self.is_node_input_dynamic_shape(cnode), any(map(is_dynamic, leaves(self.abstract(cnode))))
        self.stored_flags |= any(parts)
        return [flag for flag, dynamic in zip(DYNAMIC_FLAGS, parts, strict=True) if dynamic]

    # Execution order.

    def destination(self, candidate, later):
        for entry in later:
            if self.name(entry) in UPDATERS:
                return None
            if candidate in self.producers(entry):
                return entry
        return None


def disagreements(script, answers):
    release = Release(script.module, script.settings)
    for call, answer in zip(script.calls, answers, strict=True):
        expected = release.answer(call)
        if comparable(call, answer) != comparable(call, expected):
            yield call, answer, expected
        if release.stored_flags:  # On a copy of the Primitive, which has no id.
            return


# The generator follows 1.7's IsNoneInput, which reads an attribute, and so gives its node no args.
NONE_INPUT = Script(
    Module(
        (ValueNode(PrimitiveValue(0)), ValueNode(NoneValue()), Parameter(), CNode(0, (1, 2))), (Primitive("Custom"),)
    ),
    calls=(Call("IsNoneInput", (3, 0)), Call("IsNoneInput", (3, 1))),
)


def test_the_library_differs_from_the_rules_only_by_the_listed_changes(installation):
    bridge = AnfBridge(installation)
    answered = set()
    for script in [NONE_INPUT, *cases(CALLS, 1500, support=EVERYTHING)]:
        if Call("IsRecompute", (None,)) in script.calls:  # It crashes; see test_anf_bridge.py.
            continue
        answers = bridge.anf(script).answers
        assert list(disagreements(script, answers)) == [], CALLS.show(script)
        answered |= {call.function for call, answer in zip(script.calls, answers, strict=True) if not answer.failed}
    assert answered == set(FUNCTIONS)
