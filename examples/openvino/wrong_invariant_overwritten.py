"""A Loop overwrites a tensor that its body only reads.

Target: openvino 2026.5.1
Kind: wrong result
Workaround: none known
Reported: no
Shows: seen [3]
"""

import sys

import numpy as np

try:
    import os

    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    import onnx
    import openvino as ov

    core = ov.Core()
except ImportError as error:
    print(error)
    sys.exit(2)


MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main (int32 v0, int32[2] v1) => (int32 v19) {
  v2 = Constant <value = int32 {0}> ()
  v3 = Less (v2, v0)
  v18, v19 = Loop ("", v3, v0, v0) <body = body8 (int64 v4, bool v5, int32 v6, int32 v7) => (bool v17, int32 v10, int32 v15) {
    v9 = Constant <value = int32 {1}> ()
    v10 = Sub (v6, v9)
    v11 = Constant <value = int64[2] {2, 1}> ()
    v12 = Reshape (v1, v11)
    v13 = Constant <value = int32[2,1] {0, 1}> ()
    v14 = Add (v12, v13)
    v15 = ReduceSum <keepdims = 0> (v14)
    v16 = Constant <value = int32 {0}> ()
    v17 = Less (v16, v10)
  }>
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
    ([3, [0, 0]], [1]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
