"""A slice that is inserted into its own tensor is copied in place, although the two ranges overlap.

If the position is a constant, compiling fails with "source and target ranges must not overlap".

Target: iree 3.14.0
Kind: wrong result
Workaround: give the update a fresh destination
Reported: no
Shows: seen [[2, 2, 2]]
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
func.func @main(%v0: tensor<i32>, %v1: tensor<3xi32>) -> (tensor<3xi32>) {
  %0 = arith.addi %v1, %v1 : tensor<3xi32>
  %1 = tensor.extract_slice %0[0] [2] [1] : tensor<3xi32> to tensor<2xi32>
  %2 = tensor.extract %v0[] : tensor<i32>
  %3 = arith.index_cast %2 : i32 to index
  %4 = tensor.insert_slice %1 into %0[%3] [2] [1] : tensor<2xi32> into tensor<3xi32>
  return %4 : tensor<3xi32>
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
    ([1, [1, 2, 3]], [[2, 2, 4]]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
