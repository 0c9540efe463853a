"""A Loop is refused if its body names one of its inputs as an output.

Target: openvino 2026.5.1
Kind: error
Workaround: an `Identity` between them (no spelling `direct`)
Reported: no
Shows: canonical_inputs.size()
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
main (int32 v0, int32 v1, int32 v2) => (int32 v16) {
  v3 = Constant <value = int32 {0}> ()
  v4 = Less (v3, v0)
  v15, v16, v17 = Loop ("", v4, v0, v1, v2) <body = body10 (int64 v5, bool v6, int32 v7, int32 v8, int32 v9) => (bool v14, int32 v12, int32 v9, int32 v8) {
    v11 = Constant <value = int32 {1}> ()
    v12 = Sub (v7, v11)
    v13 = Constant <value = int32 {0}> ()
    v14 = Less (v13, v12)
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
    ([1, 2, 3], [3]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
