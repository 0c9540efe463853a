"""Within an `scf.for`, a loop or a branch that gives a tensor of dynamic shape does not compile.

The pass `iree-global-opt-expand-tensor-shapes` makes an `scf.while` or an `scf.if` pass on the lengths of its tensors,
but not one in the body of an `scf.for`. So a `tensor.dim` of the result is never resolved. An inner `scf.for` fails
with the same message. Each loop compiles by itself.

Target: iree 3.14.0
Kind: error
Workaround: write the outer loop as an `scf.while`
Reported: https://github.com/iree-org/iree/issues/19474 (the same message, for dynamic shapes in an `scf.for`)
Shows: unexpected during shape cleanup
"""

import sys

import numpy as np

try:
    import iree.runtime as rt
    from iree import compiler
except ImportError as error:
    print(error)
    sys.exit(2)

MODULE = """
func.func @main(%x: tensor<?xf32>, %outer: index, %inner: index) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %result = scf.for %round = %zero to %outer step %one iter_args(%start = %x) -> tensor<?xf32> {
    %count, %end = scf.while (%i = %zero, %a = %start) : (index, tensor<?xf32>) -> (index, tensor<?xf32>) {
      %again = arith.cmpi ne, %i, %inner : index
      scf.condition(%again) %i, %a : index, tensor<?xf32>
    } do {
    ^body(%j: index, %b: tensor<?xf32>):
      %next = arith.addi %j, %one : index
      %doubled = arith.addf %b, %b : tensor<?xf32>
      scf.yield %next, %doubled : index, tensor<?xf32>
    }
    scf.yield %end : tensor<?xf32>
  }
  return %result : tensor<?xf32>
}
"""

binary = compiler.compile_str(MODULE, target_backends=["llvm-cpu"], extra_args=["--iree-llvmcpu-target-cpu=generic"])
module = rt.load_vm_flatbuffer(binary, driver="local-sync")
seen = module.main(np.array([1, 2], np.float32), 2, 2).to_host().tolist()
print("expected [16.0, 32.0]")
print("seen", seen)
sys.exit(seen != [16, 32])
