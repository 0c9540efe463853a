"""The properties of a stack actor.

It is given a configuration and a sequence of messages. It must fire exactly when it is ready, take its values last in
first out, and free what it consumed.

    docs/rules/stack.md: the rules
    properties/stack/: the checks, a function for each property
    strategies/stack/families.py: the kinds of case, each with its Hypothesis strategy

Each test is named PROPERTY@PORTION, where the portion is a part of one family's cases. To run only some:

    pytest --pyargs anfcheck.conformance.test_stack -k pops --anfcheck-cmd=./adapter
"""

# pytest may import this file under another name, so the import is absolute.
from anfcheck.conformance.runner.under_pytest.names import PropertiesOf

test_stack = PropertiesOf("stack")
