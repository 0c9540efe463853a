"""A result that is computed from a slice and inserted into the same tensor overwrites that slice before it is read.

The program is `v[1:] = v[:-1] + b`. Until the pass runs, the sum has a buffer of its own. The pass has the addition
write straight into `v`, although it also reads `v`, so each row is computed from the new row before it. A
`util.optimization_barrier` on the sum cures it. In wrong_overlapping_update.py the ranges overlap without this pass.

Target: iree 3.14.0
Kind: wrong result
Workaround: pass `iree-stream-emplace-allocations`
Reported: no
Shows: seen [[[2, 2, 2, 2], [3, 3, 3, 3], [4, 4, 4, 4], [5, 5, 5, 5]]]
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
func.func @main(%a: tensor<4x4xi32>, %b: tensor<3x4xi32>) -> tensor<4x4xi32> {
  %v = arith.addi %a, %a : tensor<4x4xi32>
  %rows = tensor.extract_slice %v[0, 0] [3, 4] [1, 1] : tensor<4x4xi32> to tensor<3x4xi32>
  %sum = arith.addi %rows, %b : tensor<3x4xi32>
  %result = tensor.insert_slice %sum into %v[1, 0] [3, 4] [1, 1] : tensor<3x4xi32> into tensor<4x4xi32>
  return %result : tensor<4x4xi32>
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
    ([[[1] * 4, [10] * 4, [20] * 4, [30] * 4], [[1] * 4] * 3], [[[2] * 4, [3] * 4, [21] * 4, [41] * 4]]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
