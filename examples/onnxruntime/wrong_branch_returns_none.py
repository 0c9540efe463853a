"""An If gives None in place of a tensor, after a constant If in its branch is folded to a constant.

The inner If's branches differ in shape, so its result has an unknown size. Folding makes that result an initializer of
the outer branch, and leaves the size unknown. The outer If sets an output of unknown size only when the branch
allocates it, which an initializer never does. An operator that reads the value fails with "Missing Input", and
OptionalHasElement gives false. The optimised model is right if it is saved and loaded again.

Target: onnxruntime 1.32.0
Kind: wrong result
Workaround: turn off `ConstantFolding`
Reported: no
Shows: seen None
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
<ir_version: 10, opset_import: ["" : 21]>
main (bool reset, float[N] x) => (float[?] y) {
  y = If (reset) <then_branch = fresh () => (float[?] start) {
    has_default = Constant <value = bool {1}> ()
    start = If (has_default) <then_branch = given () => (float[2] default) {
      default = Constant <value = float[2] {1, 2}> ()
    }, else_branch = derived () => (float[N] negated) {
      negated = Neg (x)
    }>
  }, else_branch = kept () => (float[N] same) {
    same = Identity (x)
  }>
}
"""


if __name__ == "__main__":
    model = onnx.parser.parse_model(MODEL)
    onnx.checker.check_model(model, full_check=True)
    session = ort.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    (y,) = session.run(None, {"reset": np.array(True), "x": np.array([5, 6, 7], np.float32)})
    expected, seen = [1, 2], np.asarray(y).tolist()
    print("expected", expected, "seen", seen)
    sys.exit(seen != expected)
