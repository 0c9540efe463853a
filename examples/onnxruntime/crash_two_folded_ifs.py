"""After two constant Ifs are folded, creating the session reads through a null pointer.

Target: onnxruntime 1.32.0
Kind: crash
Workaround: turn off graph optimisation
Reported: no
Shows: SIGSEGV
Same cause as: refusal_inlined_if.py
"""

import sys

import numpy as np

try:
    import os

    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import ctypes

    import onnx
    import onnxruntime as ort

    if sys.platform == "linux":
        ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: freed memory is overwritten, so a use of it fails on every run.
except ImportError as error:
    print(error)
    sys.exit(2)


MODEL = """
<ir_version: 10, opset_import: ["" : 21, "local" : 1]>
main (int32 v0, int32 v1) => (int32 v7) {
  v2 = Constant <value = bool {0}> ()
  v7 = If (v2) <then_branch = then3 () => (int32 v4) {
    v4 = local.f1 (v1, v0)
  }, else_branch = else5 () => (int32 v6) {
    v6 = local.f1 (v1, v0)
  }>
}
<domain: "local", opset_import: ["" : 21, "local" : 1]>
f1 (v0, v1) => (v9) {
  v2 = Constant <value = int32 {0}> ()
  v3 = Constant <value = int32 {0}> ()
  v4 = Less (v2, v3)
  v9 = If (v4) <then_branch = then5 () => (int32 v6) {
    v6 = local.f2 (v0, v1)
  }, else_branch = else7 () => (int32 v8) {
    v8 = local.f2 (v0, v1)
  }>
}
<domain: "local", opset_import: ["" : 21, "local" : 1]>
f2 (v0, v1) => (v7) {
  v2 = Less (v1, v1)
  v7 = If (v2) <then_branch = then3 () => (int32 v4) {
    v4 = local.f3 (v0)
  }, else_branch = else5 () => (int32 v6) {
    v6 = local.f3 (v0)
  }>
}
<domain: "local", opset_import: ["" : 21, "local" : 1]>
f3 (v0) => (v1) {
  v1 = Identity (v0)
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
    ([0, 0], [0]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
