"""A value that is stored to a global gets another kind of resource than the global has.

The same pass can give different kinds to the two ends of an edge of `scf.for`, `scf.if` or `scf.while`.

Target: iree 3.14.0
Kind: error
Workaround: pass `iree-stream-refine-usage`
Reported: no
Shows: global type mismatch
Same cause as: crash_loop_of_one_trip.py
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
util.global private mutable @w0 = dense<37> : tensor<i32>
func.func @main() -> (tensor<i32>, tensor<i32>) {
  %0 = arith.constant dense<[52, 8, 23]> : tensor<3xi32>
  %1 = arith.constant dense<34> : tensor<i32>
  %v2 = func.call @f1(%1) : (tensor<i32>) -> (tensor<i32>)
  %2 = arith.constant dense<4> : tensor<i32>
  %3 = arith.constant dense<0> : tensor<i32>
  %4 = arith.remsi %v2, %2 : tensor<i32>
  %5 = arith.cmpi slt, %4, %3 : tensor<i32>
  %6 = arith.addi %4, %2 : tensor<i32>
  %7 = arith.select %5, %6, %4 : tensor<i1>, tensor<i32>
  %8 = arith.constant dense<3> : tensor<i32>
  %v9, %v10 = scf.while (%v5 = %7, %v6 = %8) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>) {
    %9 = arith.constant dense<0> : tensor<i32>
    %10 = arith.cmpi slt, %9, %v5 : tensor<i32>
    %11 = tensor.extract %10[] : tensor<i1>
    scf.condition(%11) %v5, %v6 : tensor<i32>, tensor<i32>
  } do {
  ^body(%v7: tensor<i32>, %v8: tensor<i32>):
    %12 = arith.constant dense<1> : tensor<i32>
    %13 = arith.subi %v7, %12 : tensor<i32>
    %14 = arith.subi %v8, %v2 : tensor<i32>
    scf.yield %13, %14 : tensor<i32>, tensor<i32>
  }
  %15 = arith.constant dense<34> : tensor<i32>
  %16 = arith.constant dense<2> : tensor<i32>
  %17 = arith.constant dense<0> : tensor<i32>
  %18 = arith.remsi %v10, %16 : tensor<i32>
  %19 = arith.cmpi slt, %18, %17 : tensor<i32>
  %20 = arith.addi %18, %16 : tensor<i32>
  %21 = arith.select %19, %20, %18 : tensor<i1>, tensor<i32>
  %22 = arith.constant dense<2> : tensor<i32>
  %23 = arith.subi %21, %22 : tensor<i32>
  %24 = tensor.extract %23[] : tensor<i32>
  %25 = arith.constant 2 : i32
  %26 = arith.constant 0 : i32
  %27 = arith.remsi %24, %25 : i32
  %28 = arith.cmpi slt, %27, %26 : i32
  %29 = arith.addi %27, %25 : i32
  %30 = arith.select %28, %29, %27 : i1, i32
  %31 = arith.index_cast %30 : i32 to index
  %v33 = scf.index_switch %31 -> tensor<3xi32>
  case 0 {
    %32 = arith.constant dense<[1, 7, 13]> : tensor<3xi32>
    scf.yield %32 : tensor<3xi32>
  }
  default {
    %33 = util.global.load @w0 : tensor<i32>
    %34 = arith.constant dense<[-5, -1, 3]> : tensor<3xi32>
    %35 = tensor.empty() : tensor<3xi32>
    %36 = linalg.broadcast ins(%15 : tensor<i32>) outs(%35 : tensor<3xi32>) dimensions = [0]
    %37 = arith.muli %34, %36 : tensor<3xi32>
    %38 = arith.subi %33, %v2 : tensor<i32>
    %v29 = func.call @f2(%38) : (tensor<i32>) -> (tensor<i32>)
    %39 = arith.subi %v29, %15 : tensor<i32>
    %40 = arith.subi %39, %33 : tensor<i32>
    %41 = tensor.empty() : tensor<3xi32>
    %42 = linalg.broadcast ins(%40 : tensor<i32>) outs(%41 : tensor<3xi32>) dimensions = [0]
    %43 = arith.addi %37, %42 : tensor<3xi32>
    scf.yield %43 : tensor<3xi32>
  }
  %44 = arith.constant dense<6> : tensor<i32>
  %v35 = func.call @f3(%44, %v33) : (tensor<i32>, tensor<3xi32>) -> (tensor<i32>)
  %45 = arith.constant dense<0> : tensor<i32>
  %46 = arith.constant dense<1> : tensor<i32>
  %47 = arith.cmpi slt, %45, %46 : tensor<i32>
  %48 = arith.constant dense<34> : tensor<i32>
  %49 = tensor.extract %47[] : tensor<i1>
  %v48 = scf.if %49 -> (tensor<i32>) {
    %50 = util.global.load @w0 : tensor<i32>
    %51 = arith.subi %50, %48 : tensor<i32>
    %v42 = func.call @f4(%51) : (tensor<i32>) -> (tensor<i32>)
    %52 = arith.constant dense<[1, 3, 5]> : tensor<3xi32>
    %53 = arith.muli %v33, %52 : tensor<3xi32>
    %54 = arith.constant dense<0> : tensor<i32>
    %55 = linalg.reduce { arith.addi } ins(%53 : tensor<3xi32>) outs(%54 : tensor<i32>) dimensions = [0]
    %56 = arith.constant dense<11> : tensor<i32>
    %57 = arith.muli %55, %56 : tensor<i32>
    scf.yield %57 : tensor<i32>
  } else {
    scf.yield %v35 : tensor<i32>
  }
  %58 = util.global.load @w0 : tensor<i32>
  return %v48, %58 : tensor<i32>, tensor<i32>
}
func.func private @f1(%v0: tensor<i32>) -> (tensor<i32>) {
  util.global.store %v0, @w0 : tensor<i32>
  return %v0 : tensor<i32>
}
func.func private @f2(%v0: tensor<i32>) -> (tensor<i32>) {
  util.global.store %v0, @w0 : tensor<i32>
  return %v0 : tensor<i32>
}
func.func private @f3(%v0: tensor<i32>, %v1: tensor<3xi32>) -> (tensor<i32>) {
  return %v0 : tensor<i32>
}
func.func private @f4(%v0: tensor<i32>) -> (tensor<i32>) {
  util.global.store %v0, @w0 : tensor<i32>
  return %v0 : tensor<i32>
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
    ([], [-4114, -34]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
