"""A branch followed by a loop that reads a global fails at run time, on a buffer reference that is out of range.

Target: iree 3.14.0
Kind: error
Workaround: none known
Reported: https://github.com/iree-org/iree/issues/24753
Shows: indirect buffer reference slot 0
Same cause as: wrong_loop_starts_from_branch.py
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
CONFIG = rt.Config("local-sync")
MODULE = """
util.global private mutable @w0 = dense<[3.0, 9.0, 2.0, 8.0]> : tensor<4xf32>
func.func @main(%v0: tensor<4xf32>, %v1: tensor<4xf32>, %v2: tensor<4xf32>, %v3: tensor<4xf32>, %v4: tensor<4xf32>, %v5: tensor<i32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %v6 = arith.constant dense<0.0> : tensor<f32>
  %v7 = linalg.reduce { arith.addf } ins(%v1 : tensor<4xf32>) outs(%v6 : tensor<f32>) dimensions = [0]
  %v8 = arith.constant dense<2.0> : tensor<f32>
  %v9 = arith.subf %v8, %v7 : tensor<f32>
  %v10 = arith.constant dense<-6.0> : tensor<f32>
  %v11 = arith.cmpf olt, %v9, %v10 : tensor<f32>
  %v12 = tensor.extract %v11[] : tensor<i1>
  %v25, %v26 = scf.if %v12 -> (tensor<4xf32>, tensor<4xf32>) {
    %v13 = arith.constant dense<[3, 0, 3, 3]> : tensor<4xi32>
    %v14 = tensor.empty() : tensor<4xf32>
    %v20 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%v14 : tensor<4xf32>) {
    ^body(%v15: f32):
      %v16 = linalg.index 0 : index
      %v17 = tensor.extract %v13[%v16] : tensor<4xi32>
      %v18 = arith.index_cast %v17 : i32 to index
      %v19 = tensor.extract %v0[%v18] : tensor<4xf32>
      linalg.yield %v19 : f32
    } -> tensor<4xf32>
    %v21 = arith.addf %v20, %v0 : tensor<4xf32>
    %v22 = tensor.empty() : tensor<4xf32>
    %v23 = linalg.transpose ins(%v21 : tensor<4xf32>) outs(%v22 : tensor<4xf32>) permutation = [0]
    scf.yield %v1, %v23 : tensor<4xf32>, tensor<4xf32>
  } else {
    %v24 = arith.addf %v1, %v0 : tensor<4xf32>
    scf.yield %v24, %v2 : tensor<4xf32>, tensor<4xf32>
  }
  %v27 = util.global.load @w0 : tensor<4xf32>
  %v28 = tensor.empty() : tensor<4xf32>
  %v34 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%v28 : tensor<4xf32>) {
  ^body(%v29: f32):
    %v30 = linalg.index 0 : index
    %v31 = arith.constant 3 : index
    %v32 = arith.subi %v31, %v30 : index
    %v33 = tensor.extract %v27[%v32] : tensor<4xf32>
    linalg.yield %v33 : f32
  } -> tensor<4xf32>
  %v35 = arith.constant dense<2> : tensor<i32>
  %v36 = arith.constant dense<0> : tensor<i32>
  %v37 = arith.remsi %v5, %v35 : tensor<i32>
  %v38 = arith.cmpi slt, %v37, %v36 : tensor<i32>
  %v39 = arith.addi %v37, %v35 : tensor<i32>
  %v40 = arith.select %v38, %v39, %v37 : tensor<i1>, tensor<i32>
  %v41 = tensor.extract %v40[] : tensor<i32>
  %v42 = arith.index_cast %v41 : i32 to index
  %v43 = tensor.extract_slice %v4[%v42] [3] [1] : tensor<4xf32> to tensor<3xf32>
  %v44 = arith.constant 0 : index
  %v45 = arith.constant 3 : index
  %v46 = arith.constant 1 : index
  %v58, %v59 = scf.for %v47 = %v44 to %v45 step %v46 iter_args(%v48 = %v1, %v49 = %v25) -> (tensor<4xf32>, tensor<4xf32>) {
    %v50 = arith.constant 2 : index
    %v51 = arith.subi %v50, %v47 : index
    %v52 = tensor.extract_slice %v43[%v51] [1] [1] : tensor<3xf32> to tensor<f32>
    %v53 = arith.addf %v34, %v3 : tensor<4xf32>
    %v54 = tensor.extract_slice %v27[2] [2] [1] : tensor<4xf32> to tensor<2xf32>
    %v55 = tensor.extract_slice %v27[0] [2] [1] : tensor<4xf32> to tensor<2xf32>
    %v56 = tensor.concat dim(0) %v54, %v55 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
    %v57 = arith.addf %v49, %v56 : tensor<4xf32>
    scf.yield %v53, %v57 : tensor<4xf32>, tensor<4xf32>
  }
  %v60 = util.global.load @w0 : tensor<4xf32>
  return %v26, %v58, %v59, %v60 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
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
    context = rt.SystemContext(config=CONFIG)
    context.add_vm_module(rt.VmModule.copy_buffer(context.instance, output.map_memory()))

    def run(*arguments):
        results = context.modules.module.main(*arguments)
        return results if isinstance(results, tuple) else [results]

    return run


def to_buffer(array):
    return rt.asdevicearray(CONFIG.device, array)


def to_array(buffer):
    return buffer.to_host()


STEPS = [
    (
        [[5, -3, 9, 4], [3, 8, 4, 2], [7, 4, -3, 3], [5, 6, 8, -3], [-2, 7, 3, 8], 0],
        [[9, 2, 13, 8], [13, 8, 17, 0], [9, 32, 13, 29], [3, 9, 2, 8]],
    ),
]


def check(what, buffers, expected):
    seen = [to_array(buffer).tolist() for buffer in buffers]
    print(what, "expected", expected, "seen", seen, flush=True)
    if seen != expected:
        sys.exit(1)


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, flush=True)
        inputs = [
            to_buffer(np.array(value, dtype))
            for value, dtype in zip(
                arguments, ["float32", "float32", "float32", "float32", "float32", "int32"], strict=False
            )
        ]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
