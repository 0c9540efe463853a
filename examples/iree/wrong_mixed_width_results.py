"""Where a branch or a loop passes on both an `i32` and an `i64`, one can overwrite the other.

An `i64` takes two registers of the virtual machine. When the compiler orders the copies that a jump makes, it treats
registers of different widths as distinct although they overlap, so it can write one before it has been read. The
program need have no `i64`: a loop that carries an `i32` and two tensors can get a buffer's offset in its place.

Target: iree 3.14.0
Kind: wrong result
Workaround: use only `i32`, and `--iree-vm-target-index-bits=32`
Reported: no
Shows: seen [32, 32]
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
func.func @main(%w: i64, %b: i32, %a: i32) -> (i32, i64) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i64
  %p = arith.cmpi slt, %c0, %b : i32
  %r, %s = scf.if %p -> (i32, i64) {
    %q = arith.divsi %a, %b : i32
    %v = arith.divsi %c64, %w : i64
    scf.yield %q, %v : i32, i64
  } else {
    scf.yield %c0, %c64 : i32, i64
  }
  return %r, %s : i32, i64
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
    ([2, 5, 15], [3, 32]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = list(run(*arguments))
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
