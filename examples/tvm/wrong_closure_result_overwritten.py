"""An addition is made in place in the result of a closure, which is the caller's input.

`DataflowUseInplaceCalls` allows for a function that returns one of its arguments. But `LambdaLift` turns the call of a
closure into the op `invoke_pure_closure`, whose result the pass takes for a tensor of its own.

Target: tvm 0.27.0.post1
Kind: wrong result
Workaround: pass the captured value as an argument, or leave out the pass `DataflowUseInplaceCalls`
Reported: no
Shows: seen 64 and x = 64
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
    def main(x: R.Tensor((), "int32"), floor: R.Tensor((), "int32")) -> R.Tensor((), "int32"):
        # A declared tensor would not compile: see refusal_closure_gives_tuple.py.
        @R.function
        def raised(value: R.Tensor((), "int32")) -> R.Any:
            if R.less(value, floor):
                result = raised(R.add(value, R.const(1, "int32")))
            else:
                result = value
            return result

        clipped = R.match_cast(raised(x), R.Tensor((), "int32"))
        total = R.add(clipped, floor)
        return R.multiply(total, x)


passes = [relax.transform.LambdaLift(), relax.transform.ConvertToDataflow(), relax.transform.DataflowUseInplaceCalls()]
executable = relax.build(tvm.transform.Sequential(passes)(Module), tvm.target.Target("llvm"))
main = relax.VirtualMachine(executable, tvm.cpu())["main"]

x, floor = (tvm.runtime.tensor(np.array(each, np.int32)) for each in (5, 3))
seen = main(x, floor).numpy().item()
print("expected 40 and x = 5")
print("seen", seen, "and x =", x.numpy().item())
if (seen, x.numpy().item()) != (40, 5):
    sys.exit(1)
