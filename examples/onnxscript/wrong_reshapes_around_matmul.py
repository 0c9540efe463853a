"""The reshapes around a `MatMul` are dropped, although they decide which elements are multiplied.

Each row holds a 2x2 matrix, and the four products become one product of 4x4 matrices. `check_if_not_need_reshape`
asks only whether the inputs, as they are, would give the final shape, and never reads the shapes they are reshaped to.
It also lets the summed axis broadcast, so inputs of shape [2,2,1], reshaped to [2,2] and back, give an invalid model.

Target: onnxscript 0.7.2
Kind: wrong result
Workaround: `num_iterations=0`, which turns off all rewrite rules
Reported: no
Shows: seen [[[6.0, 0.0, 0.0, 6.0]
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
main (float[4,4] a, float[4,4] b) => (float[4,4] y) {
  matrices = Constant <value = int64[3] {4, 2, 2}> ()
  rows = Constant <value = int64[2] {4, 4}> ()
  left = Reshape (a, matrices)
  right = Reshape (b, matrices)
  products = MatMul (left, right)
  y = Reshape (products, rows)
}
"""
INPUTS = {"a": np.arange(16, dtype=np.float32).reshape(4, 4), "b": np.array([[1, 0, 0, 1]] * 4, np.float32)}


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
seen = run(onnxscript.optimizer.optimize(model))
print("seen", seen)
sys.exit(seen != expected)
