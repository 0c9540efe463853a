"""A Slice is refused when an If on a constant condition gives its position.

An open report, https://github.com/openvinotoolkit/openvino/issues/31049, has the same failed check on another model.

Target: openvino 2026.5.1
Kind: error
Workaround: none known
Reported: no
Shows: same_scheme
Same cause as: refusal_slice_of_constant.py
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
main (int32[1] v0) => (int32 v26) {
  v1 = Constant <value = int32 {0}> ()
  v2 = Less (v1, v1)
  v10, v11 = If (v2) <then_branch = then3 () => (int32[1] v4, int32 v5) {
    v4 = Identity (v0)
    v5 = Identity (v1)
  }, else_branch = else6 () => (int32[1] v8, int32 v9) {
    v7 = Constant <value = int32[1] {0}> ()
    v8 = Identity (v7)
    v9 = Identity (v1)
  }>
  v12 = Constant <value = int32[1] {0}> ()
  v13 = Add (v12, v11)
  v14 = Constant <value = int32[1] {1}> ()
  v15 = Add (v14, v11)
  v16 = Constant <value = int32[1] {0}> ()
  v17 = Slice (v10, v13, v15, v16)
  v18 = Constant <value = int64[0] {}> ()
  v19 = Reshape (v17, v18)
  v20 = Less (v19, v19)
  v25 = If (v20) <then_branch = then21 () => (int32 v22) {
    v22 = Identity (v19)
  }, else_branch = else23 () => (int32 v24) {
    v24 = Identity (v19)
  }>
  v26 = Identity (v25)
}
"""


def build():
    model = onnx.parser.parse_model(MODEL)
    onnx.checker.check_model(model, full_check=True)
    settings = {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_NUM_THREADS": 1}
    compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU", settings)
    request = compiled.create_infer_request()

    def run(*arguments):
        request.infer(list(arguments))
        return [request.get_output_tensor(number).data for number in range(len(compiled.outputs))]

    return run


def step(run, arguments):
    return [np.asarray(result).tolist() for result in run(*(np.array(each, np.int32) for each in arguments))]


STEPS = [
    ([[0]], [0]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
