"""JAX, PyTorch, TensorFlow and LiteRT are given what the program means, under every option and spelling."""

import pytest
from every_op import PROGRAMS, assert_right

from anfcheck.conformance.runner.planning.settings import resolve
from anfcheck.conformance.targets.torch.adapter import EXAMPLES, SHRINK_FOR
from anfcheck.strategies.blocks.parser import parse

SCAN_GRADIENTS = """\
# form: blocks
# gradients: yes
w0 = 2.0
w1 = 1
def main(x: float, a: FloatTensor[3, 2], unused: float):
    b = []
    for row in a:
        b.append(row * x)
        x = x * load(w0)
    if x < 9.0:
        y = sum(b)
    else:
        y = x
    return y, assign(w1, load(w1) + 1)
main(1.0, tensor([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]), 7.0)
main(2.0, tensor([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]), 7.0)
"""
ALL = PROGRAMS | {"scan-gradients": parse(SCAN_GRADIENTS)}

TRIED = [
    ("jax", " ".join(ALL), ""),
    ("jax", " ".join(ALL), "donated trip-count scatter unrolled inner-jit checkpoint forward-mode"),
    ("jax", "weights calls", "refs"),
    ("torch", "weights", "in-place"),
    ("torch/aot_eager", "tensors floats scans weights calls scan-gradients", ""),
    ("torch/aot_eager", "tensors weights", "in-place weights-in-place donated"),
    ("torch/export", "weights scan-gradients", ""),
    ("tensorflow", " ".join(ALL), ""),
    ("tensorflow", " ".join(ALL), "xla inner-functions unknown-lengths"),
    ("litert", "tensors floats scans weights calls", ""),
    ("litert", "calls", "inner-functions"),
]


@pytest.mark.parametrize(
    ("name", "program", "spellings"),
    [(name, program, spellings) for name, programs, spellings in TRIED for program in programs.split()],
)
def test_a_program_gives_the_interpreters_results(adapter, name, program, spellings):
    assert_right(adapter(name), ALL[program], *spellings.split())


@pytest.mark.parametrize(
    ("flags", "examples", "shrink_for"),
    [({}, EXAMPLES, SHRINK_FOR), ({"for": "1m"}, None, SHRINK_FOR), ({"examples": "7", "shrink-for": "5s"}, 7, 5)],
)
def test_a_slow_target_has_defaults_of_its_own_that_flags_override(flags, examples, shrink_for):
    settings = resolve({"adapter": "torch/export", **flags})
    assert (settings.examples, settings.shrink_for) == (examples, shrink_for)
