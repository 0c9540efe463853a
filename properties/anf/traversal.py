"""The laws of the traversals (ANF-110 to ANF-117), judged by what the expressions mean."""

from collections.abc import Iterator
from typing import Any

from ...oracle.anf.calls import Script
from ...oracle.anf.model import MonadType, NodeId
from ...oracle.anf.names import VIRTUAL
from ...strategies.anf.families import CALLS, PROGRAMS
from ...strategies.family import Outcome
from ..property import Verdicts, Violation, register
from .answered import AnsweredCall, comparable, on_given_module
from .meaning import Meaning, args_of, meanings

_MEANS = ("ANF-14", "ANF-15", "ANF-16", "ANF-17", "ANF-19")
_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "VisitKernel": (0,),
    "VisitKernelWithReturnType": (0, False, ("MakeTuple",)),
    "GetAllOutput": ((),),
    "GetAllOutputWithIndex": (),
    "GetTupleIndexes": ((),),
}
"""The functions on one expression, with the further arguments that the laws assume."""

_ITS_LEAF = "the one leaf that the expression means"


def _plain_calls(script: Script, outcome: Outcome, function: str) -> Iterator[tuple[AnsweredCall, Meaning]]:
    """The calls with default arguments, on expressions that have a meaning."""
    for answered in on_given_module(script, outcome).get(function, ()):
        if answered.args[1:] == _DEFAULTS[function] and (meaning := meanings(script, outcome)[answered.args[0]]):
            yield answered, meaning


@register(
    "anf.resolve-gives-the-leaf",
    CALLS,
    PROGRAMS,
    rules=("ANF-112", "ANF-117", *_MEANS),
    needs=("VisitKernelWithReturnType",),
)
def resolve_gives_the_leaf(script: Script, outcome: Outcome) -> Verdicts:
    """`VisitKernelWithReturnType` takes a leaf expression to the port that it means, never to a wrapper."""
    for answered, meaning in _plain_calls(script, outcome, "VisitKernelWithReturnType"):
        if meaning.tree.port and meaning.resolves_soundly and "no outputs" not in meaning.has:
            yield answered.must_give(meaning.tree.port, _ITS_LEAF, "wrong-port")


@register("anf.input-resolves-to-the-leaf", CALLS, PROGRAMS, rules=("ANF-112", "ANF-40"), needs=("GetPrevNodeOutput",))
def input_resolves_to_the_leaf(script: Script, outcome: Outcome) -> Verdicts:
    """`GetPrevNodeOutput` takes an arg that is a leaf expression to the port that it means."""
    for answered in on_given_module(script, outcome).get("GetPrevNodeOutput", ()):
        node, index, skip_nop = answered.args
        args = args_of(script.module, node)
        if index < len(args) and not skip_nop and script.module.op_name(node) != "TupleGetItem":
            meaning = meanings(script, outcome)[args[index]]
            if meaning and meaning.tree.port and meaning.resolves_soundly and "no outputs" not in meaning.has:
                yield answered.must_give(meaning.tree.port, f"the leaf that n{args[index]} means", "wrong-port")


@register("anf.outputs-are-the-leaves", CALLS, PROGRAMS, rules=("ANF-113", "ANF-116"), needs=("GetAllOutputWithIndex",))
def outputs_are_the_leaves(script: Script, outcome: Outcome) -> Verdicts:
    """`GetAllOutputWithIndex` lists the leaves of the expression, in order."""
    for answered, meaning in _plain_calls(script, outcome, "GetAllOutputWithIndex"):
        if meaning.lists_soundly:
            leaves = tuple(meaning.tree.leaves())
            yield answered.must_give(leaves, "the leaves that the expression means", "wrong-ports")


@register("anf.visit-gives-the-leaf", CALLS, PROGRAMS, rules=("ANF-114",), needs=("VisitKernel",))
def visit_gives_the_leaf(script: Script, outcome: Outcome) -> Verdicts:
    """`VisitKernel` takes a simple leaf expression to the port that it means."""
    for answered, meaning in _plain_calls(script, outcome, "VisitKernel"):
        if meaning.tree.port and meaning.is_simple and "no outputs" not in meaning.has:
            yield answered.must_give(meaning.tree.port, _ITS_LEAF, "wrong-port")


@register("anf.output-nodes-hold-the-leaves", CALLS, PROGRAMS, rules=("ANF-114", "ANF-116"), needs=("GetAllOutput",))
def output_nodes_hold_the_leaves(script: Script, outcome: Outcome) -> Verdicts:
    """`GetAllOutput` gives the node of each leaf, where no real node is reached as a whole tuple."""
    for answered, meaning in _plain_calls(script, outcome, "GetAllOutput"):
        if (
            meaning.resolves_soundly
            and "no outputs" not in meaning.has
            and (meaning.tree.port or "tuple" not in meaning.has)
        ):
            nodes = tuple(node for node, _ in meaning.tree.leaves())
            yield answered.must_give(nodes, "the nodes of the leaves that the expression means", "wrong-nodes")


@register(
    "anf.real-inputs-are-the-leaves", CALLS, PROGRAMS, rules=("ANF-114", "ANF-116", "ANF-123"), needs=("GetRealInputs",)
)
def real_inputs_are_the_leaves(script: Script, outcome: Outcome) -> Verdicts:
    """`GetRealInputs` lists the leaves of a kernel's simple args, and leaves out its trailing monads."""
    module = script.module
    for answered in on_given_module(script, outcome).get("GetRealInputs", ()):
        if module.op_name(answered.args[0]) in (None, *VIRTUAL):
            continue
        args = list(args_of(script.module, answered.args[0]))
        while args and isinstance(module.nodes[args[-1]].abstract, MonadType):
            args.pop()
        usable = [
            meaning
            for meaning in (meanings(script, outcome)[arg] for arg in args)
            if meaning and meaning.is_simple and "no outputs" not in meaning.has
            if meaning.tree.port or "tuple" not in meaning.has
        ]
        if len(usable) == len(args):
            leaves = tuple(leaf for meaning in usable for leaf in meaning.tree.leaves())
            yield answered.must_give(leaves, "the leaves that the args mean", "wrong-ports")


@register("anf.tuple-path-leads-to-the-leaf", CALLS, PROGRAMS, rules=("ANF-115",), needs=("GetTupleIndexes",))
def tuple_path_leads_to_the_leaf(script: Script, outcome: Outcome) -> Verdicts:
    """Following the stack that `GetTupleIndexes` leaves, into the node that it returns, leads to the leaf meant."""

    def leads_to(answered: AnsweredCall) -> object:
        known = meanings(script, outcome)
        match answered.answer.failed or answered.answer.value:
            case (int(node), [*stack]) if 0 <= node < len(known) and (meaning := known[node]):
                tree = meaning.tree
                for index in reversed(stack):
                    if not isinstance(index, int) or not 0 <= index < len(tree.parts):
                        return None
                    tree = tree.parts[index]
                return tree.port
        return None

    for answered, meaning in _plain_calls(script, outcome, "GetTupleIndexes"):
        if port := meaning.tree.port:
            required = f"{answered} gives a path to (n{port[0]}, {port[1]}), {_ITS_LEAF}"
            yield None if leads_to(answered) == port else Violation("wrong-path", required, answered.seen)


def _equivalents(
    script: Script, outcome: Outcome, op: str
) -> Iterator[tuple[AnsweredCall, Meaning, dict[NodeId, AnsweredCall]]]:
    """Each plain call on a node of this op, with the plain calls of the same function by node."""
    for function in _DEFAULTS:
        calls = list(_plain_calls(script, outcome, function))
        by_node = {answered.args[0]: answered for answered, _ in calls}
        for answered, meaning in calls:
            if script.module.op_name(answered.args[0]) == op:
                yield answered, meaning, by_node


def _same(one: AnsweredCall, other: AnsweredCall, because: str) -> Violation | None:
    if comparable(one.call, one.answer) == comparable(other.call, other.answer):
        return None
    return Violation("differs", f"{one} and {other} give the same, since {because}", f"{one.seen}, but {other.seen}")


@register("anf.depend-changes-nothing", CALLS, PROGRAMS, rules=("ANF-110",))
def depend_changes_nothing(script: Script, outcome: Outcome) -> Verdicts:
    """A traversal gives the same for `Depend(x, z)` as for `x`."""
    for answered, _, by_node in _equivalents(script, outcome, "Depend"):
        if (value := args_of(script.module, answered.args[0])[0]) in by_node:
            yield _same(answered, by_node[value], "a Depend means its arg 0")


@register("anf.item-of-tuple-is-its-arg", CALLS, PROGRAMS, rules=("ANF-111",))
def item_of_tuple_is_its_arg(script: Script, outcome: Outcome) -> Verdicts:
    """A traversal gives the same for `TupleGetItem(MakeTuple(x...), k)` as for arg `k` of the tuple."""
    module = script.module
    for answered, meaning, by_node in _equivalents(script, outcome, "TupleGetItem"):
        source, index = args_of(script.module, answered.args[0])
        if module.op_name(source) == "MakeTuple":
            selected = args_of(script.module, source)[module.nodes[index].value.value]  # type: ignore[union-attr,index]
            if selected in by_node and (answered.call.function != "GetAllOutputWithIndex" or meaning.lists_soundly):
                yield _same(answered, by_node[selected], f"n{answered.args[0]} selects n{selected}")


@register("anf.tuple-outputs-concatenate", CALLS, PROGRAMS, rules=("ANF-116",))
def tuple_outputs_concatenate(script: Script, outcome: Outcome) -> Verdicts:
    """The outputs listed for a `MakeTuple` are those listed for its args, one after the other."""
    for answered, meaning, by_node in _equivalents(script, outcome, "MakeTuple"):
        function, args = answered.call.function, args_of(script.module, answered.args[0])
        if function == "GetAllOutput" or (function == "GetAllOutputWithIndex" and "constant" not in meaning.has):
            answers = [by_node[arg].answer for arg in args if arg in by_node]
            lists = [answer.value for answer in answers if isinstance(answer.value, tuple) and not answer.failed]
            if len(lists) == len(args):
                joined = tuple(item for items in lists for item in items)
                yield answered.must_give(joined, "which joins what it gave for the args", "differs")
