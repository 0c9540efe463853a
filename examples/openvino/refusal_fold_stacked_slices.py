"""A Loop on constants is refused when it stacks slices whose position changes in each round.

Shape inference does not know the length of such a slice. Constant folding asks for the static shape of the body's
result when it stacks the rounds, and the error ends the compilation. The CPU plugin runs the same Loop correctly when
the table is an input.

Target: openvino 2026.5.1
Kind: error
Workaround: a `Reshape` of the slice to its known shape
Reported: no
Shows: to_shape was called on a dynamic shape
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
main (int32[2] x) => (int32[3,2] y) {
  table = Constant <value = int32[4] {1, 2, 3, 4}> ()
  count = Constant <value = int64 {3}> ()
  windows = Loop (count, "") <body = sliding (int64 i, bool go) => (bool again, int32[2] window) {
    again = Identity (go)
    zero = Constant <value = int64[1] {0}> ()
    width = Constant <value = int64[1] {2}> ()
    start = Add (i, zero)
    end = Add (i, width)
    window = Slice (table, start, end)
  }>
  y = Add (windows, x)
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
    ([[10, 20]], [[[11, 22], [12, 23], [13, 24]]]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
