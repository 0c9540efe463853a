"""An `If` with a constant condition, in a function that is not inlined, loses its branch's initializers.

Constant folding moves them to the function, which cannot hold initializers, so they are never written out.

Target: onnxscript 0.7.2
Kind: error
Workaround: `inline=True`, the default
Reported: no
Shows: input 'bias' of node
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
main (float[2] x) => (float[2] y) {
  y = local.shift (x)
}
<domain: "local", opset_import: ["" : 21]>
shift (a) => (b) {
  enabled = Constant <value = bool {1}> ()
  b = If (enabled) <then_branch = on () => (float[2] shifted) <float[2] bias = {10, 20}> {
    shifted = Add (a, bias)
  }, else_branch = off () => (float[2] same) {
    same = Identity (a)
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
seen = run(onnxscript.optimizer.optimize(model, inline=False))
print("seen", seen)
sys.exit(seen != expected)
