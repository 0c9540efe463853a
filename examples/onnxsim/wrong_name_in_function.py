"""An integer value is replaced by a constant that has the same name inside a function.

Names in a function are local to it. Here the graph's `k`, which is 3, takes the value of the `k` in `scale`.

Target: onnxsim 0.8.1
Kind: wrong result
Workaround: `skip_constant_folding=True`, or names that are unique in the whole model
Reported: no
Shows: seen [[12]]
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
<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
main (int64[1] x) => (int64[1] y) {
  k = Constant <value = int64[1] {3}> ()
  doubled = local.scale (x)
  y = Add (doubled, k)
}
<domain: "local", opset_import: ["" : 21]>
scale (a) => (b) {
  k = Constant <value = int64[1] {2}> ()
  b = Mul (a, k)
}
"""
INPUTS = {"x": np.array([5])}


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
