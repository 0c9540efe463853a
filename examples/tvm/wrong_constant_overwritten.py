"""An addition is made in place in a constant, so `n + 1` is `n + 2` in the second call.

If the constant also steps a loop or starts an index, the symptom is a crash instead: SIGSEGV, or SIGABRT from a
corrupt heap.

Target: tvm 0.27.0.post1
Kind: wrong result
Workaround: leave out the pass `DataflowUseInplaceCalls` (no spelling `in-place`)
Reported: no
Shows: seen [3]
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
        v1 = R.const(1, "int32")
        v2 = R.add(v0, v1)
        return v2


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
    ([1], [2]),
    ([1], [2]),
]


def check(what, buffers, expected):
    seen = [to_array(buffer).tolist() for buffer in buffers]
    print(what, "expected", expected, "seen", seen, flush=True)
    if seen != expected:
        sys.exit(1)


if __name__ == "__main__":
    run = build()
    kept = []
    for arguments, expected in STEPS:
        print("arguments", arguments, flush=True)
        inputs = [to_buffer(np.array(value, dtype)) for value, dtype in zip(arguments, ["int32"], strict=False)]
        outputs = run(*inputs)
        check("outputs:", outputs, expected)
        check("inputs after the call:", inputs, arguments)
        kept.append((outputs[:1], expected[:1]))
    for results, expected in kept:
        check("results after the last call:", results, expected)
