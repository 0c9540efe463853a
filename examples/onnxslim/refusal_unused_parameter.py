"""A function loses a parameter that it does not use, but its calls keep the argument.

Target: onnxslim 0.1.99
Kind: error
Workaround: inline the functions first
Reported: no
Shows: Number of actual parameters cannot exceed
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
main (float[1] x, float[1] unused) => (float[1] y) {
  y = local.double (x, unused)
}
<domain: "local", opset_import: ["" : 21]>
double (a, b) => (c) {
  c = Add (a, a)
}
"""
INPUTS = {"x": np.array([5], np.float32), "unused": np.array([1], np.float32)}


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
