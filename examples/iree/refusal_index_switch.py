"""An scf.index_switch that gives a tensor does not compile.

This is a missing feature of IREE 3.14.0, so it is not counted as a defect.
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
func.func @main(%v0: tensor<i32>, %v1: tensor<2xi32>) -> (tensor<2xi32>) {
  %0 = tensor.extract %v0[] : tensor<i32>
  %1 = arith.constant 3 : i32
  %2 = arith.constant 0 : i32
  %3 = arith.remsi %0, %1 : i32
  %4 = arith.cmpi slt, %3, %2 : i32
  %5 = arith.addi %3, %1 : i32
  %6 = arith.select %4, %5, %3 : i1, i32
  %7 = arith.index_cast %6 : i32 to index
  %v4 = scf.index_switch %7 -> tensor<2xi32>
  case 0 {
    scf.yield %v1 : tensor<2xi32>
  }
  case 1 {
    %8 = arith.addi %v1, %v1 : tensor<2xi32>
    scf.yield %8 : tensor<2xi32>
  }
  default {
    %9 = arith.muli %v1, %v1 : tensor<2xi32>
    scf.yield %9 : tensor<2xi32>
  }
  return %v4 : tensor<2xi32>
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
    ([1, [3, 4]], [[6, 8]]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
