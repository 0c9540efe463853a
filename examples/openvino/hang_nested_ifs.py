"""The time to compile nested Ifs doubles with each level.

A chain of 18 `elif`s takes seconds, so one of 30 would take hours. `OV_ENABLE_PROFILE_PASS` shows the time in
`ConvertNmsGatherPathToUnsigned`, although the model has no NonMaxSuppression: its `PropagateNMSPath` starts a new pass
manager on the branches of each If, which the enclosing rewrite visits too. The script compares two short chains.

Target: openvino 2026.5.1
Kind: hang
Workaround: Ifs one after another, not nested
Reported: no
Shows: the time grows exponentially
"""

import sys
import time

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


def chain(case, cases):
    """Nodes that give x + key if case <= key < cases, and otherwise -x."""
    if case == cases:
        return f"y{case} = Neg (x)"
    return f"""
      k{case} = Constant <value = int32 {{{case}}}> ()
      is{case} = Equal (key, k{case})
      y{case} = If (is{case}) <
        then_branch = then{case} () => (int32 sum{case}) {{ sum{case} = Add (x, k{case}) }},
        else_branch = else{case} () => (int32 y{case + 1}) {{ {chain(case + 1, cases)} }}
      >"""


def seconds_to_compile(cases):
    model = onnx.parser.parse_model(f"""
      <ir_version: 10, opset_import: ["" : 21]>
      main (int32 key, int32 x) => (int32 y0) {{ {chain(0, cases)} }}
    """)
    onnx.checker.check_model(model, full_check=True)
    start = time.process_time()
    compiled = core.compile_model(core.read_model(model.SerializeToString()), "CPU", {"INFERENCE_NUM_THREADS": 1})
    seconds = time.process_time() - start
    assert compiled([np.array(1, np.int32), np.array(10, np.int32)])[0] == 11
    print(f"{cases} levels: {seconds:.2f} s", flush=True)
    return seconds


if __name__ == "__main__":
    seconds_to_compile(2)  # Loads the plugin.
    short, long = seconds_to_compile(12), seconds_to_compile(18)
    if long > 8 * short:  # Even cubic growth would give a factor below 4.
        print("the time grows exponentially")
        sys.exit(1)
