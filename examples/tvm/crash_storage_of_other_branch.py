"""A tensor is placed in storage that only a branch not taken allocates.

Target: tvm 0.27.0.post1
Kind: crash
Workaround: turn off the pass `StaticPlanBlockMemory`
Reported: https://github.com/apache/tvm/issues/20191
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
        v1 = R.const(0, "int32")
        v2 = R.less(v0, v1)
        if v2:
            v3 = R.multiply(v0, v0)
            v4 = R.add(v3, v0)
            v5 = v4
        else:
            v5 = v0
        v6 = R.multiply(v0, v0)
        v7 = R.add(v5, v6)
        return v7


def build():
    target = tvm.target.Target("llvm")
    module = tvm.transform.Sequential([])(Module)
    executable = relax.build(module, target, relax_pipeline="default", exec_mode="bytecode")
    main = relax.VirtualMachine(executable, tvm.cpu())["main"]

    def run(*arguments):
        results = main(*map(tvm.runtime.tensor, arguments))
        return [each.numpy() for each in ([results] if hasattr(results, "numpy") else results)]

    return run


def step(run, arguments):
    return [np.asarray(result).tolist() for result in run(*(np.array(each, np.int32) for each in arguments))]


STEPS = [
    ([1], [2]),
]


if __name__ == "__main__":
    run = build()
    for arguments, expected in STEPS:
        print("arguments", arguments, "expected", expected, flush=True)
        seen = step(run, arguments)
        print("seen", seen)
        if seen != expected:
            sys.exit(1)
