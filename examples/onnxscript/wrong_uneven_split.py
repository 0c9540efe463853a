"""Two slices of an axis of odd length become a `Split` that cuts at another place.

The slices are `x[:1]` and `x[1:]` of 3 elements. `Split` makes its first part the longer one. ONNX's full check
notices the shapes that no longer fit, but its plain check and ONNX Runtime accept the model.

Target: onnxscript 0.7.2
Kind: wrong result
Workaround: `num_iterations=0`, which turns off all rewrite rules
Reported: no
Shows: seen [3.0, 4.0]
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
main (float[3] x) => (float first, float rest) {
  zero = Constant <value = int64[1] {0}> ()
  one = Constant <value = int64[1] {1}> ()
  three = Constant <value = int64[1] {3}> ()
  tail = Slice (x, one, three, zero)
  head = Slice (x, zero, one, zero)
  first = ReduceSum <keepdims = 0> (head)
  rest = ReduceSum <keepdims = 0> (tail)
}
"""
INPUTS = {"x": np.array([1, 2, 4], np.float32)}


def run(model):
    onnx.checker.check_model(model)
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
