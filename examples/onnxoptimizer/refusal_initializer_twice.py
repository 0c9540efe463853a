"""Inlining the branch of a constant `If` copies an initializer once for each of its uses.

If the `If` is in the main graph, `eliminate_duplicate_initializer` then erases a copy that is still in use. That shows
as SIGSEGV, as `std::bad_alloc`, or as a node whose input has an empty or garbled name. It may also raise a
`ValueError`, after which `optimize` tries again through files and fails with "External data file exists". If a
subgraph reads the initializer too, an assertion in `eraseOutput` may fail.

onnxsim 0.8.1 has the same pass, and the same defect.

Target: onnxoptimizer 0.4.2
Kind: error
Workaround: leave out the pass `eliminate_if_with_const_cond`
Reported: no
Shows: initializer name is not unique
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
main (float[1] x, bool c) => (float[1] y) {
  y = If (c) <then_branch = then1 () => (float[1] a) {
    yes = Constant <value = bool {1}> ()
    a = If (yes) <then_branch = then2 () => (float[1] d) {
      two = Constant <value = float[1] {2}> ()
      sum = Add (x, two)
      d = Mul (sum, two)
    }, else_branch = else2 () => (float[1] e) {
      e = Neg (x)
    }>
  }, else_branch = else1 () => (float[1] b) {
    b = Abs (x)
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
seen = run(onnxoptimizer.optimize(model))
print("seen", seen)
sys.exit(seen != expected)
