"""After two `Reshape` nodes are merged, a value of unknown shape is declared a scalar.

The checker then refuses the model with one of many messages about ranks, or ONNX Runtime fails while running it.

Target: onnxoptimizer 0.4.2
Kind: error
Workaround: leave out the pass `eliminate_consecutive_idempotent_ops`
Reported: no
Shows: differ in rank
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
<ir_version: 10, opset_import: ["" : 21]>
main (float[2] x, bool c) => (float[2] y, float[2] z) {
  y, z = If (c) <then_branch = then () => (float[] a, float[] b) {
    shape = Constant <value = int64[1] {2}> ()
    b = Neg (x)
    between = Reshape (b, shape)
    a = Reshape (between, shape)
  }, else_branch = else () => (float[] d, float[] e) {
    d = Abs (x)
    e = Neg (x)
  }>
}
"""
INPUTS = {"x": np.array([1, 2], np.float32), "c": np.array(True)}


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
