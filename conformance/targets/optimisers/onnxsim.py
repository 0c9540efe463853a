"""ONNX Simplifier, which folds constants and runs the passes of ONNX Optimizer."""

from ..hosted.installation import Requirement
from .onnxoptimizer import PASSES
from .optimiser import Optimiser, imports_of, support_with

TIMEOUT = 600

OWN_PASSES = ("eliminate_loop_with_const_trip_count", "eliminate_nop_reduce")
STAGES = {"shape-inference": "skip_shape_inference=True", "folding": "skip_constant_folding=True"}


class OnnxSim(Optimiser):
    requirement = Requirement("onnxsim", ("onnxsim", "onnxruntime", "onnx"))
    support = support_with((*OWN_PASSES, *PASSES, *STAGES), "unique-names")
    imports = imports_of("onnxsim")

    def optimise(self) -> str:
        """Where z3 is installed, as it is beside anfcheck, onnxsim would also try to prove its result."""
        without = ", " + STAGES.get(self.switch, f"skipped_optimizers={[self.switch]}") if self.switch else ""
        return f"model, _ = onnxsim.simplify(model, certify=False{without})"


load = OnnxSim
