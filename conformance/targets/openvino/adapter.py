"""OpenVINO on the CPU, through its ONNX front end: openvino[/OPTIONS], such as openvino/performance."""

from ....strategies.operation import Support
from ..hosted.installation import Requirement
from ..onnx import export
from ..onnx.compiler import SPOIL_FREED_MEMORY, OnnxCompiler

TIMEOUT = 120

IMPORTS = """\
import os

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
import onnx
import openvino as ov

core = ov.Core()
"""

BUILD = """\
    settings = {settings}
    compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU", settings)
    request = compiled.create_infer_request()
    # The inputs are read where they lie. The outputs are copies, since a request uses its own again.
    return lambda *arguments: request.infer(list(arguments), share_inputs=True).to_tuple()
"""

SWITCHES = {"snippets": {"SNIPPETS_MODE": "DISABLE"}, "runtime-cache": {"CPU_RUNTIME_CACHE_CAPACITY": "0"}}
"""A release cannot turn off single passes."""

CHECK = r"Check '((?!false')[^\n]*?)' failed at"
EXCEPTION = r"(?:Exception from|failed at) [^\n]*\n(Evaluation failed on \S+|[^\n]*)"
"""After the op that could not be evaluated come its operands, which differ in each program."""
IN_A_CONTROL_OP = r"(?s)-- (?:If|Loop|Scan)-\d+ with a message:(?:(?!\n\n).)*"
"""The front end lists each op that it failed to convert, also those that failed only because an earlier one did."""


class OpenVino(OnnxCompiler):
    requirement = Requirement("openvino", ("openvino", "onnx"))
    # The CPU plugin computes int32 through float32, which is exact up to 2**24. `Mod` goes a little past its operand.
    # The front end has no local functions. A chain of 6,700 instructions takes over 20 s to compile.
    support = Support(
        export.FEATURES,
        export.LIMITS | {"max_magnitude": 2**23, "max_call_sites": 0, "max_nodes": 2000},
        spellings=export.SPELLINGS,
        switches=tuple(SWITCHES),
    )
    options = (("accuracy", "performance"),)
    imports = IMPORTS + SPOIL_FREED_MEMORY
    causes = tuple(place + words for place in (IN_A_CONTROL_OP, "(?s).*") for words in (CHECK, EXCEPTION))

    def build(self) -> str:
        # Left to itself, `performance` computes in bfloat16 on some processors.
        hints = {"EXECUTION_MODE_HINT": self.chosen[0].upper(), "INFERENCE_PRECISION_HINT": "f32"}
        return BUILD.format(settings={**hints, "INFERENCE_NUM_THREADS": 1, **SWITCHES.get(self.switch, {})})


load = OpenVino
