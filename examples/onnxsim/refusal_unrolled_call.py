"""Unrolling a loop drops the domain of a call in its body.

Target: onnxsim 0.8.1
Kind: error
Workaround: `skipped_optimizers=["eliminate_loop_with_const_trip_count"]`
Reported: no
Shows: No Op registered for double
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
<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
main (float[1] x) => (float[1] y) {
  rounds = Constant <value = int64 {2}> ()
  y = Loop (rounds, "", x) <body = body (int64 i, bool go, float[1] a) => (bool again, float[1] b) {
    b = local.double (a)
    again = Identity (go)
  }>
}
<domain: "local", opset_import: ["" : 21]>
double (a) => (b) {
  b = Add (a, a)
}
"""
INPUTS = {"x": np.array([5], np.float32)}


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
