"""Large programs: each dimension is measured rightly, can be stretched, matters to the answer, and can be limited."""

import pytest
from programs.samples import sample

from anfcheck.strategies.dimensions import Stretch
from anfcheck.strategies.operation import Support
from anfcheck.strategies.programs.dimensions import MAGNITUDE, measure
from anfcheck.strategies.programs.generate.rewriting import Runs, within_range
from anfcheck.strategies.programs.parser import parse
from anfcheck.strategies.runtime.families import PROGRAMS, SCHEDULES, STRUCTURED
from anfcheck.strategies.runtime.parser import parse_request
from anfcheck.strategies.runtime.validate import expected
from support import CHECKOUT, cases

STRETCHES = [(family, each) for family in (PROGRAMS, SCHEDULES) for each in family.dimensions]
IDS = [f"{family.id}-{dimension.name}" for family, dimension in STRETCHES]

LOOPS = """
    def main(n, x):
        while 0 < n:
            k = n
            while 0 < k:
                k, x = k - 1, x + 1 if k < 2 else x
            n = n - 1
        while x < 0:
            x = x + 1
        return x
    main(5, 0)
"""


def reached(program, *names):
    return tuple(measure(program)[f"max_{name}"] for name in names)


def test_known_measures():
    names = "functions", "call_sites", "recursive_calls", "control_ops", "nesting", "depth", "trips"
    assert reached(parse(LOOPS), *names) == (1, 0, 0, 4, 3, 0, 5)
    assert reached(sample("fibonacci", 5), *names) == (2, 3, 2, 1, 1, 5, 0)
    assert reached(sample("tuples"), "tuple_width", "tuple_depth", "live_values") == (2, 2, 2)


def test_the_magnitude_is_taken_before_a_value_wraps_around():
    assert reached(parse("def main(n): return n * n\nmain(65536)"), "magnitude") == (2**32,)
    assert reached(parse("def main(n): return sum(tensor([90, -90]) + n)\nmain(0)"), "magnitude") == (180,)
    assert reached(parse("def main(n): return n if n < 1 else 999\nmain(0)"), "magnitude") == (999,)


def test_only_a_kernel_that_passes_the_range_is_changed():
    small, large = Runs(sample("factorial", 5)), Runs(sample("factorial", 5), ((15,),))
    assert within_range(small, 1000) == small
    assert measure(*large)["max_magnitude"] > 1000 >= measure(*within_range(large, 1000))["max_magnitude"]


@pytest.mark.parametrize(("family", "dimension"), STRETCHES, ids=IDS)
def test_a_dimension_is_stretched_with_all_features_and_with_only_those_that_it_needs(family, dimension):
    value = min(dimension.most, 2**33 if dimension.name == "magnitude" else 35)
    for support in (family.operation.full_support, Support((*family.needs, *dimension.needs))):
        case, _ = family.stretched("0", support, Stretch(dimension, value))
        family.validate(case)
        assert family.extent(case)[dimension.name] >= value and not family.beyond(case, support)
        answers = expected(case).answers
        steps = family.operation.reference(*family.requests(case)).steps
        assert [(step.values, step.weights) for step in steps] == [(each.values, each.weights) for each in answers]
        assert expected(parse_request(family.show(case))).answers == answers


@pytest.mark.parametrize("family", [PROGRAMS, STRUCTURED], ids=lambda family: family.id)
def test_cases_keep_to_each_limit_and_are_still_programs(family):
    bounds = {
        "max_nodes": 40,
        "max_magnitude": 1000,
        "max_parameters": 4,
        "max_live_values": 4,
        "max_bound_arguments": 4,
    }
    for limit in family.operation.limits:
        support = Support(tuple(family.operation.features), {limit: bounds.get(limit, 1)})
        made = cases(family, 5, support=support)
        for case in made:
            family.validate(case)
            assert family.beyond(case, support) == [], limit
        assert sum(family.extent(case)["nodes"] > 5 for case in made) >= 4, limit


@pytest.mark.parametrize("size", [2**31 - 9, 2**31, 2**62])
def test_the_magnitude_is_stretched_up_to_the_largest_product(size):
    case, _ = STRUCTURED.stretched("0", Support(), Stretch(MAGNITUDE, size))
    assert STRUCTURED.extent(case)["magnitude"] > 0.99 * size


def test_the_reference_lists_every_limit():
    page = (CHECKOUT / "docs/reference/messages/runtime.md").read_text()
    rows = (f"| `{each.limit}` | {each.meaning} |" for each in PROGRAMS.operation.dimensions)
    assert [row for row in rows if row not in page] == []
