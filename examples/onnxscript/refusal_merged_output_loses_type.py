"""An output loses its type when it is merged with an equal value whose type was not inferred.

`CommonSubexpressionEliminationPass` of onnx-ir gives the earlier value the output's name, but not its type or shape.
Here ONNX cannot infer the type, since the operator is ONNX Runtime's. With `onnx_shape_inference=False`, a standard
operator does it too. So it does with the default options, after a `Loop` and inlining.

Target: onnxscript 0.7.2
Kind: error
Workaround: declare the earlier value's type in `value_info`
Reported: no
Shows: Field 'type' of 'value_info' is required but missing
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
<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>
main (float[2] x) => (float[2] y, float[2] z) {
  hidden = com.microsoft.Gelu (x)
  y = Neg (hidden)
  z = com.microsoft.Gelu (x)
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
