"""Unrolling a loop leaves a branch's output undefined if the loop hands on a value from outside the branch.

The pass gives the output's name to the branch's reference to the outer value, where an `Identity` is needed.

Target: onnxsim 0.8.1
Kind: error
Workaround: `skipped_optimizers=["eliminate_loop_with_const_trip_count"]`
Reported: no
Shows: is not an output of any node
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
main (float[1] x, bool c) => (float[1] y) {
  y = If (c) <then_branch = then () => (float[1] a) {
    rounds = Constant <value = int64 {0}> ()
    a = Loop (rounds, "", x) <body = body (int64 i, bool go, float[1] b) => (bool again, float[1] d) {
      d = Add (b, b)
      again = Identity (go)
    }>
  }, else_branch = else () => (float[1] e) {
    e = Abs (x)
  }>
}
"""
INPUTS = {"x": np.array([5], np.float32), "c": np.array(True)}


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
