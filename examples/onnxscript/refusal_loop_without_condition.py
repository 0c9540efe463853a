"""A `Loop` that has no condition and carries nothing loses its empty second input.

Target: onnxscript 0.7.2
Kind: error
Workaround: none known
Reported: no
Shows: has input size 1 not in range
"""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

try:
    import numpy as np
    import onnx
    import onnxruntime as ort
    import onnxscript.optimizer
except ImportError as error:
    print(error)
    sys.exit(2)

MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main (int64 rounds, float[1] x) => (float[N,1] y) {
  y = Loop (rounds, "") <body = body (int64 i, bool go) => (bool again, float[1] row) {
    again = Identity (go)
    row = Neg (x)
  }>
}
"""
INPUTS = {"rounds": np.array(2), "x": np.array([5], np.float32)}


def run(model):
    onnx.checker.check_model(model, full_check=True)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = ort.InferenceSession(model.SerializeToString(), options)
    return [
        each.tolist() for each in session.run(None, {each.name: INPUTS[each.name] for each in session.get_inputs()})
    ]


model = onnx.parser.parse_model(MODEL)
expected = run(model)
print("expected", expected, flush=True)
seen = run(onnxscript.optimizer.optimize(model))
print("seen", seen)
sys.exit(seen != expected)
