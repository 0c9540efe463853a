"""MindSpore does not finish compiling a `while` loop in which an `if` on a constant chooses a value made from a weight.

The value is computed before the loop. As in wrong_lost_assign_before_old_value.py, the rest of the loop's body then
goes on from the state of memory before the loop. The step `jit_opt_after_cconv` does not end on that graph. An inner
function that returns the value does the same as the `if`. `compile_config.IF_PARALLEL_CALL = "0"` cures only the form
with an `if` statement.

Target: mindspore 2.10.0
Kind: hang
Workaround: compute the value inside the loop
Reported: not searched
Shows: hangs
Same cause as: wrong_lost_assign_before_old_value.py
"""

import sys

try:
    PLAIN = "--plain" in sys.argv  # Then the same functions run as plain Python.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)

weight = 4 if PLAIN else ms.Parameter(ms.Tensor(4, ms.int32), name="weight")


def main(n):
    doubled = weight * 2
    total = n
    while n > 0:
        for i in range(2):
            step = doubled if i > 0 else n
            total = total + step
        n = n - 1
    return total


if __name__ == "__main__":
    seen = int(main(2) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(2, ms.int32)))
    print("expected 21, seen", seen)
    if seen != 21:
        sys.exit(1)
