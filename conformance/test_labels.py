"""The properties of a label pass and of a lowering.

The pass is given kernel graphs, and must number their labels densely and keep every jump's target. The lowering is
given a program, and must emit flat code that computes the interpreter's answer.

    docs/rules/labels.md: the rules
    properties/labels/: the checks, a function for each property
    strategies/labels/families.py: the kinds of case, each with its Hypothesis strategy

Each test is named PROPERTY@PORTION, where the portion is a part of one family's cases. To run only some:

    pytest --pyargs anfcheck.conformance.test_labels -k labels.programs --anfcheck-cmd=./adapter
"""

# pytest may import this file under another name, so the import is absolute.
from anfcheck.conformance.runner.under_pytest.names import PropertiesOf

test_labels = PropertiesOf("labels")
