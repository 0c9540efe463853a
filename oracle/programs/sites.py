"""Calls whose callees can be read off the calling function alone (PRG-10). A first-order program has no others."""

from typing import Literal, NamedTuple

from .model import Function, FunctionId, ValueId


class Branch(NamedTuple):
    function: FunctionId
    args: tuple[ValueId, ...]
    """All of its arguments: those that partials bind, then those of the call."""


class Site(NamedTuple):
    kind: Literal["call", "switch", "switch_layer"]
    selector: ValueId | None
    """The condition or the index. None for a plain call."""
    branches: tuple[Branch, ...]
    """In the order of the node's arguments: for a switch, the true branch comes first."""


def site(function: Function, call: ValueId) -> Site | None:
    """The site at a `call` node; None for any other value, and for a call of a function that comes from elsewhere."""
    node = function.node(call)
    if node is None or node.op != "call":
        return None
    callee, args = function.node(node.args[0]), node.args[1:]
    if callee and (callee.op == "switch" or callee.op == "switch_layer"):
        branches = [found for candidate in callee.args[1:] if (found := branch(function, candidate, args))]
        return Site(callee.op, callee.args[0], tuple(branches)) if len(branches) == len(callee.args) - 1 else None
    only = branch(function, node.args[0], args)
    return Site("call", None, (only,)) if only else None


def branch(function: Function, callee: ValueId, args: tuple[ValueId, ...] = ()) -> Branch | None:
    """The named function under any partials, with `args` after theirs; None if there is something else under them."""
    node = function.node(callee)
    while node and node.op == "partial":
        args = (*node.args[1:], *args)
        node = function.node(node.args[0])
    return Branch(node.value, args) if node and node.op == "function" else None
