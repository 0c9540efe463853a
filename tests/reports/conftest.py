import functools

import pytest

from support import hunt
from variants.variant import variants


@pytest.fixture(scope="session")
def caught():
    """The report of a short run on a fault, with the first property that is meant to catch it."""

    @functools.cache
    def report(fault, examples=200):
        wanted = variants(fault.partition("-")[0])[f"fault/{fault}"].caught_by[:1]
        found = hunt(f"fault/{fault}", *wanted, until=wanted, examples=examples)
        assert found.failures, fault
        return found

    return report
