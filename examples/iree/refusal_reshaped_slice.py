"""A slice of one element, at a computed position, does not compile if it is given a further axis and concatenated.

Open report 22498 in IREE's tracker asks that the pass handle slices of unknown length; it does not mention this
failure.

Target: iree 3.14.0
Kind: error
Workaround: pass `iree-dispatch-creation-bubble-up-expand-shapes`
Reported: no
Shows: expected rank to be smaller or equal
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
func.func @main(%v0: tensor<i32>, %v1: tensor<3xi32>) -> (tensor<2x1xi32>) {
  %v2 = tensor.extract %v0[] : tensor<i32>
  %v3 = arith.index_cast %v2 : i32 to index
  %v4 = tensor.extract_slice %v1[%v3] [1] [1] : tensor<3xi32> to tensor<1xi32>
  %v5 = tensor.expand_shape %v4 [[0, 1]] output_shape [1, 1] : tensor<1xi32> into tensor<1x1xi32>
  %v6 = tensor.concat dim(0) %v5, %v5 : (tensor<1x1xi32>, tensor<1x1xi32>) -> tensor<2x1xi32>
  return %v6 : tensor<2x1xi32>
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
    ([1, [4, 5, 6]], [[[5], [5]]]),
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
        inputs = [
            to_buffer(np.array(value, dtype)) for value, dtype in zip(arguments, ["int32", "int32"], strict=False)
        ]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
