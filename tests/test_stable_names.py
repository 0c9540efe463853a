"""The names in stable_names.json have been released, so users' adapters, settings and known lists hold them."""

import json

from anfcheck.conformance.common import catalog
from anfcheck.strategies.components import operations
from support import CHECKOUT

RELEASED = json.loads((CHECKOUT / "tests" / "stable_names.json").read_text())


def test_no_name_is_lost():
    assert set(RELEASED["properties"]) <= {one.id for one in catalog.properties()}
    assert set(RELEASED["families"]) <= {one.id for one in catalog.families(catalog.properties())}
    for name, operation in operations().items():
        assert set(RELEASED["features"].get(name, ())) <= set(operation.features)
        assert set(RELEASED["limits"].get(name, ())) <= set(operation.limits)
