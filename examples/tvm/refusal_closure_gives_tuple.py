"""A local function that captures a value and returns a tuple does not compile.

The pass LowerRuntimeBuiltin drops the type of the call of the closure.

Target: tvm 0.27.0.post1
Kind: error
Workaround: declare its result as `R.Any`, and cast it
Reported: no
Shows: The type of Tuple must be TupleType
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

        @R.function
        def main_loop_v2(v3: R.Tensor((), "int32"), v4: R.Tensor((), "int32")) -> R.Tuple(
            R.Tensor((), "int32"), R.Tensor((), "int32")
        ):
            v5 = R.less(v3, v0)
            if v5:
                v6 = main_loop_v2(v0, v3)
            else:
                v6 = (v3, v4)
            return v6

        v7 = main_loop_v2(v1, v0)
        v8 = v7[0]
        v9 = v7[1]
        return v9


def build():
    target = tvm.target.Target("llvm")
    with tvm.transform.PassContext(disabled_pass=[]):
        module = tvm.transform.Sequential([relax.transform.LambdaLift()])(Module)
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
    ([3], [0]),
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
