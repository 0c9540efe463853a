"""Mistakes in attributes (ANF-45 to ANF-54), in the order of the rules."""

from typing import Any

from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.oracle.anf.calls import Answers, Script, Settings
from anfcheck.oracle.anf.model import (
    AttrType,
    Module,
    NodeId,
)
from anfcheck.strategies.anf.operations import ANF

from ...variant import fault
from .altering import misread
from .declare import wrong


@wrong("attribute-set-on-all-namesakes", "ANF-5 ANF-45 ANF-119", "agrees-has-node-attr", blind=True)
class AttributeSetOnAllNamesakes(AnfAlgo):
    """Primitives are interned by name, so `SetNodeAttr` reaches every op of that name."""

    def set_node_attr(self, key: str, type: AttrType, value: Any, node: NodeId) -> None:
        super().set_node_attr(key, type, value, node)
        for other in range(len(self.nodes)):
            if self.op(node) and self.op(other) == self.op(node):
                super().set_node_attr(key, type, value, other)


@wrong("primitives-not-shared", "ANF-5 ANF-119", "set-attribute-reads-back", "agrees-set-node-attr")
class PrimitivesNotShared(AnfAlgo):
    """Each op keeps its own copy of its Primitive's attributes."""

    def __init__(self, module: Module, settings: Settings) -> None:
        super().__init__(module, settings)
        self.own: dict[NodeId, Any] = {}

    def attrs(self, node: NodeId) -> Any:
        return self.own.get(node, super().attrs(node))

    def set_attrs(self, node: NodeId, attrs: Any) -> None:
        self.own[node] = attrs


@wrong("uint32-reads-as-int64", "ANF-8 ANF-46", "agrees-get-node-attr", blind=True)
class Uint32ReadsAsInt64(AnfAlgo):
    """A uint32 attribute may be read as an int64."""

    def get_node_attr(self, node: NodeId, key: str, type: AttrType) -> Any:
        widens = type == "int64" and key in self.attrs(node) and self.attrs(node)[key].type == "uint32"
        return super().get_node_attr(node, key, "uint32" if widens else type)


@wrong("renaming-copy-moves", "ANF-48 ANF-120", "copied-attribute-reads-back", blind=True)
class RenamingCopyMoves(AnfAlgo):
    """A copy under a new key erases the source's attribute."""

    def copy_node_attr(self, key: str, new_key: str | None, source: NodeId, target: NodeId) -> None:
        super().copy_node_attr(key, new_key, source, target)
        if new_key not in (None, key):
            self.erase_node_attr(key, source)


@wrong(
    "merge-does-not-overwrite", "ANF-49 ANF-120", "merged-attributes-read-back", "agrees-copy-node-attrs", blind=True
)
class MergeDoesNotOverwrite(AnfAlgo):
    """In `CopyNodeAttrs` the target wins a clash, as with `std::map::insert`."""

    def copy_node_attrs(self, source: NodeId, target: NodeId) -> None:
        own = self.attrs(target)
        super().copy_node_attrs(source, target)
        self.set_attrs(target, self.attrs(target) | own)


@wrong("broadcast-has-one-group", "ANF-53", "agrees-get-attr-groups", blind=True)
class BroadcastHasOneGroup(AnfAlgo):
    """`GetAttrGroups` reads `fracz_group_idx` for `AllReduce` only."""

    def get_attr_groups(self, node: NodeId | None, index: int) -> int:
        if node is not None and self.op(node) == "Broadcast" and self.has_node_attr("fracz_group", node):
            return int(self.get_node_attr(node, "fracz_group", "int64"))
        return super().get_attr_groups(node, index)


@fault(
    "anf-renaming-copy-skips-shared-primitive",
    ANF,
    rules=("ANF-48", "ANF-120"),
    caught_by=("anf.copied-attribute-reads-back",),
    blind=True,
)
def renaming_copy_skips_shared_primitive(script: Script) -> Answers:
    """CopyNodeAttr does nothing between two nodes that share a primitive, even when it is given a new key."""

    def change(key: str, new_key: str | None, source: int | None, target: int | None) -> tuple[Any, ...]:
        primitive_of = script.module.primitive_of
        if source is not None and target is not None and source != target:
            new_key = None if primitive_of(source) == primitive_of(target) else new_key
        return key, new_key, source, target

    return misread(script, "CopyNodeAttr", change)
