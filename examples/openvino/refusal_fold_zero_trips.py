"""A Loop on constants is refused when its trip count is 0.

Constant folding evaluates the Loop with a reference implementation that rejects this count, and the error ends the
compilation. The CPU plugin runs the same Loop correctly when it is not folded. The same implementation rejects a
first condition that is false, with "Zero count of iteration not supported".

Target: openvino 2026.5.1
Kind: error
Workaround: make the trip count an input of the model
Reported: no
Shows: trip_count != 0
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
main (int32 x) => (int32 y) {
  count = Constant <value = int64 {0}> ()
  one = Constant <value = int32 {1}> ()
  power = Loop (count, "", one) <body = doubling (int64 i, bool go, int32 old) => (bool again, int32 new) {
    again = Identity (go)
    new = Add (old, old)
  }>
  y = Mul (power, x)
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
    ([5], [5]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
