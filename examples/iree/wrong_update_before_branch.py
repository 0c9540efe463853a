"""An update that follows an `scf.if` is made before it, so the branch reads the updated tensor.

The update is the last use of `%v`, and is rightly made in place. The pass then puts it in one region with the addition
that makes `%v`, ahead of the branch that has yet to read `%v`. That region gives both the old and the new tensor; they
get separate storage, and the new one is never written. An `scf.for` that reads `%v` does the same. Putting the update
before the branch cures it, and so does a `util.optimization_barrier` on its destination.

Target: iree 3.14.0
Kind: wrong result
Workaround: pass `iree-stream-schedule-execution`
Reported: no
Shows: seen [[81, 16],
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
func.func @main(%a: tensor<2xi32>, %b: tensor<1xi32>, %n: i32) -> (tensor<2xi32>, tensor<2xi32>) {
  %c0 = arith.constant 0 : i32
  %p = arith.cmpi slt, %c0, %n : i32
  %v = arith.addi %a, %a : tensor<2xi32>
  %r = scf.if %p -> tensor<2xi32> {
    %square = arith.muli %v, %v : tensor<2xi32>
    scf.yield %square : tensor<2xi32>
  } else {
    scf.yield %a : tensor<2xi32>
  }
  %u = tensor.insert_slice %b into %v[0] [1] [1] : tensor<1xi32> into tensor<2xi32>
  return %r, %u : tensor<2xi32>, tensor<2xi32>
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
    ([[1, 2], [9], 1], [[4, 16], [9, 4]]),
]


if __name__ == "__main__":
    run = build()
    for (a, b, n), expected in STEPS:
        print("arguments", [a, b, n], "expected", expected, flush=True)
        seen = [each.to_host().tolist() for each in run(np.array(a, np.int32), np.array(b, np.int32), n)]
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
