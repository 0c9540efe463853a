"""The workarounds of a script: one thing is taken out of its module, or else the calls of one function."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import filterfalse

from msgspec.structs import replace

from ...oracle.anf.calls import Call, Script
from ...oracle.anf.model import Abstract, CNode, Module, MonadType, Node, NodeId, Primitive, TensorType, TupleType
from ...oracle.anf.names import NOP
from ..family import Rewrite
from .features import needs, selector
from .quick import QuickAlgo
from .shrink.edits import malformed
from .signatures import SIGNATURES

_KERNEL = "Add"


def _without_calls(is_dropped: Callable[[Call], bool], script: Script) -> Script:
    return replace(script, calls=tuple(call for call in script.calls if not is_dropped(call)))


def _without_function(name: str, script: Script) -> Script:
    return _without_calls(lambda call: call.function == name, script)


def _passes(feature: str, call: Call) -> bool:
    return feature in needs(Script(calls=(call,)))


def _without_failing_calls(script: Script) -> Script:
    answers = QuickAlgo.play(script).answers
    return replace(script, calls=tuple(call for call, one in zip(script.calls, answers, strict=True) if not one.failed))


def _primitives(change: Callable[[Primitive], Primitive], script: Script) -> Script:
    return replace(script, module=replace(script.module, primitives=tuple(map(change, script.module.primitives))))


def _nodes(change: Callable[[Node], Node], script: Script) -> Script:
    return replace(script, module=replace(script.module, nodes=tuple(map(change, script.module.nodes))))


def _as_kernels(names: Collection[str], script: Script) -> Script:
    return _primitives(lambda one: replace(one, name=_KERNEL) if one.name in names else one, script)


def _without_ops(chosen: Callable[[Module], Iterable[NodeId]], script: Script) -> Script:
    """Each becomes an ordinary kernel, as do those that share its primitive."""
    module = script.module
    bad = set(map(module.primitive_of, chosen(module)))
    primitives = (replace(one, name=_KERNEL) if id in bad else one for id, one in enumerate(module.primitives))
    return replace(script, module=replace(module, primitives=tuple(primitives)))


def _getters(module: Module) -> Iterator[tuple[NodeId, CNode]]:
    cnodes = ((id, node) for id, node in enumerate(module.nodes) if isinstance(node, CNode) and node.args)
    return ((id, node) for id, node in cnodes if module.op_name(id) == "TupleGetItem")


def _later_getters(module: Module) -> Iterable[NodeId]:
    return (id for id, node in _getters(module) if selector(module, node))


def _nested_getters(module: Module) -> Iterable[NodeId]:
    return (id for id, node in _getters(module) if isinstance(node.abstract, TupleType))


def _without_monad_args(script: Script) -> Script:
    def is_monad(id: NodeId) -> bool:
        return isinstance(script.module.nodes[id].abstract, MonadType)

    def change(node: Node) -> Node:
        return replace(node, args=tuple(filterfalse(is_monad, node.args))) if isinstance(node, CNode) else node

    return _nodes(change, script)


def _without_nested_tuples(node: Node) -> Node:
    if not isinstance(node.abstract, TupleType):
        return node
    elements = (TensorType("float32") if isinstance(one, TupleType) else one for one in node.abstract.elements)
    return replace(node, abstract=TupleType(tuple(elements)))


def _with_first_calls(script: Script) -> Script:
    firsts = {call.function: position for position, call in reversed(list(enumerate(script.calls)))}
    return replace(script, calls=tuple(script.calls[position] for position in sorted(firsts.values())))


def _static(abstract: Abstract) -> Abstract:
    if isinstance(abstract, TupleType):
        return TupleType(tuple(map(_static, abstract.elements)))
    return TensorType(abstract.dtype, tuple(map(abs, abstract.dims))) if isinstance(abstract, TensorType) else abstract


def _with_static_shape(node: Node) -> Node:
    return node if node.abstract is None else replace(node, abstract=_static(node.abstract))


def _without_node_attrs(node: Node) -> Node:
    return replace(node, node_attrs={}, primal_attrs={}) if isinstance(node, CNode) else node


def _with_one_stage(script: Script) -> Script:
    return replace(script, settings=replace(script.settings, pipeline_stages=1))


def _no_ops(name: str, words: str, *ops: str) -> Rewrite[Script]:
    return Rewrite(name, f"each {words} is an ordinary kernel", partial(_as_kernels, ops))


REWRITES = (
    Rewrite("no-null-pointers", "no call passes null", partial(_without_calls, partial(_passes, "null_pointers"))),
    Rewrite("no-wide-indexes", "no index is 2^31 or more", partial(_without_calls, partial(_passes, "wide_indexes"))),
    Rewrite("no-malformed-ops", "each malformed op is an ordinary kernel", partial(_without_ops, malformed)),
    Rewrite("one-stage", "there is one pipeline stage", _with_one_stage),
    Rewrite("static-shapes", "every shape is static", partial(_nodes, _with_static_shape)),
    Rewrite("no-node-attributes", "no CNode has attributes of its own", partial(_nodes, _without_node_attrs)),
    _no_ops("no-nop-ops", "nop op", *NOP),
    _no_ops("no-update-states", "UpdateState", "UpdateState"),
    _no_ops("no-depends", "Depend and Load", "Depend", "Load"),
    _no_ops("no-getters", "TupleGetItem", "TupleGetItem"),
    _no_ops("no-make-tuples", "MakeTuple", "MakeTuple"),
    Rewrite("no-failing-calls", "there is no call that must fail", _without_failing_calls),
    # The functions that change the module come first: a later call only shows what they did.
    *(
        Rewrite(f"no-{one.slug}", f"{one.name} is not called", partial(_without_function, one.name))
        for one in sorted(SIGNATURES.values(), key=lambda one: one.result != "nothing")
    ),
    # These seldom cure all cases of a bug, so they come last. Where they do, they tell it from its neighbours.
    Rewrite("first-elements", "each TupleGetItem takes element 0", partial(_without_ops, _later_getters)),
    Rewrite("no-nested-getters", "no TupleGetItem gives a tuple", partial(_without_ops, _nested_getters)),
    Rewrite("flat-tuples", "no tuple holds a tuple", partial(_nodes, _without_nested_tuples)),
    Rewrite("no-monad-args", "no arg is a monad", _without_monad_args),
    Rewrite("no-op-attributes", "no primitive has attributes", partial(_primitives, partial(replace, attrs={}))),
    Rewrite("no-kernel-names", "each op is an Add", partial(_primitives, partial(replace, name=_KERNEL))),
    Rewrite("first-calls", "each function is called once", _with_first_calls),
)
