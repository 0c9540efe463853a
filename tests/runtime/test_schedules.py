"""Policies, recorded schedules, and exhaustive exploration."""

import itertools
from random import Random

import pytest
from msgspec.structs import replace
from programs.samples import sample

from anfcheck.conformance.runner.trials.shrinker import shrink
from anfcheck.oracle.data import Refusal
from anfcheck.oracle.programs.interpreter import interpret
from anfcheck.oracle.runtime.linker import Network, Segment
from anfcheck.oracle.runtime.model import RunRequest
from anfcheck.oracle.runtime.run import Execution, following, run_program
from anfcheck.strategies.programs.parser import parse
from anfcheck.strategies.runtime.families import SCHEDULES
from anfcheck.strategies.runtime.generate import pct, record, skewed
from exploration import Ending, explore

RACE = parse("""
    w = 1
    def f(n): return load(w)
    def main(n):
        g = partial(f, n)
        assign(w, n)
        return g()
    main(5)
""")


class NoBarrier(Network):
    def end_segment(self, segment, tail, takes_id):
        super().end_segment(Segment(segment.head, segment.ports), tail, takes_id)


def clean(program):
    answer = interpret(program)
    return Ending(answer.values, answer.weights)


@pytest.mark.parametrize("policy", [skewed, lambda random: pct(random, 3, 100)], ids=["skewed", "pct"])
def test_a_recorded_schedule_replays_the_policy(policy):
    request = RunRequest(sample("fibonacci", 3), delivery="pairwise", trace=True)
    direct = Execution(Network(request.program, "pairwise")).steps(request, policy(Random(1)))
    assert run_program(replace(request, schedule=record(request, policy(Random(1))))) == direct != run_program(request)


@pytest.mark.parametrize("policy", [skewed, lambda random: pct(random, 2, 20)], ids=["skewed", "pct"])
def test_each_policy_finds_both_sides_of_a_race(policy):
    results = {
        Execution(NoBarrier(RACE)).steps(RunRequest(RACE), policy(Random(seed))).steps[0].values for seed in range(30)
    }
    assert results == {(1,), (5,)}


def test_pct_keeps_to_one_move_until_a_change_point():
    choose = pct(Random(0), 2, 10)
    choices = [choose(["a", "b", "c"]) for _ in range(30)]
    assert sum(before != after for before, after in itertools.pairwise(choices)) == 1


@pytest.mark.parametrize(
    ("name", "inputs", "delivery"),
    [
        ("nested", (2, 5), "mailbox"),
        ("layers", (3,), "mailbox"),
        ("tuples", (2,), "mailbox"),
        ("closures", (2, 11), "mailbox"),
        ("weights", (2,), "mailbox"),
        ("weights", (2,), "pairwise"),
        ("factorial", (2,), "pairwise"),
    ],
)
def test_every_schedule_gives_the_interpreters_answer(name, inputs, delivery):
    program = sample(name, *inputs)
    assert explore(Network(program, delivery)).proves(clean(program))


def test_an_unfinished_exploration_proves_nothing():
    program = sample("factorial", 2)
    states = explore(Network(program)).states
    exploration = explore(Network(program), states - 1)
    assert list(exploration.endings) == [clean(program)]
    assert not exploration.finished and not exploration.proves(clean(program))


def test_exploration_finds_a_race_and_its_schedules_replay():
    exploration = explore(NoBarrier(RACE))
    assert exploration.finished and {ending.values for ending in exploration.endings} == {(1,), (5,)}
    for ending, schedule in exploration.endings.items():
        assert Execution(NoBarrier(RACE)).steps(RunRequest(RACE), following(schedule)).steps[0].values == ending.values


@pytest.mark.parametrize("network", [Network(sample("weights", 1)), NoBarrier(RACE)], ids=["right", "racy"])
def test_the_reduction_loses_no_ending(network):
    reduced, full = explore(network), explore(network, reduce=False)
    assert full.finished and reduced.endings.keys() == full.endings.keys()
    assert reduced.states < full.states


def test_pairwise_delivery_needs_the_frame():
    program = sample("factorial", 2)
    network = Network(program, "mailbox")
    network.delivery = "pairwise"
    wrong = {
        ending: schedule for ending, schedule in explore(network, 3000).endings.items() if ending != clean(program)
    }
    assert wrong
    for ending, schedule in wrong.items():
        try:
            assert Execution(network).steps(RunRequest(program), following(schedule)).steps[0].values == (
                ending.values or ()
            )
        except Refusal as refusal:
            assert refusal.message == ending.failure


def test_a_schedule_shrinks_with_its_program():
    def fails(request):
        if not SCHEDULES.valid(request):
            return False
        (step,) = Execution(NoBarrier(request.program)).steps(request, following(request.schedule)).steps
        return step.values != interpret(request.program).values

    assert not fails(RunRequest(RACE))
    starts = (RunRequest(RACE, schedule=tuple(Random(seed).choices(range(12), k=60))) for seed in range(1000))
    start = next(filter(fails, starts))
    best = shrink(start, SCHEDULES.size, SCHEDULES.smaller, fails, 600).best
    assert 0 < len(best.schedule) <= 4
    assert SCHEDULES.size(RunRequest(best.program)) < SCHEDULES.size(RunRequest(RACE))
