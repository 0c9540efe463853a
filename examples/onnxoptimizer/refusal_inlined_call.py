"""Inlining the branch of a constant `If` drops the domain of a call in it.

onnxsim 0.8.1 has the same pass, and the same defect.

Target: onnxoptimizer 0.4.2
Kind: error
Workaround: leave out the pass `eliminate_if_with_const_cond`
Reported: no
Shows: No Op registered for double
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
<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
main (float[1] x) => (float[1] y) {
  yes = Constant <value = bool {1}> ()
  y = If (yes) <then_branch = then () => (float[1] a) {
    a = local.double (x)
  }, else_branch = else () => (float[1] b) {
    b = Neg (x)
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
seen = run(onnxoptimizer.optimize(model))
print("seen", seen)
sys.exit(seen != expected)
