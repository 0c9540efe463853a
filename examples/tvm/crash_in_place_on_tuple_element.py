"""The pass `DataflowUseInplaceCalls` crashes on an addition to an element of the tuple that a call returns.

Target: tvm 0.27.0.post1
Kind: crash
Workaround: leave out that pass (no spelling `in-place`)
Reported: no
Shows: SIGSEGV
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
        v1 = R.add(v0, v0)
        v2 = R.multiply(v0, v0)
        v3 = Module.f1(v1, v2)
        v4 = v3[0]
        v5 = v3[1]
        v6 = R.const(7, "int32")
        v7 = R.add(v5, v6)
        return v7

    @R.function(private=True)
    def f1(v0: R.Tensor((), "int32"), v1: R.Tensor((), "int32")) -> R.Tuple(
        R.Tensor((), "int32"), R.Tensor((), "int32")
    ):
        return (v0, v1)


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
    ([1], [8]),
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
