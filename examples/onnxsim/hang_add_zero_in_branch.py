"""Adding a scalar zero in a subgraph makes simplification run all 2,500 rounds that its limits allow.

`eliminate_nop_with_unit` bypasses the `Add`, but the node stays in the subgraph, and every round counts it as a change
again. Two nested loops of 50 rounds each run out, with a warning of a timeout. The result is right, but takes 25 times
as long here, and minutes for a model with 600 Ifs and Loops. The script compares adding 0 with adding 1.

Target: onnxsim 0.8.1
Kind: hang
Workaround: `skipped_optimizers=["eliminate_nop_with_unit"]`
Reported: no
Shows: adding zero is far slower
"""

import os
import sys
import time

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

try:
    import onnx
    import onnxsim
except ImportError as error:
    print(error)
    sys.exit(2)

MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main (float[1] x, bool c) => (float[1] y) {
  y = If (c) <then_branch = then () => (float[1] a) {
    bias = Constant <value = float {BIAS}> ()
    negated = Neg (x)
    sum = Add (negated, bias)
    a = Relu (sum)
  }, else_branch = else () => (float[1] b) {
    b = Abs (x)
  }>
}
"""


def seconds_to_simplify(bias):
    model = onnx.parser.parse_model(MODEL.replace("BIAS", str(bias)))
    onnx.checker.check_model(model, full_check=True)
    start = time.process_time()
    onnxsim.simplify(model, certify=False)
    seconds = time.process_time() - start
    print(f"adding {bias}: {seconds:.3f} s", flush=True)
    return seconds


seconds_to_simplify(2)  # Registers the passes.
usual, slow = seconds_to_simplify(1), seconds_to_simplify(0)
if slow > 5 * usual:
    print("adding zero is far slower")
    sys.exit(1)
