"""A Loop on constants cannot be folded, and is refused, when its body has another Loop.

A merged pull request, https://github.com/openvinotoolkit/openvino/pull/36501, addresses loops that cannot be folded,
but this release still refuses the nested one.

Target: openvino 2026.5.1
Kind: error
Workaround: none known
Reported: no
Shows: Evaluation failed on opset5::Loop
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
main () => (int32 v28) {
  v0 = Constant <value = int32 {0}> ()
  v1 = Constant <value = int32 {1}> ()
  v2 = Less (v0, v1)
  v27 = Loop ("", v2, v0) <body = body6 (int64 v3, bool v4, int32 v5) => (bool v25, int32 v26) {
    v7 = Constant <value = int32 {1}> ()
    v8 = Constant <value = int32 {0}> ()
    v9 = Less (v8, v7)
    v21, v22 = Loop ("", v9, v7, v7) <body = body14 (int64 v10, bool v11, int32 v12, int32 v13) => (bool v18, int32 v19, int32 v20) {
      v15 = Constant <value = int32 {0}> ()
      v16 = Constant <value = int32 {0}> ()
      v17 = Less (v16, v15)
      v18 = Identity (v17)
      v19 = Identity (v15)
      v20 = Identity (v13)
    }>
    v23 = Constant <value = int32 {1}> ()
    v24 = Less (v22, v23)
    v25 = Identity (v24)
    v26 = Identity (v22)
  }>
  v28 = Identity (v27)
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
    ([], [1]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
