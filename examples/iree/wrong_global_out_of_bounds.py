"""A global that a branch loads is read out of bounds.

The back end vmvx, used here, checks bounds. With llvm-cpu there is no error, and the result is garbage.

Target: iree 3.14.0
Kind: wrong result
Workaround: pass `iree-util-fuse-globals`
Reported: no
Shows: OUT_OF_RANGE
"""

import sys

import numpy as np

try:
    import iree.runtime as rt
    from iree.compiler import api
except ImportError as error:
    print(error)
    sys.exit(2)


FLAGS = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx", "--iree-opt-level=O0"]
MODULE = """
util.global private mutable @w0 = dense<24> : tensor<i32>
util.global private mutable @w1 = dense<5> : tensor<i32>
func.func @main(%v0: tensor<i32>) -> (tensor<4xi32>, tensor<i32>, tensor<i32>) {
  %0 = arith.constant dense<4> : tensor<i32>
  %1 = arith.constant dense<0> : tensor<i32>
  %2 = arith.remsi %v0, %0 : tensor<i32>
  %3 = arith.cmpi slt, %2, %1 : tensor<i32>
  %4 = arith.addi %2, %0 : tensor<i32>
  %5 = arith.select %3, %4, %2 : tensor<i1>, tensor<i32>
  %6 = arith.constant dense<0> : tensor<i32>
  %7 = arith.cmpi slt, %6, %5 : tensor<i32>
  %8 = tensor.extract %7[] : tensor<i1>
  %v6 = scf.if %8 -> (tensor<4xi32>) {
    %v4 = func.call @f1(%5) : (tensor<i32>) -> (tensor<4xi32>)
    scf.yield %v4 : tensor<4xi32>
  } else {
    %v5 = func.call @f1(%5) : (tensor<i32>) -> (tensor<4xi32>)
    scf.yield %v5 : tensor<4xi32>
  }
  %9 = util.global.load @w0 : tensor<i32>
  %10 = util.global.load @w1 : tensor<i32>
  return %v6, %9, %10 : tensor<4xi32>, tensor<i32>, tensor<i32>
}
func.func private @f1(%v0: tensor<i32>) -> (tensor<4xi32>) {
  util.global.store %v0, @w0 : tensor<i32>
  %0 = util.global.load @w1 : tensor<i32>
  util.global.store %v0, @w1 : tensor<i32>
  %1 = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %2 = tensor.empty() : tensor<4xi32>
  %3 = linalg.broadcast ins(%0 : tensor<i32>) outs(%2 : tensor<4xi32>) dimensions = [0]
  %4 = arith.addi %1, %3 : tensor<4xi32>
  return %4 : tensor<4xi32>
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
    ([26], [[6, 7, 8, 9], 2, 2]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
