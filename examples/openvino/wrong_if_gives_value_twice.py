"""An If that gives one input twice, with an axis of unknown length, leaves an output uninitialised.

Target: openvino 2026.5.1
Kind: wrong result
Workaround: no `Identity` before the outputs (no spelling `copies`)
Reported: no
Shows: seen [[1515870810], [4], [5]]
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
main (int32[v0_rows] v0, int32 v1, int32[v2_rows] v2) => (int32[1] v18, int32[1] v19, int32[1] v20) {
  v3 = Constant <value = int32 {3}> ()
  v4 = Less (v1, v3)
  v11, v12 = If (v4) <then_branch = then_v5 () => (int32[1] v6, int32[1] v7) {
    v6 = Identity (v0)
    v7 = Identity (v0)
  }, else_branch = else_v8 () => (int32[1] v9, int32[1] v10) {
    v9 = Identity (v2)
    v10 = Identity (v2)
  }>
  v13 = Concat <axis = 0> (v0, v0)
  v14 = Constant <value = int32[1] {0}> ()
  v15 = Constant <value = int32[1] {1}> ()
  v16 = Constant <value = int32[1] {0}> ()
  v17 = Slice (v13, v14, v15, v16)
  v18 = Identity (v12)
  v19 = Identity (v17)
  v20 = Identity (v11)
}
"""


def build():
    model = onnx.parser.parse_model(MODEL)
    onnx.checker.check_model(model, full_check=True)
    settings = {'EXECUTION_MODE_HINT': 'ACCURACY', 'INFERENCE_PRECISION_HINT': 'f32', 'INFERENCE_NUM_THREADS': 1}
    compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU", settings)
    request = compiled.create_infer_request()
    # The inputs are read where they lie. The outputs are copies, since a request uses its own again.
    return lambda *arguments: request.infer(list(arguments), share_inputs=True).to_tuple()


def to_buffer(array):
    return array


def to_array(buffer):
    return np.asarray(buffer)


STEPS = [
    ([[4], 3, [5]], [[5], [4], [5]]),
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
        inputs = [to_buffer(np.array(value, dtype)) for value, dtype in zip(arguments, ['int32', 'int32', 'int32'])]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
