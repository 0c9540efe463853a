"""A Loop that runs no times does not return its first values.

A merged pull request, https://github.com/openvinotoolkit/openvino/pull/37247, addresses such loops, but this release
still fails.

Target: openvino 2026.5.1
Kind: wrong result
Workaround: guard the loop with an `If`
Reported: no
Shows: seen [0]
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
main (int32 v0, int32 v1) => (int32 v15) {
  v2 = Constant <value = int32 {0}> ()
  v3 = Less (v0, v2)
  v14, v15 = Loop ("", v3, v0, v1) <body = body8 (int64 v4, bool v5, int32 v6, int32 v7) => (bool v12, int32 v10, int32 v13) {
    v9 = Constant <value = int32 {1}> ()
    v10 = Add (v6, v9)
    v11 = Constant <value = int32 {0}> ()
    v12 = Less (v10, v11)
    v13 = Identity (v6)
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
    ([0, 7], [7]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
