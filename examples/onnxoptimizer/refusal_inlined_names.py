"""Inlining a constant `If` in a subgraph makes up a name that inlining another has made outside it.

Each graph numbers its new values by itself, and checks a name against its subgraphs but not against the graphs around
it. So the number of values in each matters. The pass alone is enough to show it.
That check appears to be ONNX's own, which onnxsim uses too, so the two scripts are counted as one defect.

Target: onnxoptimizer 0.4.2
Kind: error
Workaround: leave out the pass `eliminate_if_with_const_cond`
Reported: no
Shows: has been used as output names multiple times
Same cause as: ../onnxsim/refusal_unrolled_names.py
"""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

try:
    import numpy as np
    import onnx
    import onnxoptimizer
    import onnxruntime as ort
except ImportError as error:
    print(error)
    sys.exit(2)

MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main (float[1] x, bool c) => (float[1] y) {
  yes = Constant <value = bool {1}> ()
  outer = If (yes) <then_branch = then1 () => (float[1] a) {
    a = Neg (x)
  }, else_branch = else1 () => (float[1] b) {
    b = Abs (x)
  }>
  z = If (c) <then_branch = then2 () => (float[1] d) {
    also = Constant <value = bool {1}> ()
    inner = If (also) <then_branch = then3 () => (float[1] e) {
      twice = Add (x, x)
      negated = Neg (twice)
      e = Mul (negated, x)
    }, else_branch = else3 () => (float[1] f) {
      f = Abs (x)
    }>
    d = Add (inner, x)
  }, else_branch = else2 () => (float[1] g) {
    g = Abs (x)
  }>
  y = Add (outer, z)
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
seen = run(onnxoptimizer.optimize(model))
print("seen", seen)
sys.exit(seen != expected)
