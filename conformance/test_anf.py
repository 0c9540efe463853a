"""The properties of the utilities on ANF graphs.

They are given a graph and a series of calls, such as `VisitKernel`. Each answer must be one that the rules allow.

    docs/rules/anf.md: the rules
    properties/anf/: the checks, a function for each property
    strategies/anf/families.py: the kinds of case, each with its Hypothesis strategy

Each test is named PROPERTY@PORTION, where the portion is a part of one family's cases. To run only some:

    pytest --pyargs anfcheck.conformance.test_anf -k visit-kernel --anfcheck-cmd=./adapter
"""

# pytest may import this file under another name, so the import is absolute.
from anfcheck.conformance.runner.under_pytest.names import PropertiesOf

test_anf = PropertiesOf("anf")
