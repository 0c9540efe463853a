"""An If on a constant condition, in a local function that another such If calls, is refused.

Target: onnxruntime 1.32.0
Kind: error
Workaround: turn off graph optimisation
Reported: no
Shows: Graph::InlineIfSubgraph
"""

import sys

import numpy as np

try:
    import os

    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnx
    import onnxruntime as ort
except ImportError as error:
    print(error)
    sys.exit(2)


MODEL = """
<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
main (int32 v0) => (int32[1] v8) {
  v1 = Constant <value = int32 {0}> ()
  v2 = Constant <value = int32 {0}> ()
  v3 = Less (v1, v2)
  v8 = If (v3) <then_branch = then4 () => (int32[1] v5) {
    v5 = local.f1 (v0)
  }, else_branch = else6 () => (int32[1] v7) {
    v7 = local.f1 (v0)
  }>
}
<domain: "local", opset_import: ["" : 21, "local" : 1]>
f1 (v0) => (v14) {
  v1 = Constant <value = bool {0}> ()
  v6 = If (v1) <then_branch = then2 () => (int32[1] v3) {
    v3 = local.f2 (v0)
  }, else_branch = else4 () => (int32[1] v5) {
    v5 = local.f2 (v0)
  }>
  v7 = Constant <value = int32[1] {0}> ()
  v8 = ScatterElements <axis = 0> (v6, v7, v6)
  v9 = Constant <value = int32[1] {0}> ()
  v10 = Constant <value = int32[1] {1}> ()
  v11 = Constant <value = int32[1] {0}> ()
  v12 = Slice (v6, v9, v10, v11)
  v13 = Constant <value = int32[1] {0}> ()
  v14 = ScatterElements <axis = 0> (v8, v13, v12)
}
<domain: "local", opset_import: ["" : 21, "local" : 1]>
f2 (v0) => (v2) {
  v1 = Constant <value = int32[1] {0}> ()
  v2 = Add (v1, v0)
}
"""


def build():
    model = onnx.parser.parse_model(MODEL)
    onnx.checker.check_model(model, full_check=True)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=False)
    names = [each.name for each in model.graph.input]
    return lambda *arguments: session.run(None, dict(zip(names, arguments, strict=False)))


def step(run, arguments):
    return [np.asarray(result).tolist() for result in run(*(np.array(each, np.int32) for each in arguments))]


STEPS = [
    ([0], [[0]]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
