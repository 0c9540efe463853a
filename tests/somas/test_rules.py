"""Small literal problems and plans: what the oracle answers, and what each law accepts and rejects."""

import pytest
from msgspec.structs import replace

from anfcheck.conformance.common import catalog
from anfcheck.oracle.data import Error, Invalid
from anfcheck.oracle.somas import order, planner
from anfcheck.oracle.somas.model import (
    DOES_NOT_FIT,
    Ancestors,
    Contiguous,
    Event,
    Hole,
    MayShare,
    Node,
    Plan,
    Problem,
    StreamSummary,
    Tensor,
)
from anfcheck.properties.property import Skip, Undecided, Violation
from anfcheck.properties.somas import executions
from anfcheck.properties.somas.layout import plans_what_fits
from anfcheck.properties.somas.overlap import no_live_overlap
from anfcheck.strategies.somas.bounds import lower_bound, sizes_without_reuse
from anfcheck.strategies.somas.families import ANCESTRIES, PROBLEMS, SHARING, SMALL_PROBLEMS, SUMMARIES
from anfcheck.strategies.somas.generate.sizes import reserved
from support import cases
from variants.variant import variants

PROPERTIES = [one for one in catalog.properties() if one.id.startswith("somas.") and one.id != "somas.answers"]


def on(*streams):
    return tuple(map(Node, streams))


def broken(problem, reply, family=PROBLEMS):
    family.validate(problem)
    judged = ((one.id, one.judge(problem, [reply])) for one in PROPERTIES if family in one.families)
    return {f"{id.removeprefix('somas.')}: {each.kind}" for id, each in judged if isinstance(each, Violation)}


OVERLAP = {"no-live-overlap: overlap"}
TWO_STREAMS = Problem(on(0, 0, 1, 1), (Tensor(512, 0, (1,)), Tensor(512, 2, (3,))))
PAIR = Problem(on(0), (Tensor(4, 0), Tensor(4, 0)))
LATE_READER = Problem(on(0, 0, 0, 1), (Tensor(512, 0, (1, 3)), Tensor(512, 2)))


@pytest.mark.parametrize(("events", "footprint"), [((), 1024), ((Event(0, 2),), 1024), ((Event(1, 2),), 512)])
def test_only_an_event_after_the_last_reader_allows_sharing(events, footprint):
    problem = replace(TWO_STREAMS, events=events)
    assert planner.plan(problem).footprint == footprint
    assert broken(problem, Plan((0, 0), 512)) == (set() if footprint == 512 else OVERLAP)


def test_a_group_orders_its_streams():
    assert broken(replace(TWO_STREAMS, groups=((0, 1),)), Plan((0, 0), 512)) == set()


def test_an_unplanned_tensor_takes_nothing_but_still_orders_its_users():
    problem = replace(TWO_STREAMS, tensors=(*TWO_STREAMS.tensors, Tensor(0, 1, (2,))))
    assert planner.plan(problem) == Plan((0, 0, None), 512)
    assert broken(problem, Plan((0, 0, -7), 512)) == set()


def test_a_class_with_an_unplanned_member_is_unplanned():
    problem = Problem(on(0, 0), (Tensor(8, 0, (1,)), Tensor(0, 1), Tensor(8, 1)), unions=((0, 1),))
    assert planner.plan(problem) == Plan((None, None, 0), 8)
    assert broken(problem, Plan((0, 5, 0), 8)) == set()


@pytest.mark.parametrize("first", ["none", "start", "end", "all"])
@pytest.mark.parametrize("second", ["none", "start", "end", "all"])
def test_lifelong_kinds(first, second):
    problem = Problem(on(0, 0), (Tensor(1, 0, lifelong=first), Tensor(1, 1, lifelong=second)))
    share = first in ("none", "start") and second in ("none", "end")
    assert order.may_share(problem).pairs == (((0, 1),) if share else ())
    assert broken(problem, Plan((0, 0), 1)) == (set() if share else OVERLAP)


@pytest.mark.parametrize(
    ("changes", "plan", "expected"),
    [
        ({}, Plan((0, 4), 8), set()),
        ({}, Plan((0, 3), 8), OVERLAP),
        ({}, Plan((0, 4), 7), {"in-bounds: beyond-footprint"}),
        ({}, Plan((-1, 4), 8), {"in-bounds: below-zero"}),
        ({}, Plan((0,), 8), {"complete: wrong-count"}),
        ({}, Plan((0, None), 8), {"complete: no-offset"}),
        ({"capacity": 8}, Plan((0, 4), 9), {"within-capacity: over-capacity"}),
        ({"lists": (Contiguous((1, 0)),)}, Plan((0, 4), 8), {"lists-contiguous: not-adjacent"}),
        ({"lists": (Contiguous((0,), 2),)}, Plan((2, 8), 12), set()),
        ({"lists": (Contiguous((0,), 2),)}, Plan((2, 7), 12), OVERLAP),
        ({"lists": (Contiguous((0,), 2),)}, Plan((1, 8), 12), {"in-bounds: below-zero"}),
        ({"lists": (Contiguous((0, 1), 2),)}, Plan((2, 6), 11), {"in-bounds: beyond-footprint"}),
    ],
)
def test_each_law_at_its_edge(changes, plan, expected):
    assert broken(replace(PAIR, **changes), plan) == expected


@pytest.mark.parametrize(
    ("hole", "offset", "legal"),
    [
        (Hole(1, 2), 0, True),
        (Hole(1, 1), 0, False),
        (Hole(2, 2), 0, False),
        (Hole(1, 2, 0, 2), 2, True),
        (Hole(1, 2, 0, 3), 2, False),
        (Hole(1, 2, 2, 4), 0, True),
    ],
)
def test_a_hole_frees_only_its_bytes_and_only_for_its_nodes(hole, offset, legal):
    problem = Problem(on(0, 0, 0, 0), (Tensor(4, 0, (3,), holes=(hole,)), Tensor(2, 1, (2,))))
    assert broken(problem, Plan((0, offset), 4)) == (set() if legal else OVERLAP)


def test_two_tensors_may_take_turns_through_their_holes():
    tensors = Tensor(4, 0, (3,), holes=(Hole(0, 1),)), Tensor(4, 0, (3,), holes=(Hole(2, 3),))
    problem = Problem(on(0, 0, 0, 0), tensors)
    assert broken(problem, Plan((0, 0), 4)) == set()
    assert lower_bound(problem) == 4


def test_does_not_fit_is_wrong_only_where_no_reuse_is_needed():
    problem = Problem(on(0, 0), (Tensor(5, 0, alignment=4), Tensor(5, 1, alignment=4)))
    assert sizes_without_reuse(problem)[0] == 16
    declined = [Error(DOES_NOT_FIT)]
    assert plans_what_fits.judge(replace(problem, capacity=15), declined) == Skip(declined=DOES_NOT_FIT)
    assert plans_what_fits.judge(replace(problem, capacity=16), declined).kind == "declined"
    assert plans_what_fits.judge(problem, declined).kind == "declined"


def test_the_device_profiles():
    assert [reserved("ascend", raw) for raw in (480, 481)] == [512, 1024]
    assert [reserved("gpu", raw) for raw in (512, 513)] == [512, 1024]


def test_an_overlap_is_explained_by_an_execution():
    violation = no_live_overlap.judge(LATE_READER, [Plan((0, 0), 512)])
    assert (violation.seen, *violation.details) == (
        "t0 [0, 512) and t1 [0, 512) share bytes [0, 512)",
        "t0 is written by n0 on stream 0 and read by n1 on stream 0 and by n3 on stream 1",
        "t1 is written by n2 on stream 0",
        "t0 is needed until n3 finishes, and nothing orders that before n2",
        "both are live in this execution: run n0, n1, then start n2",
    )


def test_where_z3_gives_up_nothing_passes(monkeypatch):
    ordered = replace(TWO_STREAMS, events=(Event(1, 2),))
    with monkeypatch.context() as patch:
        patch.setattr(executions, "RLIMIT", 1)
        assert isinstance(no_live_overlap.judge(LATE_READER, [Plan((0, 0), 512)]), Undecided)
    assert no_live_overlap.judge(ordered, [Plan((0, 0), 512)]) is None


@pytest.mark.parametrize("number", [None, -1, 0, 1, 10**400], ids=lambda number: str(number)[:4])
def test_no_reply_is_too_absurd_to_judge(number):
    whole = number or 0
    for family in (PROBLEMS, SMALL_PROBLEMS, ANCESTRIES, SUMMARIES, SHARING):
        for problem in (each for each in cases(family, 8) if each.nodes):
            nodes, width = len(problem.nodes), 1 + max(node.stream for node in problem.nodes)
            replies = {
                Plan: [Plan((number,) * count, whole) for count in (0, len(problem.tensors), 99)],
                Ancestors: [Ancestors(((whole,),) * count) for count in (0, nodes, 99)],
                StreamSummary: [StreamSummary(((number,) * count,) * nodes) for count in (0, width, 99)],
                MayShare: [MayShare(((whole, 1), (0, whole)))],
            }[family.operation.result_type]
            found = [broken(problem, reply, family) for reply in replies]
            assert found[-1] or (family is SHARING and whole in (0, 1))


CHAIN = Problem(on(0, 0, 0), (Tensor(4, 0, (1,)), Tensor(4, 1, (2,)), Tensor(4, 2)))


def changed(id, **fields):
    return {"tensors": tuple(replace(each, **fields) if at == id else each for at, each in enumerate(CHAIN.tensors))}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (changed(0, size=-1), "size -1"),
        (changed(0, alignment=0), "alignment 0"),
        (changed(0, producer=3), "there are 3 nodes"),
        (changed(1, consumers=(0,)), "SOM-11.1"),
        (changed(0, workspace=True), "workspace"),
        ({"events": (Event(2, 1),)}, "SOM-11.1"),
        ({"groups": ((0, 5),)}, "stream 5"),
        ({"nodes": on(0, 1, 0), "groups": ((0, 1),)}, "SOM-11.1"),
        ({"unions": ((0, 2),)}, "SOM-11.2"),
        ({"unions": ((0, 7),)}, "tensor 7"),
        ({"lists": (Contiguous(()),)}, "1 or more"),
        ({"lists": (Contiguous((0, 1)), Contiguous((1,)))}, "SOM-11.3"),
        (changed(0, size=0) | {"lists": (Contiguous((0, 1)),)}, "SOM-11.4"),
        ({"unions": ((0, 1),), "lists": (Contiguous((0, 1)),)}, "SOM-11.5"),
        (changed(1, size=5) | {"unions": ((0, 1),), "lists": (Contiguous((0, 2)),)}, "SOM-11.5"),
        (changed(1, alignment=8) | {"lists": (Contiguous((0, 1)),)}, "SOM-11.6"),
        (changed(1, pin=0) | {"lists": (Contiguous((0, 1)),)}, "SOM-11.7"),
        (changed(1, pin=3, alignment=2), "SOM-11.7"),
        ({"tensors": (Tensor(4, 0, (1,), pin=0), Tensor(4, 1, pin=3))}, "live together"),
        (changed(0, holes=(Hole(1, 2),)), "within its lifetime"),
        (changed(0, holes=(Hole(1, 1, 0, 5),)), "not within it"),
        (changed(0, holes=(Hole(1, 1),)) | {"nodes": on(0, 1, 0)}, "one stream"),
    ],
)
def test_an_ill_formed_problem_is_refused_with_its_cause(changes, cause):
    with pytest.raises(Invalid, match=cause):
        PROBLEMS.validate(replace(CHAIN, **changes))


def test_a_fault_is_in_the_file_named_like_that_of_its_property():
    def file_of(function):
        return function.__module__.rpartition(".")[2]

    files = {each.id: file_of(each.check) for each in catalog.properties("somas")}
    for name, variant in variants("somas").items():
        if variant.caught_by:
            wanted = "large" if variant.needs_size else files[variant.caught_by[0]]
            assert any(file_of(handler).startswith(wanted) for handler in variant.handlers.values()), name
