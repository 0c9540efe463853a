"""A module under construction."""

from collections.abc import Iterable

from ..anf.model import Abstract, Attrs, CNode, Module, Node, NodeId, Primitive, PrimitiveValue, ValueNode


class Draft:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.primitives: list[Primitive] = []

    def add(self, node: Node) -> NodeId:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def head(self, name: str, attrs: Attrs | None = None) -> NodeId:
        """A new primitive, and the node that holds it."""
        self.primitives.append(Primitive(name, attrs or {}))
        return self.add(ValueNode(PrimitiveValue(len(self.primitives) - 1)))

    def op(
        self, name: str, args: Iterable[NodeId] = (), attrs: Attrs | None = None, abstract: Abstract | None = None
    ) -> NodeId:
        """An op with a primitive of its own, as each label op must have (LBL-6)."""
        return self.add(CNode(self.head(name, attrs), tuple(args), abstract))

    def module(self) -> Module:
        return Module(tuple(self.nodes), tuple(self.primitives))
