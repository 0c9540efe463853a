"""An operation with a scalar constant on its left gets an in-place index that is out of range.

No branch is needed: `R.multiply(R.const(2, "int32"), x)` fails too, if `x` can be overwritten. The pass picks operand 1,
but the lowered call has only one argument, since a scalar constant on the left is no longer passed. With the constant
on the right it compiles. Here `ConvertToDataflow` writes the outer constant into the product.

Target: tvm 0.27.0.post1
Kind: error
Workaround: leave out the pass `DataflowUseInplaceCalls` (no spelling `in-place`)
Reported: no
Shows: In-place index 0 is out of range
"""

import sys

import numpy as np

try:
    import tvm
    from tvm import relax
    from tvm.script import ir as I, relax as R
except ImportError as error:
    print(error)
    sys.exit(2)


@I.ir_module
class Module:
    @R.function
    def main(v0: R.Tensor((), "int32")) -> R.Tensor((), "int32"):
        v1 = R.const(4, "int32")
        v2 = R.const(0, "int32")
        v3 = R.less(v0, v2)
        if v3:
            v5 = R.const(-3, "int32")
            v6 = R.multiply(v1, v5)
            v4 = v6
        else:
            v4 = v0
        return v4


def build():
    target = tvm.target.Target("llvm")
    with tvm.transform.PassContext(disabled_pass=[]):
        module = tvm.transform.Sequential(
            [relax.transform.ConvertToDataflow(), relax.transform.DataflowUseInplaceCalls()]
        )(Module)
        executable = relax.build(module, target, relax_pipeline="default", exec_mode="bytecode")
    main = relax.VirtualMachine(executable, tvm.cpu())["main"]

    def run(*arguments):
        results = main(*arguments)
        return [results] if hasattr(results, "numpy") else results

    return run


def to_buffer(array):
    return tvm.runtime.tensor(array)


def to_array(buffer):
    return buffer.numpy()


STEPS = [
    ([1], [1]),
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
        inputs = [to_buffer(np.array(value, dtype)) for value, dtype in zip(arguments, ["int32"], strict=False)]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
