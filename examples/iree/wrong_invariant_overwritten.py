"""An `scf.for` updates in place a tensor that its body only reads, so one round sees the update of another.

The pass `iree-stream-materialize-copy-on-write` makes no copy of a destination that has only one user, and a second
user cures it. So an update of the result of an `scf.while`, an `scf.for` or an `scf.if` is made in place too, although
that result can be a tensor that is still needed, such as the initial value of a loop that makes no round.

Target: iree 3.14.0
Kind: wrong result
Workaround: give the update a fresh destination
Reported: no
Shows: seen [[7, 7]]
"""

import sys

import numpy as np

try:
    import iree.runtime as rt
    from iree.compiler import api
except ImportError as error:
    print(error)
    sys.exit(2)


FLAGS = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx", "--iree-opt-level=O0"]
CONFIG = rt.Config("local-sync")
MODULE = """
func.func @main(%v0: tensor<2xi32>, %v1: tensor<1xi32>, %v2: tensor<2xi32>, %v3: tensor<2xi32>) -> (tensor<2xi32>) {
  %v4 = arith.constant 0 : index
  %v5 = arith.constant 2 : index
  %v6 = arith.constant 1 : index
  %v13 = scf.for %v7 = %v4 to %v5 step %v6 iter_args(%v8 = %v3) -> (tensor<2xi32>) {
    %v9 = tensor.extract_slice %v2[%v7] [1] [1] : tensor<2xi32> to tensor<i32>
    %v10 = tensor.extract %v9[] : tensor<i32>
    %v11 = arith.index_cast %v10 : i32 to index
    %v12 = tensor.insert_slice %v1 into %v0[%v11] [1] [1] : tensor<1xi32> into tensor<2xi32>
    scf.yield %v12 : tensor<2xi32>
  }
  return %v13 : tensor<2xi32>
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
    ([[1, 2], [7], [0, 1], [0, 0]], [[1, 7]]),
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
            for value, dtype in zip(arguments, ["int32", "int32", "int32", "int32"], strict=False)
        ]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
