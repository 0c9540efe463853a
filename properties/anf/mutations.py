"""What is written can be read back, and what is only read stays as it is (ANF-118 to ANF-124, ANF-127)."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import msgspec

from ...oracle.anf.calls import Script
from ...oracle.anf.model import Attr, CNode, GraphValue, Module, MonadType, NodeId, NoneType, TupleType, ValueNode
from ...oracle.anf.names import VIRTUAL
from ...strategies.anf.families import CALLS, PROGRAMS
from ...strategies.anf.signatures import MUTATORS
from ...strategies.family import Outcome
from ...strategies.memo import once_per_case
from ..property import Judgement, Verdicts, Violation, register
from .answered import AnsweredCall, answered_calls, comparable, on_given_module
from .meaning import tree_of

_Holder = tuple[str, int]
"""A primitive or a graph: what holds a node's attributes."""
_UNKNOWN = Attr("string", "unknown")


def _holder(module: Module, node: NodeId | None) -> _Holder | None:
    if node is None or not isinstance(cnode := module.nodes[node], CNode):
        return None
    if (primitive := module.primitive_of(node)) is not None:
        return "primitives", primitive
    head = module.nodes[cnode.head]
    return ("graphs", head.value.graph) if isinstance(head, ValueNode) and isinstance(head.value, GraphValue) else None


@once_per_case
def _attribute_reads(script: Script, outcome: Outcome) -> dict[str, list[Judgement]]:
    """The verdict on each read of an attribute, under the name of the last function that wrote any."""
    module = script.module
    written: dict[_Holder, dict[str, Attr]] = {}
    verdicts: dict[str, list[Judgement]] = {}
    last = None

    def attrs(holder: _Holder) -> dict[str, Attr]:
        return written.setdefault(holder, dict(getattr(module, holder[0])[holder[1]].attrs))

    for answered in answered_calls(script, outcome):
        function, args = answered.call.function, answered.args
        if function == "IsDynamicShape":
            break
        if function in ("GetNodeAttr", "HasNodeAttr") and last:
            node, key = args[:2] if function == "GetNodeAttr" else args[::-1]
            holder = _holder(module, node)
            if holder and (attr := attrs(holder).get(key)) is not _UNKNOWN:
                verdicts.setdefault(last.call.function, []).extend(_read(answered, last, attr, holder))
        elif (
            function in ("SetNodeAttr", "EraseNodeAttr", "CopyNodeAttr", "CopyNodeAttrs") and not answered.answer.failed
        ):
            target = _holder(module, args[-1])
            source = _holder(module, args[-2]) if function.startswith("Copy") else target
            if not target or not source:
                break
            last = answered
            if function == "SetNodeAttr":
                attrs(target)[args[0]] = Attr(args[1], args[2])
            elif function == "EraseNodeAttr":
                attrs(target).pop(args[0], None)
            elif function == "CopyNodeAttr":
                attrs(target)[args[0] if args[1] is None else args[1]] = attrs(source).get(args[0], _UNKNOWN)
            else:  # A key that the source may lack leaves the target's unknown too.
                attrs(target).update(attrs(source))
    return verdicts


def _read(answered: AnsweredCall, last: AnsweredCall, attr: Attr | None, holder: _Holder) -> Verdicts:
    if answered.call.function == "HasNodeAttr":
        if holder[0] == "primitives":  # For a direct call, see ANF-Q8.
            yield answered.must_give(attr is not None, f"after {last}", "wrong-presence")
    elif attr is None:
        failed = answered.answer.failed
        yield None if failed else Violation("wrong-presence", f"{answered} fails, after {last}", answered.seen)
    elif attr.type == answered.args[2]:
        yield answered.must_give(attr.value, f"after {last}", "wrong-value")


def _register_attribute_law(name: str, writer: str, rules: tuple[str, ...], summary: str) -> None:
    def reads_back(script: Script, outcome: Outcome) -> Verdicts:
        yield from _attribute_reads(script, outcome).get(writer, ())

    reads_back.__doc__ = summary
    register(f"anf.{name}", CALLS, rules=rules, needs=(writer, "GetNodeAttr"))(reads_back)


_register_attribute_law(
    "set-attribute-reads-back",
    "SetNodeAttr",
    ("ANF-118", "ANF-119"),
    "An attribute that is set reads back on exactly the nodes that share the Primitive or callee; other keys stay.",
)
_register_attribute_law(
    "erased-attribute-is-gone", "EraseNodeAttr", ("ANF-118", "ANF-119"), "An erased attribute is gone; other keys stay."
)
_register_attribute_law(
    "copied-attribute-reads-back",
    "CopyNodeAttr",
    ("ANF-120",),
    "After `CopyNodeAttr` the target reads as the source did, and the source is unchanged.",
)
_register_attribute_law(
    "merged-attributes-read-back",
    "CopyNodeAttrs",
    ("ANF-120",),
    "After `CopyNodeAttrs` the target has the source's attributes and its own others, and the source is unchanged.",
)


def _queries_after(script: Script, outcome: Outcome, writer: str) -> Iterator[tuple[AnsweredCall, AnsweredCall]]:
    """Each call of the writer that succeeded, with each call between it and the next mutation."""
    pairs = answered_calls(script, outcome)
    for write in pairs:
        if write.call.function == writer and not write.answer.failed and None not in write.args:
            for query in takewhile(lambda one: one.call.function not in MUTATORS, pairs[write.position + 1 :]):
                yield write, query


def _shape_reads(script: Script, outcome: Outcome, writer: str) -> Verdicts:
    for write, query in _queries_after(script, outcome, writer):
        dtypes, shapes, node = write.args
        function, args = query.call.function, query.args
        if args[0] != node or len(dtypes) != len(shapes):
            continue
        expected: Any = None
        if function == "GetOutputTensorNum":
            expected = len(dtypes)
        elif function == "GetOutputInferDataType" and args[1] < len(dtypes) and args[2] is None:
            expected = dtypes[args[1]]
        elif function in _DIMS_READERS and args[1] < len(dtypes) and args[2:] in ((), (None,)):
            shape = shapes[args[1]]
            if writer == "SetOutputTypeAndDetailShape":
                expected = shape[0] if min(shape[0], default=0) >= 0 and shape[1:] == ((), ()) else None
            elif function == "GetOutputInferShape" and _had_abstract(script, write):  # Else see ANF-Q10.
                expected = shape
        if expected is not None:
            yield query.must_give(expected, f"as set by {write}")


_DIMS_READERS = ("GetOutputInferShape", "GetOutputMinShape", "GetOutputMaxShape")


def _had_abstract(script: Script, write: AnsweredCall) -> bool:
    node = write.args[2]
    copied_onto = (call.args[1] for call in script.calls[: write.position] if call.function == "CopyAbstract")
    return script.module.nodes[node].abstract is not None and node not in copied_onto


@register(
    "anf.detail-shapes-read-back",
    CALLS,
    rules=("ANF-121",),
    needs=("SetOutputTypeAndDetailShape", "GetOutputInferShape"),
)
def detail_shapes_read_back(script: Script, outcome: Outcome) -> Verdicts:
    """The number of outputs, dtypes and static dims that `SetOutputTypeAndDetailShape` sets are the ones read."""
    yield from _shape_reads(script, outcome, "SetOutputTypeAndDetailShape")


@register(
    "anf.inferred-shapes-read-back",
    CALLS,
    rules=("ANF-121",),
    needs=("SetOutputInferTypeAndShape", "GetOutputInferShape"),
)
def inferred_shapes_read_back(script: Script, outcome: Outcome) -> Verdicts:
    """The number of outputs, dtypes and dims that `SetOutputInferTypeAndShape` sets are the ones read."""
    yield from _shape_reads(script, outcome, "SetOutputInferTypeAndShape")


@register("anf.input-reads-back", CALLS, rules=("ANF-122",), needs=("SetNodeInput", "GetInputNode"))
def input_reads_back(script: Script, outcome: Outcome) -> Verdicts:
    """After `SetNodeInput` that arg is the new node, and the other args and their number are unchanged."""
    changed: dict[NodeId, list[NodeId]] = {}
    for answered in answered_calls(script, outcome):
        function, node = answered.call.function, answered.args[0]
        if function == "SetNodeInput" and not answered.answer.failed:
            if None in answered.args:
                return
            args = changed.setdefault(node, list(script.module.nodes[node].args))
            if answered.args[2] >= len(args):
                return
            args[answered.args[2]] = answered.args[1]
        elif function == "GetInputNum" and node in changed:
            yield answered.must_give(len(changed[node]), "as before SetNodeInput")
        elif function == "GetInputNode" and answered.args[1] < len(changed.get(node, ())):
            yield answered.must_give(changed[node][answered.args[1]], "after SetNodeInput")


@register(
    "anf.monads-are-not-tensor-inputs", CALLS, PROGRAMS, rules=("ANF-123", "ANF-11"), needs=("GetInputTensorNum",)
)
def monads_are_not_tensor_inputs(script: Script, outcome: Outcome) -> Verdicts:
    """`GetInputTensorNum` counts a kernel's args up to the last that is not a monad, and all args of a virtual node."""
    module = script.module
    for answered in on_given_module(script, outcome).get("GetInputTensorNum", ()):
        if isinstance(node := module.nodes[answered.args[0]], CNode):
            is_virtual = module.op_name(answered.args[0]) in VIRTUAL
            counted = [is_virtual or not isinstance(module.nodes[arg].abstract, MonadType) for arg in node.args]
            count = max((at + 1 for at, counts in enumerate(counted) if counts), default=0)
            yield answered.must_give(count, "since only a real node's trailing monads are left out")


@register("anf.output-counts-are-leaf-counts", CALLS, PROGRAMS, rules=("ANF-124",))
def output_counts_are_leaf_counts(script: Script, outcome: Outcome) -> Verdicts:
    """`GetOutputNumByAbstract` counts leaves, and `GetOutputTensorNum` does too on all but none and nested tuples."""
    calls = on_given_module(script, outcome)
    for answered in calls.get("GetOutputNumByAbstract", ()):
        yield answered.must_give(tree_of(0, answered.args[0]).size, "the number of leaves")
    for answered in calls.get("GetOutputTensorNum", ()):
        abstract = script.module.nodes[answered.args[0]].abstract
        is_nested = isinstance(abstract, TupleType) and TupleType in map(type, abstract.elements)
        if abstract and abstract != NoneType() and not is_nested:
            yield answered.must_give(tree_of(0, abstract).size, "the number of leaves")


@register("anf.queries-repeat", CALLS, PROGRAMS, rules=("ANF-127",))
def queries_repeat(script: Script, outcome: Outcome) -> Verdicts:
    """With no mutation between them, two equal calls get the same answer."""
    asked: dict[bytes, AnsweredCall] = {}
    for answered in answered_calls(script, outcome):
        if answered.call.function in MUTATORS:
            asked.clear()
        elif answered.call.function != "ReorderExecList":  # See ANF-Q13.
            first = asked.setdefault(msgspec.json.encode(answered.call), answered)
            if first is not answered:
                same = comparable(first.call, first.answer) == comparable(first.call, answered.answer)
                required = f"{answered} gives the same as call {first.position}"
                yield None if same else Violation("differs", required, f"{first.seen}, but {answered.seen}")
