"""How far the generated problems go, which limits they keep to, and how large ones shrink."""

from itertools import combinations
from random import Random

import pytest
from msgspec.structs import replace

from anfcheck.conformance.runner.trials.shrinker import shrink
from anfcheck.oracle.data import Error, Refusal
from anfcheck.oracle.somas import planner
from anfcheck.oracle.somas.model import Arena, Branch, Node, Overwrite, Problem, Span, Tensor, View
from anfcheck.properties.property import Violation
from anfcheck.properties.somas.layout import plans_what_fits
from anfcheck.properties.somas.overlap import no_live_overlap
from anfcheck.strategies.choices import SimplestChoices
from anfcheck.strategies.dimensions import Stretch
from anfcheck.strategies.operation import Support
from anfcheck.strategies.somas.families import ANCESTRIES, PROBLEMS, SHARING, SUMMARIES
from anfcheck.strategies.somas.operations import PLAN
from support import cases
from variants.variant import variants

FAMILIES = PROBLEMS, ANCESTRIES, SUMMARIES, SHARING


def stretched(family, dimension, seed, value=None):
    wanted = Stretch(dimension, value or dimension.reach + 2)
    return family.stretched(str(seed), family.operation.full_support, wanted)[0]


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.id)
def test_each_dimension_is_taken_past_its_reach_in_valid_problems(family):
    for dimension in family.dimensions:
        problems = [stretched(family, dimension, seed) for seed in range(3)]
        assert max(family.extent(problem)[dimension.name] for problem in problems) > dimension.reach, dimension.name
        for problem in (*problems, stretched(family, dimension, 0, min(dimension.most, 500))):
            family.validate(problem)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.id)
def test_the_simplest_problem_has_no_nodes(family):
    assert family.build(SimplestChoices(), family.operation.full_support) == Problem(())


@pytest.mark.parametrize("dimension", PLAN.dimensions, ids=lambda dimension: dimension.name)
def test_ordinary_problems_keep_to_a_limit_on_any_dimension(dimension):
    support = Support(tuple(PLAN.features), {dimension.limit: 1})
    for problem in cases(PROBLEMS, 40, seed=dimension.name, support=support):
        PROBLEMS.validate(problem)
        assert PROBLEMS.beyond(problem, support) == []


def test_all_features_meet_but_those_that_the_rules_keep_apart():
    met = {frozenset(pair) for problem in cases(PROBLEMS, 2200) for pair in combinations(PLAN.needs(problem), 2)}
    apart = {frozenset((one, other)) for one in ("streams", "groups") for other in ("holes", "branches", "loops")}
    apart |= {frozenset(("holes", other)) for other in ("branches", "loops")}
    assert set(map(frozenset, combinations(PLAN.features, 2))) - met == apart


def shrunk(fault, property, problems):
    """The first of the problems on which the fault fails, shrunk, and the number of requests that this took."""
    handler, calls = variants("somas")[f"fault/somas-{fault}"].handlers[PLAN] if isinstance(fault, str) else fault, []

    def fails(problem):
        if not PROBLEMS.valid(problem):
            return False
        calls.append(problem)
        try:
            reply = handler(problem)
        except Refusal as refusal:
            reply = Error(refusal.kind)
        return isinstance(property.judge(problem, [reply]), Violation)

    start = next(filter(fails, problems))
    calls.clear()
    return shrink(start, PROBLEMS.size, PROBLEMS.smaller, fails, 600).best, len(calls)


def test_a_stretched_problem_shrinks_to_its_threshold_by_halving():
    nodes = next(one for one in PLAN.dimensions if one.name == "nodes")
    problems = (stretched(PROBLEMS, nodes, seed) for seed in range(20))
    best, calls = shrunk("ancestor-set-is-one-word", no_live_overlap, problems)
    assert 65 < len(best.nodes) <= 67 and len(best.tensors) == 2 and calls < 450


@pytest.mark.parametrize("seed", range(3))
def test_a_placed_union_with_a_member_of_size_0_shrinks_to_size_4(seed):
    support = Support(("unions", "zero-sizes", "capacity", "streams", "lists", "lifelong"))
    best, _ = shrunk("unplanned-class-placed", plans_what_fits, cases(PROBLEMS, 800, seed, support))
    assert PROBLEMS.size(best)[0] == 4
    assert "its whole class is unplanned" in PROBLEMS.show(best)


def network(layers):
    """Each layer is a loop around a branch, with an in-place node, a slice and a tensor in a second arena."""
    random, tensors, overwrites, views, branches, loops = Random(0), [], [], [], [], []
    for layer in range(layers):
        node, id, size = 5 * layer, len(tensors), 64 * random.randint(2, 40)
        tensors += [Tensor(size, node, (node + 1,)), Tensor(size, node + 1, (node + 2, node + 3))]
        tensors += [Tensor(64, node + 2, (node + 4,)), Tensor(size, node + 3, (node + 4,))]
        tensors += [Tensor(size, node + 4, (node + 5,) * (layer + 1 < layers))]
        overwrites.append(Overwrite(id + 1, id))
        views.append(View(id + 2, id + 1, 64))
        branches.append(Branch((Span(node + 2, node + 2), Span(node + 3, node + 3))))
        loops.append(Span(node + 1, node + 4))
    more = {"overwrites": overwrites, "views": views, "branches": branches, "loops": loops}
    arenas = (Arena(tuple(range(3, len(tensors), 5))),)
    return Problem((Node(),) * 5 * layers, tuple(tensors), arenas=arenas, **{k: tuple(v) for k, v in more.items()})


def test_a_large_graph_with_every_feature_is_planned_checked_and_shrunk():
    problem = network(200)
    PROBLEMS.validate(problem)
    plan = planner.plan(problem)
    assert no_live_overlap.judge(problem, [plan]) is None

    def fails(subject):
        return PROBLEMS.valid(subject[0]) and isinstance(no_live_overlap.judge(*subject), Violation)

    wrong = replace(plan, offsets=(*plan.offsets[:504], plan.offsets[500], *plan.offsets[505:]))
    cut, _ = shrink(
        (problem, [wrong]), lambda it: PROBLEMS.size(it[0]), lambda it: PROBLEMS.smaller_recorded(*it), fails, 600
    ).best
    assert len(cut.tensors) == 2 and len(cut.nodes) <= 3
    best, calls = shrunk("loop-runs-once", no_live_overlap, [network(60)])
    assert PROBLEMS.size(best)[0] <= 5 and calls < 450
