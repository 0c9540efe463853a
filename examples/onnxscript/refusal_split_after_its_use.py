"""Two slices become a `Split` that comes after a node that reads it.

The rewriter puts the `Split` where the slice of the first half was, even if the second half is read before that.

Target: onnxscript 0.7.2
Kind: error
Workaround: sort the result with `onnx_ir.passes.common.TopologicalSortPass`
Reported: no
Shows: must be topologically sorted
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
  zero = Constant <value = int64[1] {0}> ()
  one = Constant <value = int64[1] {1}> ()
  two = Constant <value = int64[1] {2}> ()
  tail = Slice (x, one, two, zero)
  negated = Neg (tail)
  head = Slice (x, zero, one, zero)
  y = Concat <axis = 0> (negated, head)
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
