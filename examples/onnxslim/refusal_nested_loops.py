"""Cleaning up nested loops that share a constant raises `ValueError`.

Target: onnxslim 0.1.99
Kind: error
Workaround: `skip_optimizations=["constant_folding"]`
Reported: no; https://github.com/inisis/OnnxSlim/issues/49 had this message from another pass
Shows: list.remove(x): x not in list
"""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

try:
    import numpy as np
    import onnx
    import onnxruntime as ort
    import onnxslim
except ImportError as error:
    print(error)
    sys.exit(2)

MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main (int32 n, int32 first) => (int32 y) {
  zero = Constant <value = int32 {0}> ()
  limit = Constant <value = int32 {0}> ()
  go = Less (zero, limit)
  y = Loop ("", go, first) <body = outer (int64 i, bool c, int32 a) => (bool again, int32 b) {
    inner_zero = Constant <value = int32 {0}> ()
    inner_go = Less (inner_zero, limit)
    b = Loop ("", inner_go, a) <body = inner (int64 j, bool d, int32 e) => (bool inner_again, int32 f) {
      low = Constant <value = int32 {0}> ()
      inner_again = Less (low, limit)
      f = Identity (n)
    }>
    last = Constant <value = int32 {0}> ()
    again = Less (last, limit)
  }>
}
"""
INPUTS = {"n": np.array(4, np.int32), "first": np.array(6, np.int32)}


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
seen = run(onnxslim.slim(model))
print("seen", seen)
sys.exit(seen != expected)
