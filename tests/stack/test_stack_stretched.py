"""Stretched cases: they reach their size, keep to limits, raise no false alarm, and shrink to the threshold."""

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.runner.trials.shrinker import shrink
from anfcheck.oracle.data import Error, Refusal
from anfcheck.oracle.stack import model
from anfcheck.properties.property import REGISTERED, SKIP, Undecided, Violation
from anfcheck.strategies.choices import RandomChoices
from anfcheck.strategies.dimensions import Stretch
from anfcheck.strategies.operation import Support
from anfcheck.strategies.stack.families import SEQUENCE
from anfcheck.strategies.stack.operations import STACK
from support import cases
from variants.supports import without
from variants.variant import variants

PROPERTIES = catalog.properties("stack")
FAMILIES = [family for family in catalog.families(PROPERTIES) if family.examples]
DIMENSIONS = {dimension.name: dimension for dimension in STACK.dimensions}
VARIANTS = variants("stack")
LEGAL = [STACK.reference, *(VARIANTS[f"legal/stack-{name}"].handlers[STACK] for name in ("wary", "contrary"))]


def stretched(family, name, value, seed=0, support=STACK.full_support):
    return family.build(RandomChoices(seed, Stretch(DIMENSIONS[name], value)), support)


def ask(family, case, handler):
    try:
        return [handler(request) for request in family.requests(case)]
    except Refusal as refusal:
        return [Error(refusal.kind)]


def alarms(family, case, handler):
    outcome = ask(family, case, handler)
    judgements = [one.judge(case, outcome) for one in PROPERTIES if family in one.families]
    return [judgement for judgement in judgements if isinstance(judgement, Violation | Undecided)]


@pytest.mark.parametrize(("family", "name"), [(family, one.name) for family in FAMILIES for one in family.dimensions])
def test_legal_actors_pass_a_case_that_is_past_the_reach(family, name):
    reach = DIMENSIONS[name].reach
    built = (stretched(family, name, reach + 2, seed) for seed in range(8))
    case = next(case for case in built if family.extent(case)[name] > reach)
    family.validate(case)
    assert [alarms(family, case, handler) for handler in LEGAL] == [[]] * len(LEGAL)


@pytest.mark.parametrize("name", DIMENSIONS)
def test_the_largest_case_of_a_long_run_is_valid(name):
    SEQUENCE.validate(stretched(SEQUENCE, name, DIMENSIONS[name].most))


@pytest.mark.parametrize("name", [name for name in DIMENSIONS if name.endswith("_id")])
def test_ids_stay_below_2_to_the_31_without_wide_ids(name):
    narrow = without(STACK, "wide-ids")
    built = [stretched(SEQUENCE, name, DIMENSIONS[name].reach + 2, seed, narrow) for seed in range(3)]
    assert max(SEQUENCE.extent(case)[name] for case in built) == 2**31 - 1
    assert not any(SEQUENCE.beyond(case, narrow) for case in built)
    assert SEQUENCE.beyond(stretched(SEQUENCE, name, 2**31), narrow) == ["wide-ids"]


@pytest.mark.parametrize("name", DIMENSIONS)
def test_ordinary_cases_are_built_within_each_limit(name):
    limit = 255 if DIMENSIONS[name].reach >= 2**16 else 1
    support = Support(STACK.full_support.features, {f"max_{name}": limit})
    for case in cases(SEQUENCE, 25, support=support):
        SEQUENCE.validate(case)
        assert SEQUENCE.extent(case)[name] <= limit


def test_ordinary_cases_have_a_dozen_control_groups():
    assert sum(len(case.config.control_groups) >= 12 for case in cases(SEQUENCE, 400)) >= 2


def test_counting_controls_by_sender_is_hidden_by_one_sender_for_each_group():
    by_sender = VARIANTS["fault/stack-counts-controls-like-1-7"].handlers[STACK]
    config = model.StackConfig(control_groups=((1, 2),), branch_arrows=(1,))
    messages = model.BranchMessage(1), model.ControlMessage(2), model.BranchMessage(1), model.ControlMessage(1)
    replies = (handler(model.StackRequest(config, messages)) for handler in (STACK.reference, by_sender))
    assert [sum(bool(reaction.events) for reaction in reply.reactions) for reply in replies] == [2, 1]
    single = Support(STACK.full_support.features, {"max_group_senders": 1})
    assert not any(alarms(SEQUENCE, case, by_sender) for case in cases(SEQUENCE, 100, support=single))


@pytest.mark.parametrize(
    ("fault", "name", "threshold"),
    [
        ("depth-in-8-bits", "depth", 256),
        ("groups-in-one-word", "control_groups", 65),
        ("direct-controls-in-8-bits", "direct_controls", 256),
        ("sixteen-senders", "group_senders", 17),
        ("thirty-two-weights", "weights", 33),
        ("free-list-of-64", "partial_arguments", 65),
        ("retains-64-levels", "partial_nesting", 65),
        ("data-arrows-in-8-bits", "data_arrows", 256),
        ("branch-id-in-16-bits", "branch_id", 2**16),
        ("step-key-in-32-bits", "step_id", 2**32),
        ("sixteen-steps", "steps", 17),
    ],
)
def test_a_stretched_case_shrinks_to_the_threshold_in_few_calls(fault, name, threshold):
    variant = VARIANTS[f"fault/stack-{fault}"]
    law, calls = REGISTERED[variant.caught_by[0]], []

    def fails(case):
        if not SEQUENCE.valid(case):
            return False
        calls.append(None)
        return isinstance(law.judge(case, ask(SEQUENCE, case, variant.handlers[STACK])), Violation)

    reach = DIMENSIONS[name].reach
    start = next(filter(fails, (stretched(SEQUENCE, name, reach + reach // 7, seed) for seed in range(20))))
    best = shrink(start, SEQUENCE.size, SEQUENCE.smaller, fails, 600).best
    assert (SEQUENCE.extent(best)[name], len(calls) < 500) == (threshold, True), len(calls)


@pytest.mark.parametrize(
    "property_id",
    ["copies-partials", "last-in-first-out", "retains-what-it-sends", "retains-frees-then-sends", "forwards-branch-id"],
)
def test_a_firing_that_gives_a_property_nothing_to_decide_is_not_judged(property_id):
    config = model.StackConfig(("function",), partial_arrows=(model.SlotArrow(0, 1, 0),))
    case = model.StackRequest(config, (model.PartialMessage(0, model.Partial(1), then_cleared=True),))
    outcome = [STACK.reference(case)]
    assert outcome[0].reactions[0].events
    assert REGISTERED[f"stack.{property_id}"].judge(case, outcome) is SKIP
