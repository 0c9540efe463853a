"""An If gives a wrong value when a branch reads a value that is also an output of the model.

The ONNX front end makes such a value an extra output of the subgraph. Code from
https://github.com/openvinotoolkit/openvino/pull/35261 trims extra outputs from the end of the list, which does not
always remove the right ones. Other such programs get a wrong shape, corrupt the heap, or are refused. The same holds for
the body of a Loop, and for an output of an enclosing subgraph, which then needs the `Identity`.

Target: openvino 2026.5.1
Kind: wrong result
Workaround: an `Identity` before each output (spelling `copies`)
Reported: no
Shows: seen [2, 2]
"""

import sys

import numpy as np

try:
    import os

    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
    import onnx
    import openvino as ov

    core = ov.Core()
except ImportError as error:
    print(error)
    sys.exit(2)


MODEL = """
<ir_version: 10, opset_import: ["" : 21]>
main (int32 v0) => (int32 v1, int32 v8) {
  v1 = Add (v0, v0)
  v2 = Constant <value = int32 {0}> ()
  v3 = Less (v0, v2)
  v8 = If (v3) <then_branch = then4 () => (int32 v5) {
    v5 = Mul (v1, v1)
  }, else_branch = else6 () => (int32 v7) {
    v7 = Add (v1, v1)
  }>
}
"""


def build():
    model = onnx.parser.parse_model(MODEL)
    onnx.checker.check_model(model, full_check=True)
    settings = {"EXECUTION_MODE_HINT": "ACCURACY", "INFERENCE_NUM_THREADS": 1}
    compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU", settings)
    request = compiled.create_infer_request()

    def run(*arguments):
        request.infer(list(arguments))
        return [request.get_output_tensor(number).data for number in range(len(compiled.outputs))]

    return run


def step(run, arguments):
    return [np.asarray(result).tolist() for result in run(*(np.array(each, np.int32) for each in arguments))]


STEPS = [
    ([1], [2, 4]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
