"""A Loop gives a wrong value when what it carries on is a view of another carried tensor.

The next values seem to be copied into the inputs one after another, so the first copy overwrites what the view still
shows.

Target: openvino 2026.5.1
Kind: wrong result
Workaround: none known
Reported: no
Shows: seen [[[12, 16]]]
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
main (int32 v0, int32[1,2] v1, int32[1,2] v2) => (int32[1,2] v19) {
  v6 = Constant <value = int32 {0}> ()
  v7 = Less (v6, v0)
  v18, v19, v20 = Loop ("", v7, v0, v1, v2) <body = body_v8 (int64 v8, bool v9, int32 v3, int32[1,2] v4, int32[1,2] v5) => (bool v17, int32 v11, int32[1,2] v12, int32[1,2] v15) {
    v10 = Constant <value = int32 {1}> ()
    v11 = Sub (v3, v10)
    v12 = Add (v5, v5)
    v13 = Transpose <perm = [1, 0]> (v4)
    v14 = Constant <value = int64[2] {1, 2}> ()
    v15 = Reshape (v13, v14)
    v16 = Constant <value = int32 {0}> ()
    v17 = Less (v16, v11)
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
    ([2, [[1, 2]], [[3, 4]]], [[[2, 4]]]),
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
