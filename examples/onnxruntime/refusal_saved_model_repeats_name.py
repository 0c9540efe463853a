"""The optimised model that a session saves cannot be loaded, since a branch repeats a name of the main graph.

TransposeOptimizer moves a Transpose past a node in each graph, and names the new value after that node. The name is
made unique only within its own graph, so two nodes without names, which ONNX allows, both give `_token_0`. The session
that saves the model runs it correctly. An open report, https://github.com/microsoft/onnxruntime/issues/23022, has the
same error for a name that comes from an inlined function.

Turning off `TransposeOptimizer` cures it at the basic level. `ORT_ENABLE_ALL` runs the pass again, under the name
`TransposeOptimizer_CPUExecutionProvider`, which must be turned off too.

Target: onnxruntime 1.32.0
Kind: error
Workaround: give each node a name of its own
Reported: no
Shows: '_token_0' has been used as output names multiple times
"""

import sys

import numpy as np

try:
    import os
    import tempfile

    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnx
    import onnxruntime as ort
except ImportError as error:
    print(error)
    sys.exit(2)


MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main (float[2,3,4] x, float[2,3,4] z) => (float[4,2] y) <int64[1] axes = {2}, float zero = {0}> {
  x_moved = Transpose <perm = [2, 0, 1]> (x)
  peaks = ReduceMax <keepdims = 0> (x_moved, axes)
  total = ReduceSum <keepdims = 0> (peaks)
  positive = Greater (total, zero)
  y = If (positive) <then_branch = summed () => (float[4,2] sums) {
    z_moved = Transpose <perm = [2, 0, 1]> (z)
    sums = ReduceSum <keepdims = 0> (z_moved, axes)
  }, else_branch = kept () => (float[4,2] same) {
    same = Identity (peaks)
  }>
}
"""


if __name__ == "__main__":
    model = onnx.parser.parse_model(MODEL)
    onnx.checker.check_model(model, full_check=True)
    with tempfile.TemporaryDirectory() as folder:
        options = ort.SessionOptions()
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = saved = os.path.join(folder, "optimized.onnx")
        ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
        session = ort.InferenceSession(saved, providers=["CPUExecutionProvider"])
    ones = np.ones((2, 3, 4), np.float32)
    expected, seen = [[3, 3]] * 4, session.run(None, {"x": ones, "z": ones})[0].tolist()
    print("expected", expected, "seen", seen)
    sys.exit(seen != expected)
