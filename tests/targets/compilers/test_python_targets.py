"""JAX, PyTorch, TensorFlow and LiteRT are given what the program means, under every option and spelling."""

import re
import shutil

import pytest
from every_op import PROGRAMS, assert_right
from msgspec.structs import replace

from anfcheck.conformance.common.errors import NoVerdict
from anfcheck.conformance.runner.planning.settings import resolve
from anfcheck.conformance.targets.hosted import kinds
from anfcheck.conformance.targets.jax.plans import require_legal
from anfcheck.conformance.targets.tensorflow.adapter import TensorFlow
from anfcheck.conformance.targets.torch.adapter import EXAMPLES, SHRINK_FOR, Torch
from anfcheck.conformance.targets.torch.export import TorchExporter
from anfcheck.oracle.data import Refusal
from anfcheck.strategies.blocks.parser import parse
from support import CHECKOUT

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
SCAN_IN_BRANCH = """\
# form: blocks
def main(n, a: Tensor[3, 2]):
    if n < 3:
        c = []
        for row in reversed(a):
            c.insert(0, row * n)
            n = n + sum(a @ reshape(row, shape=(2, 1)))
        b = c
    else:
        b = a
    return n, b
main(2, tensor([[1, 2], [3, 4], [5, 6]]))
"""
ALL = PROGRAMS | {"scan-gradients": parse(SCAN_GRADIENTS), "scan-in-branch": parse(SCAN_IN_BRANCH)}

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
    ("litert", "tensors floats scans weights calls scan-in-branch", ""),
    ("litert", "calls", "inner-functions"),
]


@pytest.mark.parametrize(
    ("name", "program", "spellings"),
    [(name, program, spellings) for name, programs, spellings in TRIED for program in programs.split()],
)
def test_a_program_gives_the_interpreters_results(adapter, name, program, spellings):
    assert_right(adapter(name), ALL[program], *spellings.split())


@pytest.mark.parametrize("name", ["jax", "torch", "tensorflow", "litert"])
def test_the_compiler_can_do_without_each_switch(adapter, monkeypatch, name):
    """Otherwise the search behind a known failure would report what the switch itself breaks."""
    compiler = adapter(name)
    for switch in compiler.support.switches:
        monkeypatch.setattr(compiler, "switch", switch)
        assert_right(compiler, ALL["scans"])


@pytest.mark.parametrize(
    ("flags", "examples", "shrink_for"),
    [({}, EXAMPLES, SHRINK_FOR), ({"for": "1m"}, None, SHRINK_FOR), ({"examples": "7", "shrink-for": "5s"}, 7, 5)],
)
def test_a_slow_target_has_defaults_of_its_own_that_flags_override(flags, examples, shrink_for):
    settings = resolve({"adapter": "torch/export", **flags})
    assert (settings.examples, settings.shrink_for) == (examples, shrink_for)


def test_a_plan_of_xla_with_two_live_values_in_one_place_is_refused(tmp_path):
    dump = shutil.copytree(CHECKOUT / "tests/files/xla", tmp_path / "dump")
    require_legal(dump)
    plan = dump / "loop-buffer-assignment.txt"
    plan.write_text(re.sub(r"(<\d+ ynn_fusion\.1 .*offset=)\d+", r"\g<1>0", plan.read_text()))
    with pytest.raises(Refusal) as raised:
        require_legal(dump)
    assert raised.value.kind == "plan-no-live-overlap"


def test_a_missing_plan_is_no_pass(tmp_path):
    with pytest.raises(NoVerdict, match="dumped no memory plan"):
        require_legal(tmp_path)


SHARING = """\
# form: blocks
def main(n, a: Tensor[2, 2], b: Tensor[2, 2]):
    c = transpose(a, order=(1, 0))
    if n < 1:
        d, e = a + c, b
    else:
        d, e = b * b, b + a
    return d + b, e - d
main(0, tensor([[1, 2], [3, 4]]), tensor([[5, 6], [7, 8]]))
"""


def test_pytorch_is_given_a_copy_only_where_its_limits_ask_for_one():
    """The view of `a` that enters the `cond` beside `a`, and `b` where a branch hands it on."""
    text = TorchExporter.functions(parse(SHARING))
    assert re.findall(r"\w+\.clone\(.*\)", text) == ["v3.clone(memory_format=torch.contiguous_format)", "v2.clone()"]


def test_pytorch_overwrites_only_what_nothing_reads_later():
    """`d + b` must keep `d`, and `e - d` is the last use of `e`."""
    text = TorchExporter.functions(replace(parse(SHARING), spellings=("in-place",)))
    assert re.findall(r"\.(\w+_)\(", text) == ["sub_"]


@pytest.mark.parametrize(
    ("target", "exception", "kind"),
    [
        (
            TensorFlow,
            "InvalidArgumentError: Graph execution error:\n\nDetected at node Add defined at (most recent call last):\n"
            '  File "a.py", line 1, in main\n\nIncompatible shapes\n\t [[{{node Add}}]] [Op:main]',
            "compile-incompatible-shapes",
        ),
        (
            Torch,
            "TorchRuntimeError: RuntimeError when making fake tensor call\n  cond(*(), **{}): got KeyError(Max(1, s0))",
            "compile-keyerror-max",
        ),
    ],
)
def test_a_kind_names_the_cause_and_not_the_line_that_wraps_it(target, exception, kind):
    assert kinds.raised("compile", exception, causes=target.causes).kind == kind


@pytest.mark.parametrize(
    ("name", "stand_in"),
    [("torch", "torch/aot_eager"), ("torch/inductor,no-in-place", "torch/aot_eager,no-in-place"), ("torch/export", "")],
)
def test_inductors_stand_in_keeps_the_spellings(adapter, name, stand_in):
    assert adapter(name).stand_in() == stand_in
