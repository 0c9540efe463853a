"""A global that is only ever assigned one constant has that constant from the start, and loses its initial value.

Target: iree 3.14.0
Kind: wrong result
Workaround: pass `iree-util-fold-globals`
Reported: no
Shows: seen [[-2, 5], [-2, 5]]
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
util.global private mutable @w0 = dense<[12, 2]> : tensor<2xi32>
func.func @main() -> (tensor<2xi32>, tensor<2xi32>) {
  %v0 = arith.constant dense<[-2, 5]> : tensor<2xi32>
  %v1 = util.global.load @w0 : tensor<2xi32>
  util.global.store %v0, @w0 : tensor<2xi32>
  %v2 = util.global.load @w0 : tensor<2xi32>
  return %v1, %v2 : tensor<2xi32>, tensor<2xi32>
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
    ([], [[12, 2], [-2, 5]]),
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
        inputs = [to_buffer(np.array(value, dtype)) for value, dtype in zip(arguments, [], strict=False)]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
