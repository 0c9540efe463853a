"""The generator of programs with blocks: it uses all that an adapter declares, and nothing else."""

import pytest
from hypothesis import HealthCheck, given, settings

from anfcheck.oracle.programs.kernels import KERNELS
from anfcheck.strategies.blocks.editing import captured
from anfcheck.strategies.blocks.features import CALLER_BUFFERS, FEATURES, TRAITS
from anfcheck.strategies.blocks.generate import requests, structured_requests
from anfcheck.strategies.blocks.generate.flags import with_flags
from anfcheck.strategies.blocks.generate.kernels import WAYS
from anfcheck.strategies.blocks.shrink.facts import Facts
from anfcheck.strategies.blocks.validate import run_of
from anfcheck.strategies.choices import RandomChoices
from anfcheck.strategies.dimensions import Stretch
from anfcheck.strategies.operation import Support
from anfcheck.strategies.runtime.families import STRUCTURED
from support import cases

EVERYTHING = STRUCTURED.operation.full_support


@pytest.fixture(autouse=True)
def only_floats_make_a_program_invalid(monkeypatch):
    """The generator draws an invalid program again, which must not hide a mistake of its own."""

    def validate(request):
        try:
            STRUCTURED.validate(request)
        except ValueError as error:
            assert "may be rounded" in str(error)
            raise

    monkeypatch.setattr(requests, "run_of", validate)


def ops_of(case):
    return {each.op for function in case.functions for each in function.walk()}


def test_every_kernel_has_a_way_to_draw_its_operands():
    assert WAYS.keys() == KERNELS.keys()


def test_every_kernel_feature_and_trait_is_generated():
    made = cases(STRUCTURED, 80)
    assert set().union(*map(ops_of, made)) >= KERNELS.keys()
    assert {name for case in made for name in STRUCTURED.features(case)} >= {*FEATURES, *TRAITS} - {CALLER_BUFFERS}


def crossings(case):
    """How bools cross the edges of blocks."""
    for function in case.functions:
        types = function.types()
        yield from ("parameter" for each in function.parameters if each.type == "bool")
        for each in function.walk():
            yield from (f"result of {each.op}" for result in each.results if result.type == "bool")
            yield from (f"used in {each.op}" for block in each.blocks for id in captured(block) if types[id] == "bool")


def test_bools_cross_every_kind_of_edge():
    wanted = {"parameter", *(f"result of {op}" for op in ("if", "while", "scan", "call", "select"))}
    wanted |= {f"used in {op}" for op in ("if", "while", "scan")}
    assert {way for case in cases(STRUCTURED, 600) for way in crossings(case)} >= wanted


def test_flags_keep_a_program_valid_and_its_answers(monkeypatch):
    """A rewrite that is invalid is dropped, which must not hide a mistake."""
    monkeypatch.setattr(Facts, "run_of", lambda facts, request, leeway: STRUCTURED.validate(request) or True)
    pairs = [(case, with_flags(RandomChoices(0), ("select", "call"), case)) for case in cases(STRUCTURED, 60)]
    assert sum(flagged != case for case, flagged in pairs) > 30
    assert all(run_of(flagged).expected == run_of(case).expected for case, flagged in pairs)


@pytest.mark.parametrize("feature", FEATURES)
def test_cases_keep_to_the_features(feature):
    for features in ((feature,), ("tensor", feature), tuple(name for name in FEATURES if name != feature)):
        support = Support(features)
        assert [STRUCTURED.beyond(case, support) for case in cases(STRUCTURED, 4, feature, support)] == [[]] * 4


@settings(max_examples=20, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
@given(structured_requests(EVERYTHING))
def test_hypothesis_draws_valid_requests(case):
    assert STRUCTURED.valid(case)


def test_spellings_are_drawn_for_each_case():
    drawn = {case.spellings for case in cases(STRUCTURED, 40, support=Support(spellings=("a", "b")))}
    assert drawn == {(), ("a",), ("b",), ("a", "b")}


@pytest.mark.parametrize("dimension", STRUCTURED.dimensions, ids=lambda dimension: dimension.name)
def test_a_dimension_is_stretched_with_all_features_and_with_only_those_that_it_needs(dimension):
    value = min(dimension.most, 2**33 if dimension.name == "magnitude" else 35)
    limits = {} if dimension.name == "magnitude" else {"max_magnitude": 2**23}
    for support in (EVERYTHING, Support(dimension.needs), Support(EVERYTHING.features, limits)):
        for seed in "01":
            case, _ = STRUCTURED.stretched(seed, support, Stretch(dimension, value))
            assert STRUCTURED.extent(case)[dimension.name] >= value and not STRUCTURED.beyond(case, support)


@pytest.mark.parametrize("dimension", STRUCTURED.dimensions, ids=lambda dimension: dimension.name)
def test_a_program_that_is_stretched_as_far_as_can_be_is_valid(dimension):
    assert STRUCTURED.valid(STRUCTURED.stretched("0", EVERYTHING, Stretch(dimension, dimension.most))[0])
