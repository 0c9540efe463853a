"""A Slice of a constant, at a position that a Loop on constants gives, is refused.

The Loop is not folded, so the CPU plugin gets a node whose inputs are all constant, but whose shape is unknown. A
`Gather` in place of the Slice has a known shape, and works. If the unfolded Loop itself returns such a slice, the error
is "Can not create StaticMemory object", and a `Reshape` of the slice to its known shape cures it.

Target: openvino 2026.5.1
Kind: error
Workaround: a `Gather` in place of the Slice
Reported: no
Shows: Check 'execPtr' failed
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
main () => (int32[2] v24) {
  v0 = Constant <value = int32[2,2] {1, 2, 3, 4}> ()
  v1 = Constant <value = int32 {0}> ()
  v2 = Constant <value = int32 {1}> ()
  v3 = Constant <value = int32 {3}> ()
  v4 = Less (v1, v3)
  v15, v16 = Loop ("", v4, v1, v2) <body = body9 (int64 v5, bool v6, int32 v7, int32 v8) => (bool v13, int32 v11, int32 v14) {
    v10 = Constant <value = int32 {1}> ()
    v11 = Add (v7, v10)
    v12 = Constant <value = int32 {3}> ()
    v13 = Less (v11, v12)
    v14 = Identity (v8)
  }>
  v17 = Constant <value = int32[1] {0}> ()
  v18 = Add (v17, v16)
  v19 = Constant <value = int32[1] {1}> ()
  v20 = Add (v19, v16)
  v21 = Constant <value = int32[1] {1}> ()
  v22 = Slice (v0, v18, v20, v21)
  v23 = Constant <value = int64[1] {2}> ()
  v24 = Reshape (v22, v23)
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
    ([], [[2, 4]]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
