"""After two constant Ifs are folded, a third cannot find the value that its branches read.

Target: onnxruntime 1.32.0
Kind: error
Workaround: turn off graph optimisation
Reported: no
Shows: Missing Input
Same cause as: refusal_inlined_if.py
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
main (int32 v0) => (int32 v6) {
  v1 = Constant <value = bool {0}> ()
  v6 = If (v1) <then_branch = then2 () => (int32 v3) {
    v3 = local.f1 (v0)
  }, else_branch = else4 () => (int32 v5) {
    v5 = local.f1 (v0)
  }>
}
<domain: "local", opset_import: ["" : 21, "local" : 1]>
f1 (v0) => (v6) {
  v1 = Constant <value = bool {0}> ()
  v6 = If (v1) <then_branch = then2 () => (int32 v3) {
    v3 = local.f2 (v0)
  }, else_branch = else4 () => (int32 v5) {
    v5 = local.f2 (v0)
  }>
}
<domain: "local", opset_import: ["" : 21, "local" : 1]>
f2 (v0) => (v7) {
  v1 = Less (v0, v0)
  v2 = Add (v0, v0)
  v7 = If (v1) <then_branch = then3 () => (int32 v4) {
    v4 = local.f3 (v2)
  }, else_branch = else5 () => (int32 v6) {
    v6 = local.f3 (v2)
  }>
}
<domain: "local", opset_import: ["" : 21, "local" : 1]>
f3 (v0) => (v1) {
  v1 = Add (v0, v0)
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
    ([0], [0]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
