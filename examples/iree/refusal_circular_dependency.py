"""Nested loops whose inner loop starts from computed tensors do not compile.

The pass puts an operation in one partition with its consumer, although a second path between them leads through an
operation that is in no partition: here an `arith.select`. One `scf.while` on that path does the same. With two in a
row, the message is "failed to schedule execution partitions without cyclic dependencies".

It resembles a closed report about scf ops in the same pass, https://github.com/iree-org/iree/issues/18123.

Target: iree 3.14.0
Kind: error
Workaround: pass `iree-stream-schedule-execution`
Reported: no
Shows: circular dependency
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
func.func @main(%v0: tensor<i32>, %v1: tensor<i32>) -> (tensor<i32>) {
  %0 = arith.constant dense<0> : tensor<i32>
  %v7, %v8 = scf.while (%v3 = %0, %v4 = %v1) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>) {
    %1 = arith.cmpi slt, %v3, %v0 : tensor<i32>
    %2 = tensor.extract %1[] : tensor<i1>
    scf.condition(%2) %v3, %v4 : tensor<i32>, tensor<i32>
  } do {
  ^body(%v5: tensor<i32>, %v6: tensor<i32>):
    %3 = arith.constant dense<0> : tensor<i32>
    %4 = arith.constant dense<3> : tensor<i32>
    %5 = arith.constant dense<[7, 11]> : tensor<2xi32>
    %6 = tensor.empty() : tensor<2xi32>
    %7 = linalg.broadcast ins(%v6 : tensor<i32>) outs(%6 : tensor<2xi32>) dimensions = [0]
    %8 = arith.subi %5, %7 : tensor<2xi32>
    %9 = arith.constant dense<[-5, 3]> : tensor<2xi32>
    %10 = arith.constant dense<8> : tensor<i32>
    %11 = tensor.empty() : tensor<2xi32>
    %12 = linalg.broadcast ins(%10 : tensor<i32>) outs(%11 : tensor<2xi32>) dimensions = [0]
    %13 = arith.subi %9, %12 : tensor<2xi32>
    %v24, %v25, %v26 = scf.while (%v18 = %3, %v19 = %8, %v20 = %13) : (tensor<i32>, tensor<2xi32>, tensor<2xi32>) -> (tensor<i32>, tensor<2xi32>, tensor<2xi32>) {
      %14 = arith.cmpi slt, %v18, %4 : tensor<i32>
      %15 = tensor.extract %14[] : tensor<i1>
      scf.condition(%15) %v18, %v19, %v20 : tensor<i32>, tensor<2xi32>, tensor<2xi32>
    } do {
    ^body(%v21: tensor<i32>, %v22: tensor<2xi32>, %v23: tensor<2xi32>):
      %16 = arith.constant dense<1> : tensor<i32>
      %17 = arith.addi %v21, %16 : tensor<i32>
      scf.yield %17, %v22, %v22 : tensor<i32>, tensor<2xi32>, tensor<2xi32>
    }
    %18 = arith.constant dense<1> : tensor<i32>
    %19 = arith.addi %v5, %18 : tensor<i32>
    %20 = arith.constant dense<0> : tensor<i32>
    %21 = linalg.reduce { arith.addi } ins(%v26 : tensor<2xi32>) outs(%20 : tensor<i32>) dimensions = [0]
    %22 = arith.constant dense<0> : tensor<i32>
    %23 = linalg.reduce { arith.addi } ins(%v25 : tensor<2xi32>) outs(%22 : tensor<i32>) dimensions = [0]
    %24 = arith.constant dense<7> : tensor<i32>
    %25 = arith.muli %23, %24 : tensor<i32>
    %26 = arith.addi %21, %25 : tensor<i32>
    scf.yield %19, %26 : tensor<i32>, tensor<i32>
  }
  return %v8 : tensor<i32>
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
    ([1, 7], [32]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
