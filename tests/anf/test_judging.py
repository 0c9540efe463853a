"""What the generated cases reach, how they are judged, and graphs of unusual size."""

from collections import Counter

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.oracle.anf.calls import Answer, Answers, Call, Script
from anfcheck.oracle.anf.model import Attr, TensorType, TupleType
from anfcheck.oracle.data import Invalid
from anfcheck.properties.property import Undecided, Violation
from anfcheck.strategies.anf.families import CALLS
from anfcheck.strategies.anf.features import MODEL_FEATURES
from anfcheck.strategies.anf.generate.graphs import Graphs
from anfcheck.strategies.anf.operations import ANF
from anfcheck.strategies.anf.quick import QuickAlgo
from anfcheck.strategies.anf.signatures import SIGNATURES
from anfcheck.strategies.choices import SimplestChoices
from anfcheck.strategies.operation import Support
from support import cases, default_cases, hunt
from variants.variant import variants

PROPERTIES = [one for one in catalog.properties() if one.id.startswith("anf.") and one.id != "anf.answers"]
TENSOR = TensorType("float32", (2,))


def failing(script, answers):
    outcome = [answers]
    return {one.id for one in PROPERTIES if isinstance(one.judge(script, outcome), Violation | Undecided)}


@pytest.fixture(scope="module")
def scripts():
    return list(cases(CALLS, 1200))


def test_the_default_run_reaches_every_function_and_both_answers_of_every_predicate():
    predicates = [name for name, signature in SIGNATURES.items() if signature.result == "bool"]
    missing = {*SIGNATURES, *(f"{name}: {answer}" for name in predicates for answer in ("true", "false"))}
    assert len(SIGNATURES) == 86
    for script in default_cases(CALLS):
        missing.difference_update(CALLS.counts(script, [ANF.reference(script)]))
        if not missing:
            break
    assert not missing


def test_the_strategy_reaches_every_part_of_the_model_and_calls_that_must_fail(scripts):
    assert set(MODEL_FEATURES) <= {feature for script in scripts for feature in CALLS.features(script)}
    failed = [answer.failed for script in scripts for answer in AnfAlgo.play(script).answers]
    assert 0.02 < sum(failed) / len(failed) < 0.5


def test_upstream_fails_exactly_the_strict_properties(scripts):
    upstream = variants("anf")["fault/anf-upstream"]
    failed = set().union(*(failing(script, upstream.handlers[ANF](script)) for script in scripts))
    assert failed == set(upstream.caught_by) == {one.id for one in PROPERTIES if one.level == "strict"}


@pytest.mark.parametrize("name", ["legal/anf-careful", "legal/anf-lenient"])
def test_legal_implementations_differ_often_and_pass_strictly(name, scripts):
    replies = [(script, variants("anf")[name].handlers[ANF](script)) for script in scripts[:300]]
    assert sum(reply != AnfAlgo.play(script) for script, reply in replies) > 30
    assert set().union(*(failing(script, reply) for script, reply in replies)) == set()


def test_an_adapter_with_one_function_gets_only_calls_of_it():
    for name in SIGNATURES:
        support = Support((name,))
        for script in cases(CALLS, 5, support=support):
            CALLS.validate(script)
            assert Counter(call.function for call in script.calls).keys() == {name}
            assert CALLS.beyond(script, support) == []


@pytest.mark.parametrize("value", [None, True, -1, 10**6, "x", (), (-5, -5), ((1,), (2, (3,))), (0, (None,)), TENSOR])
def test_absurd_answers_are_violations(value, scripts):
    verdicts = [failing(script, Answers((Answer(value),) * len(script.calls))) for script in scripts[:40]]
    assert sum(map(bool, verdicts)) > 30


def test_later_answers_must_fit_one_outcome_of_a_mutation():
    graphs = Graphs(SimplestChoices(), ())
    source, target = graphs.op("Add", (), TENSOR), graphs.op("Add", (), TENSOR, {"a": Attr("int64", 1)})
    calls = (Call("CopyNodeAttr", ("a", None, source, target)), *[Call("GetNodeAttr", (target, "a", "int64"))] * 2)
    script, error = Script(graphs.module(), calls=calls), Answer(failed=True)
    for legal in ((error, Answer(1), Answer(1)), (Answer(), Answer(1), Answer(1)), (Answer(), error, error)):
        assert failing(script, Answers(legal)) == set()
    assert "anf.agrees-get-node-attr" in failing(script, Answers((Answer(), error, Answer(1))))
    assert "anf.agrees-get-node-attr" in failing(script, Answers((error, error, error)))


def traversals(graphs, node):
    user = graphs.op("Op", (node,), TENSOR)
    calls = {"VisitKernel": (node, 0), "VisitKernelWithReturnType": (node, 0, False, ("MakeTuple",))}
    calls |= {"GetAllOutput": (node, ()), "GetAllOutputWithIndex": (node,), "GetRealInputs": (user,)}
    calls |= {"GetTupleIndexes": (node, ()), "GetAllFatherRealNode": (node, ()), "GetAllVisitedCNode": (user, ())}
    return Script(graphs.module(), calls=tuple(Call(*call) for call in calls.items()))


def test_a_graph_ten_thousand_deep_with_every_level_shared():
    graphs = Graphs(SimplestChoices(), ())
    node = leaf = graphs.parameter(TENSOR)
    for _ in range(3334):
        node = graphs.item(graphs.tuple_of([graphs.depend(node, node), node]), 0, TENSOR)
    script = traversals(graphs, node)
    CALLS.validate(script)
    reply = AnfAlgo.play(script)
    port = (leaf, 0)
    assert [answer.value for answer in reply.answers[:6]] == [port, port, (leaf,), (port,), (port,), (leaf, ())]
    assert reply.answers[6].value[0] == (leaf,)
    assert failing(script, reply) == set()


def doubled(graphs, node, times):
    for _ in range(times):
        node = graphs.op("MakeTuple", (node, node), None)
    return traversals(graphs, node)


def test_sharing_costs_nothing_where_the_result_is_empty():
    graphs = Graphs(SimplestChoices(), ())
    script = doubled(graphs, graphs.op("MakeTuple", (), TupleType(())), 10_000)
    reply = QuickAlgo.play(script)
    assert [answer.value for answer in reply.answers[2:5]] == [(), (), ()]
    assert failing(script, reply) == set()


def test_the_quick_oracle_answers_as_the_plain_one(scripts):
    graphs = Graphs(SimplestChoices(), ())
    empty = graphs.tuple_of([])
    shared = [doubled(graphs, node, 6) for node in (empty, graphs.tuple_of([empty, graphs.parameter(TENSOR), empty]))]
    for script in (*scripts, *shared):
        assert QuickAlgo.play(script) == AnfAlgo.play(script)


def test_an_exponential_result_is_refused():
    graphs = Graphs(SimplestChoices(), ())
    with pytest.raises(Invalid, match="too long"):
        CALLS.validate(doubled(graphs, graphs.parameter(TENSOR), 60))


@pytest.mark.parametrize(
    "call", [Call("Nope"), Call("VisitKernel", (0,)), Call("VisitKernel", (9, 0)), Call("GetInputNum", (0,))]
)
def test_a_bad_call_is_refused_by_its_position(call):
    with pytest.raises(Invalid, match="call 0"):
        CALLS.validate(Script(ANF.example.module, calls=(call,)))


@pytest.mark.parametrize(
    ("fault", "smallest"),
    [("prev-output-forgets-index", 3), ("call-index-not-flattened", 3), ("delay-passes-a-write", 5)],
)
def test_repros_are_the_smallest_known(fault, smallest):
    variant = variants("anf")[f"fault/anf-{fault}"]
    report = hunt(variant.name, variant.caught_by[0], until=variant.caught_by[:1], strict=True, shrink_for=600)
    assert min(one.failure.size for one in report.failures) == smallest


def test_a_failure_names_the_function():
    script = Script(ANF.example.module, calls=(Call("IsCallNode", (0,)), Call("IsTupleOutput", (0,))))
    outcome = [Answers((Answer(False), Answer(True)))]
    found = {one.id: verdict for one in PROPERTIES if isinstance(verdict := one.judge(script, outcome), Violation)}
    assert "anf.agrees-is-tuple-output" in found
    assert all("IsTupleOutput" in one.required + one.seen for one in found.values())
