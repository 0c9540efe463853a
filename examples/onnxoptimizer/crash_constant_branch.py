"""Inlining the branch of a constant `If` crashes if the branch gives an initializer.

Target: onnxoptimizer 0.4.2
Kind: crash
Workaround: leave out the pass `eliminate_if_with_const_cond`
Reported: https://github.com/onnx/optimizer/pull/314
Shows: SIGSEGV
"""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

try:
    import onnx
    import onnxoptimizer
    import onnxruntime as ort
except ImportError as error:
    print(error)
    sys.exit(2)

MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main () => (float[1] y) {
  yes = Constant <value = bool {1}> ()
  y = If (yes) <then_branch = then () => (float[1] a) {
    a = Constant <value = float[1] {1}> ()
  }, else_branch = else () => (float[1] b) {
    b = Constant <value = float[1] {2}> ()
  }>
}
"""
INPUTS = {}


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
