"""The label pass on worked examples, and the properties on replies that are wrong in one known way."""

import re
from contextlib import suppress

import pytest
from msgspec.structs import replace

from anfcheck.conformance.common import catalog
from anfcheck.oracle.anf.model import Attr, CNode, Module, Parameter, PrimitiveValue, TensorType, ValueNode
from anfcheck.oracle.data import Invalid, Refusal
from anfcheck.oracle.labels.assign import assign_labels
from anfcheck.oracle.labels.graphs import KernelGraph, LabelAnswer, LabelCall, LabelRequest, LabelResult
from anfcheck.properties.property import Violation
from anfcheck.strategies.dimensions import Stretch
from anfcheck.strategies.labels.dimensions import LABELS
from anfcheck.strategies.labels.facts import attrs_of
from anfcheck.strategies.labels.families import GRAPHS, IRREGULAR, MALFORMED_GRAPHS
from anfcheck.strategies.labels.generate import ModuleBuilder
from anfcheck.strategies.labels.operations import ASSIGN_LABELS
from anfcheck.strategies.operation import Support
from support import cases, hunt
from variants.faults.labels.upstream import UpstreamPass, upstream
from variants.legal.labels_pass import OwnOrders
from variants.variant import variants

TENSOR = TensorType("int32")
BOTH = pytest.mark.parametrize("implementation", [assign_labels, upstream])
IF_ELSE = ("Switch(c,F,T,x) B -> 1 2", "T op Goto(B)", "F op Goto(B)")
WHILE = (
    "Goto(H) B0 -> 1",
    "H less Switch(c,X,Y) B1 Goto(B0) -> 2 3",
    "Y add Goto(H) B2 Goto(B1) -> 1",
    "X Goto(B1)",
)


def build(*lines, calls="A0 N0", ids=None):
    """A request and its nodes by name. A line is `order -> children`; a call is A(ssignLabel) or (GetLabel)N(um)."""
    module, nodes, graphs = ModuleBuilder(), {}, []
    for name in dict.fromkeys(re.findall(r"\b[A-Z]\d?\b", " ".join(lines))):
        attrs = {"label_index": Attr("uint32", ids[name])} if name in (ids or {}) else {}
        nodes[name] = module.op("LabelSet", (), attrs, TENSOR)
    nodes |= {name: module.add(Parameter()) for name in "cx"}
    for line in lines:
        order, _, children = line.partition("->")
        for word in order.split():
            if word not in nodes or "(" in word or word.islower():
                name, *args = re.findall(r"\w+", word)
                nodes[word] = module.op(f"Label{name}" if "(" in word else name, map(nodes.get, args), None, TENSOR)
        placed = tuple(nodes[word] for word in order.split())
        end = placed[-1] if graphs and order.split()[-1:] and order.split()[-1].startswith("Goto") else None
        graphs.append(KernelGraph(placed, tuple(map(int, children.split())), None, end))
    functions = {"A": "AssignLabel", "N": "GetLabelNum"}
    made = tuple(LabelCall(functions[call[0]], int(call[1:])) for call in calls.split())
    return LabelRequest(module.build(), tuple(graphs), made), nodes


def labels(answer, nodes):
    return {name: attr.value for name, node in nodes.items() for attr in attrs_of(answer.module, node).values()}


def broken(family, request, result):
    """The kind of each violation, by property."""
    family.validate(request)
    judged = {one.id: one.judge(request, [result]) for one in catalog.properties("labels") if family in one.families}
    return {id: judgement.kind for id, judgement in judged.items() if isinstance(judgement, Violation)}


@BOTH
def test_if_else(implementation):
    request, nodes = build(*IF_ELSE, calls="A0 N0 N1")
    result = implementation(request)
    run, root, then = result.answers
    assert labels(run, nodes) == {"B": 0, "T": 1, "F": 2, "Switch(c,F,T,x)": (2, 1), "Goto(B)": 0}
    assert run.module.nodes[nodes["Switch(c,F,T,x)"]].args == (nodes["c"],)
    for graph in request.graphs[1:]:
        goto = run.module.nodes[graph.end_goto]
        assert (goto.args, goto.abstract, attrs_of(run.module, graph.end_goto)["label_index"].value) == ((), None, 0)
    assert (root.count, then.count) == (3, 0)
    assert broken(GRAPHS, request, result) == {}


@BOTH
def test_while_loop(implementation):
    request, nodes = build(*WHILE)
    run, count = implementation(request).answers
    ids = {"B0": 0, "H": 1, "B1": 2, "Y": 3, "B2": 4, "X": 5}
    assert labels(run, nodes) == ids | {"Switch(c,X,Y)": (5, 3), "Goto(H)": 1, "Goto(B0)": 0, "Goto(B1)": 2}
    assert count.count == 6


@pytest.mark.parametrize(("implementation", "kept", "count"), [(assign_labels, (2, 1), 3), (upstream, (), 0)])
def test_a_second_run(implementation, kept, count):
    request, nodes = build(*IF_ELSE, calls="A0 A0 N0")
    _, run, counted = implementation(request).answers
    assert labels(run, nodes) == {"B": 0, "T": 1, "F": 2, "Switch(c,F,T,x)": kept, "Goto(B)": 0}
    assert counted.count == count


@pytest.mark.parametrize(
    ("implementation", "order", "existing", "expected", "count"),
    [
        (assign_labels, "", {}, {}, 0),
        (assign_labels, "A B Switch(c,A,x,B)", {}, {"A": 0, "B": 1, "Switch(c,A,x,B)": (0,)}, 2),
        (assign_labels, "A Switch(c,A,A)", {}, {"A": 0, "Switch(c,A,A)": (0, 0)}, 1),
        (assign_labels, "A B", {"A": 0}, {"A": 0, "B": 1}, 2),
        (assign_labels, "A Goto(A)", {"A": 7}, {"A": 7, "Goto(A)": 7}, 8),
        (upstream, "A B", {"A": 0}, {"A": 0, "B": 0}, 1),
        (upstream, "A Goto(A)", {"A": 7}, {"A": 7, "Goto(A)": 7}, 0),
    ],
)
def test_small_cases(implementation, order, existing, expected, count):
    request, nodes = build(order, ids=existing)
    result = implementation(request)
    assert (labels(result.answers[0], nodes), result.answers[1].count) == (expected, count)
    assert broken(IRREGULAR, request, result) == {}


def test_graphs_are_entered_in_preorder_once():
    request, nodes = build("R -> 1 2", "A -> 3", "B -> 3 0", "C")
    assert labels(assign_labels(request).answers[0], nodes) == {"R": 0, "A": 1, "C": 2, "B": 3}


def test_a_chain_of_ten_thousand_graphs_needs_no_recursion():
    module = ModuleBuilder()
    graphs = tuple(KernelGraph((module.op("LabelSet"),), ((id + 1) % 10_000,)) for id in range(10_000))
    calls = (LabelCall("AssignLabel", 0), LabelCall("GetLabelNum", 0))
    assert assign_labels(LabelRequest(module.build(), graphs, calls)).answers[1].count == 10_000


@BOTH
@pytest.mark.parametrize("line", ["Goto()", "Switch()", "Goto(x)", "op Goto(op)", "Goto(A)", "Switch(c,A)", "-> -1"])
def test_errors(implementation, line):
    request, _ = build(line, calls="A0")
    MALFORMED_GRAPHS.validate(request)
    assert not IRREGULAR.valid(request)
    with pytest.raises(Refusal, match="malformed"):
        implementation(request)


def test_a_renaming_fails_only_exact_numbering():
    request, _ = build(*WHILE)
    result = variants("labels")["legal/labels-own-orders"].handlers[ASSIGN_LABELS](request)
    failed = broken(GRAPHS, request, result)
    assert set(failed) == {"labels.exact-numbering", "labels.orders-kept"}
    assert all(one.needs == ("given-orders",) for one in catalog.properties("labels") if one.id in failed)


def test_an_op_may_be_given_a_new_primitive():
    request, nodes = build("A")
    run, count = assign_labels(request).answers
    given, label = request.module, nodes["A"]
    cloned = [*given.nodes, ValueNode(PrimitiveValue(1))]
    cloned[label] = replace(cloned[label], head=len(given.nodes))
    module = Module(tuple(cloned), given.primitives + run.module.primitives)
    assert broken(GRAPHS, request, LabelResult((replace(run, module=module), count))) == {}


def absurd_modules(module):
    yield from (None, Module(), replace(module, primitives=()))
    for position in range(len(module.nodes)):
        for node in (CNode(-1), CNode(10**9, (-5,)), CNode(position), ValueNode(PrimitiveValue(-1))):
            yield replace(module, nodes=(*module.nodes[:position], node, *module.nodes[position + 1 :]))
    for attr in (Attr("uint32", -1), Attr("uint32", False), Attr("uint32", (0,)), Attr("uint32[]", ("0",))):
        attrs = {"label_index": attr, "label_switch_list": attr}
        yield replace(module, primitives=tuple(replace(primitive, attrs=attrs) for primitive in module.primitives))


def test_absurd_replies_are_violations():
    request, _ = build(*IF_ELSE, calls="A0 A0 N0")
    first, second, count = assign_labels(request).answers
    replies = [(), (first, second), (first, second, LabelAnswer()), (first, replace(second, graphs=()), count)]
    replies += [(replace(first, module=module), second, count) for module in absurd_modules(first.module)]
    for answers in replies:
        assert broken(IRREGULAR, request, LabelResult(answers)), answers


def test_stored_cases_with_bad_ids_are_invalid():
    request, _ = build(*IF_ELSE)
    root = request.graphs[0]
    roots = [replace(root, order=(999,)), replace(root, order=(0,)), replace(root, children=(3,))]
    roots += [replace(root, start_label=-4), replace(root, end_goto=999), replace(root, order=root.order * 2)]
    bad = [replace(request, graphs=(graph, *request.graphs[1:])) for graph in roots]
    bad += [replace(request, calls=calls) for calls in ((), (LabelCall("GetLabelNum", 3),))]
    bad += [replace(request, module=module) for module in list(absurd_modules(request.module))[1:]]
    for case in bad:
        with pytest.raises(Invalid):
            IRREGULAR.validate(case)


def test_upstream_passes_what_is_required_and_fails_exactly_its_defects():
    assert hunt("fault/labels-upstream", "labels", examples=300).exit_code == 0
    report = hunt("fault/labels-upstream", "labels", examples=200, strict=True, shrinks=False)
    defects = {"labels.lists-stay", "labels.count-stays", "labels.count-ends-with-graph"}
    assert {one.failure.property for one in report.failures} == defects


def test_the_strategies_reach_every_shape():
    large, _ = GRAPHS.stretched("0", ASSIGN_LABELS.full_support, Stretch(LABELS, 300))
    regular = {name for case in (*cases(GRAPHS, GRAPHS.examples), large) for name in GRAPHS.features(case)}
    assert regular >= {"cycle", "shared-child", "shared-label", "jump-across-graphs", "several-roots", "many-labels"}
    assert {name for case in cases(IRREGULAR, 200) for name in IRREGULAR.features(case)} - regular == {
        *("second-run", "overlapping-roots", "labelled-set", "labelled-goto", "labelled-switch"),
        *("switch-without-targets", "end-goto-outside-order", "switch-as-end-goto"),
    }


@pytest.mark.parametrize(
    ("fault", "size"),
    [("marks-when-queued", 6), ("list-sorted", 4), ("counter-per-graph", 4), ("one-count-for-all-roots", 3)],
)
def test_shrinking_reaches_the_minimum_from_any_seed(fault, size):
    name = f"fault/labels-{fault}"
    property = variants("labels")[name].caught_by[0]
    for seed in range(3):
        report = hunt(name, property, until=[property], seed=seed, examples=60)
        assert min(one.failure.size for one in report.failures) == size


def test_upstream_with_its_own_orders_gets_no_false_alarm():
    class Port(UpstreamPass, OwnOrders):
        def resolve_switch(self, switch):
            with suppress(Refusal):  # OwnOrders refuses an empty list, which upstream leaves.
                super().resolve_switch(switch)

    for family in (GRAPHS, IRREGULAR):
        for request in cases(family, 150, support=Support()):
            assert set(broken(family, request, Port(request).run())) <= {
                *("labels.exact-numbering", "labels.orders-kept"),  # They need the feature given-orders.
                *("labels.lists-stay", "labels.count-stays"),  # They are strict.
            }
