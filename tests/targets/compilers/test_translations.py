"""Each translation means what the program does, under every option and spelling."""

import pytest
from every_op import PROGRAMS, assert_right

from anfcheck.api import Support
from anfcheck.api.targets import OnnxCompiler, Requirement
from anfcheck.conformance.formats.cases import restore
from anfcheck.conformance.formats.known import read_known
from anfcheck.conformance.targets.onnx import export
from anfcheck.strategies.blocks.parser import parse
from anfcheck.strategies.runtime.families import STRUCTURED
from support import CHECKOUT, cases

# What is left out shows a defect of docs/findings.md.
TRIED = [
    ("iree", "tensors floats scans calls case", ""),
    ("iree/O3,vmvx", "tensors floats scans calls case", "host-scalars trip-count"),
    ("iree/vmvx", "tensors floats", "unknown-axes donated"),
    ("tvm", "tensors floats scans weights calls", ""),
    ("tvm/fused", "tensors scans weights", "local-functions unknown-axes"),
    ("tvm/simplified,compiled", "floats calls", "in-place"),
    ("onnxruntime", "tensors floats scans weights calls", ""),
    ("onnxruntime/none", "tensors floats scans weights calls", " ".join(export.SPELLINGS)),
    ("onnxruntime/basic", "tensors floats scans weights calls", "reloaded"),
    ("onnxsim", "calls", "unique-names"),
    ("openvino", "tensors floats scans weights", ""),
    ("openvino/performance", "tensors floats scans weights", "copies initializers trip-count scan-op unknown-axes"),
]


@pytest.mark.parametrize(
    ("name", "program", "spellings"),
    [(name, program, spellings) for name, programs, spellings in TRIED for program in programs.split()],
)
def test_a_program_gives_the_interpreters_results(adapter, name, program, spellings):
    assert_right(adapter(name), PROGRAMS[program], *spellings.split())


OPTIMISERS = ["onnxscript", "onnxslim", "onnxsim", "onnxoptimizer"]


@pytest.mark.parametrize("program", ["tensors", "floats", "scans", "weights", "calls"])
@pytest.mark.parametrize("name", OPTIMISERS)
def test_an_optimised_model_gives_the_interpreters_results(adapter, name, program):
    assert_right(adapter(name), PROGRAMS[program])


GEMM = """
def main(n, a: {0}[2, 2], b: {0}[2, 2]):
    if 0 < n:
        c = transpose(a, order=(1, 0)) @ b + a
    else:
        c = b
    return a @ b + a, c
main(1, tensor([[1{1}, 2{1}], [3{1}, 4{1}]]), tensor([[5{1}, -6{1}], [7{1}, 8{1}]]))
"""


@pytest.mark.parametrize("text", [GEMM.format("Tensor", ""), GEMM.format("FloatTensor", ".0")], ids=["int", "float"])
@pytest.mark.parametrize("name", OPTIMISERS)
def test_an_optimiser_may_make_a_gemm_that_onnx_runtime_has_no_kernel_for(adapter, name, text):
    assert_right(adapter(name), parse(text))


@pytest.mark.parametrize(
    "name", ["iree/vmvx", "tvm", "onnxruntime", "openvino", "torch", "jax", "tensorflow", "litert", *OPTIMISERS]
)
def test_each_switch_is_accepted_and_changes_the_script(adapter, name):
    compiler, request = adapter(name), STRUCTURED.operation.example
    scripts = set()
    for switch in (*(each for each in compiler.support.switches if each != "llvm-cpu"), ""):
        compiler.switch = switch
        assert_right(compiler, request)
        assert compiler.source(request) not in scripts
        scripts.add(compiler.source(request))


def test_onnx_runtime_s_transpose_optimizer_is_off_at_the_highest_level_too(adapter, monkeypatch):
    compiler, entries = adapter("onnxruntime"), read_known(CHECKOUT / "examples/onnxruntime/known.json").entries
    (entry,) = (each for each in entries if each.workaround == "switch:TransposeOptimizer")
    monkeypatch.setattr(compiler, "switch", "TransposeOptimizer")
    assert_right(compiler, restore(entry.repro).case)


class Reference(OnnxCompiler):
    """ONNX's own evaluator, which shares no code with the runtimes under test. It has no `Scan` in reverse, and
    stacks the outputs of a `Loop` along the wrong axis."""

    requirement = Requirement("onnxruntime", ("onnx",))
    support = Support(
        tuple(each for each in export.FEATURES if each != "scan"),
        export.LIMITS,
        spellings=tuple(each for each in export.SPELLINGS if each != "trip-count"),
    )
    imports = "import onnx, onnx.inliner, onnx.reference"

    def build(self):
        return """\
    evaluator = onnx.reference.ReferenceEvaluator(onnx.inliner.inline_local_functions(model))
    return lambda *arguments: evaluator.run(None, dict(zip(evaluator.input_names, arguments)))
"""


def test_onnx_models_mean_the_same_to_onnxs_own_evaluator(installed):
    installed("onnxruntime")
    reference = Reference()
    for request in cases(STRUCTURED, 80, support=Reference.support):
        assert_right(reference, request)


@pytest.mark.parametrize(
    ("name", "switch", "package"),
    [
        *((name, "ORT_DISABLE_TELEMETRY", "onnxruntime") for name in ("onnxruntime", *OPTIMISERS)),
        ("openvino", "OPENVINO_TELEMETRY_OPTOUT", "openvino"),
    ],
)
def test_a_script_switches_telemetry_off_before_the_import(adapter, name, switch, package):
    files = adapter(name).standalone("run_structured", STRUCTURED.operation.example)
    assert f'os.environ["{switch}"] = "1"' in files[".py"].partition(f"import {package}")[0]
    assert files[".onnxtxt"] in files[".py"]
