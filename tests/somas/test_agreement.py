"""Parts that reach one answer by different ways, held against each other on generated problems."""

import random
from itertools import combinations, product

import pytest
from msgspec.structs import replace

from anfcheck.conformance.formats.reading import read
from anfcheck.conformance.runner.trials.shrinker import shrink
from anfcheck.oracle.data import Refusal
from anfcheck.oracle.somas import order, planner
from anfcheck.oracle.somas.aliases import classes, guards, planned
from anfcheck.oracle.somas.model import MayShare, Node, Plan, Problem, Tensor
from anfcheck.properties.property import Measured, Violation
from anfcheck.properties.somas import layout, overlap, reads
from anfcheck.properties.somas.definitions import has_rivals
from anfcheck.properties.somas.optimum import footprint_over_optimum, optimum
from anfcheck.properties.somas.overlap import judge_whole, may_share_is_safe, no_live_overlap
from anfcheck.strategies.operation import Support
from anfcheck.strategies.somas import bounds
from anfcheck.strategies.somas.bounds import lower_bound
from anfcheck.strategies.somas.families import PROBLEMS, SHARING, SMALL_PROBLEMS
from anfcheck.strategies.somas.operations import PLAN
from support import cases
from variants.supports import PLAIN_PROBLEMS

LAWS = (
    layout.complete,
    layout.in_bounds,
    layout.aliases_coincide,
    layout.lists_contiguous,
    layout.aligned,
    layout.views_in_place,
    reads.reads_follow_writes,
    layout.pins_kept,
    no_live_overlap,
)


def legal(problem, plan):
    return not any(isinstance(law.judge(problem, [plan]), Violation) for law in LAWS)


def unbounded(family, count, support=None):
    return [bounds.unbounded(problem) for problem in cases(family, count, support=support)]


def test_the_oracles_test_for_conflict_is_the_definition_that_z3_is_given():
    for problem in cases(SHARING, 25):
        sharing = order.may_share(problem).pairs
        for pair in combinations([id for id, tensor in enumerate(problem.tensors) if tensor.size][:7], 2):
            assert (may_share_is_safe.judge(problem, [MayShare((pair,))]) is None) == (pair in sharing)


def test_a_large_plan_gets_the_verdict_that_z3_alone_would_give(monkeypatch):
    monkeypatch.setattr(overlap, "MOST_WITHOUT_SWEEP", 0)
    chance, verdicts = random.Random(0), []
    for problem in unbounded(PROBLEMS, 150) + unbounded(PROBLEMS, 80, Support(("holes",))):
        offsets = list(planner.plan(problem).offsets)
        placed = [id for id, offset in enumerate(offsets) if offset is not None]
        if has_rivals(problem):
            offsets[chance.choice(placed)] = offsets[chance.choice(placed)]
            plan = Plan(tuple(offsets), 0, (0,) * len(problem.arenas))
            verdicts.append(type(judge_whole(problem, plan)))
            assert type(no_live_overlap.judge(problem, [plan])) is verdicts[-1]
    assert min(verdicts.count(Violation), verdicts.count(type(None))) > 40


def test_reads_and_sharing_get_the_verdicts_that_z3_alone_would_give(monkeypatch):
    chance, questions = random.Random(0), []
    for problem in cases(PROBLEMS, 60, support=Support(("streams", "groups", "events"))):
        problem = replace(problem, explicit_waits=True)
        events = tuple(event for event in planner.waits(problem) if chance.random() < 0.75)
        questions.append((reads.reads_follow_writes, problem, [Plan((), 0, events=events)]))
    for problem in cases(SHARING, 60):
        pairs = list(combinations(range(len(problem.tensors)), 2))
        claimed = (*order.may_share(problem).pairs, *chance.sample(pairs, min(len(pairs), chance.randrange(2))))
        questions.append((may_share_is_safe, problem, [MayShare(claimed)]))
    alone = [type(law.judge(*case)) for law, *case in questions]
    monkeypatch.setattr(overlap, "MOST_WITHOUT_SWEEP", 0)
    assert [type(law.judge(*case)) for law, *case in questions] == alone
    assert min(half.count(kind) for half in (alone[:60], alone[60:]) for kind in (Violation, type(None))) >= 5


def test_the_optimum_is_legal_and_lies_between_the_bound_and_the_oracle():
    improved = 0
    for problem in unbounded(SMALL_PROBLEMS, 120):
        best, greedy = optimum(problem), planner.plan(problem)
        assert legal(problem, best)
        assert lower_bound(problem) <= sum(best.heights) <= sum(greedy.heights)
        improved += best.footprint < greedy.footprint
    assert improved >= 5


def test_no_plan_beats_the_optimum():
    tiny = Support(tuple(PLAN.features), {"max_tensors": 3, "max_size": 3, "max_alignment": 3, "max_arenas": 1})
    tried = 0
    for problem in unbounded(SMALL_PROBLEMS, 300, tiny):
        least = optimum(problem).footprint
        if lower_bound(problem) < least <= 7:
            tried += 1
            smaller = product(range(least - 1), repeat=len(problem.tensors))
            assert not any(
                legal(problem, Plan(offsets, least - 1, events=planner.waits(problem))) for offsets in smaller
            )
    assert tried >= 10


# Largest first puts t0 and t3 both at 0, which pushes t1 and t2 above them.
AWKWARD = Problem((Node(),) * 4, (Tensor(3, 0), Tensor(2, 0, (1,)), Tensor(2, 1, (2,)), Tensor(3, 2)))


def test_the_optimum_says_when_it_has_no_proof_and_when_nothing_fits():
    assert (planner.plan(AWKWARD).footprint, optimum(AWKWARD).footprint) == (7, 5)
    assert optimum(AWKWARD, rlimit=1) is None
    assert optimum(replace(AWKWARD, capacity=5)).footprint == 5
    with pytest.raises(Refusal):
        optimum(replace(AWKWARD, capacity=4))
    assert footprint_over_optimum.judge(AWKWARD, [Plan((0, 3, 5, 7), 10)]) == Measured(2, "footprint 10, optimum 5")


def test_cutting_a_recorded_plan_never_makes_up_a_fault():
    for problem in unbounded(PROBLEMS, 30):
        for cut, (plan,) in list(PROBLEMS.smaller_recorded(problem, [planner.plan(problem)]))[::4]:
            assert not PROBLEMS.valid(cut) or legal(cut, plan)


def plain_lower_bound(problem):
    """SOM-22, word for word."""
    leaders, needed, (below, above) = classes(problem), planned(problem), guards(problem)

    def held(id, node):
        tensor = problem.tensors[id]
        born, dead = tensor.from_start or tensor.producer <= node, not tensor.to_end and tensor.users[-1] < node
        if not needed[id] or not born or dead:
            return 0
        kept = (hole.high - hole.low for hole in tensor.holes if hole.first <= node <= hole.last)
        return next(kept, below[id] + tensor.size + above[id])

    members = [[id for id, each in enumerate(leaders) if each == leader] for leader in set(leaders)]
    return max(
        (sum(max(held(id, node) for id in ids) for ids in members) for node in range(len(problem.nodes))), default=0
    )


def test_the_lower_bound_is_the_plain_sum_at_the_fullest_node():
    for problem in cases(PROBLEMS, 200, support=PLAIN_PROBLEMS) + cases(PROBLEMS, 80, support=Support(("holes",))):
        assert lower_bound(problem) == plain_lower_bound(problem)


def test_the_lower_bound_of_a_real_dump(shared_data):
    assert lower_bound(read(shared_data / "somas-dumps/transformer_train.ir").case) == 19_271_168


def test_a_real_dump_with_one_offset_moved_is_cut_to_the_nodes_that_show_it(shared_data):
    dump = read(shared_data / "somas-dumps/transformer_train.ir")
    problem, (plan,) = dump.case, dump.outcome
    offsets = list(plan.offsets)
    offsets[2002] = offsets[2001]

    def still_fails(subject):
        return PROBLEMS.valid(subject[0]) and isinstance(no_live_overlap.judge(*subject), Violation)

    start = problem, [replace(plan, offsets=tuple(offsets))]
    shrunk = shrink(start, lambda it: PROBLEMS.size(it[0]), lambda it: PROBLEMS.smaller_recorded(*it), still_fails, 600)
    cut, _ = shrunk.best
    assert len(cut.tensors) == 2 and len(cut.nodes) <= 3
    ids = {tensor.name: id for id, tensor in enumerate(problem.tensors)}
    one, other = (ids[tensor.name] for tensor in cut.tensors)
    lives, leaders = order.lifetimes(problem), classes(problem)
    assert 2002 in (one, other) and leaders[one] != leaders[other] and order.conflict(lives[one], lives[other])
