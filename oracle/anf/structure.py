"""Heads, args and names (ANF-20 to ANF-33)."""

from msgspec.structs import replace

from .ir import Failure, Ir, require
from .model import CNode, GraphId, GraphValue, MonadType, NodeId, PrimitiveId, ScalarValue, ValueNode


class Structure(Ir):
    def get_cnode_primitive_node(self, cnode: NodeId) -> NodeId:
        """ANF-20."""
        return self.cnode(cnode).head

    def get_cnode_primitive(self, node: NodeId) -> PrimitiveId | None:
        """ANF-21."""
        require(isinstance(self.nodes[self.cnode(node).head], ValueNode), "the node is an indirect call")
        return self.primitive(node)

    def get_cnode_func_graph_ptr(self, node: NodeId) -> GraphId | None:
        """ANF-22."""
        require(isinstance(self.nodes[self.cnode(node).head], ValueNode), "the node is an indirect call")
        return self.callee(node)

    def get_value_node_func_graph(self, node: NodeId) -> GraphId | None:
        """ANF-23."""
        value = self.constant(node)
        return value.graph if isinstance(value, GraphValue) else None

    def check_primitive_type(self, node: NodeId, name: str) -> bool:
        """ANF-24."""
        return self.op(node) == name

    def get_cnode_name(self, node: NodeId) -> str:
        """ANF-25."""
        attrs, graph = self.attrs(node), self.callee(node)
        if graph is None:
            return str(
                attrs["uniq_name"].value if self.op(node) == "Custom" and "uniq_name" in attrs else self.op(node)
            )
        if "graph_kernel" in attrs:
            return f"GraphKernel_{attrs['graph_kernel'].value}"
        return self.module.graphs[graph].name

    def name(self, node: NodeId) -> str:
        """What the other rules call the name of a node: ANF-25, errors included (ANF-Q22)."""
        return self.get_cnode_name(node)

    def get_node_debug_string(self, node: NodeId) -> str:
        """ANF-26."""
        return f"{self.op(node) or type(self.nodes[node]).__name__} {node}"

    def is_call_node(self, node: NodeId) -> bool:
        """ANF-27."""
        return self.is_cnode(node) and self.op(node) is None

    def get_input_node(self, cnode: NodeId, index: int) -> NodeId:
        """ANF-28."""
        return self.arg(cnode, index)

    def set_node_input(self, cnode: NodeId, new: NodeId, index: int) -> None:
        """ANF-29."""
        args = self.args(cnode)
        require(index < len(args), "there is no such arg")
        self.nodes[cnode] = replace(self.cnode(cnode), args=(*args[:index], new, *args[index + 1 :]))

    def get_input_num(self, cnode: NodeId) -> int:
        """ANF-30."""
        return len(self.args(cnode))

    def get_input_tensor_num(self, node: NodeId) -> int:
        """ANF-31."""
        args = list(self.args(node))
        while self.is_real(node) and args and isinstance(self.abstract(args[-1]), MonadType):
            args.pop()
        return len(args)

    def get_tuple_get_item_real_input(self, cnode: NodeId) -> NodeId:
        """ANF-32."""
        require(len(self.args(cnode)) == 2, "a TupleGetItem has two args")
        return self.arg(cnode, 0)

    def get_tuple_get_item_out_index(self, cnode: NodeId) -> int:
        """ANF-32."""
        require(len(self.args(cnode)) == 2, "a TupleGetItem has two args")
        index = self.constant(self.arg(cnode, 1))
        if not isinstance(index, ScalarValue) or isinstance(index.value, bool) or index.value < 0:
            raise Failure("the index is not a non-negative int64 constant")
        return index.value

    def get_update_state_users(self, node: NodeId) -> tuple[tuple[NodeId, int], ...]:
        """ANF-33."""
        return tuple(
            (user, position)
            for user, cnode in enumerate(self.nodes)
            if isinstance(cnode, CNode) and self.op(user) == "UpdateState"
            for position, used in enumerate((cnode.head, *cnode.args))
            if used == node
        )
