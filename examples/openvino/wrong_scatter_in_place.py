"""A Loop gives a wrong value when its body scatters into one carried tensor, and another takes its place.

Target: openvino 2026.5.1
Kind: wrong result
Workaround: none known
Reported: no
Shows: seen [[1]]
Same cause as: wrong_carried_view.py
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
main (int32 v0, int32[1] v1, int32[1] v2) => (int32[1] v20) {
  v3 = Constant <value = int32 {0}> ()
  v4 = Less (v3, v0)
  v19, v20, v21 = Loop ("", v4, v0, v1, v2) <body = body10 (int64 v5, bool v6, int32 v7, int32[1] v8, int32[1] v9) => (bool v17, int32 v12, int32[1] v18, int32[1] v15) {
    v11 = Constant <value = int32 {1}> ()
    v12 = Sub (v7, v11)
    v13 = Constant <value = int32[1] {0}> ()
    v14 = Constant <value = int32[1] {0}> ()
    v15 = ScatterElements <axis = 0> (v8, v14, v13)
    v16 = Constant <value = int32 {0}> ()
    v17 = Less (v16, v12)
    v18 = Identity (v9)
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
    ([2, [5], [1]], [[0]]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
