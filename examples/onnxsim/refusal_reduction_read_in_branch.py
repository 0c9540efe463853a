"""A reduction over an axis of length 1 fails an assertion if a subgraph reads its result.

With `keepdims = 0`, the pass puts a `Squeeze` in the reduction's place, and then erases the reduction while its output
still counts as used. Reports 329 and 341 in onnxsim's tracker have the same message, but are from 2024, and do not
name this pass.

Target: onnxsim 0.8.1
Kind: error
Workaround: `skipped_optimizers=["eliminate_nop_reduce"]`
Reported: no
Shows: eraseOutput: Assertion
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
<ir_version: 10, opset_import: ["" : 21]>
main (float[1] x, bool c) => (float y) {
  total = ReduceSum <keepdims = 0> (x)
  y = If (c) <then_branch = then () => (float a) {
    a = Neg (total)
  }, else_branch = else () => (float b) {
    b = Abs (total)
  }>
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
seen = run(onnxsim.simplify(model)[0])
print("seen", seen)
sys.exit(seen != expected)
