"""Within one `scf.if`, a load of a global is moved before the store that precedes it.

The pass gathers the two additions into one region, and puts the store after it and the load before it. Outside a
branch, an earlier pass has removed such a load.

The pass also moves a call that is not inlined, and that loads the global, ahead of an `scf.if` that stores to it.

Target: iree 3.14.0
Kind: wrong result
Workaround: pass `iree-stream-schedule-execution`
Reported: no
Shows: seen [[18, 21], [8, 11]]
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
util.global private mutable @w0 = dense<[8, 11]> : tensor<2xi32>
func.func @main(%v0: tensor<i32>, %v1: tensor<2xi32>, %v2: tensor<i32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %v3 = arith.constant dense<3> : tensor<i32>
  %v4 = arith.cmpi eq, %v0, %v3 : tensor<i32>
  %v5 = tensor.extract %v4[] : tensor<i1>
  %v11 = scf.if %v5 -> (tensor<2xi32>) {
    %v6 = arith.addi %v1, %v1 : tensor<2xi32>
    util.global.store %v6, @w0 : tensor<2xi32>
    %v7 = util.global.load @w0 : tensor<2xi32>
    %v8 = tensor.empty() : tensor<2xi32>
    %v9 = linalg.broadcast ins(%v2 : tensor<i32>) outs(%v8 : tensor<2xi32>) dimensions = [0]
    %v10 = arith.addi %v7, %v9 : tensor<2xi32>
    scf.yield %v10 : tensor<2xi32>
  } else {
    scf.yield %v1 : tensor<2xi32>
  }
  %v12 = util.global.load @w0 : tensor<2xi32>
  return %v11, %v12 : tensor<2xi32>, tensor<2xi32>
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
    ([3, [1, 2], 10], [[12, 14], [2, 4]]),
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
            to_buffer(np.array(value, dtype))
            for value, dtype in zip(arguments, ["int32", "int32", "int32"], strict=False)
        ]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
