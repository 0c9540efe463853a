"""The rewrites that families offer as workarounds."""

import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.protocol.lines import Greeting
from anfcheck.conformance.runner.failures.workarounds import offered
from anfcheck.conformance.runner.trials.judging import Request
from support import cases, hunt

FAMILIES = ["somas.problems", "stack.sequence", "labels.irregular", "labels.programs", "anf.calls", "runtime.schedules"]


def test_every_generated_family_has_rewrites_with_distinct_names():
    for family in catalog.families(catalog.properties()):
        names = [one.name for one in family.rewrites]
        assert len(set(names)) == len(names) and bool(names) >= bool(family.examples), family.id


@pytest.mark.parametrize("id", FAMILIES)
def test_most_rewrites_make_a_valid_other_case_of_some_ordinary_one(id):
    family = catalog.family(id)
    sample = sorted(cases(family, 12), key=family.size)
    usable = [
        any(workaround.apply(Request(case)) for case in sample)
        for workaround in offered(family, Greeting("", {family.operation.name: family.operation.full_support})).values()
    ]
    assert sum(usable[:30]) > 0.6 * len(usable[:30]) and sum(usable[-7:]) > 3


@pytest.mark.parametrize(
    ("fault", "property", "workaround"),
    [
        ("somas-one-time-line", "somas.no-live-overlap", "one-stream"),
        ("stack-first-in-first-out", "stack.last-in-first-out", "no-nesting"),
        ("labels-switch-targets-made-unique", "labels", "distinct-targets"),
        ("anf-outputs-reversed", "anf.agrees-get-all-output", "no-make-tuples"),
        ("runtime-negative-index", "runtime.right-values", "index-from-front"),
    ],
)
def test_the_workaround_of_a_fault_points_at_its_cause(fault, property, workaround):
    report = hunt(f"fault/{fault}", property, examples=40, shrink_for=600)
    assert workaround in {one.failure.workaround for one in report.failures}
