"""An assignment in a branch is lost if a call then returns a value that was computed from a weight before the branch.

Once the call is inlined, its result is a value that still carries the state of memory from before the branch. The pass
`updatestate_depend_eliminate` goes on from that old state, so nothing needs the assignment any more. The body of a
`while` loop does the same as the branch, and an `if` on a constant that chooses the value does the same as the call.

Target: mindspore 2.10.0
Kind: wrong result
Workaround: use the value itself, not a call or an `if` that gives it
Reported: not searched
Shows: seen [12, 4]
"""

import sys

import numpy as np

try:
    PLAIN = "--plain" in sys.argv  # Then the same functions run as plain Python on NumPy.
    if not PLAIN:
        import mindspore as ms
except ImportError as error:
    print(error)
    sys.exit(2)

weight = np.array(4) if PLAIN else ms.Parameter(ms.Tensor(4, ms.int32), name="weight")
assign = np.copyto if PLAIN else ms.ops.assign


def main(x):
    doubled = weight * 2

    def offset():
        return doubled

    if x > 0:
        assign(weight, x)
        x = offset() + weight
    return x


if __name__ == "__main__":
    result = main(2) if PLAIN else ms.jit(main, backend="ms_backend")(ms.Tensor(2, ms.int32))
    seen = [int(result), int(weight)]
    print("expected [10, 2], seen", seen)
    if seen != [10, 2]:
        sys.exit(1)
