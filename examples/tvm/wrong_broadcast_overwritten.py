"""An addition is made in place in a broadcast, which a later pass turns into a view of the input.

`DataflowUseInplaceCalls` takes the result of `broadcast_to` for a tensor of its own. If the broadcast only adds an
axis of length 1, `RewriteDataflowReshape` makes it a view. A merged pull request,
https://github.com/apache/tvm/pull/19644, mended this for ops such as `expand_dims`.

Target: tvm 0.27.0.post1
Kind: wrong result
Workaround: turn off the pass `RewriteDataflowReshape`
Reported: no
Shows: seen [[[4, 6]], [8, 12]]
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
    def main(v0: R.Tensor((2,), "int32"), v1: R.Tensor((1, 2), "int32")) -> R.Tuple(
        R.Tensor((1, 2), "int32"), R.Tensor((2,), "int32")
    ):
        v2 = R.broadcast_to(v0, R.shape([1, 2]))
        v3 = R.add(v2, v1)
        v4 = R.add(v0, v0)
        return (v3, v4)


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
    ([[1, 2], [[3, 4]]], [[[4, 6]], [2, 4]]),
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
            to_buffer(np.array(value, dtype)) for value, dtype in zip(arguments, ["int32", "int32"], strict=False)
        ]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
