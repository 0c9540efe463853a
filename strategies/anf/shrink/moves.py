"""Smaller scripts. Each move is followed by mending the types and dropping what is no longer reached."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from ....oracle.anf.calls import Script
from ....oracle.anf.model import (
    Abstract,
    CNode,
    NodeId,
    Parameter,
    Primitive,
    PrimitiveValue,
    ScalarValue,
    TensorType,
    TupleType,
    TupleValue,
    ValueNode,
)
from ...family import Size
from ...plainer import Plainer, fewer, some
from ...reduce import replaced, shorter
from ..features import selector
from ..generate.graphs import INT64, is_flat
from ..notation import inlined
from ..signatures import NODE_KINDS, NODE_LIST_KINDS, SIGNATURES
from .edits import malformed, pruned, redirected, retyped, with_first_node
from .halving import LONG, halved

_PLAIN = TensorType("float32")
_ATTRS = ("attrs", "node_attrs", "primal_attrs")
_PLAINER = Plainer(
    (*_ATTRS, "owner", "default", "fracz_group", "instance_name", "parameters", "elements"), ("dims", "min", "max")
)
_NEARBY = 12
"""How many other nodes are tried in a node's place."""


def size(script: Script) -> Size:
    """Nodes and calls, then the text on the wire: its length, how low its large numbers are, and its digits."""
    text = msgspec.json.encode(script)
    parts = len(script.module.nodes) - len(inlined(script.module)) + len(script.calls)
    return parts, len(text), sum(map(int, re.findall(rb"\d{3,20}", text))), sum(text)


def smaller(script: Script) -> Iterator[Script]:
    well_typed = retyped(script) == script
    flaws = len(list(malformed(script.module)))
    yield from _fewer_calls(script)
    for candidate in _moves(script):
        if well_typed:
            candidate = retyped(candidate)
        candidate = pruned(candidate, _unseen_users(candidate))
        if len(list(malformed(candidate.module))) <= flaws:
            yield candidate


def _fewer_calls(script: Script) -> Iterator[Script]:
    """The module stays whole until the calls are few, since a failure may need nodes that no call leads to."""
    if len(script.calls) > LONG:
        yield from (replace(script, calls=calls) for calls in shorter(script.calls) if calls)
    needed = pruned(script, _unseen_users(script))
    yield needed
    if len(script.module.nodes) - len(needed.module.nodes) > LONG:
        yield from (pruned(script, kept) for kept in fewer(range(len(script.module.nodes))))


def _unseen_users(script: Script) -> tuple[NodeId, ...]:
    """`GetUpdateStateUsers` alone looks from a node up to its users."""
    used = {call.args[0] for call in script.calls if call.function == "GetUpdateStateUsers"}
    return tuple(id for id, node in enumerate(script.module.nodes) if isinstance(node, CNode) and used & {*node.args})


def _with(script: Script, table: str, id: int, entry: object) -> Script:
    return replace(script, module=replace(script.module, **{table: replaced(getattr(script.module, table), id, entry)}))


def _moves(script: Script) -> Iterator[Script]:
    module = script.module
    for calls in fewer(script.calls):
        yield replace(script, calls=calls)
    hidden = inlined(module)
    shown = [id for id in range(len(module.nodes)) if id not in hidden]
    yield from halved(script, shown)
    for position in some(range(len(script.calls))):
        yield from _simpler_calls(script, position)
    shown = list(some(shown))
    for id in reversed(shown):
        yield from _replacements(script, id, shown)
    for id in reversed(shown):
        yield from _narrower_tuples(script, id)
    for table in ("nodes", "primitives", "graphs"):
        for id, entry in some(list(enumerate(getattr(module, table)))):
            yield from (_with(script, table, id, plainer) for plainer in _PLAINER(entry))
    for id, primitive in some(list(enumerate(module.primitives))):
        yield _with(script, "primitives", id, replace(primitive, name="Op"))
    for id, graph in some(list(enumerate(module.graphs))):
        yield from (_with(script, "graphs", id, replace(graph, output=output)) for output in shown[:_NEARBY])
    yield from Plainer(("settings", "device_target", "pipeline_stages"))(script)


def _simpler_calls(script: Script, position: int) -> Iterator[Script]:
    call = script.calls[position]
    signature = SIGNATURES[call.function]

    def with_args(args: tuple[Any, ...]) -> Script:
        return replace(script, calls=replaced(script.calls, position, replace(call, args=args)))

    args: tuple[Any, ...] = call.args
    if signature.kinds[0] == "dtypes":  # The two lists must shrink together.
        for at in some(range(len(args[1]))):
            yield with_args((args[0][:at] + args[0][at + 1 :], args[1][:at] + args[1][at + 1 :], args[2]))
    for at, (kind, arg) in enumerate(zip(signature.kinds, args, strict=True)):
        if kind in NODE_KINDS and arg is not None:
            others = [other for other in range(len(script.module.nodes)) if other != arg]
            plainer = [*some(getattr(script.module.nodes[arg], "args", ())), *others[-_NEARBY:]]
        elif isinstance(arg, Abstract):
            plainer = [None, *_plainer_abstracts(arg)]
        elif kind == "wides":
            plainer = [*fewer(arg), *(replaced(arg, dim, low) for dim in some(range(len(arg))) for low in "12")]
        else:
            plainer = list(_PLAINER(arg, is_number=kind not in NODE_LIST_KINDS))
        yield from (with_args(replaced(args, at, other)) for other in plainer)
    getter = script.module.nodes[args[0]] if signature.kinds[:2] == ("node", "index") and args[0] is not None else None
    if isinstance(getter, CNode) and (index := selector(script.module, getter)) is not None:
        yield with_args((getter.args[0], index, *args[2:]))  # The call's own index stands in for a TupleGetItem's.


def _plainer_abstracts(abstract: Abstract) -> Iterator[Abstract]:
    yield _PLAIN
    yield from _PLAINER(abstract)
    if isinstance(abstract, TensorType):
        yield replace(abstract, dtype=_PLAIN.dtype)
    elif isinstance(abstract, TupleType):
        for at, element in some(list(enumerate(abstract.elements))):
            yield from (element, TupleType(replaced(abstract.elements, at, _PLAIN)))


def _replacements(script: Script, id: NodeId, shown: list[NodeId]) -> Iterator[Script]:
    """Another node in this one's place: an arg, an earlier node, a Parameter, or a kernel without args."""
    module = script.module
    node = module.nodes[id]
    args = node.args if isinstance(node, CNode) else ()
    others = list(dict.fromkeys([*some(args), *(other for other in shown[: 2 * _NEARBY] if other < id)]))
    for other in others:
        yield redirected(script, id, other)
    for other in (other for other in shown if id < other <= id + 3 * _NEARBY):
        twin = module.nodes[other]
        if not isinstance(twin, CNode):
            yield redirected(_with(script, "nodes", id, twin), other, id)
    yield _with(script, "nodes", id, Parameter(abstract=node.abstract))
    if isinstance(node, CNode) and node.abstract and is_flat(node.abstract):
        head = ValueNode(PrimitiveValue(len(module.primitives)))
        grown = with_first_node(script, head)
        grown = replace(grown, module=replace(grown.module, primitives=(*module.primitives, Primitive("Op"))))
        yield _with(grown, "nodes", id + 1, CNode(0, (), node.abstract))
    if isinstance(node, CNode):
        for kept in fewer(args):
            shortened = _with(script, "nodes", id, replace(node, args=kept))
            yield shortened
            yield from _lower_indexes(shortened)
        for at, arg in some(list(enumerate(args))):
            for other in (other for other in (*some(getattr(module.nodes[arg], "args", ())), *others) if other != arg):
                yield _with(script, "nodes", id, replace(node, args=replaced(args, at, other)))


def _selecting(script: Script, getter: NodeId, index: int) -> Script:
    grown = with_first_node(script, ValueNode(ScalarValue(index), INT64))
    node = grown.module.nodes[getter + 1]
    assert isinstance(node, CNode)
    return _with(grown, "nodes", getter + 1, replace(node, args=(node.args[0], 0)))


def _lower_indexes(script: Script) -> Iterator[Script]:
    """After a tuple or an arg list has lost an element: with one of the indexes that may point into it one lower."""
    module = script.module
    for id, node in some(list(enumerate(module.nodes))):
        if isinstance(node, CNode) and module.op_name(id) == "TupleGetItem" and (index := selector(module, node)):
            yield _selecting(script, id, index - 1)
    calls = []
    for call in script.calls:
        kinds = SIGNATURES[call.function].kinds
        args: Any = call.args
        calls.append(
            replace(
                call,
                args=tuple(max(0, arg - 1) if kind == "index" else arg for kind, arg in zip(kinds, args, strict=True)),
            )
        )
    yield replace(script, calls=tuple(calls))


def _narrower_tuples(script: Script, id: NodeId) -> Iterator[Script]:
    node = script.module.nodes[id]
    if node.abstract is None or script.module.op_name(id) in ("MakeTuple", "TupleGetItem", "Depend", "Load"):
        return
    if isinstance(node, ValueNode):
        if isinstance(node.value, TupleValue) and isinstance(node.abstract, TupleType):
            for values, types in zip(fewer(node.value.elements), fewer(node.abstract.elements), strict=False):
                narrower = _with(
                    script, "nodes", id, replace(node, value=TupleValue(values), abstract=TupleType(types))
                )
                yield narrower
                yield from _lower_indexes(narrower)
        return
    for abstract in _plainer_abstracts(node.abstract):
        narrower = _with(script, "nodes", id, replace(node, abstract=abstract))
        yield narrower
        if isinstance(abstract, TupleType):
            yield from _lower_indexes(narrower)
