"""When one output of a node is folded and another is an output of the model, that one takes the place of the first.

Folding removes the first from the node's list of outputs, and leaves the node. A `Loop` becomes invalid in this way,
and an `If` gives a wrong value.

Target: onnxslim 0.1.99
Kind: wrong result
Workaround: `skip_optimizations=["constant_folding"]`
Reported: no
Shows: seen [[6.0], [1.0]]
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
main (float[1] x) => (float[1] y, float[1] second) {
  yes = Constant <value = bool {1}> ()
  two = Constant <value = float[1] {2}> ()
  first, second = If (yes) <then_branch = then () => (float[1] a, float[1] b) {
    a = Div (two, two)
    b = Mul (two, two)
  }, else_branch = else () => (float[1] c, float[1] d) {
    c = Neg (two)
    d = Abs (two)
  }>
  y = Add (x, first)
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
