"""A Loop whose condition is false at compile time gives an empty tensor.

Target: openvino 2026.5.1
Kind: wrong result
Workaround: none known
Reported: no
Shows: seen [[]]
"""

import sys

import numpy as np

try:
    import os

    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    import onnx
    import openvino as ov

    core = ov.Core()

    import ctypes

    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: freed memory is overwritten, so a use of it fails on every run.
except ImportError as error:
    print(error)
    sys.exit(2)


MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main (int32[2] v0) => (int32[2] v11) {
  v2 = Constant <value = int32 {0}> ()
  v3 = Constant <value = int32 {0}> ()
  v4 = Less (v2, v3)
  v11 = Loop ("", v4, v0) <body = body_v5 (int64 v5, bool v6, int32[2] v1) => (bool v10, int32[2] v7) {
    v7 = Add (v1, v1)
    v8 = Constant <value = int32 {0}> ()
    v9 = Constant <value = int32 {0}> ()
    v10 = Less (v8, v9)
  }>
}
"""


def build():
    model = onnx.parser.parse_model(MODEL)
    onnx.checker.check_model(model, full_check=True)
    settings = {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU", settings)
    request = compiled.create_infer_request()
    # The inputs are read where they lie. The outputs are copies, since a request uses its own again.
    return lambda *arguments: request.infer(list(arguments), share_inputs=True).to_tuple()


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
