"""OnnxSlim, an optimiser of ONNX models."""

from ..hosted.installation import Requirement
from .optimiser import Optimiser, imports_of, support_with

TIMEOUT = 600

PASSES = ("weight_tying", "subexpression_elimination", "graph_fusion", "dead_node_elimination", "constant_folding")


class OnnxSlim(Optimiser):
    requirement = Requirement("onnxslim", ("onnxslim", "onnxruntime", "onnx"))
    support = support_with(PASSES)
    imports = imports_of("onnxslim")

    def optimise(self) -> str:
        without = f", skip_optimizations={[self.switch]}" if self.switch else ""
        return f"model = onnxslim.slim(model{without})"


load = OnnxSlim
