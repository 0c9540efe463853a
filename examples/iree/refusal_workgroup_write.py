"""A computed tensor that is concatenated with itself fails the check of workgroup distribution.

Two closed reports, 21165 and 21828 in IREE's tracker, have the same message on other programs.

Target: iree 3.14.0
Kind: error
Workaround: pass `iree-codegen-verify-workgroup-distribution`
Reported: no
Shows: restricted to workgroup distributed contexts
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
func.func @main() -> (tensor<2x2xi32>) {
  %0 = arith.constant dense<[[0], [1]]> : tensor<2x1xi32>
  %1 = tensor.empty() : tensor<1x2xi32>
  %2 = linalg.transpose ins(%0 : tensor<2x1xi32>) outs(%1 : tensor<1x2xi32>) permutation = [1, 0]
  %3 = tensor.collapse_shape %2 [[0, 1]] : tensor<1x2xi32> into tensor<2xi32>
  %4 = tensor.expand_shape %3 [[0, 1]] output_shape [2, 1] : tensor<2xi32> into tensor<2x1xi32>
  %5 = arith.subi %4, %0 : tensor<2x1xi32>
  %6 = tensor.concat dim(1) %5, %5 : (tensor<2x1xi32>, tensor<2x1xi32>) -> tensor<2x2xi32>
  return %6 : tensor<2x2xi32>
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
    ([], [[[0, 0], [0, 0]]]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
