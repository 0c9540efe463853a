"""The stack's strategies, laws and shrinking, apart from the runner."""

import itertools
import random
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from anfcheck.conformance.common import catalog
from anfcheck.conformance.runner.trials.shrinker import shrink
from anfcheck.oracle.data import Error, Invalid, Refusal
from anfcheck.oracle.stack.model import (
    BranchMessage,
    ControlMessage,
    DataMessage,
    FreeRequest,
    Partial,
    PartialMessage,
    Reaction,
    Retain,
    SendBranch,
    SendControl,
    SendData,
    SendPartial,
    SlotArrow,
    StackConfig,
    StackRequest,
    StackResult,
    Weight,
    WeightUpdate,
)
from anfcheck.properties.property import REGISTERED, Violation
from anfcheck.strategies.choices import RandomChoices
from anfcheck.strategies.operation import Support
from anfcheck.strategies.stack.families import MALFORMED, REORDERING, SEQUENCE
from anfcheck.strategies.stack.nesting import activations_of, reordered
from anfcheck.strategies.stack.operations import STACK
from support import hunt
from variants.variant import variants

PROPERTIES = catalog.properties("stack")
FAMILIES = [family for family in catalog.families(PROPERTIES) if family.examples]
MUL = StackConfig(("tensor", "tensor"), stacked_data=1, data_arrows=(SlotArrow(0, 1, 0), SlotArrow(1, 1, 1)))
ID, STACKED, DIRECT = BranchMessage(1), DataMessage(0, 1), DataMessage(1, 2)
each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.id)


def built(family, count, seed=0, support=STACK.full_support):
    source = random.Random(seed)
    return (family.build(RandomChoices(source.getrandbits(64)), support) for _ in range(count))


def ask(family, case, handler=STACK.reference):
    def reply(request):
        try:
            return handler(request)
        except Refusal as refusal:
            return Error(refusal.kind)

    return [reply(request) for request in family.requests(case)]


def broken(family, case, outcome):
    judgements = {id: one.judge(case, outcome) for id, one in REGISTERED.items() if family in one.families}
    return {id: judgement.kind for id, judgement in judgements.items() if isinstance(judgement, Violation)}


@pytest.mark.parametrize("branch_ids", [True, False])
def test_the_laws_and_the_oracle_agree_on_every_short_sequence(branch_ids):
    config = replace(MUL, control_groups=((5,),), branch_arrows=(1,), branch_ids=branch_ids)
    firings = 0
    for channels in itertools.product(range(4), repeat=6):
        messages = [
            (DataMessage(0, number), DataMessage(1, number), BranchMessage(number), ControlMessage(5))[channel]
            for number, channel in enumerate(channels)
        ]
        case = StackRequest(config, tuple(messages))
        outcome = ask(SEQUENCE, case)
        assert not broken(SEQUENCE, case, outcome), SEQUENCE.show(case)
        firings += any(reaction.events for reaction in outcome[0].reactions)
    assert firings > 300


@each_family
def test_cases_stay_within_any_support(family):
    source = random.Random(1)
    for seed in range(60):
        features = [feature for feature in STACK.features if feature in family.needs or source.random() < 0.5]
        limits = {"max_slots": source.choice((0, 1, 2, 9)), "max_messages": source.choice((0, 1, 4, 99))}
        support = Support(tuple(features), limits)
        for case in built(family, 4, seed, support):
            family.validate(case)
            assert not family.beyond(case, support)
            assert not broken(family, case, ask(family, case))


def test_the_strategies_reach_every_state_and_flaw():
    sequences = list(built(SEQUENCE, 300))
    reactions = [reaction for case in sequences for reaction in ask(SEQUENCE, case)[0].reactions]
    diagnostics = {diagnostic for reaction in reactions for diagnostic in reaction.diagnostics}
    assert diagnostics == {"surplus-direct", "no-branch-id", "too-deep"}
    features = {feature for case in sequences for feature in SEQUENCE.features(case)}
    assert features >= {"depth-3", "shared-group", "ids-off", "steps", "weight-update", "cleared-partial", "surplus"}
    flaws = {feature for case in built(MALFORMED, 200) for feature in MALFORMED.features(case)}
    assert flaws >= {"duplicate-slot", "unexpected-kind", "null-tensor", "no-such-slot", "missing-weight"}
    assert flaws >= {"unfilled-slot", "misdirected"}


@pytest.mark.parametrize(
    ("messages", "well_formed"),
    [
        ((STACKED, ID, ID, STACKED, DIRECT, DIRECT), True),
        ((ID, STACKED, DIRECT, STACKED), True),
        ((ID, ID, STACKED, STACKED), False),
        ((ID, DIRECT, STACKED), False),
        ((ID, STACKED, DIRECT, DIRECT), False),
    ],
)
def test_nesting(messages, well_formed):
    assert (activations_of(StackRequest(MUL, messages))[0] is not None) == well_formed


def test_reordering_reverses_each_group_and_nothing_else():
    case = StackRequest(MUL, (ID, STACKED, STACKED, ID, DIRECT))
    assert reordered(case).messages == (STACKED, ID, ID, STACKED, DIRECT)
    assert all(REORDERING.valid(reordered(case)) for case in built(REORDERING, 50))


@pytest.mark.parametrize(
    ("frees", "expected"),
    [
        ((9, 1, 2, 1), {}),
        ((9, 1, 1, 2), {}),
        ((9, 2, 1, 1), {"stack.frees-in-section-order": "wrong-order"}),
        ((1, 2, 1, 9), {"stack.frees-in-section-order": "wrong-order"}),
        ((9, 1, 2), {"stack.frees-what-it-consumed": "leak"}),
        ((9, 9, 1, 2, 1), {"stack.frees-what-it-consumed": "over-release"}),
    ],
)
def test_only_the_strict_law_minds_the_order_of_a_free_request(frees, expected):
    config = StackConfig(("function", "function", "tensor"), stacked_partials=2, control_arrows=(1,), branch_ids=False)
    messages = PartialMessage(0, Partial(1, (1,))), PartialMessage(1, Partial(1, (1, 2))), DataMessage(2, 9)
    result = StackResult((Reaction(), Reaction(), Reaction((FreeRequest(frees), SendControl(1)))))
    assert broken(SEQUENCE, StackRequest(config, messages), [result]) == expected


@pytest.mark.parametrize(
    ("config", "messages", "allowed"),
    [
        (MUL, (DIRECT, DIRECT), True),
        (replace(MUL, branch_ids=False), (STACKED, STACKED), True),
        (MUL, (STACKED, STACKED), False),
        (MUL, (STACKED, DIRECT), False),
        (MUL, (DIRECT, DIRECT, DataMessage(1, 3, step=1)), False),
    ],
)
def test_a_step_may_fail_only_if_it_can_never_fire(config, messages, allowed):
    result = StackResult((*[Reaction()] * (len(messages) - 1), Reaction(failed=True)))
    expected = {} if allowed else {"stack.fires-exactly-when-ready": "failed"}
    assert broken(SEQUENCE, StackRequest(config, messages), [result]) == expected


@each_family
def test_absurd_replies_are_judged_without_an_exception(family):
    source = random.Random(2)

    def event():
        number = source.choice((-1, 0, 1, 2, 10**15))
        partial = Partial(number, (number, Partial(0)))
        sends = SendData(1, number, number), SendPartial(1, number, partial), SendBranch(number, number), SendControl(1)
        return source.choice((*sends, Retain(number), FreeRequest((number,) * source.randrange(3))))

    def spoilt(reply):
        reactions = [] if isinstance(reply, Error) else list(reply.reactions)
        for position, reaction in enumerate(reactions):
            if reaction.events or source.random() < 0.03:
                reactions[position] = Reaction(tuple(event() for _ in range(source.randrange(5))))
        return StackResult(
            tuple(source.choice((reactions, reactions, reactions[:2], [*reactions, Reaction((event(),))] * 2)))
        )

    cases = built(family, 120)
    assert sum(bool(broken(family, case, list(map(spoilt, ask(family, case))))) for case in cases) > 20


@each_family
def test_an_arbitrary_request_is_refused_or_judged(family):
    source = random.Random(3)

    def number():
        return source.choice((0, 0, 0, 1, 1, 2))

    def several(make, most):
        return tuple(make() for _ in range(source.randrange(most + 1)))

    def message():
        data = DataMessage(number(), source.choice((5, 6, 7, None)), number() // 2)
        others = BranchMessage(1), PartialMessage(number(), Partial(1)), ControlMessage(number()), WeightUpdate(0, 9)
        return source.choice((data, data, *others))

    judged = 0
    for _ in range(1500):
        config = StackConfig(
            several(lambda: source.choice(("tensor", "tensor", "function")), 3),
            number(),
            number() // 2,
            weights=several(lambda: Weight(number(), source.choice((1, None))), number()),
            direct_controls=number(),
            control_groups=several(lambda: several(number, 2), number()),
            branch_ids=bool(number()),
            branch_arrows=(1,),
            data_arrows=several(lambda: SlotArrow(number(), 1, number()), 1),
        )
        case = StackRequest(config, several(message, 5))
        if family.valid(case):
            judged += 1
            assert not broken(family, case, ask(family, case)), family.show(case)
            assert family.show(case) and all(family.features(case))
            for candidate in itertools.islice(family.smaller(case), 40 if judged < 30 else 0):
                assert len(family.size(candidate)) == len(family.size(case))
    assert judged > 30


def nested_partial(levels):
    partial = Partial(1)
    for _ in range(levels):
        partial = Partial(1, (partial,))
    return partial


@pytest.mark.parametrize(
    ("config", "messages", "cause"),
    [
        (MUL, (DataMessage(-1, 1),), "between 0 and"),
        (MUL, (BranchMessage(2**53),), "every id must lie between 0 and"),
        (MUL, (DataMessage(2**31, 1),), "every slot and count"),
        (MUL, (ID,) * 5001, "5001 messages"),
        (MUL, tuple(BranchMessage(1, step) for step in range(301)), "more steps"),
        (MUL, (PartialMessage(0, nested_partial(150)),), "nested deeper"),
        (replace(MUL, direct_controls=10**9), (), "the limit is 5000"),
        (replace(MUL, data_arrows=()), (ID,), "no arrow"),
        (replace(MUL, stacked_data=0), (STACKED, STACKED), "both for direct slot 0"),
        (replace(MUL, slots=("function", "tensor")), (), "low slots"),
        (MUL, (ControlMessage(1),), "takes none"),
    ],
)
def test_an_invalid_case_is_refused_with_its_cause(config, messages, cause):
    with pytest.raises(Invalid, match=cause):
        SEQUENCE.validate(StackRequest(config, messages))


@pytest.mark.parametrize(
    ("name", "property_id", "fewest"),
    [
        ("first-in-first-out", "last-in-first-out", 4),
        ("counters-cleared", "pops-once-per-branch", 6),
        ("deep-enough", "fires-exactly-when-ready", 3),
        ("oldest-partial-at-depth-3", "last-in-first-out", 6),
        ("frees-without-repeats", "frees-what-it-consumed", 1),
        ("ids-shared-by-steps", "steps-are-isolated", 2),
        ("slots-by-arrival", "reordering-changes-nothing", 2),
        ("upstream", "fails-on-duplicate-slot", 2),
        ("upstream", "fails-on-unexpected-kind", 1),
    ],
)
def test_shrinking_reaches_the_fewest_messages_from_any_start(name, property_id, fewest):
    handler = variants("stack")[f"fault/stack-{name}"].handlers[STACK]
    law = REGISTERED[f"stack.{property_id}"]
    (family,) = law.families

    def fails(case):
        return family.valid(case) and isinstance(law.judge(case, ask(family, case, handler)), Violation)

    starts = itertools.islice(filter(fails, built(family, 500)), 5)
    shrunk = [shrink(start, family.size, family.smaller, fails, 600).best for start in starts]
    assert [len(case.messages) for case in shrunk] == [fewest] * 5


def test_upstream_passes_what_is_required_and_fails_exactly_its_defects():
    report = hunt("fault/stack-upstream", "stack", examples=300, strict=True, shrinks=False)
    defects = {"stack.init-refuses-negative-counts", "stack.fails-on-duplicate-slot", "stack.fails-on-unexpected-kind"}
    assert {one.failure.property for one in report.failures} == defects
    assert hunt("fault/stack-upstream", "stack", examples=100).exit_code == 0


def test_a_fault_is_in_the_file_named_like_that_of_its_property():
    root = Path(__file__).parents[2]
    placed = []
    for file in (root / "tests/variants/faults/stack").glob("*.py"):
        for name in re.findall(r'@(?:wrong\(\s*"|fault\(\s*"stack-(?!upstream"))(.*?)"', file.read_text()):
            placed.append(f"fault/stack-{name}")
            caught_by = variants("stack")[placed[-1]].caught_by[0]
            if variants("stack")[placed[-1]].needs_size:
                assert file.name == "thresholds.py", name
            else:
                assert f'"{caught_by}"' in (root / "properties/stack" / file.name).read_text(), name
    assert {*placed, "fault/stack-upstream"} == {name for name in variants("stack") if name.startswith("fault/")}
