"""Looking through tuples and wrappers (ANF-34 to ANF-44), and the nop nodes that can be looked through (ANF-96)."""

from collections.abc import Sequence

from .abstracts import given, leaf_count, leaf_number
from .attributes import Attributes, is_set
from .ir import Port, require
from .model import NodeId, NoneType, NoneValue, Parameter, TupleType, TupleValue, ValueNode
from .names import NOP
from .walk import expand

Nodes = tuple[NodeId, ...]


class Traversal(Attributes):
    def selection(self, getter: NodeId) -> Port:
        """`t` and `k` of `G(t, k)`."""
        return self.get_tuple_get_item_real_input(getter), self.get_tuple_get_item_out_index(getter)

    def visit_kernel(self, node: NodeId, index: int) -> tuple[NodeId | None, int]:
        """ANF-34."""
        while True:
            match self.op(node):
                case "MakeTuple" if not self.args(node):
                    return None, 0
                case "MakeTuple":
                    node, index = self.arg(node, index), 0
                case "TupleGetItem":
                    node, index = self.selection(node)
                case "Depend" | "Load":
                    node, index = self.arg(node, 0), 0
                case "UpdateState":
                    node, index = self.arg(node, 1), 0
                case _:
                    return node, index if self.is_cnode(node) else 0

    def visit_kernel_with_return_type(self, node: NodeId, index: int, skip_nop: bool, stop: Sequence[str]) -> Port:
        """ANF-35 and ANF-36."""
        getters: list[NodeId] = []  # The Gs passed on the way that no T has cancelled yet, the outermost first.
        indexes = [index]  # The index of the whole expression, and that with which each of these Gs resolves its tuple.
        while True:
            op = self.op(node)
            if op == "MakeTuple" and getters:
                getters.pop()
                node = self.arg(node, indexes.pop())
            elif op in stop:
                break
            elif op == "TupleGetItem":
                getters.append(node)
                node, selector = self.selection(node)
                indexes.append(selector)
            elif op in ("Depend", "Load", "UpdateState"):
                node = self.arg(node, 0)
            elif skip_nop and self.is_nop_node(node):
                node, indexes[-1] = self.arg(node, 0), 0
            else:
                break
        if getters and isinstance(self.abstract(node), TupleType) and self.counts_leaves(node):
            return node, self.flat_index(node, getters, indexes[0])
        return node, indexes[-1]

    def counts_leaves(self, node: NodeId) -> bool:
        return self.is_call_node(node) or isinstance(self.nodes[node], Parameter)

    def flat_index(self, node: NodeId, getters: Sequence[NodeId], index: int) -> int:
        """ANF-36, for a call or a Parameter."""
        selectors = map(self.get_tuple_get_item_out_index, reversed(getters))
        return leaf_number(given(self.abstract(node)), selectors) + index

    def resolve(self, node: NodeId, index: int = 0, skip_nop: bool = False, stop: Sequence[str] = ()) -> Port:
        """The rules' short name for ANF-35. They always add MakeTuple to `stop`."""
        return self.visit_kernel_with_return_type(node, index, skip_nop, ("MakeTuple", *stop))

    def get_all_output(self, node: NodeId, stop: Sequence[str]) -> Nodes:
        """ANF-37."""

        def step(node: NodeId) -> tuple[Nodes, Nodes]:
            reached, _ = self.resolve(node, stop=stop)
            return ((), self.args(reached)) if self.op(reached) == "MakeTuple" else ((reached,), ())

        return expand([node], step)

    def get_all_output_with_index(self, node: NodeId) -> tuple[Port, ...]:
        """ANF-38."""
        return self.renumber_constants(expand([node], self.outputs_step))

    def outputs_step(self, node: NodeId) -> tuple[Sequence[Port], Nodes]:
        """One row of ANF-38: the ports that a node gives itself, and the nodes whose ports it gives."""
        if self.op(node) == "MakeTuple":
            return (), self.args(node)
        if self.op(node) == "Depend":
            return (), (self.arg(node, 0),)
        if isinstance(self.nodes[node], ValueNode):
            return [(node, index) for index in range(_values_in(self.constant(node)))], ()
        ports = [self.resolve(node, index, stop=["UpdateState"]) for index in range(self.output_count(node))]
        match self.op(ports[0][0]) if ports else None:
            case "MakeTuple":
                return (), (ports[0][0],)
            case "InitDataSetQueue":
                return (), ()
        return ports, ()

    def output_count(self, node: NodeId) -> int:
        """The count of ANF-38."""
        abstract = given(self.abstract(node))
        if self.op(node) in (None, "TupleGetItem", "Load"):
            return leaf_count(abstract)
        return self.get_output_tensor_num(node) if self.is_real(node) or self.op(node) == "Return" else 1

    def renumber_constants(self, ports: Sequence[Port]) -> tuple[Port, ...]:
        """ANF-39."""
        last: dict[NodeId, int] = {}
        renumbered = []
        for node, index in ports:
            if isinstance(self.nodes[node], ValueNode):
                last[node] = index = max(index, last.get(node, -1) + 1)
            renumbered.append((node, index))
        return tuple(renumbered)

    def get_prev_node_output(self, node: NodeId, index: int, skip_nop: bool = False) -> Port:
        """ANF-40."""
        return self.resolve(node if self.op(node) == "TupleGetItem" else self.arg(node, index), 0, skip_nop)

    def get_real_inputs(self, node: NodeId) -> tuple[Port, ...]:
        """ANF-41."""
        args = self.args(node)[: self.get_input_tensor_num(node)]
        return expand([(arg, 0) for arg in args], self.inputs_step)

    def inputs_step(self, port: Port) -> tuple[Sequence[Port], Sequence[Port]]:
        """One row of ANF-41: the port that is appended, or the ports that are expanded in its place."""
        node, index = port
        match self.op(node):
            case "Depend" | "Load" | "UpdateState":
                return (), [(self.arg(node, 0), 0)]
            case "TupleGetItem":
                source, selector = self.selection(node)
                return (), [(self.arg(source, selector), 0) if self.op(source) == "MakeTuple" else (source, selector)]
            case "MakeTuple":
                return (), [(arg, 0) for arg in self.args(node)]
        return [(node, index if self.is_cnode(node) else 0)], ()

    def get_tuple_indexes(self, node: NodeId, stack: Sequence[int]) -> tuple[NodeId | None, tuple[int, ...]]:
        """ANF-42."""
        path = list(stack)
        while True:
            match self.op(node):
                case "TupleGetItem":
                    node, selector = self.selection(node)
                    path.append(selector)
                case "MakeTuple" if not path:
                    return None, ()
                case "MakeTuple":
                    node = self.arg(node, path.pop())
                case "Depend" | "Load":
                    node = self.arg(node, 0)
                case _:
                    return node, tuple(path)

    def get_all_father_real_node(self, node: NodeId, visited: Sequence[NodeId]) -> tuple[Nodes, Nodes]:
        """ANF-43."""
        found, seen, pending = [], set(visited), [node]
        while pending:
            if (node := pending.pop()) in seen:
                continue
            seen.add(node)
            op = self.op(node)
            if self.is_real(node):
                found.append(node)
            elif op in ("MakeTuple", "TupleGetItem", "Depend"):
                require(op == "MakeTuple" or len(self.args(node)) == 2, f"a {op} has two args")
                pending += reversed(self.args(node)[:1] if op == "TupleGetItem" else self.args(node))
        return tuple(found), tuple(sorted(seen))

    def get_all_visited_cnode(self, cnode: NodeId, visited: Sequence[NodeId]) -> tuple[Nodes, Nodes]:
        """ANF-44."""
        found, seen, pending = [], set(visited), [cnode]
        while pending:
            node = pending.pop()
            if node != cnode and self.is_real(node) and not self.is_nop_node(node):
                found.append(node)
            elif node not in seen:
                seen.add(node)
                pending += filter(self.is_cnode, reversed(self.args(node)))
        return tuple(found), tuple(sorted(seen))

    def get_output_tensor_num(self, node: NodeId) -> int:
        """ANF-63."""
        abstract = self.abstract(node)
        if abstract is None or isinstance(abstract, NoneType):
            return 0
        return len(abstract.elements) if isinstance(abstract, TupleType) else 1

    def is_nop_node(self, node: NodeId) -> bool:
        """ANF-96."""
        if self.op(node) is None:
            return False
        attrs = self.primitive_attrs_of(node)
        target = attrs["primitive_target"].value if "primitive_target" in attrs else self.settings.device_target
        require(target in ("CPU", "GPU", "Ascend"), "the primitive_target is unknown")
        if "CPU" in (target, self.settings.device_target) or len(self.args(node)) != 1:
            return False
        return self.op(node) in NOP or is_set(attrs, "nop_op")


def _values_in(constant: object) -> int:
    """The nested leaves that are not None."""
    count, pending = 0, [constant]
    while pending:
        if isinstance(value := pending.pop(), TupleValue):
            pending += value.elements
        elif not isinstance(value, NoneValue):
            count += 1
    return count
