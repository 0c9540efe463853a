import random

import pytest
from programs.samples import SOURCES, sample

from anfcheck.conformance.formats.cases import restore
from anfcheck.conformance.runner.trials.shrinker import shrink
from anfcheck.oracle.programs.interpreter import interpret
from anfcheck.strategies.choices import RandomChoices
from anfcheck.strategies.operation import Support
from anfcheck.strategies.programs.callgraph import CallGraph
from anfcheck.strategies.programs.features import FEATURES, needs
from anfcheck.strategies.programs.generate.programs import build_program
from anfcheck.strategies.programs.notation import show
from anfcheck.strategies.programs.parser import parse
from anfcheck.strategies.programs.shrink.editing import unreached
from anfcheck.strategies.programs.shrink.moves import size, smaller
from anfcheck.strategies.programs.traits import run_traits
from anfcheck.strategies.programs.validate import validate
from support import hunt


def shrunk(program, fails):
    return shrink(program, size, smaller, fails, 600).best


def minima(fails, count):
    seeds, found = random.Random(0), []
    while len(found) < count:
        program = build_program(RandomChoices(seeds.getrandbits(64)), Support(tuple(FEATURES)))
        if fails(program):
            found.append(shrunk(program, fails))
    return found


def second_call_inside_first(program):
    """LNK-9: an activation is in its second recursive call while an outer one is still in its first."""
    graph, hits = CallGraph(program), []
    recursive = [[call for call in calls if graph.is_recursive(each, call)] for each, calls in enumerate(graph.callees)]

    def on_call(stack):
        function, calls = stack[-2].function, recursive[stack[-2].function]
        if len(stack[-2].values) in calls[1:]:
            hits.extend(outer for outer in stack[:-2] if outer.function == function and len(outer.values) == calls[0])

    interpret(program, on_call=on_call)
    return bool(hits)


def test_the_upstream_hang_shrinks_to_no_more_than_fibonacci():
    assert second_call_inside_first(sample("fibonacci"))
    for program in minima(second_call_inside_first, 4):
        assert size(program)[0] < size(sample("fibonacci"))[0], show(program)


def test_a_value_on_a_stack_shrinks_to_linear_recursion():
    for program in minima(lambda program: "depth-2-live" in run_traits(program), 4):
        assert size(program)[0] <= size(sample("total"))[0], show(program)


@pytest.mark.parametrize("feature", ["switch-layer", "nested-tuple", "weight-assign", "function-argument"])
def test_a_feature_shrinks_to_a_few_nodes(feature):
    for program in minima(lambda program: feature in needs(program), 2):
        assert size(program)[0] <= 5, show(program)


@pytest.mark.parametrize("name", SOURCES)
def test_variants_are_valid_and_end(name):
    variants = list(smaller(sample(name)))
    assert len(set(variants)) > 10
    for variant in variants:
        validate(variant, budget=2000)


def test_what_the_root_computes_can_become_an_input():
    program = parse("def f(n, x): return n - x\ndef main(n): return f(n, n * n * n)\nmain(3)")
    assert parse("def f(n, x): return n - x\ndef main(n, x): return f(n, x)\nmain(3, 27)") in smaller(program)


def test_no_variant_has_a_function_without_a_way_out():
    source = "def f(n): return n if n < 1 else f(n - 1)\ndef main(n): return f(n) if n < 0 else n\nmain(1)"
    for variant in smaller(parse(source)):
        callees = CallGraph(variant).callees
        for number, calls in enumerate(callees):
            for call in calls.values():
                assert call != [number], show(variant)
                assert len(call) != 1 or [number] not in callees[call[0]].values(), show(variant)


def test_a_function_that_nothing_calls_stays_if_the_failure_needs_it():
    only = "labels.code-loads"
    (found,) = hunt("fault/labels-ids-with-gaps", only, until=[only], strict=True, shrink_for=600).failures
    assert len(unreached(restore(found.repro).case)) == 1 and found.failure.size <= 10
