"""A load of a global gives the old value after a store in an scf.if.

The pass moves the load above the scf.if; running it alone shows this. A closed pull request,
https://github.com/iree-org/iree/pull/16002, set out to teach it about nested regions.

It overlooks what a loop does to a global too, and it also moves a store down past a loop or an
`scf.index_switch` that loads the global.

Target: iree 3.14.0
Kind: wrong result
Workaround: pass `iree-util-simplify-global-accesses`
Reported: no
Shows: seen [2, 1]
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
func.func @main(%v0: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %0 = arith.constant dense<0> : tensor<i32>
  %1 = arith.cmpi slt, %0, %v0 : tensor<i32>
  %2 = tensor.extract %1[] : tensor<i1>
  %v4 = scf.if %2 -> (tensor<i32>) {
    util.global.store %v0, @w0 : tensor<i32>
    scf.yield %v0 : tensor<i32>
  } else {
    scf.yield %v0 : tensor<i32>
  }
  %3 = util.global.load @w0 : tensor<i32>
  return %v4, %3 : tensor<i32>, tensor<i32>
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
    ([2], [2, 2]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
