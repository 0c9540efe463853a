"""A model that has both a function and an `If` or a `Loop` sends the sort into endless recursion.

`get_used_funcs` in `Graph.toposort` goes through the subgraphs of the main graph, whichever nodes it is given.

Target: onnxslim 0.1.99
Kind: error
Workaround: inline the functions first
Reported: no
Shows: RecursionError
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
<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
main (float[1] x, bool c) => (float[1] y, float[1] z) {
  y = local.double (x)
  z = If (c) <then_branch = then () => (float[1] a) {
    a = Neg (x)
  }, else_branch = else () => (float[1] b) {
    b = Abs (x)
  }>
}
<domain: "local", opset_import: ["" : 21]>
double (a) => (b) {
  b = Add (a, a)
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
seen = run(onnxslim.slim(model))
print("seen", seen)
sys.exit(seen != expected)
