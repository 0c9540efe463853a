"""A `Reshape` that changes nothing is removed from a branch whose output it makes.

Target: onnxslim 0.1.99
Kind: error
Workaround: `skip_optimizations=["dead_node_elimination"]`
Reported: no
Shows: is not an output of any node in graph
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
main (float[2,2] x, bool c) => (float[2,2] y) {
  negated = Neg (x)
  y = If (c) <then_branch = then () => (float[2,2] a) {
    shape = Constant <value = int64[2] {2, 2}> ()
    a = Reshape (negated, shape)
  }, else_branch = else () => (float[2,2] b) {
    b = Abs (x)
  }>
}
"""
INPUTS = {"x": np.array([[1, 2], [3, 4]], np.float32), "c": np.array(True)}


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
