"""Changing an execution order (ANF-98 to ANF-101)."""

from collections.abc import Sequence

from .classification import Classification
from .model import NodeId, Parameter
from .names import WRITERS
from .traversal import Nodes


class Order(Classification):
    def reorder_posterior_exec_list(self, order: Sequence[NodeId]) -> Nodes:
        """ANF-98."""
        return tuple(sorted(order, key=lambda node: self.name(node) == "Pull"))

    def reorder_exec_list(self, order: Sequence[NodeId]) -> Nodes:
        """ANF-99."""
        order = self.delay(order, "TransData", sources_only=True)
        order = self.delay(order, "Cast", sources_only=True)
        order = self.delay(order, "AdamApplyOneWithDecay", sources_only=False)
        order = self.delay(order, "AdamApplyOne", sources_only=False)
        if self.settings.pipeline_stages > 1:
            order = self.delay(order, "DropoutGenMask", sources_only=True)
        return order

    def delay(self, order: Sequence[NodeId], name: str, sources_only: bool) -> Nodes:
        """One round (ANF-101)."""
        arrivals: dict[NodeId, list[NodeId]] = {node: [] for node in order}
        moved = set()
        for position, node in enumerate(order):
            if self.name(node) == name and not (sources_only and any(map(self.is_cnode, self.producers(node)))):
                destination = self.destination(node, order[position + 1 :])
                if destination is not None:
                    arrivals[destination].append(node)
                    moved.add(node)
        result: list[NodeId] = []
        for node in order:
            result += self.arrival_order(arrivals[node])
            if node not in moved:
                result.append(node)
        return tuple(result)

    def arrival_order(self, candidates: list[NodeId]) -> list[NodeId]:
        return candidates[::-1]

    def destination(self, candidate: NodeId, later: Sequence[NodeId]) -> NodeId | None:
        """The entry before which a candidate goes; None if it stays."""
        for entry in later:
            if candidate in self.producers(entry):
                return None if self.name(entry) == "ApplyMomentum" else entry
            if self.uses_indirectly(entry, candidate) or self.overwrites_input(entry, candidate):
                return None
        return None

    def producers(self, node: NodeId) -> list[NodeId]:
        """ANF-100: what each arg resolves to."""
        return [self.resolve(arg, skip_nop=True)[0] for arg in self.args(node)]

    def uses_indirectly(self, entry: NodeId, candidate: NodeId) -> bool:
        """ANF-Q11: through any arg of virtual and nop nodes."""
        return candidate in self.get_all_visited_cnode(entry, ())[0]

    def overwrites_input(self, entry: NodeId, candidate: NodeId) -> bool:
        """ANF-Q12: the entry writes a Parameter that the candidate reads."""
        written = self.producers(entry)[:1] if self.name(entry) in WRITERS else []
        return any(isinstance(self.nodes[node], Parameter) and node in self.producers(candidate) for node in written)
