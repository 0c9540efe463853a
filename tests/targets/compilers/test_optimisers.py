"""The optimisers of ONNX models."""

import pytest
from every_op import PROGRAMS, assert_right

OPTIMISERS = ["onnxscript", "onnxslim", "onnxsim", "onnxoptimizer"]


@pytest.mark.parametrize("program", ["tensors", "floats", "scans", "weights", "calls"])
@pytest.mark.parametrize("name", OPTIMISERS)
def test_a_program_gives_the_interpreters_results(adapter, name, program):
    assert_right(adapter(name), PROGRAMS[program])
