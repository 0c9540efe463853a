"""Folding branches whose initializers share a name ends in a `ValueError`.

Folding leaves `bias` in the main graph, and `bias` and `bias_1` in the loop's body. `NameFixPass` of onnx-ir then
picks `bias_1` for the body's `bias`, since it avoids only the names that it has already visited. It needs no loop:
the same happens if the main graph is left with `bias` and `bias_1`, and one of its outputs is called `bias` too.

Target: onnxscript 0.7.2
Kind: error
Workaround: give each initializer a name of its own
Reported: no
Shows: an initializer with that name already exists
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
main (int64 rounds, float[2] x) => (float[2] y) {
  enabled = Constant <value = bool {1}> ()
  a = If (enabled) <then_branch = a_on () => (float[2] a_sum) <float[2] bias = {1, 2}> {
    a_sum = Add (x, bias)
  }, else_branch = a_off () => (float[2] a_same) {
    a_same = Identity (x)
  }>
  y = Loop (rounds, "", a) <body = body (int64 i, bool go, float[2] state) => (bool again, float[2] c) {
    again = Identity (go)
    b = If (enabled) <then_branch = b_on () => (float[2] b_sum) <float[2] bias = {3, 4}> {
      b_sum = Add (state, bias)
    }, else_branch = b_off () => (float[2] b_same) {
      b_same = Identity (state)
    }>
    c = If (enabled) <then_branch = c_on () => (float[2] c_sum) <float[2] bias = {5, 6}> {
      c_sum = Add (b, bias)
    }, else_branch = c_off () => (float[2] c_same) {
      c_same = Identity (b)
    }>
  }>
}
"""
INPUTS = {"rounds": np.array(2), "x": np.array([1, 2], np.float32)}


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
