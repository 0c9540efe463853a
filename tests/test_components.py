"""What must hold for every family, property and variant of every component."""

from functools import cache
from itertools import islice

import msgspec
import pytest

from anfcheck.conformance.common import catalog
from anfcheck.conformance.formats.cases import StoredCase, restore, store
from anfcheck.oracle.data import Refusal
from anfcheck.strategies.components import COMPONENTS, operations
from anfcheck.strategies.operation import Support
from support import cases, hunt, with_the_cases_of
from variants import witnessing
from variants.variant import all_variants, component_of

PROPERTIES = [one for one in catalog.properties() if not one.id.endswith(".answers")]
FAMILIES = [family for family in catalog.families(PROPERTIES) if family.examples]
VARIANTS = all_variants()
FAULTS = [name for name in VARIANTS if name.startswith("fault/")]
LEGAL = [name for name in VARIANTS if name.startswith("legal/")]
EXAMPLES = 150
"""The oracle and the legal variants share these cases. `ci/legal` tries far more."""

witnesses = cache(witnessing.read)


def ids(things):
    return [thing.id for thing in things]


@pytest.mark.parametrize("family", FAMILIES, ids=ids(FAMILIES))
def test_built_cases_are_valid_and_survive_storage(family):
    for case in cases(family, 60):
        family.validate(case)
        assert family.show(case).strip()
        text = msgspec.json.encode(store(family, case))
        assert restore(msgspec.json.decode(text, type=StoredCase)).case == case


@pytest.mark.parametrize("family", FAMILIES, ids=ids(FAMILIES))
def test_built_cases_stay_within_the_declared_features(family):
    features = list(family.operation.features)
    for declared in ([], features[::2], features[1::2], features[::3]):
        support = Support(tuple(dict.fromkeys([*family.needs, *declared])))
        for case in cases(family, 30, support=support):
            family.validate(case)
            assert family.beyond(case, support) == []


@pytest.mark.parametrize("family", FAMILIES, ids=ids(FAMILIES))
def test_cases_have_valid_smaller_variants(family):
    largest = max(cases(family, 20), key=family.size)
    candidates = islice(family.smaller(largest), 2000)
    assert any(family.size(one) < family.size(largest) and family.valid(one) for one in candidates)


@pytest.mark.parametrize("component", COMPONENTS)
def test_each_example_request_needs_nothing_and_is_answered(component):
    for operation in operations(component).values():
        assert operation.beyond(operation.example, Support()) == []
        assert isinstance(operation.reference(operation.example), operation.result_type)


@pytest.mark.parametrize("component", [pytest.param(name, marks=with_the_cases_of(name)) for name in COMPONENTS])
def test_the_oracle_passes_at_the_strict_level(component):
    report = hunt("oracle", component, strict=True, examples=EXAMPLES)
    assert (report.exit_code, report.problems, report.failures) == (0, (), ())


@pytest.mark.parametrize("name", [pytest.param(name, marks=with_the_cases_of(component_of(name))) for name in LEGAL])
def test_a_legal_implementation_passes(name):
    report = hunt(name, component_of(name), examples=EXAMPLES)
    assert (report.exit_code, report.problems, report.failures) == (0, (), ())


# A runtime that gives only values has one right answer, and so has an exact summary of streams.
ONE_ANSWER = ("legal/runtime-values", "legal/runtime-blocks", "legal/somas-summary")


@pytest.mark.parametrize("name", [name for name in LEGAL if not name.startswith(ONE_ANSWER)])
def test_a_legal_implementation_differs_from_the_oracle(name):
    def reply(handler, request):
        try:
            return handler(request)
        except Refusal as refusal:
            return refusal.kind

    variant = VARIANTS[name]
    assert any(
        reply(variant.handlers[family.operation], request) != reply(family.operation.reference, request)
        for family in FAMILIES
        if family.operation in variant.handlers
        for case in cases(family, 50, support=variant.supports.get(family.operation))
        for request in family.requests(case)
    )


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_the_properties_that_it_names_on_its_witnesses(name):
    fault, stored = VARIANTS[name], witnesses(component_of(name)).get(name, ())
    shown = {id for one in stored for id in witnessing.shown_by(fault, restore(one))}
    assert shown and shown == set(fault.caught_by), f"run ci/faults --witnesses '{component_of(name)}-*'"


@pytest.mark.parametrize("component", [pytest.param(name, marks=with_the_cases_of(name)) for name in COMPONENTS])
def test_failures_are_shrunk_to_the_end(component):
    own = [name for name in FAULTS if component_of(name) == component and not VARIANTS[name].needs_size]
    for name in own[:: len(own) // 4]:
        property = VARIANTS[name].caught_by[0]
        failures = hunt(name, property, until=[property], strict=True, shrink_for=600).failures
        assert failures
        for one in failures:
            assert one.failure.minimal and not one.failure.flaky, name
            assert one.failure.size <= 25, name


@pytest.mark.parametrize("component", COMPONENTS)
def test_every_check_is_shown_to_fail(component):
    proved = {id for name in FAULTS for id in VARIANTS[name].caught_by}
    # Measures fail only above a limit, and some properties judge only files. Those have tests of their own.
    generated = [one for one in PROPERTIES if one.basis != "measure" and set(one.families) & set(FAMILIES)]
    assert [one.id for one in generated if one.id.startswith(f"{component}.") and one.id not in proved] == []
