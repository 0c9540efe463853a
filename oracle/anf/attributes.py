"""Reading and writing attributes (ANF-45 to ANF-54)."""

from typing import Any

from .ir import Failure, require
from .model import Attr, AttrType, CNode, NodeId
from .structure import Structure


def read(attrs: dict[str, Attr], key: str, type: AttrType) -> Any:
    """ANF-8."""
    if key not in attrs:
        raise Failure(f"there is no attribute {key}")
    require(attrs[key].type == type, "the attribute has another type")
    return attrs[key].value


def is_set(attrs: dict[str, Attr], key: str) -> bool:
    """Whether a bool attribute is present and true."""
    return key in attrs and bool(read(attrs, key, "bool"))


class Attributes(Structure):
    def primitive_attrs_of(self, node: NodeId) -> dict[str, Attr]:
        """The attributes of an op. A direct call has none here, and any other node is an error (ANF-21)."""
        return {} if self.get_cnode_primitive(node) is None else self.attrs(node)

    def set_node_attr(self, key: str, type: AttrType, value: Any, node: NodeId) -> None:
        """ANF-45."""
        self.set_attrs(node, self.attrs(node) | {key: Attr(type, value)})

    def get_node_attr(self, node: NodeId, key: str, type: AttrType) -> Any:
        """ANF-46."""
        return read(self.attrs(node), key, type)

    def has_node_attr(self, key: str, cnode: NodeId) -> bool:
        """ANF-47."""
        return (self.op(cnode) is not None or self.callee(cnode) is not None) and key in self.attrs(cnode)

    def copy_node_attr(self, key: str, new_key: str | None, source: NodeId, target: NodeId) -> None:
        """ANF-48."""
        require(None not in (self.op(source), self.op(target)), "both nodes must be ops")
        require(key in self.attrs(source), "the source lacks the attribute")
        self.set_attrs(target, self.attrs(target) | {key if new_key is None else new_key: self.attrs(source)[key]})

    def copy_node_attrs(self, source: NodeId, target: NodeId) -> None:
        """ANF-49. No function reads primal attrs, so the copy of `micro` cannot be seen and is left out."""
        require(None not in (self.op(source), self.op(target)), "both nodes must be ops")
        self.set_attrs(target, self.attrs(target) | self.attrs(source))

    def erase_node_attr(self, key: str, node: NodeId) -> None:
        """ANF-50."""
        self.set_attrs(node, {other: attr for other, attr in self.attrs(node).items() if other != key})

    def get_boolean_attr(self, node: NodeId, key: str) -> bool:
        """ANF-51."""
        return self.has_node_attr(key, node) and bool(self.get_node_attr(node, key, "bool"))

    def get_dump_flag(self, node: NodeId) -> str | None:
        """ANF-52."""
        return self.get_node_attr(node, "dump", "string") if self.has_node_attr("dump", node) else None

    def get_attr_groups(self, node: NodeId | None, index: int) -> int:
        """ANF-53."""
        if node is None:
            return 1
        if not isinstance(found := self.nodes[node], CNode):
            return found.fracz_group
        if not self.has_node_attr("fracz_group", node):
            return 1
        if self.name(node) not in ("AllReduce", "Broadcast"):
            return int(self.get_node_attr(node, "fracz_group", "int64"))
        groups = self.get_node_attr(node, "fracz_group_idx", "int64[]")
        require(index < len(groups), "fracz_group_idx is too short")
        return int(groups[index])

    def get_cnode_output_precision(self, node: NodeId) -> str:
        """ANF-54."""
        attrs = self.primitive_attrs_of(node)
        if "output_precision" not in attrs:
            return "unknown"
        precision = str(read(attrs, "output_precision", "string"))
        require(precision in ("float16", "float32"), "the precision is neither float16 nor float32")
        return precision
