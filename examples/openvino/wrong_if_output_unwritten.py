"""An If that hands on an input, with an axis of unknown length, leaves its output uninitialised.

Here the input of the other branch is also concatenated. Branches that compute their results can fail in the same way:
only on the first call, and beside a larger tensor of unknown length.

Target: openvino 2026.5.1
Kind: wrong result
Workaround: axes of known length (no spelling `unknown-axes`)
Reported: no
Shows: seen [[1515870810], [4, 4]]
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
main (int32[v0_rows] v0, int32 v1, int32[v2_rows] v2, int32 v3) => (int32[1] v12, int32[2] v13) {
  v4 = Constant <value = int32 {3}> ()
  v5 = Less (v1, v4)
  v10 = If (v5) <then_branch = then_v6 () => (int32[1] v7) {
    v7 = Identity (v0)
  }, else_branch = else_v8 () => (int32[1] v9) {
    v9 = Identity (v2)
  }>
  v11 = Concat <axis = 0> (v0, v0)
  v12 = Add (v10, v3)
  v13 = Add (v11, v3)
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
    ([[4], 3, [5], 0], [[5], [4, 4]]),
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
            for value, dtype in zip(arguments, ["int32", "int32", "int32", "int32"], strict=False)
        ]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
