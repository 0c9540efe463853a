"""Inlining the branch of a constant `If` renames an output of the model that the branch reads, and raises `KeyError`.

Target: onnxslim 0.1.99
Kind: error
Workaround: `skip_optimizations=["constant_folding"]`
Reported: no
Shows: KeyError: 'four_subg_
"""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

try:
    import numpy as np
    import onnx
    import onnxruntime as ort
    import onnxslim
except ImportError as error:
    print(error)
    sys.exit(2)

MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main (float[1] x) => (float[1] y, float[1] four) {
  four = Constant <value = float[1] {4}> ()
  yes = Constant <value = bool {1}> ()
  y = If (yes) <then_branch = then () => (float[1] a) {
    a = Sub (x, four)
  }, else_branch = else () => (float[1] b) {
    b = Neg (x)
  }>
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
seen = run(onnxslim.slim(model))
print("seen", seen)
sys.exit(seen != expected)
