"""ONNX Optimizer, with its default passes."""

from ..hosted.installation import Requirement
from .optimiser import Optimiser, imports_of, support_with

TIMEOUT = 600

PASSES = (
    "eliminate_if_with_const_cond", "eliminate_nop_with_unit", "eliminate_nop_concat", "eliminate_nop_expand",
    "eliminate_nop_reshape", "eliminate_nop_transpose", "eliminate_consecutive_idempotent_ops",
    "fuse_consecutive_concats", "fuse_consecutive_slices", "fuse_consecutive_transposes",
    "fuse_matmul_add_bias_into_gemm", "fuse_transpose_into_gemm", "eliminate_duplicate_initializer",
    "eliminate_unused_initializer", "eliminate_common_subexpression", "eliminate_identity", "eliminate_deadend",
    "extract_constant_to_initializer",
)  # fmt: skip
"""Those of the default passes that our models give work to."""


class OnnxOptimizer(Optimiser):
    requirement = Requirement("onnxoptimizer", ("onnxoptimizer", "onnxruntime", "onnx"))
    support = support_with(PASSES)
    imports = imports_of("onnxoptimizer")

    def optimise(self) -> str:
        passes = f", [each for each in onnxoptimizer.get_fuse_and_elimination_passes() if each != {self.switch!r}]"
        return f"model = onnxoptimizer.optimize(model{passes if self.switch else ''})"


load = OnnxOptimizer
