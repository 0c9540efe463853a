"""The properties of a runtime or a compiler.

It is given a program with branches, loops or calls, and perhaps a schedule. It must give the interpreter's answer, with
no deadlock and no leak.

    docs/rules/runtime.md: the rules
    properties/runtime/: the checks, a function for each property
    strategies/runtime/families.py: the kinds of case, each with its Hypothesis strategy

Each test is named PROPERTY@PORTION, where the portion is a part of one family's cases. To run only some:

    pytest --pyargs anfcheck.conformance.test_runtime -k right-values --anfcheck-cmd=./adapter
"""

# pytest may import this file under another name, so the import is absolute.
from anfcheck.conformance.runner.under_pytest.names import PropertiesOf

test_runtime = PropertiesOf("runtime")
