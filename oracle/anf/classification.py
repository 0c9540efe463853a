"""What kind of node this is (ANF-76 to ANF-97)."""

from .attributes import is_set, read
from .ir import require
from .model import GraphId, MonadType, NodeId, Parameter, ValueNode
from .names import COMMUNICATION, HOST, OPTIMIZER
from .shapes import Shapes


class Classification(Shapes):
    def is_fused(self, graph: GraphId | None) -> bool:
        """ANF-6: whether this is a graph kernel."""
        return graph is not None and "graph_kernel" in self.graph_attrs[graph]

    def is_graph_kernel(self, node: NodeId) -> bool:
        """ANF-76."""
        return self.is_fused(self.callee(node))

    def is_node_in_graph_kernel(self, node: NodeId) -> bool:
        """ANF-77."""
        return self.is_fused(self.nodes[node].owner)

    def get_output_of_graphkernel(self, node: NodeId, index: int) -> NodeId:
        """ANF-78."""
        if (graph := self.callee(node)) is None:
            return node
        output = self.module.graphs[graph].output
        return self.arg(output, index) if self.op(output) == "MakeTuple" else output

    def is_parameter_weight(self, parameter: NodeId) -> bool:
        """ANF-79."""
        found = self.nodes[parameter]
        return isinstance(found, Parameter) and found.default is not None

    def is_label_index_in_node(self, node: NodeId, label: int) -> bool:
        """ANF-80."""
        match self.is_cnode(node) and self.name(node):
            case "LabelGoto":
                return bool(label == self.get_node_attr(node, "label_index", "uint32"))
            case "LabelSwitch":
                return label in self.get_node_attr(node, "label_switch_list", "uint32[]")
        return False

    def is_cond_control_kernel(self, cnode: NodeId) -> bool:
        """ANF-81."""
        return self.op(cnode) in ("LabelGoto", "LabelSwitch")

    def is_switch_call(self, cnode: NodeId) -> bool:
        """ANF-82."""
        require(self.op(cnode) == "call", "the node is not the op call")
        callee = self.arg(cnode, 0)
        if isinstance(self.nodes[callee], ValueNode):
            return False
        require(self.op(callee) == "Switch", "the callee is neither a constant nor a Switch")
        return True

    def is_update_parameter_kernel(self, cnode: NodeId) -> bool:
        """ANF-83."""
        name = self.name(cnode)
        return (name in OPTIMIZER or "Assign" in name) and not self.get_boolean_attr(cnode, "async")

    def is_communication_op(self, node: NodeId) -> bool:
        """ANF-84."""
        return self.is_cnode(node) and self.name(node) in COMMUNICATION

    def is_fused_communication_op(self, node: NodeId) -> bool:
        """ANF-85."""
        if not self.is_communication_op(node):
            return False
        attrs = self.primitive_attrs_of(node)
        return "fusion" in attrs and read(attrs, "fusion", "int64") != 0 and not is_set(attrs, "not_delay_fusion")

    def is_fusion(self, cnode: NodeId) -> bool:
        """ANF-86."""
        return self.has_node_attr("fusion", cnode) and self.get_node_attr(cnode, "fusion", "int64") > 0

    def is_allgather(self, cnode: NodeId) -> bool:
        """ANF-87."""
        return self.name(cnode) == "AllGather"

    def is_get_next(self, node: NodeId) -> bool:
        """ANF-87."""
        return self.name(node) == "GetNext"

    def is_host_kernel(self, cnode: NodeId) -> bool:
        """ANF-88."""
        return self.name(cnode) in HOST

    def is_control_op_exec_in_backend(self, node: NodeId) -> bool:
        """ANF-89."""
        return self.is_cnode(node) and self.name(node) == "bprop_cut"

    def is_inplace_node(self, node: NodeId, key: str) -> bool:
        """ANF-90."""
        return key in self.primitive_attrs_of(node)

    def is_need_skip_nop_op_addr(self, node: NodeId) -> bool:
        """ANF-91."""
        return self.is_cnode(node) and is_set(self.primitive_attrs_of(node), "skip_nop_op_addr")

    def is_need_skip_nop_op_execution(self, node: NodeId) -> bool:
        """ANF-91."""
        return self.is_cnode(node) and is_set(self.primitive_attrs_of(node), "skip_nop_op_execution")

    def is_from_parallel_optimizer(self, cnode: NodeId) -> bool:
        """ANF-92."""
        primitive = self.get_cnode_primitive(cnode)
        return primitive is not None and "parallel_optimizer" in self.module.primitives[primitive].instance_name

    def is_recompute(self, cnode: NodeId) -> bool:
        """ANF-93."""
        return is_set(self.cnode(cnode).node_attrs, "duplicated")

    def is_non_task_op(self, cnode: NodeId) -> bool:
        """ANF-94."""
        return self.name(cnode) in ("Split", "SplitV") and self.has_node_attr("non_task", cnode)

    def is_none_input(self, node: NodeId, index: int) -> bool:
        """ANF-95."""
        match self.name(node):
            case "DynamicRNN":
                return index == 3
            case "DynamicGRUV2":
                return index in self.get_node_attr(node, "placeholder_index", "int64[]")
        return False

    def is_node_input_contain_monad(self, node: NodeId) -> bool:
        """ANF-97."""
        producers = (self.get_prev_node_output(node, index)[0] for index in range(self.get_input_tensor_num(node)))
        return any(isinstance(self.abstract(producer), MonadType) for producer in producers)
