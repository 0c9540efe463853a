"""Reversing a slice that has axes of length 1 fails in the translation to LLVM.

The reversal is a `linalg.generic` with a `tensor.extract`, as importers write it. Reports 12287 and 22367 in IREE's
tracker have the same message on other programs.

Target: iree 3.14.0
Kind: error
Workaround: the back end `vmvx`
Reported: no
Shows: LLVM Translation failed for operation
"""

import sys

import numpy as np

try:
    import iree.runtime as rt
    from iree.compiler import api
except ImportError as error:
    print(error)
    sys.exit(2)


FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
    "--iree-opt-level=O0",
]
CONFIG = rt.Config("local-sync")
MODULE = """
func.func @main(%v0: tensor<2x1x2xi32>) -> (tensor<2x1x1xi32>) {
  %v1 = tensor.extract_slice %v0[0, 0, 0] [2, 1, 1] [1, 1, 1] : tensor<2x1x2xi32> to tensor<2x1x1xi32>
  %v2 = tensor.empty() : tensor<2x1x1xi32>
  %v10 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} outs(%v2 : tensor<2x1x1xi32>) {
  ^body(%v3: i32):
    %v4 = linalg.index 0 : index
    %v5 = linalg.index 1 : index
    %v6 = linalg.index 2 : index
    %v7 = arith.constant 1 : index
    %v8 = arith.subi %v7, %v4 : index
    %v9 = tensor.extract %v1[%v8, %v5, %v6] : tensor<2x1x1xi32>
    linalg.yield %v9 : i32
  } -> tensor<2x1x1xi32>
  return %v10 : tensor<2x1x1xi32>
}
"""


def build():
    session = api.Session()
    session.set_flags(*FLAGS)
    invocation = session.invocation()
    invocation.enable_console_diagnostics()
    if not (invocation.parse_source(api.Source.wrap_buffer(session, MODULE.encode())) and invocation.execute()):
        raise RuntimeError("the module does not compile")
    output = api.Output.open_membuffer()
    invocation.output_vm_bytecode(output)
    context = rt.SystemContext(config=CONFIG)
    context.add_vm_module(rt.VmModule.copy_buffer(context.instance, output.map_memory()))

    def run(*arguments):
        results = context.modules.module.main(*arguments)
        return results if isinstance(results, tuple) else [results]

    return run


def to_buffer(array):
    return rt.asdevicearray(CONFIG.device, array)


def to_array(buffer):
    return buffer.to_host()


STEPS = [
    ([[[[1, 2]], [[3, 4]]]], [[[[3]], [[1]]]]),
]


def check(what, buffers, expected):
    seen = [to_array(buffer).tolist() for buffer in buffers]
    print(what, "expected", expected, "seen", seen, flush=True)
    if seen != expected:
        sys.exit(1)


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, flush=True)
        inputs = [to_buffer(np.array(value, dtype)) for value, dtype in zip(arguments, ["int32"], strict=False)]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
