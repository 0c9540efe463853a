"""The optimiser of ONNX Script, which `torch.onnx.export` uses."""

from ..hosted.installation import Requirement
from .optimiser import Optimiser, imports_of, support_with

TIMEOUT = 600

SWITCHES = {"inlining": "inline=False", "shape-inference": "onnx_shape_inference=False", "folding": "num_iterations=0"}
"""The last turns off the rewrite rules too."""


class OnnxScript(Optimiser):
    requirement = Requirement("onnxscript", ("onnxscript", "onnxruntime", "onnx"))
    support = support_with(tuple(SWITCHES))
    imports = imports_of("onnxscript.optimizer")

    def optimise(self) -> str:
        without = f", {SWITCHES[self.switch]}" if self.switch else ""
        return f"model = onnxscript.optimizer.optimize(model{without})"


load = OnnxScript
