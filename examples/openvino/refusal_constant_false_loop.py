"""A Loop on scalars whose condition is false at compile time is refused.

Target: openvino 2026.5.1
Kind: error
Workaround: none known
Reported: no
Shows: Accessing out-of-range dimension
Same cause as: wrong_constant_false_loop.py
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
main (int32 v0) => (int32 v12) {
  v1 = Constant <value = int32 {0}> ()
  v2 = Constant <value = int32 {0}> ()
  v3 = Less (v1, v2)
  v12 = Loop ("", v3, v0) <body = body7 (int64 v4, bool v5, int32 v6) => (bool v11, int32 v8) {
    v8 = Add (v6, v6)
    v9 = Constant <value = int32 {0}> ()
    v10 = Constant <value = int32 {0}> ()
    v11 = Less (v9, v10)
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
    ([1], [1]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
