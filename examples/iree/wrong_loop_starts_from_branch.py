"""A loop that follows an `scf.if` starts from the result of the `scf.if`, in place of a value that one arm yields.

The virtual machine's register allocator lets a block's argument take over the register of a value whose last use is
the block's first instruction, although that instruction has yet to read it. Here the block after the `scf.if` holds
only the jump into the loop, so `%r` and `%x` share a register. With tensors, the jump can move the one reference
away, and the call fails with "ref is null". No loop is needed: returning a tensor that one arm yields, and then
the result of the `scf.if`, can fail so too. After an `scf.index_switch` of which an arm yields `%x`, the sum of its
result `%r` and `%x` can come out as `%r + %r`. The lost value can be one of the compiler's own: if an arm yields the
constant 4, a `tensor.extract` of an `i32` can get the result as its length, and fail with "load length byte count".

Target: iree 3.14.0
Kind: wrong result
Workaround: put the loop before the branch
Reported: https://github.com/iree-org/iree/issues/24753 (as two errors at run time)
Shows: seen [50, 400]
"""

import sys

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
func.func @main(%c: i32, %x: i32, %y: i32, %n: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %p = arith.cmpi slt, %c0, %c : i32
  %r = scf.if %p -> i32 {
    %q = arith.divsi %y, %c : i32
    scf.yield %q : i32
  } else {
    scf.yield %x : i32
  }
  %s = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> i32 : i32 {
    %t = arith.addi %a, %a : i32
    scf.yield %t : i32
  }
  return %r, %s : i32, i32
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
    return context.modules.module.main


STEPS = [
    ([2, 1, 100, 3], [50, 8]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = list(run(*arguments))
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
