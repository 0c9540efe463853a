"""What the plugin, the test modules and the workers know each other by. Every pytest run imports this."""

from typing import NamedTuple

JOB_KEY = "anfcheck_job"
"""The key under which a pytest-xdist worker is handed the job."""
SUITE = "anfcheck.conformance"


class PropertiesOf(NamedTuple):
    """In a test module, stands for a test of each selected property of a component, on each portion of the cases."""

    component: str
