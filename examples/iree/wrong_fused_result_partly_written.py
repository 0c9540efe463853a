"""A result is only partly computed if another operation broadcasts one of its elements.

The pass merges the addition into the loop of the broadcast, and writes the sum through the map by which the broadcast
reads it. It does not check that this map reaches every element, so the others keep whatever the memory held. A map
such as `i floordiv 2` does the same, and so does a gather whose indices are one repeated constant.
`--iree-dispatch-creation-fuse-multi-use=false` cures it.

Target: iree 3.14.0
Kind: wrong result
Workaround: pass `iree-dispatch-creation-fuse-multi-use-elementwise-producer`
Reported: no
Shows: the sum is wrong at [0, 1, 3]
"""

import sys

import numpy as np

try:
    import iree.runtime as rt
    from iree import compiler
except ImportError as error:
    print(error)
    sys.exit(2)

FLAGS = ["--iree-llvmcpu-target-cpu=generic"]
MODULE = """
func.func @main(%a: tensor<4xi32>, %b: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %sum = arith.addi %a, %b : tensor<4xi32>
  %empty = tensor.empty() : tensor<4xi32>
  %repeated = linalg.generic {
    indexing_maps = [affine_map<(i) -> (2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]
  } ins(%sum : tensor<4xi32>) outs(%empty : tensor<4xi32>) {
  ^body(%element: i32, %unused: i32):
    linalg.yield %element : i32
  } -> tensor<4xi32>
  return %sum, %repeated : tensor<4xi32>, tensor<4xi32>
}
"""

binary = compiler.compile_str(MODULE, target_backends=["llvm-cpu"], extra_args=FLAGS)
module = rt.load_vm_flatbuffer(binary, driver="local-sync")
a, b = np.array([1, 2, 3, 4], np.int32), np.array([100, 200, 300, 400], np.int32)
expected = [[101, 202, 303, 404], [303, 303, 303, 303]]
seen = [result.to_host().tolist() for result in module.main(a, b)]
print("expected", expected)
print("seen", seen)
if wrong := np.flatnonzero(seen[0] != a + b).tolist():
    print("the sum is wrong at", wrong)
sys.exit(seen != expected)
