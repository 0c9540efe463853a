"""ANF-19: what an expression means. This is the laws' yardstick, and shares only the data model with the oracle."""

from collections.abc import Iterator
from typing import NamedTuple

from ...oracle.anf import model
from ...oracle.anf.calls import Script
from ...oracle.anf.names import VIRTUAL
from ...strategies.anf.features import selector
from ...strategies.family import Outcome
from ...strategies.memo import once_per_case


class Tree(NamedTuple):
    """A leaf, which is a port; or a tuple of trees."""

    port: tuple[model.NodeId, int] | None
    parts: tuple["Tree", ...] = ()
    size: int = 1
    """The number of leaves."""

    def leaves(self) -> Iterator[tuple[model.NodeId, int]]:
        pending = [self]
        while pending:
            tree = pending.pop()
            if tree.port:
                yield tree.port
            elif tree.size:
                pending += reversed(tree.parts)


class Meaning(NamedTuple):
    tree: Tree
    has: frozenset[str]
    """What occurs in the expression, of the things under which some law does not hold upstream."""

    @property
    def is_simple(self) -> bool:
        return self.has.isdisjoint(("nested", "tuple read", "constant tuple", "tuple item", "item of wrapper"))

    @property
    def resolves_soundly(self) -> bool:
        """ANF-Q3 cannot show."""
        return not self.has >= {"nested", "wrapped tuple item"}

    @property
    def lists_soundly(self) -> bool:
        """Neither ANF-Q4 to ANF-Q6 nor the exceptions of ANF-38 can show."""
        return self.has.isdisjoint(("constant", "tuple read", "tuple item", "no outputs"))


def args_of(module: model.Module, node: model.NodeId) -> tuple[model.NodeId, ...]:
    found = module.nodes[node]
    return found.args if isinstance(found, model.CNode) else ()


def _tuple(parts: tuple[Tree, ...]) -> Tree:
    return Tree(None, parts, sum(part.size for part in parts))


def tree_of(node: model.NodeId, abstract: model.Abstract, first: int = 0) -> Tree:
    """The abstract's tuple tree, with its leaves numbered depth-first. A valid abstract is at most 128 deep."""
    if not isinstance(abstract, model.TupleType):
        return Tree((node, first))
    parts: list[Tree] = []
    for element in abstract.elements:
        parts.append(tree_of(node, element, first))
        first += parts[-1].size
    return _tuple(tuple(parts))


def _of_real(id: model.NodeId, module: model.Module, op: str | None) -> Meaning | None:
    node = module.nodes[id]
    if node.abstract is None:
        return None
    tree = tree_of(id, node.abstract)
    is_nested = any(part.port is None for part in tree.parts)
    is_constant = isinstance(node, model.ValueNode)
    if is_nested and (op or is_constant):
        return None  # The laws assume that the tuples of kernels are flat.
    facts = {
        "tuple": tree.port is None,
        "nested": is_nested,
        "constant": is_constant,
        "constant tuple": is_constant and tree.port is None,
        "tuple read": isinstance(node, model.Parameter) and tree.port is None,
        "no outputs": op == "InitDataSetQueue" or isinstance(node.abstract, model.NoneType),
    }
    return Meaning(tree, frozenset(fact for fact, holds in facts.items() if holds))


def _of_structural(module: model.Module, node: model.CNode, op: str, known: list[Meaning | None]) -> Meaning | None:
    if op != "MakeTuple" and len(node.args) != 2:
        return None
    operands = node.args if op == "MakeTuple" else node.args[:1]
    meanings = [meaning for arg in operands if (meaning := known[arg])]
    if len(meanings) < len(operands):
        return None
    has = set().union(*(meaning.has for meaning in meanings))
    if op == "TupleGetItem":
        index = selector(module, node)
        if index is None or index >= len(meanings[0].tree.parts):
            return None
        tree = meanings[0].tree.parts[index]
        has |= {"tuple item"} if tree.port is None else set()
        has |= {"item of wrapper"} if module.op_name(operands[0]) in ("Depend", "Load") else set()
    else:
        tree = _tuple(tuple(meaning.tree for meaning in meanings)) if op == "MakeTuple" else meanings[0].tree
        has |= {"wrapped tuple item"} if "tuple item" in has else set()
        has |= {"tuple read"} if op == "Load" and tree.port is None else set()
    if op in ("TupleGetItem", "Load") and (node.abstract is None or tree_of(0, node.abstract).size != tree.size):
        return None  # It is not well typed.
    return Meaning(tree, frozenset(has))


@once_per_case
def meanings(script: Script, outcome: Outcome) -> list[Meaning | None]:
    """Of each node in the module as given. None for one that is ill-typed, or that ANF-19 does not cover."""
    module = script.module
    known: list[Meaning | None] = []
    for id, node in enumerate(module.nodes):
        op = module.op_name(id)
        if isinstance(node, model.CNode) and op in ("MakeTuple", "TupleGetItem", "Depend", "Load"):
            known.append(_of_structural(module, node, op, known))
        else:
            known.append(None if op in VIRTUAL else _of_real(id, module, op))
    return known
