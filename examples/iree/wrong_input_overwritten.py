"""An input that is returned unchanged is overwritten by an update of a slice of it.

The canonicaliser makes the function return the caller's buffer itself. The update is then the only use of the
tensor, and is made in place. An input that is not returned at all can be overwritten in the same way.

Target: iree 3.14.0
Kind: wrong result
Workaround: pass `canonicalize`
Reported: https://github.com/iree-org/iree/issues/16168 (in a comment)
Shows: seen [[[0, 0], [1, 0]], 1]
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
func.func @main(%v0: tensor<2x2xi32>, %v1: tensor<2x1xi32>) -> (tensor<2x2xi32>, tensor<i32>) {
  %0 = tensor.insert_slice %v1 into %v0[0, 0] [2, 1] [1, 1] : tensor<2x1xi32> into tensor<2x2xi32>
  %1 = arith.constant dense<0> : tensor<i32>
  %2 = linalg.reduce { arith.addi } ins(%0 : tensor<2x2xi32>) outs(%1 : tensor<i32>) dimensions = [0, 1]
  return %v0, %2 : tensor<2x2xi32>, tensor<i32>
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
    ([[[0, 0], [0, 0]], [[0], [1]]], [[[0, 0], [0, 0]], 1]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
