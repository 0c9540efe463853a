"""The fast overlap check, against the plain all-pairs check and against z3."""

import subprocess
import sys
from itertools import combinations, pairwise
from random import Random

import pytest
from msgspec.structs import replace

from anfcheck.oracle.somas.aliases import arena_numbers, classes, guards, planned
from anfcheck.oracle.somas.blocks import blocks
from anfcheck.oracle.somas.model import Contiguous, Event, Hole, Node, Plan, Problem, Tensor
from anfcheck.oracle.somas.order import conflict
from anfcheck.properties.property import SKIP, Violation
from anfcheck.properties.somas.overlap import MOST_WITHOUT_SWEEP, no_live_overlap
from anfcheck.properties.somas.sweep import ancestry
from anfcheck.properties.somas.sweep.arrays import TensorColumns
from anfcheck.properties.somas.sweep.pieces import Classes, held_pieces
from anfcheck.properties.somas.sweep.search import find_overlap, successive_occupants
from anfcheck.strategies.somas.bounds import unbounded
from anfcheck.strategies.somas.families import PROBLEMS
from anfcheck.strategies.somas.holes import stretches
from anfcheck.strategies.somas.sharing import Sharing
from support import cases
from variants.placing import place


def all_pairs(problem, plan):
    """Every illegal pair, by the oracle's test of conflict."""
    leaders, sharing, (below, above) = classes(problem), Sharing(problem), guards(problem)
    lives, arenas = sharing.lives, arena_numbers(problem)
    ids = [id for id, needed in enumerate(planned(problem)) if needed]
    held = {id: stretches(problem, id, below[id], above[id]) for id in ids}
    return {
        (one, other)
        for one, other in combinations(ids, 2)
        if leaders[one] != leaders[other] and conflict(lives[one], lives[other]) and arenas[one] == arenas[other]
        if not ((one, other) in sharing.in_place and plan.offsets[one] == plan.offsets[other])
        for first, stop, low, high in held[one]
        for other_first, other_stop, other_low, other_high in held[other]
        if max(first, other_first) < min(stop, other_stop)
        or not (problem.tensors[one].holes or problem.tensors[other].holes)
        if plan.offsets[one] + low < plan.offsets[other] + other_high
        and plan.offsets[other] + other_low < plan.offsets[one] + high
    }


def moved(problem, plan, random):
    """One tensor, with or without its aliases, put on another, against it, or one byte into it."""
    ids = [id for id, offset in enumerate(plan.offsets) if offset is not None]
    if not ids:
        return plan
    one, other, leaders = random.choice(ids), random.choice(ids), classes(problem)
    size, other_size = problem.tensors[one].size, problem.tensors[other].size
    offset = plan.offsets[other] + random.choice([0, 0, other_size, other_size - 1, -size, 1 - size, other_size // 2])
    together = random.random() < 0.7
    chosen = [id == one or (together and leaders[id] == leaders[one]) for id in range(len(leaders))]
    return replace(plan, offsets=tuple(offset if move else old for move, old in zip(chosen, plan.offsets, strict=True)))


def plans(problems, moves):
    random = Random(0)
    for problem in problems:
        problem = unbounded(problem)
        plan = place(Sharing(problem), random.sample(blocks(problem), len(blocks(problem))))
        yield problem, plan
        for _ in range(moves):
            yield problem, moved(problem, plan, random)


def aliased_problem(random):
    """Larger than the strategies' problems, and rich in classes whose members differ in size and run in parallel."""
    count, streams = random.randint(10, 60), random.choice([1, 3, 6, 60])
    readers = [range(node + 1, min(node + 6, count)) for node in range(count)]
    tensors = tuple(
        Tensor(
            random.randint(1, 12),
            node,
            tuple(sorted(random.sample(later, min(len(later), random.randint(0, 3))))),
            random.choices(["none", "start", "end"], [40, 1, 1])[0],
        )
        for node, later in enumerate(readers)
    )
    unions = tuple((id, reader) for id in range(count) for reader in tensors[id].consumers if random.random() < 0.25)
    return Problem(tuple(Node(random.randrange(streams)) for _ in tensors), tensors, unions=unions)


def assert_agreement(examples):
    verdicts = []
    for problem, plan in examples:
        illegal, found = all_pairs(problem, plan), find_overlap(problem, plan)
        assert found in illegal if illegal else found is None, (problem, plan)
        verdicts.append(found is None)
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8


@pytest.fixture(params=["clocks", "bitsets", "narrow bitsets"])
def method(request, monkeypatch):
    monkeypatch.setattr(ancestry, "MOST_CLOCKS", 1000 if request.param == "clocks" else 0)
    if request.param == "narrow bitsets":
        monkeypatch.setattr(ancestry, "WIDEST_BITSET", 2)
    return request.param


def test_agrees_with_all_pairs_on_generated_problems(method):
    assert_agreement(plans(cases(PROBLEMS, 150, seed=len(method)), moves=3))


def test_agrees_with_all_pairs_on_tangled_classes(method):
    random = Random(method)
    assert_agreement(plans([aliased_problem(random) for _ in range(30)], moves=3))


def test_agrees_with_z3():
    verdicts = set()
    for problem, plan in plans(cases(PROBLEMS, 150, seed=1), moves=2):
        assert max(len(problem.nodes), len(problem.tensors)) <= MOST_WITHOUT_SWEEP, (
            "so z3 judges the whole plan, without the sweep"
        )
        found, judgement = find_overlap(problem, plan), no_live_overlap.judge(problem, [plan])
        assert isinstance(judgement, Violation) if found else judgement in (None, SKIP), (problem, plan)
        verdicts.add(found is None)
    assert verdicts == {True, False}


def test_the_sweep_finds_the_neighbours_at_each_lowest_byte_through_many_levels():
    random = Random(0)
    problem = Problem(chain(600), tuple(Tensor(round(2 ** random.uniform(0, 12)), node) for node in range(600)))
    plan, tensors = Plan(tuple(random.randrange(5000) for _ in range(600)), 0), TensorColumns.of(problem)
    wanted = set()
    for id, byte in enumerate(plan.offsets):
        holders = [other for other, low in enumerate(plan.offsets) if 0 <= byte - low < problem.tensors[other].size]
        wanted |= {pair for pair in pairwise(holders) if id in pair}
    earlier, later = successive_occupants(held_pieces(problem, plan, tensors, Classes.of(problem, tensors)))
    assert sorted(zip(earlier.tolist(), later.tolist(), strict=True)) == sorted(wanted)


def chain(count):
    return (Node(),) * count


def test_a_tensor_may_borrow_the_bytes_that_a_smaller_alias_leaves_free():
    tensors = Tensor(8, 0, (1,)), Tensor(4, 1, (3,)), Tensor(4, 2), Tensor(8, 3)
    problem = Problem(chain(4), tensors, unions=((0, 1), (1, 3)))
    assert find_overlap(problem, Plan((0, 0, 4, 0), 8)) is None
    assert find_overlap(problem, Plan((0, 0, 3, 0), 8)) == (1, 2)


def test_a_class_with_two_roots_is_born_with_either():
    nodes = Node(0), Node(0), Node(1), Node(0)
    tensors = Tensor(4, 0), Tensor(4, 1, (3,)), Tensor(4, 2, (3,)), Tensor(4, 3)
    problem = Problem(nodes, tensors, unions=((1, 3), (2, 3)))
    assert find_overlap(problem, Plan((0, 0, 0, 0), 4)) == (0, 2)
    assert find_overlap(replace(problem, events=(Event(0, 2),)), Plan((0, 0, 0, 0), 4)) is None


@pytest.mark.parametrize(("offset", "found"), [(0, None), (1, (0, 2)), (13, (1, 2)), (14, None)])
def test_guard_gaps_are_held(offset, found):
    problem = Problem(chain(1), (Tensor(4, 0), Tensor(4, 0), Tensor(2, 0)), lists=(Contiguous((0, 1), gap=2),))
    assert find_overlap(problem, Plan((4, 8, offset), 16)) == found


@pytest.mark.parametrize(
    ("guest", "offset", "found"),
    [(Tensor(4, 1, (2,)), 4, None), (Tensor(4, 1, (2,)), 3, (0, 1)), (Tensor(4, 1, (3,)), 4, (0, 1))],
)
def test_a_hole_frees_its_bytes_for_its_stretch_only(guest, offset, found):
    problem = Problem(chain(4), (Tensor(8, 0, (3,), holes=(Hole(1, 2, 0, 4),)), guest))
    assert find_overlap(problem, Plan((0, offset), 8)) == found


@pytest.mark.parametrize("base", [-5, 2**63 - 6, -(2**63), 10**30])
def test_offsets_of_any_size_are_exact(base):
    problem = Problem(chain(2), (Tensor(4, 0, (1,)), Tensor(4, 0), Tensor(4, 1)), unions=((0, 2),))
    assert find_overlap(problem, Plan((base, base + 4, base), 0)) is None
    assert find_overlap(problem, Plan((base, base + 3, base), 0)) == (0, 1)


def test_a_problem_with_nothing_to_place_is_legal():
    assert find_overlap(Problem(()), Plan((), 0)) is None
    assert find_overlap(Problem(chain(1), (Tensor(0, 0), Tensor(0, 0))), Plan((None, 7), 0)) is None


def test_numpy_is_not_loaded_until_it_is_needed():
    code = "import sys, anfcheck.properties.somas.reads; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
