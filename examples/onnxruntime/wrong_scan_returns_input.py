"""A Scan gives uninitialised memory if its body names one of its inputs as an output.

It happens with or without optimisation, to scan outputs and to state. A Loop gets such a body right.

Target: onnxruntime 1.32.0
Kind: wrong result
Workaround: an `Identity` between them (no spelling `direct`)
Reported: no
Shows: seen [[1515870810, 1515870810]]
"""

import sys

import numpy as np

try:
    import os

    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import ctypes

    import onnx
    import onnxruntime as ort

    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: freed memory is overwritten, so a use of it fails on every run.
except ImportError as error:
    print(error)
    sys.exit(2)


MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main (int32[2] v0) => (int32[2] v2) {
  v2 = Scan (v0) <num_scan_inputs = 1, body = body_v1 (int32 v1) => (int32 v1) {
  }>
}
"""


def build():
    model = onnx.parser.parse_model(MODEL)
    onnx.checker.check_model(model, full_check=True)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    settings = {"providers": ["CPUExecutionProvider"], "enable_fallback": False}
    session = ort.InferenceSession(model.SerializeToString(), options, **settings)
    names = [each.name for each in model.graph.input]
    return lambda *arguments: session.run(None, dict(zip(names, arguments, strict=False)))


def to_buffer(array):
    return array


def to_array(buffer):
    return np.asarray(buffer)


STEPS = [
    ([[1, 2]], [[1, 2]]),
]


def check(what, buffers, expected):
    seen = [to_array(buffer).tolist() for buffer in buffers]
    print(what, "expected", expected, "seen", seen, flush=True)
    if seen != expected:
        sys.exit(1)


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, flush=True)
        inputs = [to_buffer(np.array(value, dtype)) for value, dtype in zip(arguments, ["int32"], strict=False)]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
