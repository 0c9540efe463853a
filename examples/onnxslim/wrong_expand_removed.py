"""An `Expand` of a slice with computed bounds is removed.

Symbolic shape inference merges the slice's unknown length with the length that it is expanded to, although it may be 1.

Target: onnxslim 0.1.99
Kind: wrong result
Workaround: set `ONNXSLIM_AUTO_MERGE=0`
Reported: no
Shows: seen [3.0]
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
main (float[4] x, int64[1] start) => (float y) {
  one = Constant <value = int64[1] {1}> ()
  axis = Constant <value = int64[1] {0}> ()
  shape = Constant <value = int64[1] {4}> ()
  stop = Add (start, one)
  element = Slice (x, start, stop, axis)
  repeated = Expand (element, shape)
  y = ReduceSum <keepdims = 0> (repeated)
}
"""
INPUTS = {"x": np.array([1, 2, 3, 4], np.float32), "start": np.array([2])}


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
