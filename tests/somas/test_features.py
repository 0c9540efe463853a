"""Overwrites, views, arenas, branches, loops and explicit waits: what must pass, and what must fail."""

import json

import msgspec
import pytest
from msgspec.structs import replace

from anfcheck.api.somas import DOES_NOT_FIT, Arena, Branch, Event, Node, Overwrite, Plan, Problem, Span, Tensor, View
from anfcheck.conformance.common import catalog
from anfcheck.oracle.data import Error, Invalid
from anfcheck.oracle.somas import planner
from anfcheck.oracle.somas.model import Ancestors, Contiguous, Hole, MayShare, StreamSummary
from anfcheck.properties.property import Skip, Violation
from anfcheck.properties.somas import overlap
from anfcheck.strategies.somas.families import ANCESTRIES, PROBLEMS, SHARING, SMALL_PROBLEMS, SUMMARIES
from anfcheck.strategies.somas.timeline import lifespans
from variants.legal.somas import thrifty

PROPERTIES = [one for one in catalog.properties("somas") if one.id != "somas.answers"]


def line(count):
    return (Node(),) * count


def judgements(problem, reply, family=PROBLEMS):
    family.validate(problem)
    return {one.id.removeprefix("somas."): one.judge(problem, [reply]) for one in PROPERTIES if family in one.families}


def violations(problem, plan):
    return {id: each for id, each in judgements(problem, plan).items() if isinstance(each, Violation)}


@pytest.fixture(params=["z3 alone", "sweep first"])
def either_way(request, monkeypatch):
    if request.param == "sweep first":
        monkeypatch.setattr(overlap, "MOST_WITHOUT_SWEEP", 0)


def tanh(streams=(0, 0), readers=(1,), **more):
    tensors = Tensor(64, 0, readers, name="a"), Tensor(64, 1 if len(readers) == 1 or streams[1] == 0 else 2, name="b")
    return Problem(tuple(map(Node, streams)), tensors, overwrites=(Overwrite(1, 0),), **more)


SLICE = Problem(line(4), (Tensor(256, 0, (1,)), Tensor(64, 1, (3,)), Tensor(128, 2)), views=(View(1, 0, 64),))
CONCAT = Problem(
    line(3), (Tensor(64, 0, (2,)), Tensor(64, 1, (2,)), Tensor(128, 2)), views=(View(0, 2, 0), View(1, 2, 64))
)
ARENAS = Problem(line(1), (Tensor(64, 0), Tensor(64, 0)), capacity=64, arenas=(Arena((1,), 64, "sram"),))
IF = (Branch((Span(1, 1), Span(2, 2))),)
RESULTS = Problem(line(4), (Tensor(64, 1, (3,), name="then"), Tensor(64, 2, (3,), name="else")), branches=IF)
OTHER_ARM = Problem(line(3), (Tensor(64, 1, (2,), name="x"),), branches=IF)
LOOP = Problem(line(3), (Tensor(64, 0, (1,), name="k"), Tensor(64, 2, name="scratch")), loops=(Span(1, 2),))
NESTED = replace(LOOP, nodes=line(4), loops=(Span(1, 3),), branches=IF)
CROSSING = Problem((Node(0), Node(2), Node(1)), (Tensor(64, 0, (2,)),), explicit_waits=True)
SHARED = Plan((0, 0), 64)

MUST_PASS = {
    "in place": (tanh(), SHARED),
    "not in place": (tanh(), Plan((0, 64), 128)),
    "a slice": (SLICE, Plan((0, 64, 256), 384)),
    "the bytes of a dead base beside a live view": (SLICE, Plan((0, 64, 128), 256)),
    "the halves of a concatenation": (CONCAT, Plan((8, 72, 8), 136)),
    "offset 0 of two arenas": (ARENAS, Plan((0, 0), 64, (64,))),
    "the results of then and else": (RESULTS, SHARED),
    "an input that only the other arm reads": (replace(NESTED, loops=()), SHARED),
    "scratch over what the body itself made": (replace(LOOP, loops=(Span(0, 2),)), SHARED),
    "a chain of the plan's events": (CROSSING, Plan((0,), 64, events=(Event(0, 1), Event(1, 2)))),
    "a chain of both": (replace(CROSSING, events=(Event(0, 1),)), Plan((0,), 64, events=(Event(1, 2),))),
    "reuse that the plan's event makes safe": (
        Problem((Node(0), Node(1)), (Tensor(64, 0), Tensor(64, 1)), explicit_waits=True),
        replace(SHARED, events=(Event(0, 1),)),
    ),
}
OVERLAP = "no-live-overlap"
MUST_FAIL = {
    "the input is read later": (tanh((0, 0, 0), (1, 2)), SHARED, OVERLAP, "a is needed until n2 finishes"),
    "the input is read on another stream": (tanh((0, 1, 0), (1, 2)), SHARED, OVERLAP, "a is needed until n1 finishes"),
    "in place at a shifted offset": (tanh(), Plan((0, 16), 80), OVERLAP, "only at the same offset"),
    "in place in a loop": (tanh(loops=(Span(1, 1),)), SHARED, OVERLAP, "n1 needs a again in iteration 2"),
    "the base is reused under a view": (SLICE, Plan((0, 64, 0), 256), OVERLAP, "share bytes [64, 128)"),
    "a view elsewhere": (CONCAT, Plan((0, 0, 0), 128), "views-in-place", "t1 is at 64"),
    "over a capacity": (ARENAS, Plan((0, 1), 64, (65,)), "within-capacity", "the footprint 65 in sram"),
    "beyond the arena's own footprint": (ARENAS, Plan((0, 0), 64, (63,)), "in-bounds", "in sram, [0, 63)"),
    "no footprint for an arena": (ARENAS, SHARED, "complete", "`footprints`"),
    "scratch over k": (LOOP, SHARED, OVERLAP, "iteration 1 of the loop over n1 to n2, and iteration 2 follows"),
    "k is read by the other arm next time": (NESTED, SHARED, OVERLAP, "the branch over n1 to n2 takes arm 1"),
    "what only the other arm makes": (OTHER_ARM, Plan((0,), 64), "reads-follow-writes", "takes arm 1, which is n2"),
    "no event": (CROSSING, Plan((0,), 64), "reads-follow-writes", "leads from n0 to n2"),
    "half a chain": (CROSSING, Plan((0,), 64, events=(Event(0, 1),)), "reads-follow-writes", "start n2"),
    "an event that leads back": (CROSSING, Plan((0,), 64, events=(Event(2, 0),)), "reads-follow-writes", "from 2 to 0"),
    "events where waits are not explicit": (
        Problem((Node(0), Node(1)), (Tensor(64, 0), Tensor(64, 1))),
        replace(SHARED, events=(Event(0, 1),)),
        OVERLAP,
        "nothing orders that before n1",
    ),
    "an offset of 2^64 - 512": (tanh(), Plan((2**64 - 512, 0), 2**64), "in-bounds", "below 2^53"),
    "a footprint of 2^53": (Problem(line(1), (Tensor(1, 0),)), Plan((0,), 2**53), "in-bounds", "below 2^53"),
}


@pytest.mark.parametrize("name", MUST_PASS)
def test_must_pass(name, either_way):
    problem, plan = MUST_PASS[name]
    assert all(each is None or each == Skip() for each in judgements(problem, plan).values())
    assert not violations(problem, planner.plan(problem))


@pytest.mark.parametrize("name", MUST_FAIL)
def test_must_fail(name, either_way):
    problem, plan, property, words = MUST_FAIL[name]
    ((id, violation),) = violations(problem, plan).items()
    assert id == property
    assert words in "\n".join((violation.required, violation.seen, *violation.details))


def test_a_legal_planner_uses_each_feature():
    assert thrifty(tanh()) == thrifty(RESULTS) == SHARED
    assert thrifty(SLICE).footprint == 256
    relayed = replace(CROSSING, tensors=(Tensor(1, 0, (1, 2)), Tensor(1, 1, (2,))))
    assert thrifty(relayed).events == (Event(0, 1), Event(1, 2))


def test_a_time_line_keeps_the_inputs_of_a_loop_until_its_end():
    assert lifespans(NESTED) == [(0, 3), (2, 2)]


def test_a_problem_is_sent_with_every_field():
    assert tuple(json.loads(msgspec.json.encode(Problem(())))) == Problem.__struct_fields__
    assert msgspec.json.decode(msgspec.json.encode(NESTED), type=Problem) == NESTED


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (replace(SLICE, overwrites=(Overwrite(2, 0),)), "SOM-11.8"),
        (replace(SLICE, overwrites=(Overwrite(9, 0),)), "tensor 9"),
        (replace(SLICE, views=(View(1, 0, 193),)), "SOM-11.9"),
        (replace(SLICE, views=(View(1, 0, -1),)), "SOM-11.9"),
        (replace(SLICE, unions=((0, 1),)), "disagree"),
        (replace(SLICE, lists=(Contiguous((1, 2)),)), "SOM-11.5"),
        (replace(SLICE, arenas=(Arena((1,)),)), "SOM-11.10"),
        (replace(SLICE, arenas=(Arena((2,)), Arena((2,)))), "each tensor once"),
        (replace(SLICE, arenas=(Arena((), -1),)), "capacity -1"),
        (replace(LOOP, nodes=(Node(0), Node(0), Node(1))), "one stream"),
        (replace(LOOP, tensors=(Tensor(4, 0, (2,), holes=(Hole(1, 1),)),)), "no holes"),
        (replace(LOOP, loops=(Span(0, 1), Span(1, 2))), "does not nest"),
        (replace(LOOP, loops=(Span(1, 3),)), "beyond the 3 nodes"),
        (replace(LOOP, loops=(Span(0, 2),) * 1001), "limit is 1,000"),
        (replace(LOOP, branches=(Branch((Span(0, 0), Span(1, 1), Span(2, 2))),)), "does not nest"),
        (replace(RESULTS, branches=IF * 2), "does not nest"),
        (replace(RESULTS, branches=(Branch((Span(0, 0), Span(2, 2))),)), "just after"),
        (replace(RESULTS, branches=(Branch(()),)), "2 or more arms"),
    ],
)
def test_an_ill_formed_problem_is_refused_with_its_cause(problem, cause):
    with pytest.raises(Invalid, match=cause):
        PROBLEMS.validate(problem)


UNPLANNED = Problem(line(2), (Tensor(8, 0, (1,), alignment=8, pin=0), Tensor(0, 1)), unions=((0, 1),), capacity=0)


@pytest.mark.parametrize("problem", [Problem(()), Problem(line(3), capacity=9, explicit_waits=True), UNPLANNED])
def test_a_problem_with_nothing_to_place_is_judged_by_no_property(problem):
    assert set(judgements(problem, planner.plan(problem), SMALL_PROBLEMS).values()) == {Skip()}


@pytest.mark.parametrize("problem", [OTHER_ARM, CONCAT, ARENAS], ids=["one tensor", "one class", "one in each arena"])
def test_overlap_is_judged_only_where_there_is_a_pair_to_decide(problem):
    assert judgements(problem, planner.plan(problem))[OVERLAP] == Skip()


def test_order_is_judged_only_where_there_is_a_pair_to_decide():
    for family, reply in ((ANCESTRIES, Ancestors(())), (SUMMARIES, StreamSummary(())), (SHARING, MayShare())):
        assert set(judgements(Problem(()), reply, family).values()) == {Skip()}
    apart = Problem((Node(0), Node(1)), (Tensor(1, 0), Tensor(0, 1)))
    assert judgements(apart, Ancestors(((), ())), ANCESTRIES)["ancestors-complete"] == Skip()
    assert judgements(apart, StreamSummary(((None, None),) * 2), SUMMARIES)["summary-complete"] == Skip()
    assert judgements(apart, MayShare(((0, 1),)), SHARING)["may-share-is-safe"] == Skip()


def test_declining_an_unplanned_class_is_explained():
    (violation,) = violations(UNPLANNED, Error(DOES_NOT_FIT)).values()
    assert violation.details == ("t1 has size 0, so its whole class is unplanned: t0 takes no memory either (SOM-8)",)
