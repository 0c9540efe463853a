"""Inlining the branch of a constant `If` renames its values, but a subgraph within it still reads the old names.

An initializer of the branch that only such a subgraph reads is not copied at all.
The pass alone is enough to show it. onnxsim 0.8.1 has the same pass, and the same defect.

Target: onnxoptimizer 0.4.2
Kind: error
Workaround: leave out the pass `eliminate_if_with_const_cond`
Reported: no
Shows: must be topologically sorted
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
  y = If (yes) <then_branch = then1 () => (float[1] a) {
    negated = Neg (x)
    a = If (c) <then_branch = then2 () => (float[1] d) {
      d = Mul (negated, x)
    }, else_branch = else2 () => (float[1] e) {
      e = Relu (x)
    }>
  }, else_branch = else1 () => (float[1] b) {
    b = Abs (x)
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
seen = run(onnxoptimizer.optimize(model))
print("seen", seen)
sys.exit(seen != expected)
