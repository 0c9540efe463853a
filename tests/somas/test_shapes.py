"""Five shapes on which real planners have failed. Each is illegal, is reached by the strategy, and has its fault."""

import pytest

from anfcheck.oracle.data import Error, Refusal
from anfcheck.oracle.somas.model import DOES_NOT_FIT, Node, Plan, Problem, Tensor
from anfcheck.properties.property import Violation
from anfcheck.properties.somas.layout import aliases_coincide, pins_kept, plans_what_fits
from anfcheck.properties.somas.overlap import no_live_overlap
from anfcheck.strategies.operation import Support
from anfcheck.strategies.somas.families import PROBLEMS
from anfcheck.strategies.somas.operations import PLAN
from support import cases, hunt
from variants.legal.somas import ARENA, MICROCONTROLLER
from variants.variant import variants

GENERATED = cases(PROBLEMS, 800)


def on(*streams):
    return tuple(map(Node, streams))


def read_on_two_streams(problem):
    stream = [node.stream for node in problem.nodes]
    return any(
        stream[later.producer] == stream[first.producer] == stream[own] != stream[other] and own < later.producer
        for first in problem.tensors
        for own in first.consumers
        for other in first.consumers
        for later in problem.tensors
    )


def alias_read_later(problem):
    tensors = problem.tensors
    return any(
        tensors[union[0]].users[-1] < other.producer and set(other.consumers) & set(tensors[union[1]].consumers)
        for union in problem.unions
        for other in tensors
    )


def unread_output(problem):
    readers = {node for tensor in problem.tensors for node in tensor.consumers}
    return any(each.producer in readers and not each.consumers and not each.workspace for each in problem.tensors)


def in_place_pair(problem):
    return any(
        len({problem.tensors[id].size for id in union}) == 1 and problem.tensors[union[0]].size >= 4096
        for union in problem.unions
    )


def pinned(problem):
    return any(tensor.pin for tensor in problem.tensors)


SHAPES = {
    "frees-after-own-stream": (
        Problem(on(0, 0, 1, 0), (Tensor(64, 0, (1, 2)), Tensor(64, 3))),
        Plan((0, 0), 64),
        no_live_overlap,
        read_on_two_streams,
    ),
    "alias-does-not-extend-life": (
        Problem(on(0, 0, 0, 0), (Tensor(64, 0, (1,)), Tensor(64, 1, (3,)), Tensor(64, 2, (3,))), unions=((0, 1),)),
        Plan((0, 0, 0), 64),
        no_live_overlap,
        alias_read_later,
    ),
    "unread-output-on-input": (
        Problem(on(0, 0), (Tensor(64, 0, (1,)), Tensor(64, 1))),
        Plan((0, 0), 64),
        no_live_overlap,
        unread_output,
    ),
    "in-place-output-shifted": (
        Problem(on(0, 0), (Tensor(4096, 0, (1,)), Tensor(4096, 1)), unions=((0, 1),)),
        Plan((0, 1024), 5120),
        aliases_coincide,
        in_place_pair,
    ),
    "pin-moved": (Problem(on(0), (Tensor(64, 0, pin=128),)), Plan((0,), 64), pins_kept, pinned),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_shape_is_illegal_and_is_what_its_fault_does(name):
    problem, wrong, property, _ = SHAPES[name]
    PROBLEMS.validate(problem)
    assert variants("somas")[f"fault/somas-{name}"].handlers[PLAN](problem) == wrong
    assert isinstance(property.judge(problem, [wrong]), Violation)
    assert property.judge(problem, [PLAN.reference(problem)]) is None


@pytest.mark.parametrize("name", SHAPES)
def test_the_strategy_reaches_the_shape_and_the_fault_shrinks_to_no_more(name):
    problem, _, property, has_shape = SHAPES[name]
    assert has_shape(problem)
    assert sum(map(has_shape, GENERATED)) >= 5
    failures = hunt(f"fault/somas-{name}", property.id, until=[property.id], examples=60).failures
    assert min(one.failure.size for one in failures) <= PROBLEMS.size(problem)[0]


def test_every_feature_and_device_profile_is_reached():
    assert {feature for problem in GENERATED for feature in PLAN.needs(problem)} == set(PLAN.features)
    lists = [
        (each.gap, [problem.tensors[id] for id in each.tensors]) for problem in GENERATED for each in problem.lists
    ]
    shapes = {(gap, *(tensor.alignment for tensor in members)) for gap, members in lists}
    assert {(512, 512, 512), (0, 512, 512), (0, 512, 1)} <= shapes  # Ascend, GPU and CPU.


def test_a_microcontroller_gets_only_what_it_can_express_and_is_mostly_judged():
    planner, declined = variants("somas")["legal/somas-microcontroller"].handlers[PLAN], 0
    for problem in cases(PROBLEMS, 200, support=MICROCONTROLLER):
        assert PROBLEMS.beyond(problem, MICROCONTROLLER) == []
        assert problem.capacity == ARENA and {tensor.alignment for tensor in problem.tensors} <= {16}
        try:
            planner(problem)
        except Refusal:
            declined += 1
    assert 10 <= declined <= 100


def test_a_planner_with_a_fixed_arena_cannot_pass_by_always_declining():
    declined = [Error(DOES_NOT_FIT)]
    verdicts = [plans_what_fits.judge(problem, declined) for problem in cases(PROBLEMS, 100, support=MICROCONTROLLER)]
    assert sum(isinstance(one, Violation) for one in verdicts) >= 25


@pytest.mark.parametrize(
    "limits",
    [
        {"max_nodes": 3, "max_tensors": 2, "max_streams": 2},
        {"max_size": 100},
        {"min_alignment": 512, "max_alignment": 512},
        {"min_capacity": 1 << 20},
        {"max_capacity": 1 << 40},
    ],
)
def test_problems_stay_within_the_declared_limits(limits):
    support = Support(tuple(PLAN.features), limits)
    for problem in cases(PROBLEMS, 100, support=support):
        PROBLEMS.validate(problem)
        assert PROBLEMS.beyond(problem, support) == []


def test_an_honest_port_of_mindspore_fails_only_its_defects_and_only_when_strict():
    name = "fault/somas-upstream"
    assert hunt(name, "somas", examples=60).exit_code == 0
    strict = hunt(name, "somas", examples=60, strict=True, shrinks=False)
    assert {one.failure.property for one in strict.failures} == set(variants("somas")[name].caught_by)
