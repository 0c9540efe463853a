"""The workarounds of a script: one thing is taken out of its module, or else the calls of one function."""

from collections.abc import Callable, Collection
from functools import partial

from msgspec.structs import replace

from ...oracle.anf.calls import Call, Script
from ...oracle.anf.model import Abstract, CNode, Node, Primitive, TensorType, TupleType
from ...oracle.anf.names import NOP
from ..family import Rewrite
from .features import needs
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


def _without_malformed_ops(script: Script) -> Script:
    module = script.module
    bad = set(map(module.primitive_of, malformed(module)))
    primitives = (replace(one, name=_KERNEL) if id in bad else one for id, one in enumerate(module.primitives))
    return replace(script, module=replace(module, primitives=tuple(primitives)))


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
    Rewrite("no-malformed-ops", "each malformed op is an ordinary kernel", _without_malformed_ops),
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
)
