"""ONNX Runtime on the CPU: onnxruntime[/OPTIONS], such as onnxruntime/basic or onnxruntime/none,direct."""

import json

from ....strategies.operation import Support
from ..hosted.exporter import indented
from ..hosted.installation import Requirement
from ..onnx import export
from ..onnx.compiler import SPOIL_FREED_MEMORY, OnnxCompiler

TIMEOUT = 120

IMPORTS = """\
import os
import tempfile

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnx
import onnxruntime as ort
"""

LEVELS = {
    "all": "ORT_ENABLE_ALL",
    "extended": "ORT_ENABLE_EXTENDED",
    "basic": "ORT_ENABLE_BASIC",
    "none": "ORT_DISABLE_ALL",
}

OPTIMIZERS = (
    *("EliminateIdentity", "EliminateSlice", "ExpandElimination", "NoopElimination", "ReshapeFusion"),
    *("MatMulAddFusion", "MatMulScaleFusion", "MatmulTransposeFusion", "GemmTransposeFusion", "GemmSumFusion"),
    *("GatherToSliceFusion", "GatherSliceToSplitFusion", "TransposeOptimizer"),
    *("ConstantSharing", "CommonSubexpressionElimination", "ConstantFolding"),
)
"""Those that can match our programs."""
SECOND_NAMES = {"TransposeOptimizer": ("TransposeOptimizer_CPUExecutionProvider",)}
"""The highest level runs this pass again, under another name."""

SETTINGS = {
    "memory-pattern": "options.enable_mem_pattern = False",
    "memory-reuse": "options.enable_mem_reuse = False",
    "prepacking": 'options.add_session_config_entry("session.disable_prepacking", "1")',
    "function-inlining": 'options.add_session_config_entry("session.disable_aot_function_inlining", "1")',
    "graph-optimization": "options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL",
}

RELOAD = """\
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = saved = os.path.join(folder, "optimized.onnx")
        ort.InferenceSession(model.SerializeToString(), options, **settings)
        model = onnx.load(saved)
    options.optimized_model_filepath = ""
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
"""

RUN = """\
    session = ort.InferenceSession(model.SerializeToString(), options, **settings)
    names = [each.name for each in model.graph.input]
    return lambda *arguments: session.run(None, dict(zip(names, arguments)))
"""


class OnnxRuntime(OnnxCompiler):
    requirement = Requirement("onnxruntime", ("onnxruntime", "onnx"))
    support = Support(
        export.FEATURES, export.LIMITS, spellings=(*export.SPELLINGS, "reloaded"), switches=(*OPTIMIZERS, *SETTINGS)
    )
    options = (tuple(LEVELS),)
    imports = IMPORTS + SPOIL_FREED_MEMORY
    causes = (
        r"\.cc:\d+ [^(]*?(\w+)\(.*?\) (.*)",
        r"\[ONNXRuntimeError\] : \d+ : \w+ : (?:.*(?:Status Message:|was false\.|, Error) )?(.*)",
    )

    def build(self) -> str:
        lines = [
            "options = ort.SessionOptions()",
            f"options.graph_optimization_level = ort.GraphOptimizationLevel.{LEVELS[self.chosen[0]]}",
            "options.intra_op_num_threads = 1",
            "options.log_severity_level = 3",
            'settings = {"providers": ["CPUExecutionProvider"], "enable_fallback": False}',
        ]
        if self.switch:
            names = [self.switch, *SECOND_NAMES.get(self.switch, ())]
            lines.append(SETTINGS.get(self.switch, f'settings["disabled_optimizers"] = {json.dumps(names)}'))
        return "\n".join(indented(lines)) + "\n" + (RELOAD if "reloaded" in self.request.spellings else "") + RUN


load = OnnxRuntime
