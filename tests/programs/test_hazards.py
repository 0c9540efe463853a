"""Hazards: the opening of a run covers most of their parts, and the report says how many."""

import pytest

from anfcheck.conformance.runner.trials.generation import batches
from anfcheck.strategies.blocks.generate import OPENING, coverage
from anfcheck.strategies.blocks.generate.hazard_parts import outline
from anfcheck.strategies.choices import RandomChoices, Turn
from anfcheck.strategies.operation import Support
from anfcheck.strategies.runtime.families import STRUCTURED
from support import hunt

EVERYTHING = STRUCTURED.operation.full_support
FEW = Support(("steps", "loop", "select", "tensor", "dynamic-slice"), {"max_call_sites": 0})


def covered(hazards, support):
    counts = coverage({" ".join(hazard): 1 for hazard in hazards}, support)
    return counts["pairs of hazard parts not taken"], counts["triples of hazard parts taken"]


@pytest.mark.parametrize("support", [EVERYTHING, FEW], ids=["everything", "few"])
def test_the_opening_covers_every_pair_and_more_triples_than_as_many_random_hazards(support):
    ordered = [one for n in range(OPENING) for one in outline(RandomChoices(0, turn=Turn(0, n)), support).hazards]
    random = [one for seed in range(3 * OPENING) for one in outline(RandomChoices(seed), support).hazards]
    missing_pairs, triples = covered(ordered, support)
    assert missing_pairs == 0 and triples > 1.1 * covered(random[: len(ordered)], support)[1]


@pytest.mark.parametrize(("examples", "turns"), [(None, OPENING), (1, 0), (50, 40), (1000, OPENING)])
def test_a_counted_run_begins_with_the_opening(examples, turns):
    planned = batches(STRUCTURED, EVERYTHING, examples)
    assert [turn for batch in planned[: -(-turns // 20)] for turn in batch.turns] == list(range(turns))
    assert examples in (None, sum(batch.cases for batch in planned))


def test_one_hazard_covers_ten_pairs_and_ten_triples_and_missing_pairs_are_named():
    counts = coverage({"top input nobody slice update": 3}, FEW)
    assert [
        counts[name] for name in ("hazards", *(f"{each} of hazard parts taken" for each in ("pairs", "triples")))
    ] == [3, 10, 10]
    assert counts["hazards with place arm and reader another-result"] == 0 and len(counts) == 25


def test_the_report_counts_the_hazards_that_were_run():
    report = hunt("oracle", "runtime.right-gradients", examples=5)
    [family] = [each for each in report.families if each.id == STRUCTURED.id]
    assert 8 <= family.counts["hazards"] <= 10  # Two in each of the four opening programs, and up to two in the last.
