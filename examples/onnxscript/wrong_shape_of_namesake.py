"""A value gets the shape of another that has its name in another scope, so `Shape` is folded to a wrong constant.

Inlining brings the function's `t` into the main graph under that name, and so does folding an `If` that defines one.
Once the `Identity` is gone, `Concat` reads two values called `t`. The folder's shape inference looks inputs up by name,
and gives both the type and shape of the last. If their element types differ, the result can be an invalid model.

Target: onnxscript 0.7.2
Kind: wrong result
Workaround: `onnx_shape_inference=False`, or give each value a name of its own
Reported: no
Shows: seen [[2]]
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
<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
main (bool flag, float[3] x, float[1] extra) => (int64[1] length) {
  features = local.activate (x)
  length = If (flag) <then_branch = extended () => (int64[1] longer) {
    t = Neg (extra)
    joined = Concat <axis = 0> (features, t)
    longer = Shape (joined)
  }, else_branch = plain () => (int64[1] same) {
    same = Shape (features)
  }>
}
<domain: "local", opset_import: ["" : 21]>
activate (a) => (b) {
  t = Relu (a)
  b = Identity (t)
}
"""
INPUTS = {"flag": np.array(True), "x": np.array([1, 2, 4], np.float32), "extra": np.array([8], np.float32)}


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
