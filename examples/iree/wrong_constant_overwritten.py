"""An update of the result of an `scf.for` that makes no round overwrites the constant that the loop starts from.

The loop starts from a copy of the constant. The pass removes that copy as one that nothing writes to: it misses
that a loop of no rounds gives its initial value as its result. Each later call then starts from the changed constant.
Where the update is one contiguous copy, the call fails with PERMISSION_DENIED instead. Writing the loop as an
`scf.while` cures it.

Target: iree 3.14.0
Kind: wrong result
Workaround: pass `iree-stream-elide-async-copies`
Reported: no
Shows: seen [[9, 9, 3], [9, 9, 6]]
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
MODULE = """
func.func @main(%column: tensor<2x1xi32>, %rounds: i32, %position: i32) -> tensor<2x3xi32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %table = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %v = scf.for %i = %c0 to %rounds step %c1 iter_args(%t = %table) -> tensor<2x3xi32> : i32 {
    %doubled = arith.addi %t, %t : tensor<2x3xi32>
    scf.yield %doubled : tensor<2x3xi32>
  }
  %j = arith.index_cast %position : i32 to index
  %result = tensor.insert_slice %column into %v[0, %j] [2, 1] [1, 1] : tensor<2x1xi32> into tensor<2x3xi32>
  return %result : tensor<2x3xi32>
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
    context = rt.SystemContext(config=rt.Config("local-sync"))
    context.add_vm_module(rt.VmModule.copy_buffer(context.instance, output.map_memory()))
    return context.modules.module.main


STEPS = [
    ([0, 0], [[9, 2, 3], [9, 5, 6]]),
    ([0, 1], [[1, 9, 3], [4, 9, 6]]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("rounds and position", arguments, "expected", expected, flush=True)
        seen = run(np.array([[9], [9]], np.int32), *arguments).to_host().tolist()
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
