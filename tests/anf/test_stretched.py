"""Large scripts: what they reach, that they raise no false alarm, and how they shrink."""

import random

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.runner.trials.shrinker import shrink
from anfcheck.oracle.anf.algo import AnfAlgo
from anfcheck.oracle.anf.calls import Call, Script
from anfcheck.oracle.anf.model import TensorType, TupleType
from anfcheck.properties.property import SKIP, Undecided, Violation
from anfcheck.strategies.anf import dimensions
from anfcheck.strategies.anf.families import CALLS, PROGRAMS
from anfcheck.strategies.anf.generate.graphs import Graphs
from anfcheck.strategies.anf.operations import ANF
from anfcheck.strategies.anf.quick import QuickAlgo
from anfcheck.strategies.choices import RandomChoices, SimplestChoices
from anfcheck.strategies.dimensions import Stretch
from anfcheck.strategies.operation import Support
from support import cases
from variants.supports import without
from variants.variant import variants

PROPERTIES = {one.id: one for one in catalog.properties("anf") if one.id != "anf.answers"}
TENSOR = TensorType("float32", (2,))
each_dimension = pytest.mark.parametrize("dimension", dimensions.DIMENSIONS, ids=lambda one: one.name)


def stretched(dimension, value, seed=0, support=ANF.full_support):
    return CALLS.build(RandomChoices(seed, Stretch(dimension, value)), support)


@each_dimension
def test_it_is_reached_and_legal_implementations_pass(dimension):
    for seed, name in enumerate(("legal/anf-careful", "legal/anf-lenient")):
        script = stretched(dimension, dimension.reach + 2, seed)
        CALLS.validate(script)
        assert CALLS.extent(script)[dimension.name] > dimension.reach
        outcome = [variants("anf")[name].handlers[ANF](script)]
        verdicts = [one.judge(script, outcome) for one in PROPERTIES.values()]
        assert [one for one in verdicts if isinstance(one, Violation | Undecided)] == []


@each_dimension
def test_it_stays_within_the_declared_features(dimension):
    for seed, value in enumerate((1, 2, 3, 9, 17, 40)):
        rng = random.Random(seed)
        support = Support(tuple(name for name in ANF.features if rng.random() < 0.5 or name in dimension.needs))
        script = stretched(dimension, value, seed, support)
        CALLS.validate(script)
        assert CALLS.beyond(script, support) == []


@pytest.mark.parametrize(("dimension", "most"), [(dimensions.TUPLE_DEPTH, 32), (dimensions.INDEX, 2**31 - 1)])
def test_deep_tuples_and_wide_indexes_go_only_to_an_adapter_that_declares_them(dimension, most):
    narrow = without(ANF, "deep_tuples", "wide_indexes")
    script = stretched(dimension, dimension.reach + 2, support=narrow)
    assert CALLS.extent(script)[dimension.name] == most
    assert CALLS.beyond(script, narrow) == []
    assert CALLS.beyond(stretched(dimension, most + 1), narrow) != []


@pytest.mark.parametrize("family", [CALLS, PROGRAMS], ids=lambda family: family.id)
def test_ordinary_scripts_keep_within_narrow_limits(family):
    support = Support(tuple(ANF.features), {"max_nodes": 60, "max_rank": 2, "max_calls": 6, "max_integer": 100})
    scripts = cases(family, 40, support=support)
    for script in scripts:
        family.validate(script)
        assert family.beyond(script, support) == []
    assert sum(bool(script.calls) for script in scripts) > 20


def test_the_quick_oracle_reorders_as_the_plain_one():
    for seed in range(8):
        script = stretched(dimensions.ORDER, 40, seed)
        assert QuickAlgo.play(script) == AnfAlgo.play(script)


@pytest.mark.parametrize(
    ("fault", "dimension", "threshold"),
    [
        ("arg-count-in-a-byte", dimensions.ARGS, 256),
        ("sixteen-trailing-monads", dimensions.MONADS, 17),
        ("resolve-gives-up-after-64-depends", dimensions.DEPTH, 65),
        ("leaves-counted-to-64-levels", dimensions.TUPLE_DEPTH, 65),
        ("broadcast-compares-32-dims", dimensions.RANK, 33),
        ("arg-index-in-32-bits", dimensions.INDEX, 2**32),
        ("sixty-four-attributes-copied", dimensions.ATTRIBUTES, 65),
        ("list-attribute-of-255", dimensions.LIST_LENGTH, 256),
        ("names-compared-to-64-characters", dimensions.NAME_LENGTH, 65),
        ("first-user-within-32-entries", dimensions.ORDER, 34),
    ],
)
def test_a_fault_that_needs_size_shrinks_to_its_threshold(fault, dimension, threshold):
    variant = variants("anf")[f"fault/anf-{fault}"]
    judge, tries = PROPERTIES[variant.caught_by[0]].judge, []

    def fails(script):
        if not CALLS.valid(script):
            return False
        tries.append(script)
        return isinstance(judge(script, [variant.handlers[ANF](script)]), Violation)

    start = next(filter(fails, (stretched(dimension, threshold * 5 // 4 + 3, seed) for seed in range(30))))
    best = shrink(start, CALLS.size, CALLS.smaller, fails, seconds=600).best
    assert threshold <= CALLS.extent(best)[dimension.name] <= threshold + 1, CALLS.show(best)
    assert len(tries) < 400


def test_a_long_run_of_equal_args_is_written_once():
    graphs = Graphs(SimplestChoices(), ())
    first, last = graphs.parameter(TENSOR), graphs.parameter(TENSOR)
    graphs.op("Add", [first] * 256 + [last], TENSOR)
    assert "Add(n0 (256 times), n1)" in CALLS.show(Script(graphs.module()))


def verdict(property, graphs, call):
    script = Script(graphs.module(), calls=(call,))
    return PROPERTIES[property].judge(script, [AnfAlgo.play(script)])


def test_a_defect_is_judged_only_where_it_would_show():
    graphs = Graphs(SimplestChoices(), ())
    for abstract, expected in ((TENSOR, SKIP), (TupleType((TENSOR, TENSOR)), None)):
        call = Call("GetAllOutputWithIndex", (graphs.parameter(abstract),))
        assert verdict("anf.tuple-parameter-lists-every-leaf", graphs, call) is expected


def test_a_law_of_order_is_judged_only_where_one_entry_must_follow_another():
    graphs = Graphs(SimplestChoices(), ())
    weight = graphs.parameter(TENSOR)
    read, idle = graphs.op("Cast", (weight,), TENSOR), graphs.op("Add", (), TENSOR)
    write = graphs.op("Assign", (weight, read), TENSOR)
    for law in ("stops-at-direct-users", "stops-at-every-user", "keeps-reads-before-writes"):
        assert verdict(f"anf.delay-{law}", graphs, Call("ReorderExecList", ((read, idle),))) is SKIP
        assert verdict(f"anf.delay-{law}", graphs, Call("ReorderExecList", ((read, write),))) is None
