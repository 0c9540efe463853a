"""Folding two branches that each compute a constant under the same name ends in a `ValueError`.

An `If` with a constant condition is replaced by its branch's nodes, whose values keep their names. A folded value
becomes an initializer of that name, and the second `scale` is refused. Names are made unique only when the pass ends.
The first of the two may also come from an inlined function.

Target: onnxscript 0.7.2
Kind: error
Workaround: give each value a name of its own
Reported: no
Shows: is already registered, but it is not the same object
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
main (float[2] x) => (float[2] y) {
  enabled = Constant <value = bool {1}> ()
  size = Constant <value = float {4}> ()
  a = If (enabled) <then_branch = a_on () => (float[2] a_scaled) {
    scale = Sqrt (size)
    a_scaled = Mul (x, scale)
  }, else_branch = a_off () => (float[2] a_same) {
    a_same = Identity (x)
  }>
  y = If (enabled) <then_branch = y_on () => (float[2] y_scaled) {
    scale = Neg (size)
    y_scaled = Mul (a, scale)
  }, else_branch = y_off () => (float[2] y_same) {
    y_same = Identity (a)
  }>
}
"""
INPUTS = {"x": np.array([1, 2], np.float32)}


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
