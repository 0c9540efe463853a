"""Unrolling a loop in a subgraph makes up a name that unrolling another loop has made outside it.

The names are numbered by the values so far, so the unused input matters.

Target: onnxsim 0.8.1
Kind: error
Workaround: `skipped_optimizers=["eliminate_loop_with_const_trip_count"]`
Reported: no
Shows: has been used as output names multiple times
"""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

try:
    import numpy as np
    import onnx
    import onnxruntime as ort
    import onnxsim
except ImportError as error:
    print(error)
    sys.exit(2)

MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main (float unused, float x) => (float total, float[2] y) <int64 two = {2}, int64 rounds = {2}> {
  total = Loop (rounds, "", x) <body = adding (int64 k, bool c, float p) => (bool c, float sum) {
    sum = Add (p, x)
  }>
  y = Loop (two, "") <body = outer (int64 i, bool go) => (bool go, float row) <int64 n = {2}> {
    row = Loop (n, "", x) <body = inner (int64 j, bool on, float q) => (bool on, float product) {
      product = Mul (q, x)
    }>
  }>
}
"""
INPUTS = {"unused": np.array(0, np.float32), "x": np.array(5, np.float32)}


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
seen = run(onnxsim.simplify(model)[0])
print("seen", seen)
sys.exit(seen != expected)
