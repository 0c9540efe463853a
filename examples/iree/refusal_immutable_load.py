"""A branch on a mutable global, which stores to that global, does not compile.

Target: iree 3.14.0
Kind: error
Workaround: pass `iree-util-fuse-globals`
Reported: no
Shows: is marked as immutable but the global is mutable
Same cause as: wrong_global_out_of_bounds.py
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
util.global private mutable @w0 = dense<1> : tensor<i32>
func.func @main() -> (tensor<2xi32>, tensor<i32>) {
  %0 = arith.constant dense<[1, 2]> : tensor<2xi32>
  %1 = util.global.load @w0 : tensor<i32>
  %2 = arith.constant dense<4> : tensor<i32>
  %3 = arith.constant dense<0> : tensor<i32>
  %4 = arith.remsi %1, %2 : tensor<i32>
  %5 = arith.cmpi slt, %4, %3 : tensor<i32>
  %6 = arith.addi %4, %2 : tensor<i32>
  %7 = arith.select %5, %6, %4 : tensor<i1>, tensor<i32>
  %8 = arith.constant dense<0> : tensor<i32>
  %9 = arith.cmpi slt, %8, %7 : tensor<i32>
  %10 = tensor.extract %9[] : tensor<i1>
  %v9 = scf.if %10 -> (tensor<2xi32>) {
    util.global.store %7, @w0 : tensor<i32>
    %11 = tensor.extract_slice %0[1] [1] [1] : tensor<2xi32> to tensor<1xi32>
    %12 = tensor.extract_slice %0[0] [1] [1] : tensor<2xi32> to tensor<1xi32>
    %13 = tensor.concat dim(0) %11, %12 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    scf.yield %13 : tensor<2xi32>
  } else {
    scf.yield %0 : tensor<2xi32>
  }
  %14 = util.global.load @w0 : tensor<i32>
  return %v9, %14 : tensor<2xi32>, tensor<i32>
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

    def run(*arguments):
        results = context.modules.module.main(*arguments)
        return [each.to_host() for each in (results if isinstance(results, tuple) else [results])]

    return run


def step(run, arguments):
    return [np.asarray(result).tolist() for result in run(*(np.array(each, np.int32) for each in arguments))]


STEPS = [
    ([], [[2, 1], 1]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
