"""A Scan whose body reads a value from outside is refused.

Target: openvino 2026.5.1
Kind: error
Workaround: write it as a `Loop` (no spelling `scan-op`)
Reported: no
Shows: body_outputs.size() >= num_initial_values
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
main (int32 v0, int32[2] v1, int32[2] v2) => (int32[2,2] v6) {
  v6 = Scan (v1) <num_scan_inputs = 1, body = body_v3 (int32 v3) => (int32[2] v5) {
    v4 = Mul (v2, v0)
    v5 = Add (v4, v3)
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
    ([2, [1, 2], [3, 4]], [[[7, 9], [8, 10]]]),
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
        inputs = [
            to_buffer(np.array(value, dtype))
            for value, dtype in zip(arguments, ["int32", "int32", "int32"], strict=False)
        ]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
