"""A store that puts back the earlier value of a global is dropped, although another store lies between.

Target: iree 3.14.0
Kind: wrong result
Workaround: pass `canonicalize`
Reported: no
Shows: seen [[1], [1]]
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
util.global private mutable @w0 = dense<[3]> : tensor<1xi32>
func.func @main(%v0: tensor<1xi32>) -> (tensor<1xi32>, tensor<1xi32>) {
  %v1 = util.global.load @w0 : tensor<1xi32>
  util.global.store %v0, @w0 : tensor<1xi32>
  util.global.store %v1, @w0 : tensor<1xi32>
  %v2 = util.global.load @w0 : tensor<1xi32>
  %v3 = util.global.load @w0 : tensor<1xi32>
  return %v2, %v3 : tensor<1xi32>, tensor<1xi32>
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
    ([[1]], [[3], [3]]),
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
