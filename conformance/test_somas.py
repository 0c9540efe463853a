"""The properties of a memory planner.

It is given a graph of nodes and tensors, on one or several streams. It must never let two tensors share a byte if some
execution has them live together.

    docs/rules/somas.md: the rules
    properties/somas/: the checks, a function for each property
    strategies/somas/families.py: the kinds of case, each with its Hypothesis strategy

Each test is named PROPERTY@PORTION, where the portion is a part of one family's cases. To run only some:

    pytest --pyargs anfcheck.conformance.test_somas -k overlap --anfcheck-cmd=./adapter
"""

# pytest may import this file under another name, so the import is absolute.
from anfcheck.conformance.runner.under_pytest.names import PropertiesOf

test_somas = PropertiesOf("somas")
